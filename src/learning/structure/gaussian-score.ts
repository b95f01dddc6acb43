/** BIC of a continuous child: a regression on its continuous parents for each configuration of the discrete ones. */
import { regress } from '../../math/cholesky.ts';
import { Cache, setKey } from '../../model/cache.ts';
import { isContinuous } from '../../model/types.ts';
import { type ColumnScale, roundingDeviation, scaleOf } from '../data/column-scale.ts';
import { type Dataset, totalWeight } from '../data/dataset.ts';
import { addToBlock, solveBlock } from '../estimators/least-squares.ts';
import type { FamilyScore } from './search-graph.ts';

const MAX_CACHED_NUMBERS = 2 ** 23;
/** What a cached array costs besides its entries, in numbers. */
const ARRAY_OVERHEAD = 32;
/** A residual below this share of the sum of squares that it is taken from has lost most of its digits. */
const MIN_RESIDUAL_SHARE = 1e-10;

function sumProducts(a: Float64Array, b: Float64Array, weights: Float64Array): number {
  let sum = 0;
  for (let row = 0; row < a.length; row++) sum += weights[row] * a[row] * b[row];
  return sum;
}

/** Cached sums of products of standardised columns. One more column, after the data's, is the constant 1. */
class ProductSums {
  private readonly standard: Float64Array[];
  private readonly weights: Float64Array;
  private readonly cache = new Cache<string, Float64Array>(MAX_CACHED_NUMBERS);
  /** Each row's configuration of the set of discrete variables that has the key `configuredKey`. */
  private readonly configurations: Int32Array;
  private configuredKey = '';

  constructor(
    private readonly data: Dataset,
    private readonly scales: readonly ColumnScale[],
  ) {
    const ones = new Float64Array(data.lines.length).fill(1);
    this.standard = data.columns.map((column, v) => {
      const { mean, deviation } = scales[v];
      return column instanceof Float64Array ? column.map((value) => (value - mean) / deviation) : ones;
    });
    this.standard.push(ones);
    this.weights = data.weights ?? ones;
    this.configurations = new Int32Array(ones.length);
  }

  /** The sum of column i times column j in each of the `size` configurations of the `discrete` variables. */
  of(i: number, j: number, discrete: readonly number[], size: number): Float64Array {
    const key = setKey([i, j]) + setKey(discrete);
    const known = this.cache.get(key);
    if (known) return known;
    const { weights, configurations } = this;
    const [a, b] = [this.standard[i], this.standard[j]];
    const sums = new Float64Array(size);
    if (size === 1) sums[0] = sumProducts(a, b, weights);
    else {
      this.configure(discrete);
      for (let row = 0; row < a.length; row++) sums[configurations[row]] += weights[row] * a[row] * b[row];
    }
    return this.cache.store(key, sums, size + ARRAY_OVERHEAD);
  }

  /**
   * The residual sum of squares of the last of these columns in each configuration, in standard units. It goes through
   * the rows, which is slow, but keeps the digits that sums of products lose beside an outlier or a distant group.
   */
  exactResiduals(terms: readonly number[], discrete: readonly number[], size: number): number[] {
    const { data, scales, weights, configurations } = this;
    const [length, area] = [terms.length, terms.length ** 2];
    const blocks = new Float64Array(size * area);
    const x = terms.map(() => 1);
    this.configure(discrete);
    for (let row = 0; row < weights.length; row++) {
      for (let i = 1; i < length; i++) x[i] = data.columns[terms[i]][row] - scales[terms[i]].median;
      addToBlock(blocks, configurations[row] * area, length, x, weights[row]);
    }
    const variance = scales[terms[length - 1]].deviation ** 2;
    const residualOf = (at: number): number => solveBlock(blocks.subarray(at, at + area), length).residualSquares;
    return Array.from({ length: size }, (_, row) => residualOf(row * area) / variance);
  }

  private configure(discrete: readonly number[]): void {
    if (this.configuredKey === setKey(discrete)) return;
    this.configuredKey = setKey(discrete);
    const configurations = this.configurations.fill(0);
    for (const v of discrete) {
      const [column, states] = [this.data.columns[v] as Int16Array, this.data.variables[v].states.length];
      for (let row = 0; row < column.length; row++) configurations[row] = configurations[row] * states + column[row];
    }
  }
}

/** @param penalty what a parameter costs */
export function gaussianScore(data: Dataset, penalty: number): FamilyScore {
  const { variables, columns, lines } = data;
  const scales = columns.map(scaleOf);
  const products = new ProductSums(data, scales);
  const cases = totalWeight(data);
  return (child, parents) => {
    const sorted = parents.toSorted((a, b) => a - b);
    const discrete = sorted.filter((v) => !isContinuous(variables[v]));
    const terms = [columns.length, ...sorted.filter((v) => isContinuous(variables[v])), child];
    const size = discrete.reduce((product, v) => product * variables[v].states.length, 1);
    if (size > lines.length) return -Infinity;
    const sums = terms.map((a, i) => terms.slice(0, i + 1).map((b) => products.of(a, b, discrete, size)));
    const { deviation, precision, roundingError } = scales[child];
    // No relation predicts a column better than it was recorded, so an exact one has a finite score.
    const minVariance = (Math.max(roundingDeviation(precision), roundingError) / deviation) ** 2;
    let exact: number[] | undefined;
    const varianceOf = (row: number, n: number): number => {
      const { residualSquares } = regress(terms.length, (i, j) => sums[i][j][row]);
      const lostDigits = MIN_RESIDUAL_SHARE * sums[terms.length - 1][terms.length - 1][row];
      if (Math.max(residualSquares, n * minVariance) > lostDigits) return residualSquares / n;
      exact ??= products.exactResiduals(terms, discrete, size);
      return exact[row] / n;
    };
    let score = -cases * Math.log(deviation) - penalty * size * terms.length;
    for (let row = 0; row < size; row++) {
      const n = sums[0][0][row];
      // A handful of cases would be fitted perfectly by chance, so they get the variance of the whole column.
      const shown = n > terms.length ? varianceOf(row, n) : 1;
      const variance = Math.max(shown, minVariance);
      score -= (n / 2) * (Math.log(2 * Math.PI * variance) + shown / variance);
    }
    return score;
  };
}
