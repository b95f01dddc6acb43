/** From a model back to a spec that builds it. */

import { recordInOrder } from '../key-order.ts';
import { notesOf } from '../notes.ts';
import { configurationCount } from '../rows.ts';
import {
  allParents,
  type DeterministicNode,
  type DynamicNetwork,
  type GaussianComponent,
  isContinuous,
  type Linear,
  type Model,
  type Node,
  type NoisyMaxNode,
  type Variable,
} from '../types.ts';
import { trueIndexByName } from './declare.ts';
import { nameAt } from './dynamic.ts';
import { negated } from './linear-nodes.ts';
import type {
  ByConfiguration,
  DeterministicSpec,
  DynamicSpec,
  FieldSpec,
  GaussianSpec,
  LinearSpec,
  NetworkSpec,
  NodeSpec,
  NodeSpecs,
} from './types.ts';

/** A longer table reads better as a flat list. */
const MAX_KEYED_ROWS = 64;

function keyed<T>(names: readonly string[], entry: (index: number) => T): Record<string, T> {
  return recordInOrder(names.map((name, i) => [name, entry(i)]));
}

function byVariable<T>(variables: readonly Variable[], entry: (variable: Variable, i: number) => T): Record<string, T> {
  return recordInOrder(variables.map((variable, i) => [variable.name, entry(variable, i)]));
}

function nested<T>(scope: readonly Variable[], leaf: (configuration: number) => T): ByConfiguration<T> {
  const length = configurationCount(scope);
  if (length > MAX_KEYED_ROWS) return Array.from({ length }, (_, i) => leaf(i));
  const level = (depth: number, index: number): ByConfiguration<T> => {
    if (depth === scope.length) return leaf(index);
    const { states } = scope[depth];
    return keyed(states, (state) => level(depth + 1, index * states.length + state));
  };
  return level(0, 0);
}

function rowOf(values: Float64Array, row: number, size: number): number[] {
  return Array.from(values.subarray(row * size, (row + 1) * size));
}

function noisySpec(node: NoisyMaxNode, { states }: Variable, parents: readonly Variable[]): NodeSpec {
  const { ranking, effects, leak } = node;
  const [absent, present] = ranking;
  const size = states.length;
  const causes = <T>(entry: (row: number[]) => T): Record<string, Record<string, T>> =>
    byVariable(parents, (parent, i) => {
      const rows = parent.states.map((state, s) => [state, rowOf(effects[i], s, size)] as const);
      const active = rows.filter(([, row]) => row.some((p, state) => p > 0 && state !== absent));
      return recordInOrder(active.map(([state, row]) => [state, entry(row)]));
    });
  // A noisy-OR spec keeps only p, and 1 − p would lose a tiny chance of inhibition.
  const tiny = [leak, ...effects].some((rows) => rows.some((p, i) => i % size === absent && p > 0 && p < 1e-4));
  if (size === 2 && !tiny)
    return { trueState: states[present], noisyOr: { causes: causes((row) => row[present]), leak: leak[present] } };
  const names = ranking.map((state) => states[state]);
  return { noisyMax: { ranking: names, causes: causes((row) => row), leak: Array.from(leak) } };
}

function deterministicSpec(node: DeterministicNode, { states }: Variable, parents: readonly Variable[]): NodeSpec {
  const { operator, cuts } = node;
  const outcomes = node.outcomes.map((state) => states[state]);
  if (operator === node.combine) {
    const scores = byVariable(parents, (parent, i) => keyed(parent.states, (state) => node.scores[i][state]));
    return { deterministic: { operator, scores, cuts, outcomes } };
  }
  const when = byVariable(parents, (parent, i) => parent.states.filter((_, state) => node.scores[i][state] > 0));
  const deterministic: DeterministicSpec =
    operator === 'at-least' ? { operator, k: Math.ceil(cuts[0]), when } : { operator, when };
  return { trueState: outcomes[operator === 'not' ? 0 : 1], deterministic };
}

function distributionSpec(node: Node, child: Variable, at: (index: number) => Variable): NodeSpec {
  const parents = node.parents.map(at);
  const slopes = ({ coefficients }: Linear): LinearSpec =>
    coefficients.length === 0 ? {} : { coefficients: byVariable(node.inputs.map(at), (_, j) => coefficients[j]) };
  const linear = (row: Linear): LinearSpec => ({ intercept: row.intercept, ...slopes(row) });
  const gaussian = (part: GaussianComponent): GaussianSpec => ({
    mean: part.intercept,
    ...slopes(part),
    deviation: part.deviation,
  });
  switch (node.type) {
    case 'table':
      return { table: nested(parents, (row) => rowOf(node.probabilities, row, child.states.length)) };
    case 'noisy-max':
      return noisySpec(node, child, parents);
    case 'deterministic':
      return deterministicSpec(node, child, parents);
    case 'gaussian':
      if (node.rows[0].length === 1) return { gaussian: nested(parents, (row) => gaussian(node.rows[row][0])) };
      return {
        mixture: nested(parents, (row) => node.rows[row].map((part) => ({ weight: part.weight, ...gaussian(part) }))),
      };
    case 'softmax':
      return { softmax: nested(parents, (row) => keyed(child.states, (state) => linear(node.rows[row][state]))) };
    default: {
      const trueIndex = trueIndexByName(child.states) ?? 0;
      const rows = nested(parents, (row) => linear(trueIndex === 0 ? node.rows[row] : negated(node.rows[row])));
      return { trueState: child.states[trueIndex], [node.type]: rows };
    }
  }
}

/**
 * @param at gives a parent, under the name that the spec uses for it
 * @param isPrior a prior inherits its true states from the slice unless it states them, so it always does
 */
function nodeSpecs(
  variables: readonly Variable[],
  nodes: readonly Node[],
  at: (index: number) => Variable,
  isPrior = false,
): NodeSpecs {
  return byVariable(variables, (child, v) => {
    const { states, missing } = child;
    const { trueState, ...distribution } = distributionSpec(nodes[v], child, at);
    const parents = allParents(nodes[v]).map((parent) => at(parent).name);
    const implied = trueState === undefined || (!isPrior && states.indexOf(trueState) === trueIndexByName(states));
    const { stateLabels = [], ...notes } = notesOf(child);
    const labelled = stateLabels.flatMap((label, i) => (label === '' ? [] : [[states[i], label] as const]));
    return {
      ...notes,
      ...(isContinuous(child) ? {} : { states }),
      ...(labelled.length === 0 ? {} : { stateLabels: recordInOrder(labelled) }),
      ...(missing && { missing }),
      ...(implied ? {} : { trueState }),
      ...(parents.length === 0 ? {} : { parents }),
      ...distribution,
    };
  });
}

function dynamicParts({ variables, transition, prior, priorOf }: DynamicNetwork): DynamicSpec {
  const size = variables.length;
  const named = (index: number, time: (lag: number) => string | number): Variable => {
    const { name, states } = variables[index % size];
    return { name: index < size ? name : nameAt(name, time(Math.floor(index / size))), states };
  };
  const past = priorOf.map((index, i) => ({ ...prior.variables[i], ...named(index, (lag) => 1 - lag) }));
  return {
    prior: nodeSpecs(past, prior.nodes, (i) => past[i], true),
    variables: nodeSpecs(variables, transition, (index) => named(index, (lag) => `t-${lag}`)),
  };
}

/** The plain data from which `network`, `field` or `dynamicNetwork` builds this model. */
export function specOf(model: Model): NetworkSpec | FieldSpec | DynamicSpec {
  const { variables } = model;
  const named = { name: model.name, ...notesOf(model), ...(model.learned && { learned: true }) };
  if (model.kind === 'dynamic') return { version: 1, kind: 'dynamic', ...named, ...dynamicParts(model) };
  if (model.kind === 'network')
    return { version: 1, kind: 'network', ...named, variables: nodeSpecs(variables, model.nodes, (v) => variables[v]) };
  const factors = model.factors.map(({ scope, values, logs }) => ({
    scope: scope.map((v) => variables[v].name),
    // JSON has no infinity, so `field` takes the largest finite energy for it.
    ...(logs
      ? { energies: Array.from(logs, (log) => Math.min(0 - log, Number.MAX_VALUE)) }
      : { values: scope.length === 0 ? values[0] : Array.from(values) }),
  }));
  const stateLists = byVariable(variables, ({ states }) => states);
  return { version: 1, kind: 'field', ...named, variables: stateLists, factors, logScale: model.logScale };
}
