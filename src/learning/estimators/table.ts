/** Tables, by counting; and deterministic nodes, which have nothing to fit. */
import { randomNormal } from '../../math/random.ts';
import type { DeterministicNode, TableNode } from '../../model/types.ts';
import { type Family, type FamilyData, nodeLogDensity, rowOf } from '../data/families.ts';
import { type Estimator, SufficientStatistics } from './estimator.ts';

/** The probability that EM starts with where the model has 0, so that no row of data is impossible. */
const MIN_START = 1e-6;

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

export function tableEstimator(family: Family<TableNode>): Estimator<TableNode> {
  const given = family.node.probabilities;
  const width = family.child.states.length;
  const childAt = family.variables.length - 1;
  return {
    empty: () => SufficientStatistics.empty(given.length / width, given.length),
    add({ rowCounts, sums }, values, weight) {
      const row = rowOf(family, values);
      rowCounts[row] += weight;
      sums[row * width + values[childAt]] += weight;
    },
    addPseudoCounts: ({ sums }, weight) => sums.set(given.map((p) => (weight === undefined ? 1 / width : weight * p))),
    logDensity: (node, values) => Math.log(node.probabilities[rowOf(family, values) * width + values[childAt]]),
    logLikelihood: (node, { sums }) => countsLogLikelihood(sums, node.probabilities),
    maximise(_, statistics) {
      return { ...family.node, probabilities: normaliseRows(countsOfSeenRows(statistics, width), width, given) };
    },
    initialise(node, random) {
      const hiddenParent = family.parents.some((j) => family.variables[j].hidden);
      const symmetric = hiddenParent && given.every((p, i) => p === given[i % width]);
      const start = node.probabilities.map(
        (p) => (p + MIN_START) * (symmetric ? Math.exp(randomNormal(random) / 2) : 1),
      );
      return { ...node, probabilities: normaliseRows(start, width, given) };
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
