/** The distributions that depend linearly on continuous parents. */

import { configurationCount } from '../rows.ts';
import type { GaussianComponent, GaussianNode, Linear, SoftmaxNode, ThresholdNode } from '../types.ts';
import { byParent, type Family, familyIndexes, truthOf } from './declare.ts';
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

function coefficientsOf({ coefficients }: Fields, path: string, { child, parents, inputs }: Family): number[] {
  const place = `${path}.coefficients`;
  const discrete = isRecord(coefficients) && parents.find(({ name }) => Object.hasOwn(coefficients, name));
  if (discrete)
    fail(place, `${discrete.name} is discrete, so it has no coefficient; give parameters for each of its states`);
  const given = byParent(coefficients, place, inputs, `parent of ${child.name}`);
  return given.map((value, i) => finite(value ?? 0, `${place}.${inputs[i].name}`));
}

function linear(spec: unknown, path: string, family: Family): Linear {
  const fields = record(spec, path, ['intercept', 'coefficients']);
  return {
    intercept: finite(fields.intercept ?? 0, `${path}.intercept`),
    coefficients: coefficientsOf(fields, path, family),
  };
}

function component(fields: Fields, path: string, family: Family, weight: number): GaussianComponent {
  return {
    weight,
    intercept: finite(fields.mean ?? 0, `${path}.mean`),
    coefficients: coefficientsOf(fields, path, family),
    deviation: nonNegative(fields.deviation, `${path}.deviation`),
  };
}

/** Takes room for `linears` linear functions in each configuration. */
function reserveRows({ child, parents, inputs, reserve }: Family, linears: number): void {
  reserve(configurationCount(parents) * linears * (inputs.length + 3), child.name);
}

export function gaussianNode(spec: unknown, path: string, family: Family): GaussianNode {
  reserveRows(family, 1);
  const rows = byConfiguration(spec, path, family.parents, (value, place) => [
    component(record(value, place, GAUSSIAN_KEYS), place, family, 1),
  ]);
  return { type: 'gaussian', ...familyIndexes(family), rows };
}

export function mixtureNode(spec: unknown, path: string, family: Family): GaussianNode {
  reserveRows(family, 1);
  let most = 1;
  const rows = byConfiguration(spec, path, family.parents, (value, place) => {
    const parts = list(value, place).map((part, i) => record(part, `${place}[${i}]`, ['weight', ...GAUSSIAN_KEYS]));
    const weights = normalised(
      parts.map(({ weight }, i) => probabilityAt(weight, `${place}[${i}].weight`)),
      `${place} (weights)`,
    );
    reserveRows(family, Math.max(0, parts.length - most));
    most = Math.max(most, parts.length);
    return parts.map((part, i) => component(part, `${place}[${i}]`, family, weights[i]));
  });
  for (const row of rows) while (row.length < most) row.push({ ...row[0], weight: 0 });
  return { type: 'gaussian', ...familyIndexes(family), rows };
}

/** A spec gives the probability of the true state, and a node that of the first. */
export function thresholdNode(type: ThresholdNode['type'], spec: unknown, path: string, family: Family): ThresholdNode {
  const flip = truthOf(family.child, path, 'use softmax') === 1;
  reserveRows(family, 1);
  const rows = byConfiguration(spec, path, family.parents, (value, place) => {
    const row = linear(value, place, family);
    return flip ? negated(row) : row;
  });
  return { type, ...familyIndexes(family), rows };
}

export function negated({ intercept, coefficients }: Linear): Linear {
  return { intercept: 0 - intercept, coefficients: coefficients.map((value) => 0 - value) };
}

export function softmaxNode(spec: unknown, path: string, family: Family): SoftmaxNode {
  const { child } = family;
  reserveRows(family, child.states.length);
  const rows = byConfiguration(spec, path, family.parents, (value, place) =>
    byState(value, place, child).map((given, state) => linear(given ?? {}, `${place}.${child.states[state]}`, family)),
  );
  return { type: 'softmax', ...familyIndexes(family), rows };
}
