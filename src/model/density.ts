/**
 * The probability or density of each node type, and of a whole model, in float64. `values` holds, by variable, the
 * index of a state or a real number. Only a node's parents are read from it.
 */
import { largest, logSumExp } from '../math/log-space.ts';
import { logNormalCdf, logNormalDensity, POINT_MASS_TOLERANCE } from '../math/normal.ts';
import { InputError } from './errors.ts';
import { type Evidence, resolveEvidence } from './evidence.ts';
import { checkLimit, LIMITS } from './limits.ts';
import { observedValue } from './problem.ts';
import { configurationCount, configurationStates } from './rows.ts';
import type {
  DeterministicNode,
  GaussianNode,
  Linear,
  Node,
  NoisyMaxNode,
  Schema,
  SoftmaxNode,
  StaticModel,
  ThresholdNode,
  Variable,
} from './types.ts';

type Values = ArrayLike<number>;

export function configurationOf(variables: readonly Variable[], scope: readonly number[], values: Values): number {
  let index = 0;
  for (let j = 0; j < scope.length; j++) index = index * variables[scope[j]].states.length + values[scope[j]];
  return index;
}

export function linearAt({ intercept, coefficients }: Linear, inputs: readonly number[], values: Values): number {
  let sum = intercept;
  for (let j = 0; j < inputs.length; j++) sum += coefficients[j] * values[inputs[j]];
  return sum;
}

/** Takes the maximum with one cause at a time. Nothing is subtracted, so a rare state keeps its digits. */
function noisyMaxRow({ parents, ranking, effects, leak }: NoisyMaxNode, values: Values): Float64Array {
  const row = leak.slice();
  for (const [i, parent] of parents.entries()) {
    let weakerSoFar = 0;
    let causeAtMost = 0;
    for (const state of ranking) {
      const [soFar, cause] = [row[state], effects[i][values[parent] * row.length + state]];
      causeAtMost += cause;
      row[state] = soFar * causeAtMost + weakerSoFar * cause;
      weakerSoFar += soFar;
    }
  }
  return row;
}

function outcomeOf({ parents, scores, combine, cuts, outcomes }: DeterministicNode, values: Values): number {
  const score = parents
    .map((parent, i) => scores[i][values[parent]])
    .reduce((a, b) => (combine === 'sum' ? a + b : Math[combine](a, b)));
  return outcomes[cuts.findLastIndex((cut) => cut <= score) + 1];
}

/** The log probabilities of the states of a node that has continuous parents. */
export function logRow(variables: readonly Variable[], node: ThresholdNode | SoftmaxNode, values: Values): number[] {
  const row = node.rows[configurationOf(variables, node.parents, values)];
  const activations = [row].flat().map((linear) => linearAt(linear, node.inputs, values));
  if (node.type === 'probit') return [logNormalCdf(activations[0]), logNormalCdf(-activations[0])];
  if (node.type === 'logit') activations.push(0);
  const total = logSumExp(activations);
  return activations.map((activation) => activation - total);
}

/**
 * The probabilities of a discrete node's states.
 * @param size the number of states. Without it, a deterministic node's row ends at the last state that it can take.
 */
export function conditional(variables: readonly Variable[], node: Node, values: Values, size?: number): Float64Array {
  switch (node.type) {
    case 'table': {
      const width = node.probabilities.length / configurationCount(node.parents.map((parent) => variables[parent]));
      const start = width * configurationOf(variables, node.parents, values);
      return node.probabilities.slice(start, start + width);
    }
    case 'noisy-max':
      return noisyMaxRow(node, values);
    case 'deterministic': {
      const row = new Float64Array(size ?? 1 + largest(node.outcomes));
      row[outcomeOf(node, values)] = 1;
      return row;
    }
    case 'gaussian':
      throw new InputError('a continuous variable has a density, and no probabilities of states');
    default:
      return Float64Array.from(logRow(variables, node, values), Math.exp);
  }
}

/** A component with a deviation of 0 is a point mass. At its value, its probability counts in place of any density. */
function logMixture(variables: readonly Variable[], node: GaussianNode, values: Values, value: number): number {
  let mass = 0;
  const terms = node.rows[configurationOf(variables, node.parents, values)].map((component) => {
    const { weight, deviation } = component;
    const distance = value - linearAt(component, node.inputs, values);
    if (deviation > 0) return Math.log(weight) + logNormalDensity(distance, 0, deviation);
    if (Math.abs(distance) <= POINT_MASS_TOLERANCE * Math.abs(value)) mass += weight;
    return -Infinity;
  });
  return mass > 0 ? Math.log(mass) : logSumExp(terms);
}

/** The log probability, or the log density, of a node's own `value`. */
export function logDensity(variables: readonly Variable[], node: Node, values: Values, value: number): number {
  if (node.type === 'gaussian') return logMixture(variables, node, values, value);
  if ('rows' in node) return logRow(variables, node, values)[value];
  return Math.log(conditional(variables, node, values)[value] ?? 0);
}

/**
 * The full table of a discrete node.
 * @param child the node's variable, or its index
 * @param inputValues the value of each continuous parent
 * @param rowOf gives what the table holds for one configuration
 */
export function tableOf(
  variables: readonly Variable[],
  node: Node,
  child: Variable | number,
  inputValues: readonly number[] = [],
  rowOf: (...given: Parameters<typeof conditional>) => ArrayLike<number> = conditional,
): Float64Array {
  if (node.type === 'table') return node.probabilities;
  const { name, states } = typeof child === 'number' ? variables[child] : child;
  if (node.type === 'gaussian' || node.inputs.length > inputValues.length)
    throw new InputError(`${name} has no table: it is continuous, or a parent is`);
  const scope = node.parents.map((parent) => variables[parent]);
  const rows = configurationCount(scope);
  checkLimit(`entries in a full table of ${name}`, rows * states.length, LIMITS.writtenEntries);
  const renumbered = { ...node, parents: [...scope.keys()], inputs: node.inputs.map((_, j) => scope.length + j) };
  const table = new Float64Array(rows * states.length);
  for (let row = 0; row < rows; row++) {
    const values = configurationStates(scope, row);
    for (const value of inputValues) values.push(value);
    table.set(rowOf(scope, renumbered, values, states.length), row * states.length);
  }
  return table;
}

/** The log probability of a state's index or a value for each variable. */
export function logJoint(model: StaticModel, values: Values): number {
  const { variables } = model;
  if (model.kind === 'network')
    return model.nodes.reduce((sum, node, v) => sum + logDensity(variables, node, values, values[v]), 0);
  return model.factors.reduce((sum, factor) => {
    const entry = configurationOf(variables, factor.scope, values);
    return sum + (factor.logs?.[entry] ?? Math.log(factor.values[entry]));
  }, model.logScale);
}

/** A state or a number for every variable. */
export type Assignment<S extends Schema = Schema> = {
  readonly [Name in keyof S]: S[Name] | ('true' extends S[Name] ? boolean : never);
};

/** The log joint probability (or density) of an assignment. For a field it is not normalised: subtract log Z. */
export function logProbability<S extends Schema>(model: StaticModel<S>, assignment: NoInfer<Assignment<S>>): number {
  if ('transition' in model) throw new InputError('a dynamic network has no fixed set of variables; unroll it first');
  const findings = resolveEvidence(model, assignment as Evidence);
  const values = model.variables.map(({ name }, v) => {
    const value = observedValue(findings, v);
    if (value !== undefined) return value;
    throw new InputError(`the assignment needs one value for ${name}`);
  });
  return logJoint(model, values);
}

export function probability<S extends Schema>(model: StaticModel<S>, assignment: NoInfer<Assignment<S>>): number {
  return Math.exp(logProbability(model, assignment));
}
