/** Builds the nodes that depend linearly on continuous parents: Gaussian, mixture, probit, logit and softmax. */
import { configurationCount } from '../rows.ts';
import type { GaussianComponent, GaussianNode, Linear, SoftmaxNode, ThresholdNode } from '../types.ts';
import { byParent, type NodeContext, parentIndexes, trueIndexOf } from './declare.ts';
import {
  byConfiguration,
  byState,
  type Fields,
  fail,
  finite,
  isRecord,
  list,
  nonNegative,
  normalised,
  probabilityAt,
  record,
} from './shape.ts';

const GAUSSIAN_KEYS = ['mean', 'deviation', 'coefficients'];

function coefficientsOf({ coefficients }: Fields, path: string, context: NodeContext): number[] {
  const { parents, inputs } = context;
  const place = `${path}.coefficients`;
  const discrete = isRecord(coefficients) && parents.find(({ name }) => Object.hasOwn(coefficients, name));
  if (discrete)
    fail(place, `${discrete.name} is discrete, so it has no coefficient; give parameters for each of its states`);
  const given = byParent(coefficients, place, context, inputs);
  return given.map((value, i) => finite(value ?? 0, `${place}.${inputs[i].name}`));
}

function linear(spec: unknown, path: string, context: NodeContext): Linear {
  const fields = record(spec, path, ['intercept', 'coefficients']);
  const intercept = finite(fields.intercept ?? 0, `${path}.intercept`);
  return { intercept, coefficients: coefficientsOf(fields, path, context) };
}

function component(fields: Fields, path: string, context: NodeContext, weight: number): GaussianComponent {
  return {
    weight,
    intercept: finite(fields.mean ?? 0, `${path}.mean`),
    coefficients: coefficientsOf(fields, path, context),
    deviation: nonNegative(fields.deviation, `${path}.deviation`),
  };
}

/** Counts `count` linear functions for each configuration against the limit on table entries. */
function reserveRows({ child, parents, inputs, reserve }: NodeContext, count: number): void {
  reserve(configurationCount(parents) * count * (inputs.length + 3), child.name);
}

export function gaussianNode(spec: unknown, path: string, context: NodeContext): GaussianNode {
  reserveRows(context, 1);
  const rows = byConfiguration(spec, path, context.parents, (value, place) => [
    component(record(value, place, GAUSSIAN_KEYS), place, context, 1),
  ]);
  return { type: 'gaussian', ...parentIndexes(context), rows };
}

export function mixtureNode(spec: unknown, path: string, context: NodeContext): GaussianNode {
  reserveRows(context, 1);
  let maxComponents = 1;
  const rows = byConfiguration(spec, path, context.parents, (value, place) => {
    const parts = list(value, place).map((part, i) => record(part, `${place}[${i}]`, ['weight', ...GAUSSIAN_KEYS]));
    const given = parts.map(({ weight }, i) => probabilityAt(weight, `${place}[${i}].weight`));
    const weights = normalised(given, `${place} (weights)`);
    reserveRows(context, Math.max(0, parts.length - maxComponents));
    maxComponents = Math.max(maxComponents, parts.length);
    return parts.map((part, i) => component(part, `${place}[${i}]`, context, weights[i]));
  });
  for (const row of rows) while (row.length < maxComponents) row.push({ ...row[0], weight: 0 });
  return { type: 'gaussian', ...parentIndexes(context), rows };
}

/** A spec gives the probability of the true state, and a node that of the first. */
export function thresholdNode(
  type: 'probit' | 'logit',
  spec: unknown,
  path: string,
  context: NodeContext,
): ThresholdNode {
  const flip = trueIndexOf(context.child, path, 'use softmax') === 1;
  reserveRows(context, 1);
  const rows = byConfiguration(spec, path, context.parents, (value, place) => {
    const row = linear(value, place, context);
    return flip ? negated(row) : row;
  });
  return { type, ...parentIndexes(context), rows };
}

/** Subtracting from 0 keeps a zero from becoming −0. */
export function negated({ intercept, coefficients }: Linear): Linear {
  return { intercept: 0 - intercept, coefficients: coefficients.map((value) => 0 - value) };
}

export function softmaxNode(spec: unknown, path: string, context: NodeContext): SoftmaxNode {
  const { child } = context;
  reserveRows(context, child.states.length);
  const rows = byConfiguration(spec, path, context.parents, (value, place) =>
    byState(value, place, child).map((given, state) => linear(given ?? {}, `${place}.${child.states[state]}`, context)),
  );
  return { type: 'softmax', ...parentIndexes(context), rows };
}
