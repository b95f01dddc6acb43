/**
 * Loopy belief propagation, as a guide for mini-buckets. On a model with several modes it settles into one and ignores
 * the rest, so its messages are given out only if very different starts all reach the same fixed point.
 */
import { indexMapper, sumProduct } from './loops.ts';
import type { ReducedProblem } from './reduce.ts';

/** For each factor and each variable of its scope, the logs of its message to that variable. */
export type LoopyMessages = readonly (readonly Float64Array[])[];

const MAX_ROUNDS = 60;
/** The multiply-adds of one round beyond which the search is not tried, and the fixed share of a message in them. */
const MAX_ROUND_WORK = 2e6;
const MESSAGE_WORK = 150;
const SETTLED = 1e-3;
const SAME = 0.02;
const DAMPING = 0.3;
/** Keeps every message positive, so that it can be divided out. */
const LEAST = 1e-20;

/** Where a start leans, for a variable of a given size: to the first states, to the last, and two scattered ways. */
const LEANINGS: readonly ((v: number, size: number) => number)[] = [
  () => 0,
  (_, size) => size - 1,
  (v, size) => (Math.imul(v + 1, 0x9e3779b1) >>> 16) % size,
  (v, size) => size - 1 - ((Math.imul(v + 1, 0x9e3779b1) >>> 16) % size),
];

/** Overwrites logarithms with the probabilities that they are proportional to, none below `least`. */
export function toProbabilities(logs: Float64Array, least: number): Float64Array {
  let peak = -Infinity;
  let total = 0;
  for (const log of logs) peak = Math.max(peak, log);
  for (let x = 0; x < logs.length; x++) {
    logs[x] = Math.exp(logs[x] - peak);
    total += logs[x];
  }
  for (let x = 0; x < logs.length; x++) logs[x] = Math.max(least, logs[x] / total);
  return logs;
}

function fixedPoint({ sizes, factors }: ReducedProblem, leaning: (typeof LEANINGS)[0]) {
  const mapOf = indexMapper(sizes);
  const totals = sizes.map((size) => new Float64Array(size));
  const nodes = factors.map(({ scope, values }) => {
    const operands = () => scope.map((v) => ({ values: new Float64Array(sizes[v]), map: mapOf(scope, [v]) }));
    const cavities = operands();
    const messages = scope.map((v) => new Float64Array(sizes[v]).map((_, x) => (x === leaning(v, sizes[v]) ? 0 : -4)));
    for (const [i, v] of scope.entries()) for (let x = 0; x < sizes[v]; x++) totals[v][x] += messages[i][x];
    return { scope, messages, cavities, sums: operands(), inputs: [{ values, map: mapOf(scope, scope) }, ...cavities] };
  });
  const update = ({ scope, messages, cavities, sums, inputs }: (typeof nodes)[0]): number => {
    scope.forEach((v, i) => {
      for (let x = 0; x < sizes[v]; x++) cavities[i].values[x] = totals[v][x] - messages[i][x];
      toProbabilities(cavities[i].values, LEAST);
      sums[i].values.fill(0);
    });
    sumProduct(inputs, sums);
    let change = 0;
    scope.forEach((v, i) => {
      const fresh = sums[i].values;
      let total = 0;
      for (let x = 0; x < sizes[v]; x++) total += fresh[x] / cavities[i].values[x];
      for (let x = 0; x < sizes[v]; x++) {
        const step = Math.log(Math.max(LEAST, fresh[x] / cavities[i].values[x] / total)) - messages[i][x];
        const damped = scope.length > 1 ? (1 - DAMPING) * step : step;
        change = Math.max(change, Math.abs(step));
        messages[i][x] += damped;
        totals[v][x] += damped;
      }
    });
    return change;
  };
  for (let round = 0; round < MAX_ROUNDS; round++) {
    nodes.reverse();
    if (nodes.reduce((most, node) => Math.max(most, update(node)), 0) < SETTLED) {
      if (round % 2 === 0) nodes.reverse();
      return { messages: nodes.map((node) => node.messages), beliefs: totals.map((logs) => toProbabilities(logs, 0)) };
    }
  }
  return undefined;
}

function agreedMessages(reduced: ReducedProblem): LoopyMessages | undefined {
  const work = reduced.factors.reduce(
    (sum, { scope, values }) => sum + scope.length * (2 * values.length + MESSAGE_WORK),
    0,
  );
  const first = work <= MAX_ROUND_WORK ? fixedPoint(reduced, LEANINGS[0]) : undefined;
  const agrees = (leaning: (typeof LEANINGS)[0]): boolean | undefined =>
    fixedPoint(reduced, leaning)?.beliefs.every((belief, v) =>
      belief.every((p, x) => Math.abs(p - (first?.beliefs[v][x] ?? 0)) < SAME),
    );
  return first && LEANINGS.slice(1).every(agrees) ? first.messages : undefined;
}

const known = new WeakMap<ReducedProblem, LoopyMessages | undefined>();

/** The messages at the one fixed point that is found, or nothing if there are several or none. */
export function loopyMessages(reduced: ReducedProblem): LoopyMessages | undefined {
  if (!known.has(reduced)) known.set(reduced, agreedMessages(reduced));
  return known.get(reduced);
}
