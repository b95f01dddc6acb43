/** Tables, by counting; and deterministic nodes, which have nothing to fit. */
import { type Random, randomNormal } from '../../math/random.ts';
import { configurationCount } from '../../model/rows.ts';
import type { DeterministicNode, TableNode } from '../../model/types.ts';
import { type Family, type FamilyData, nodeLogDensity, rowOf } from '../data/families.ts';
import { type Estimator, SufficientStatistics } from './estimator.ts';
import { hasHiddenParent } from './linear.ts';

/** The probability that EM starts with where the complete cases give 0, since it would never leave 0. */
const MIN_START = 1e-6;
/** What stands in for a zero while the cases that contradict it are looked for. */
export const SOFT_ZERO = 1e-12;
/** An expected count below this comes from a soft zero that no case needs. */
export const MIN_NEEDED_COUNT = 1e-6;

/** Σ counts · log probabilities, with 0 · log 0 = 0. */
export function countsLogLikelihood(counts: Float64Array, probabilities: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < counts.length; i++) if (counts[i] > 0) sum += counts[i] * Math.log(probabilities[i]);
  return sum;
}

/** The counts, without the pseudo-counts of the rows that have no real case. */
export function countsOfSeenRows({ rowCounts, sums }: SufficientStatistics, width: number): Float64Array {
  return sums.map((count, i) => (rowCounts[Math.floor(i / width)] === 0 ? 0 : count));
}

/** Scales each row of `width` counts to sum to one. A row with none is copied from `fallback`. */
export function normaliseRows(counts: Float64Array, width: number, fallback: Float64Array): Float64Array {
  const rows = new Float64Array(counts.length);
  for (let start = 0; start < rows.length; start += width) {
    let total = 0;
    for (let i = start; i < start + width; i++) total += counts[i];
    for (let i = start; i < start + width; i++) rows[i] = total > 0 ? counts[i] / total : fallback[i];
  }
  return rows;
}

/** One pseudo-count for each row, shared among its possible entries. */
export function weakPrior(length: number, width: number, isPossible: (entry: number) => boolean): Float64Array {
  const counts = new Float64Array(length).map((_, i) => Number(isPossible(i)));
  return normaliseRows(counts, width, counts);
}

/** The table with `MIN_START` added to the chosen entries. */
export function raised(table: Float64Array, width: number, isChosen: (entry: number) => boolean): Float64Array {
  return normaliseRows(
    table.map((p, i) => (isChosen(i) ? p + MIN_START : p)),
    width,
    table,
  );
}

/** Random weights for a table's entries. A hidden chain tends to keep its state, as most of those in real data do. */
function randomWeights({ variables, parents, child }: Family, length: number, random: Random): Float64Array {
  const width = child.states.length;
  const past = parents.findLast((j) => child.hidden && variables[j].column === child.column);
  const stride = past === undefined ? 0 : configurationCount(variables.slice(past + 1));
  const persistence = 1 + 4 * width * random() ** 2;
  const stays = (entry: number): boolean => stride > 0 && Math.floor(entry / stride) % width === entry % width;
  return new Float64Array(length).map((_, i) => Math.exp(randomNormal(random)) * (stays(i) ? persistence : 1));
}

export function tableEstimator(family: Family<TableNode>): Estimator<TableNode> {
  const given = family.node.probabilities;
  const width = family.child.states.length;
  const childAt = family.variables.length - 1;
  const withTable = (probabilities: Float64Array): TableNode => ({ ...family.node, probabilities });
  return {
    empty: () => SufficientStatistics.empty(given.length / width, given.length),
    add({ rowCounts, sums }, values, weight) {
      const row = rowOf(family, values);
      rowCounts[row] += weight;
      sums[row * width + values[childAt]] += weight;
    },
    addPseudoCounts({ sums }, weight, complete) {
      if (weight !== undefined) sums.set(given.map((p) => weight * p));
      else sums.set(weakPrior(given.length, width, (i) => given[i] > 0 || complete.sums[i] > 0));
    },
    logDensity: (node, values) => Math.log(node.probabilities[rowOf(family, values) * width + values[childAt]]),
    logLikelihood: (node, { sums }) => countsLogLikelihood(sums, node.probabilities),
    maximise: (_, statistics) => withTable(normaliseRows(countsOfSeenRows(statistics, width), width, given)),
    initialise({ probabilities }, random, afresh) {
      const start = raised(probabilities, width, (i) => given[i] > 0);
      if (afresh && family.child.hidden && !hasHiddenParent(family)) {
        return withTable(weakPrior(given.length, width, (i) => start[i] > 0));
      }
      const symmetric = given.every((p, i) => p === given[i % width]);
      if (!hasHiddenParent(family) || !(afresh || symmetric)) return withTable(start);
      const weights = randomWeights(family, given.length, random).map((weight, i) =>
        afresh ? weight * Math.sign(start[i]) : weight * start[i],
      );
      return withTable(normaliseRows(weights, width, given));
    },
    zeros: {
      soften: ({ probabilities }) => withTable(probabilities.map((p) => p || SOFT_ZERO)),
      admit: ({ probabilities }, { sums }) =>
        withTable(raised(probabilities, width, (i) => sums[i] > MIN_NEEDED_COUNT)),
      revive: ({ probabilities }, start) => withTable(raised(probabilities, width, (i) => start.probabilities[i] > 0)),
    },
  };
}

/**
 * Counts a table's complete cases a column at a time, which is faster than a row at a time.
 * @param entries scratch space for the table entry of each row, or -1 for a row that does not count
 */
export function countTable(
  { columns, slices, weights }: FamilyData,
  family: Family,
  { rowCounts, sums }: SufficientStatistics,
  entries: Int32Array,
): void {
  for (let row = 0; row < entries.length; row++) entries[row] = slices[row] === family.slice ? 0 : -1;
  for (const { column, lag, states } of family.variables) {
    const cells = columns[column] as Int16Array;
    for (let row = 0; row < entries.length; row++) {
      if (entries[row] >= 0) entries[row] = cells[row - lag] < 0 ? -1 : entries[row] * states.length + cells[row - lag];
    }
  }
  for (let row = 0; row < entries.length; row++)
    if (entries[row] >= 0) sums[entries[row]] += weights ? weights[row] : 1;
  const width = family.child.states.length;
  for (let entry = 0; entry < sums.length; entry++) rowCounts[Math.floor(entry / width)] += sums[entry];
}

export function deterministicEstimator(family: Family): Estimator<DeterministicNode> {
  return {
    empty: () => SufficientStatistics.empty(0, 0),
    add() {},
    addPseudoCounts() {},
    logDensity: (node, values) => nodeLogDensity(family, node, values),
    logLikelihood: () => 0,
    maximise: (node) => node,
    initialise: (node) => node,
  };
}
