/**
 * Loopy belief propagation, as a guide for mini-buckets and as a witness. On a model with several modes it converges to one and ignores
 * the rest, so its messages are used only if very different starts all reach the same fixed point.
 */

import { softmax } from '../math/log-space.ts';
import { memoised } from '../model/cache.ts';
import { indexMapper, type Operand, sumProduct } from './loops.ts';
import type { ReducedProblem } from './reduce.ts';

interface LoopyFixedPoint {
  /** For each factor and each variable of its scope, the logs of its message to that variable. */
  readonly messages: readonly (readonly Float64Array[])[];
  /** By variable. */
  readonly beliefs: readonly Float64Array[];
}

/** A factor, with a list entry for each variable of its scope. */
interface FactorNode {
  readonly scope: readonly number[];
  /** The logs of the messages from the factor. */
  readonly outgoing: Float64Array[];
  /** The messages to the factor. */
  readonly incoming: Operand[];
  /** The factor's table followed by `incoming`, and the marginals of their product. */
  readonly inputs: Operand[];
  readonly marginals: Operand[];
}

const MAX_ROUNDS = 60;
/** The fixed cost of a message, in multiply-adds. */
const MESSAGE_WORK = 150;
/** A round in which no log message changes by this much has converged. */
const MESSAGE_TOLERANCE = 1e-3;
/** Two fixed points are the same if no belief differs by this much. */
const BELIEF_TOLERANCE = 0.02;
const DAMPING = 0.3;
/** Keeps every message positive, so that it can be divided out. */
const MIN_MESSAGE = 1e-20;

/** The state of each variable that the first messages favour. */
type FavouredState = (v: number, size: number) => number;
const hashedState: FavouredState = (v, size) => (Math.imul(v + 1, 0x9e3779b1) >>> 16) % size;
const STARTS: readonly FavouredState[] = [
  () => 0,
  (_, size) => size - 1,
  hashedState,
  (v, size) => size - 1 - hashedState(v, size),
];

/** Overwrites logarithms with the probabilities that they are proportional to, each raised to at least `min`. */
export function clampedSoftmax(logs: Float64Array, min: number): Float64Array {
  softmax(logs);
  for (let x = 0; x < logs.length; x++) logs[x] = Math.max(min, logs[x]);
  return logs;
}

/** Updates a factor's messages and its variables' beliefs, and returns the largest change before damping. */
function update({ scope, outgoing, incoming, inputs, marginals }: FactorNode, logBeliefs: Float64Array[]): number {
  scope.forEach((v, i) => {
    const { values } = incoming[i];
    for (let x = 0; x < values.length; x++) values[x] = logBeliefs[v][x] - outgoing[i][x];
    clampedSoftmax(values, MIN_MESSAGE);
    marginals[i].values.fill(0);
  });
  sumProduct(inputs, marginals);
  let change = 0;
  scope.forEach((v, i) => {
    const marginal = marginals[i].values;
    let total = 0;
    for (let x = 0; x < marginal.length; x++) total += marginal[x] / incoming[i].values[x];
    for (let x = 0; x < marginal.length; x++) {
      const step = Math.log(Math.max(MIN_MESSAGE, marginal[x] / incoming[i].values[x] / total)) - outgoing[i][x];
      const damped = scope.length > 1 ? (1 - DAMPING) * step : step;
      change = Math.max(change, Math.abs(step));
      outgoing[i][x] += damped;
      logBeliefs[v][x] += damped;
    }
  });
  return change;
}

/** Sweeps over the factors backwards and forwards in turn. Undefined if that does not converge. */
function fixedPoint({ sizes, factors }: ReducedProblem, favoured: FavouredState): LoopyFixedPoint | undefined {
  const mapOf = indexMapper(sizes);
  const logBeliefs = sizes.map((size) => new Float64Array(size));
  const nodes = factors.map(({ scope, values }): FactorNode => {
    const operands = (): Operand[] =>
      scope.map((v) => ({ values: new Float64Array(sizes[v]), map: mapOf(scope, [v]) }));
    const incoming = operands();
    const outgoing = scope.map((v) => new Float64Array(sizes[v]).map((_, x) => (x === favoured(v, sizes[v]) ? 0 : -4)));
    for (const [i, v] of scope.entries()) for (let x = 0; x < sizes[v]; x++) logBeliefs[v][x] += outgoing[i][x];
    return {
      scope,
      outgoing,
      incoming,
      inputs: [{ values, map: mapOf(scope, scope) }, ...incoming],
      marginals: operands(),
    };
  });
  const messages = nodes.map((node) => node.outgoing);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const change = nodes.reverse().reduce((max, node) => Math.max(max, update(node, logBeliefs)), 0);
    if (change < MESSAGE_TOLERANCE) return { messages, beliefs: logBeliefs.map((logs) => clampedSoftmax(logs, 0)) };
  }
  return undefined;
}

function roundWork({ factors }: ReducedProblem): number {
  return factors.reduce((work, { scope, values }) => work + scope.length * (2 * values.length + MESSAGE_WORK), 0);
}

const uniqueFixedPoint = memoised((reduced: ReducedProblem): LoopyFixedPoint | undefined => {
  const first = fixedPoint(reduced, STARTS[0]);
  if (!first) return undefined;
  const agrees = (belief: Float64Array, v: number): boolean =>
    belief.every((p, x) => Math.abs(p - first.beliefs[v][x]) < BELIEF_TOLERANCE);
  return STARTS.slice(1).every((start) => fixedPoint(reduced, start)?.beliefs.every(agrees)) ? first : undefined;
});

/**
 * The one fixed point that is found, or undefined if there are several or none.
 * @param maxRoundWork propagation is not tried if a round takes more multiply-adds than this
 */
export function loopyFixedPoint(reduced: ReducedProblem, maxRoundWork = 2e6): LoopyFixedPoint | undefined {
  return roundWork(reduced) <= maxRoundWork ? uniqueFixedPoint(reduced) : undefined;
}
