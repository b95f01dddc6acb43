/**
 * BIC and BDeu of discrete families. Both are f(child and parents) − f(parents) for a function f of a set's counts,
 * so the cache holds sets, and an arc's two directions share their counting.
 *
 * Most cells of real data are in their variable's commonest state. Only the other rows are listed and counted; the
 * counts of the commonest state follow by subtraction.
 */

import gammaln from '@stdlib/math-base-special-gammaln';
import { indexOfLargest } from '../../math/log-space.ts';
import { keyWithout, setKey } from '../../model/cache.ts';
import { stateCounts } from '../../model/types.ts';
import { type Dataset, totalWeight } from '../data/dataset.ts';
import type { FamilyScore } from './search-graph.ts';

/** A family with a larger table scores −∞. */
const MAX_CELLS = 2 ** 20;
const MAX_CACHED_SETS = 2 ** 21;

interface SparseColumn {
  readonly commonest: number;
  /** The rows in each state; none for the commonest. */
  readonly rows: readonly Int32Array[];
}

function sparseColumn(column: Int16Array, states: number): SparseColumn {
  const counts = new Int32Array(states);
  for (let row = 0; row < column.length; row++) counts[column[row]]++;
  const commonest = indexOfLargest(counts);
  const rows = Array.from(counts, (count, state) => new Int32Array(state === commonest ? 0 : count));
  counts.fill(0);
  for (let row = 0; row < column.length; row++) {
    const state = column[row];
    if (state !== commonest) rows[state][counts[state]++] = row;
  }
  return { commonest, rows };
}

function shift(configurations: Int32Array, rows: Int32Array, by: number): void {
  for (let i = 0; i < rows.length; i++) configurations[rows[i]] += by;
}

function countRows(counts: Int32Array, configurations: Int32Array, rows: Int32Array): void {
  for (let i = 0; i < rows.length; i++) counts[configurations[rows[i]]]++;
}

function weighRows(counts: Float64Array, configurations: Int32Array, rows: Int32Array, weights: Float64Array): void {
  for (let i = 0; i < rows.length; i++) counts[configurations[rows[i]]] += weights[rows[i]];
}

/**
 * Counts the configurations of sets of variables, with the first variable fastest. A search asks for many sets that
 * differ only in the last variable, so each row's configuration of the others, the prefix, is kept between calls.
 */
class SetCounter {
  private readonly columns: SparseColumn[];
  private readonly weights?: Float64Array;
  private readonly configurations: Int32Array;
  private readonly everyRow: Int32Array;
  /** Rows without weights are counted in integers, which is faster. */
  private readonly integerCounts = new Int32Array(MAX_CELLS);
  private prefix?: readonly number[];
  private prefixCounts = new Float64Array(0);

  constructor({ variables, columns, lines, weights }: Dataset) {
    this.columns = columns.map((column, v) =>
      column instanceof Int16Array ? sparseColumn(column, variables[v].states.length) : { commonest: 0, rows: [] },
    );
    this.weights = weights;
    this.configurations = new Int32Array(lines.length);
    this.everyRow = lines.map((_, row) => row);
  }

  count(set: readonly number[]): Float64Array {
    const { prefix } = this;
    if (prefix?.length !== set.length - 1 || prefix.some((v, j) => v !== set[j])) this.setPrefix(set.slice(0, -1));
    const { commonest, rows } = this.columns[set[set.length - 1]];
    const size = this.prefixCounts.length;
    const counts = new Float64Array(size * rows.length);
    counts.set(this.prefixCounts, commonest * size);
    for (let state = 0; state < rows.length; state++) {
      if (state === commonest) continue;
      this.countInto(counts.subarray(state * size, (state + 1) * size), rows[state]);
      for (let cell = 0; cell < size; cell++) counts[commonest * size + cell] -= counts[state * size + cell];
    }
    return counts;
  }

  /** Counts the configurations of the prefix in these rows. */
  private countInto(counts: Float64Array, rows: Int32Array): void {
    const { configurations, weights, integerCounts } = this;
    if (weights) weighRows(counts, configurations, rows, weights);
    else {
      countRows(integerCounts.fill(0, 0, counts.length), configurations, rows);
      for (let cell = 0; cell < counts.length; cell++) counts[cell] = integerCounts[cell];
    }
  }

  private setPrefix(prefix: readonly number[]): void {
    const { columns, configurations } = this;
    const strides = [1];
    for (const [j, v] of prefix.entries()) strides.push(strides[j] * columns[v].rows.length);
    configurations.fill(prefix.reduce((sum, v, j) => sum + columns[v].commonest * strides[j], 0));
    for (const [j, v] of prefix.entries()) {
      const { commonest, rows } = columns[v];
      for (const [state, listed] of rows.entries()) shift(configurations, listed, (state - commonest) * strides[j]);
    }
    this.prefix = prefix;
    this.prefixCounts = new Float64Array(strides[prefix.length]);
    this.countInto(this.prefixCounts, this.everyRow);
  }
}

function sumOut(counts: Float64Array, stride: number, states: number): Float64Array {
  const sums = new Float64Array(counts.length / states);
  for (let outer = 0, cell = 0; outer < sums.length; outer += stride) {
    for (let state = 0; state < states; state++) for (let i = 0; i < stride; i++) sums[outer + i] += counts[cell++];
  }
  return sums;
}

/** BDeu with this equivalent sample size, or without one BIC, which charges `penalty` for a parameter. */
export function discreteScore(data: Dataset, penalty: number, equivalentSize?: number): FamilyScore {
  const counter = new SetCounter(data);
  const sizes = stateCounts(data);
  const cache = new Map<string, number>();
  // Subtracting weights can leave rounding error in place of a count of 0.
  const minCount = 1e-12 * totalWeight(data);

  const setScore = (counts: Float64Array): number => {
    let sum = 0;
    if (equivalentSize === undefined) {
      for (const n of counts) if (n > 0) sum += n * Math.log(n);
      return sum - penalty * counts.length;
    }
    const prior = equivalentSize / counts.length;
    const empty = gammaln(prior);
    for (const n of counts) if (n > minCount) sum += gammaln(prior + n) - empty;
    return sum;
  };

  return (child, parents) => {
    const set = [child, ...parents];
    const key = setKey(set);
    const parentsKey = keyWithout(key, child);
    const known = (cache.get(key) ?? Number.NaN) - (cache.get(parentsKey) ?? Number.NaN);
    if (!Number.isNaN(known)) return known;
    if (set.reduce((cells, v) => cells * sizes[v], 1) > MAX_CELLS) return -Infinity;
    if (cache.size > MAX_CACHED_SETS) cache.clear();
    const counts = counter.count(set);
    cache.set(key, setScore(counts));
    // Removing or reversing an arc will ask for the subsets that lack one variable, which are cheap to sum out now.
    let stride = 1;
    for (const v of set) {
      const subset = keyWithout(key, v);
      if (!cache.has(subset)) cache.set(subset, setScore(sumOut(counts, stride, sizes[v])));
      stride *= sizes[v];
    }
    return (cache.get(key) as number) - (cache.get(parentsKey) as number);
  };
}
