/**
 * Noisy-OR and noisy-MAX nodes, by EM over the state that each cause produced. With C(y) the probability that a cause
 * produces y or something weaker, P(child = y) = Π C(y) − Π C(y − 1).
 *
 * Parameters are one table: a row for each state of each parent, then the leak, with states from weakest to strongest.
 */

import { randomNormal } from '../../math/random.ts';
import { Cache } from '../../model/cache.ts';
import type { NoisyMaxNode } from '../../model/types.ts';
import { type Family, nodeLogDensity } from '../data/families.ts';
import { type Estimator, SufficientStatistics } from './estimator.ts';
import { hasHiddenParent } from './linear.ts';
import {
  countsLogLikelihood,
  countsOfSeenRows,
  MIN_NEEDED_COUNT,
  normaliseRows,
  raised,
  SOFT_ZERO,
  weakPrior,
} from './table.ts';

const MAX_STEPS = 2000;
const PARTIAL_STEPS = 5;
/** The gain in log likelihood, for each case, at which the steps end. */
const TOLERANCE = 1e-11;
/** The share of a uniform row in the rows that EM starts from, since it never leaves a probability of 0. */
const START_BLEND = 0.02;

/** Cases with the same values, merged: where each cause's row starts, and the child's rank. */
interface CasePattern {
  readonly starts: readonly number[];
  readonly rank: number;
  weight: number;
}

function cumulate(table: Float64Array, width: number): Float64Array {
  const cumulative = table.slice();
  for (let i = 0; i < cumulative.length; i++) if (i % width > 0) cumulative[i] += cumulative[i - 1];
  return cumulative;
}

/** The probability that no cause produces more than `rank`. */
function atMost(cumulative: Float64Array, starts: readonly number[], rank: number): number {
  let product = rank < 0 ? 0 : 1;
  for (let i = 0; i < starts.length && product > 0; i++) product *= cumulative[starts[i] + rank];
  return product;
}

/** Adds what each cause is expected to have produced to `counts`, and returns the log likelihood. */
function expectCauses(
  table: Float64Array,
  width: number,
  patterns: readonly CasePattern[],
  counts: Float64Array,
): number {
  const cumulative = cumulate(table, width);
  let logLikelihood = 0;
  for (const { starts, rank, weight } of patterns) {
    const [upper, lower] = [atMost(cumulative, starts, rank), atMost(cumulative, starts, rank - 1)];
    const probability = Math.max(upper - lower, Number.MIN_VALUE);
    logLikelihood += weight * Math.log(probability);
    if (upper <= lower) continue;
    for (const start of starts) {
      // The chances that the other causes stay at or below the child's rank, and that they reach it exactly.
      const others = upper / cumulative[start + rank];
      const othersReach = Math.max(0, others - (lower > 0 ? lower / cumulative[start + rank - 1] : 0));
      for (let k = 0; k <= rank; k++)
        counts[start + k] += (weight * table[start + k] * (k < rank ? othersReach : others)) / probability;
    }
  }
  return logLikelihood;
}

/**
 * The table with a small probability in place of the zeros that make some case impossible. A cause that always produces
 * more than a case shows may produce less. If no cause can produce what a case shows, those that are present may, or
 * the leak if none is.
 */
function admitPatterns(
  table: Float64Array,
  width: number,
  patterns: readonly CasePattern[],
  isFree: (entry: number) => boolean,
): Float64Array {
  const possible = table.map(Math.sign);
  const present = ({ starts }: CasePattern): number[] => starts.slice(0, -1).filter(isFree);
  // What the leak has to explain anyway needs no other cause.
  const leakFirst = [false, true].flatMap((some) => patterns.filter((pattern) => present(pattern).length > 0 === some));
  for (const pattern of leakFirst) {
    const { starts, rank } = pattern;
    for (const start of starts) {
      if (!possible.subarray(start, start + rank + 1).includes(1)) possible[start + rank] = 1;
    }
    if (starts.some((start) => possible[start + rank] > 0)) continue;
    for (const start of present(pattern).length > 0 ? present(pattern) : starts.slice(-1)) possible[start + rank] = 1;
  }
  return raised(table, width, (i) => table[i] === 0 && possible[i] > 0);
}

export function noisyMaxEstimator(family: Family<NoisyMaxNode>): Estimator<NoisyMaxNode> {
  const { node: given, variables } = family;
  const { ranking } = given;
  const width = ranking.length;
  const rankOf = ranking.map((_, state) => ranking.indexOf(state));
  // Where the rows of each parent start in the table, and last the leak's.
  const offsets = [0];
  for (const effect of given.effects) offsets.push(offsets[offsets.length - 1] + effect.length);
  const leakAt = offsets[offsets.length - 1];
  const reorder = (table: Float64Array, from: readonly number[]): Float64Array =>
    table.map((_, i) => table[i - (i % width) + from[i % width]]);
  const tableOf = ({ effects, leak }: NoisyMaxNode): Float64Array =>
    reorder(Float64Array.from([...effects, leak].flatMap((rows) => [...rows])), ranking);
  const nodeOf = (table: Float64Array): NoisyMaxNode => {
    const byState = reorder(table, rankOf);
    return {
      ...given,
      effects: given.effects.map((_, j) => byState.slice(offsets[j], offsets[j + 1])),
      leak: byState.slice(leakAt),
    };
  };
  const givenTable = tableOf(given);
  // A state that the model says has no effect keeps none. Otherwise its share could not be told from the leak.
  const isFree = (i: number): boolean => i >= leakAt || givenTable[i - (i % width)] < 1;
  const uniformOn = (table: Float64Array): Float64Array =>
    weakPrior(table.length, width, (i) => table[i] > 0 || givenTable[i] > 0);
  const blended = (table: Float64Array): Float64Array =>
    uniformOn(table).map((uniform, i) => table[i] + START_BLEND * (uniform - table[i]));
  const startsOf = (values: readonly number[]): number[] =>
    offsets.map((offset, j) => offset + (j < given.parents.length ? values[j] * width : 0));
  const patternsOf = (statistics: SufficientStatistics): CasePattern[] => {
    const patterns = new Cache<string, CasePattern>();
    statistics.forEachCase(variables.length, (values, weight) => {
      const key = String.fromCharCode(...values);
      const rank = rankOf[values[values.length - 1]];
      const pattern = patterns.get(key) ?? patterns.store(key, { starts: startsOf(values), rank, weight: 0 });
      pattern.weight += weight;
    });
    return [...patterns.values()];
  };
  const admitted = (table: Float64Array, patterns: readonly CasePattern[]): Float64Array =>
    admitPatterns(table, width, patterns, isFree);
  const hasZeros = givenTable.some((p, i) => p === 0 && isFree(i));

  return {
    empty: () => SufficientStatistics.empty(leakAt / width, givenTable.length),
    add(statistics, values, weight) {
      for (let j = 0; j < given.parents.length; j++) statistics.rowCounts[offsets[j] / width + values[j]] += weight;
      statistics.addCase(values, weight);
    },
    addPseudoCounts({ sums }, weight, complete) {
      const rows =
        weight === undefined
          ? uniformOn(hasZeros ? admitted(givenTable, patternsOf(complete)) : givenTable)
          : givenTable;
      sums.set(rows.map((p, i) => (isFree(i) ? (weight ?? 1) * p : 0)));
    },
    logDensity: (node, values) => nodeLogDensity(family, node, values),
    logLikelihood(node, statistics) {
      const { sums } = statistics;
      const table = tableOf(node);
      return countsLogLikelihood(sums, table) + expectCauses(table, width, patternsOf(statistics), sums.slice());
    },
    maximise(node, statistics, partial) {
      const patterns = patternsOf(statistics);
      const cases = patterns.reduce((sum, pattern) => sum + pattern.weight, 0);
      if (cases === 0) return given;
      const prior = countsOfSeenRows(statistics, width);
      let table = partial ? tableOf(node) : blended(hasZeros ? admitted(tableOf(node), patterns) : tableOf(node));
      for (let step = 0, before = -Infinity; step < (partial ? PARTIAL_STEPS : MAX_STEPS); step++) {
        const counts = prior.slice();
        const now = expectCauses(table, width, patterns, counts) + countsLogLikelihood(prior, table);
        table = normaliseRows(counts, width, givenTable);
        if (now - before < TOLERANCE * cases) break;
        before = now;
      }
      return nodeOf(table);
    },
    initialise(node, random, afresh) {
      const start = blended(tableOf(node));
      if (!afresh || !hasHiddenParent(family)) return nodeOf(start);
      return nodeOf(
        normaliseRows(
          start.map((p) => Math.sign(p) * Math.exp(randomNormal(random))),
          width,
          start,
        ),
      );
    },
    zeros: {
      soften(node) {
        const table = tableOf(node).map((p, i) => (isFree(i) ? p || SOFT_ZERO : p));
        return nodeOf(normaliseRows(table, width, table));
      },
      admit: (node, cases) =>
        nodeOf(
          admitted(
            tableOf(node),
            patternsOf(cases).filter(({ weight }) => weight > MIN_NEEDED_COUNT),
          ),
        ),
      revive(node, start) {
        const startTable = tableOf(start);
        return nodeOf(raised(tableOf(node), width, (i) => isFree(i) && startTable[i] > 0));
      },
    },
  };
}
