/**
 * Noisy-OR and noisy-MAX nodes, by EM over the state that each cause produced. With C(y) the probability that a cause
 * produces y or something weaker, P(child = y) = Π C(y) − Π C(y − 1).
 *
 * Parameters are one table: a row for each state of each parent, then the leak, with states from weakest to strongest.
 */
import type { NoisyMaxNode } from '../../model/types.ts';
import { definedLogDensity, type Unit } from '../units.ts';
import { addPoint, countsLogLikelihood, type Estimator, eachPoint, emptyTally, normaliseRows } from './tally.ts';

const MAX_STEPS = 2000;
const HURRIED_STEPS = 5;
/** The gain in log likelihood, for each case, at which the steps end. */
const TOLERANCE = 1e-11;
/** The share of a uniform row in the rows that EM starts from, since it never leaves a probability of 0. */
const START_BLEND = 0.02;

/** Cases with the same values, merged: where each cause's row starts, and the child's rank. */
interface Pattern {
  readonly starts: readonly number[];
  readonly rank: number;
  weight: number;
}

function cumulate(table: Float64Array, width: number): Float64Array {
  const below = table.slice();
  for (let i = 0; i < below.length; i++) if (i % width > 0) below[i] += below[i - 1];
  return below;
}

/** The probability that no cause produces more than `rank`. */
function atMost(below: Float64Array, starts: readonly number[], rank: number): number {
  let product = rank < 0 ? 0 : 1;
  for (let i = 0; i < starts.length && product > 0; i++) product *= below[starts[i] + rank];
  return product;
}

/** Adds what each cause is expected to have produced to `counts`, and returns the log likelihood. */
function expectCauses(table: Float64Array, width: number, patterns: readonly Pattern[], counts: Float64Array): number {
  const below = cumulate(table, width);
  let logLikelihood = 0;
  for (const { starts, rank, weight } of patterns) {
    const [upper, lower] = [atMost(below, starts, rank), atMost(below, starts, rank - 1)];
    const probability = Math.max(upper - lower, Number.MIN_VALUE);
    logLikelihood += weight * Math.log(probability);
    if (upper <= lower) continue;
    for (const start of starts) {
      const others = upper / below[start + rank];
      const othersReach = Math.max(0, others - (lower > 0 ? lower / below[start + rank - 1] : 0));
      for (let k = 0; k <= rank; k++)
        counts[start + k] += (weight * table[start + k] * (k < rank ? othersReach : others)) / probability;
    }
  }
  return logLikelihood;
}

export function noisyMaxEstimator(unit: Unit<NoisyMaxNode>): Estimator<NoisyMaxNode> {
  const { node: given, family } = unit;
  const { ranking } = given;
  const width = ranking.length;
  const rankOf = ranking.map((_, state) => ranking.indexOf(state));
  const firsts = [0];
  for (const effect of given.effects) firsts.push(firsts[firsts.length - 1] + effect.length);
  const leakAt = firsts[firsts.length - 1];
  const reorder = (table: Float64Array, from: readonly number[]): Float64Array =>
    table.map((_, i) => table[i - (i % width) + from[i % width]]);
  const tableOf = ({ effects, leak }: NoisyMaxNode): Float64Array =>
    reorder(Float64Array.from([...effects, leak].flatMap((part) => [...part])), ranking);
  const nodeOf = (table: Float64Array): NoisyMaxNode => {
    const byState = reorder(table, rankOf);
    return {
      ...given,
      effects: given.effects.map((_, j) => byState.slice(firsts[j], firsts[j + 1])),
      leak: byState.slice(leakAt),
    };
  };
  const own = tableOf(given);
  // A state that the model says has no effect keeps none. Otherwise its share could not be told from the leak.
  const isFree = (i: number): boolean => i >= leakAt || own[i - (i % width)] < 1;
  const blended = (table: Float64Array): Float64Array =>
    table.map((p, i) => (isFree(i) ? p + START_BLEND * (1 / width - p) : p));
  const startsOf = (values: readonly number[]): number[] =>
    firsts.map((first, j) => first + (j < given.parents.length ? values[j] * width : 0));
  const patternsOf = (points: readonly number[]): Pattern[] => {
    const patterns = new Map<string, Pattern>();
    eachPoint(points, family.length, (values, weight) => {
      const key = String.fromCharCode(...values);
      const pattern = patterns.get(key) ?? {
        starts: startsOf(values),
        rank: rankOf[values[values.length - 1]],
        weight: 0,
      };
      pattern.weight += weight;
      patterns.set(key, pattern);
    });
    return [...patterns.values()];
  };

  return {
    empty: () => emptyTally(leakAt / width, own.length),
    add(tally, values, weight) {
      for (let j = 0; j < given.parents.length; j++) tally.seen[firsts[j] / width + values[j]] += weight;
      addPoint(tally, values, weight);
    },
    imagine: ({ sums }, weight) =>
      sums.set(own.map((p, i) => (!isFree(i) ? 0 : weight === undefined ? 1 / width : weight * p))),
    logDensity: (node, values) => definedLogDensity(unit, node, values),
    logLikelihood(node, { sums, points }) {
      const table = tableOf(node);
      return countsLogLikelihood(sums, table) + expectCauses(table, width, patternsOf(points), sums.slice());
    },
    maximise(node, { seen, sums, points }, hurried) {
      const patterns = patternsOf(points);
      const cases = patterns.reduce((sum, pattern) => sum + pattern.weight, 0);
      if (cases === 0) return given;
      const prior = sums.map((count, i) => (seen[Math.floor(i / width)] === 0 ? 0 : count));
      let table = hurried ? tableOf(node) : blended(tableOf(node));
      for (let step = 0, before = -Infinity; step < (hurried ? HURRIED_STEPS : MAX_STEPS); step++) {
        const counts = prior.slice();
        const now = expectCauses(table, width, patterns, counts) + countsLogLikelihood(prior, table);
        table = normaliseRows(counts, width, own);
        if (now - before < TOLERANCE * cases) break;
        before = now;
      }
      return nodeOf(table);
    },
    loosen: (node) => nodeOf(blended(tableOf(node))),
  };
}
