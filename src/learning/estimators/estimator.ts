/** The sufficient statistics of a family, and the interface through which every kind of distribution is fitted. */
import type { Random } from '../../math/random.ts';
import type { Node } from '../../model/types.ts';

/** Weighted cases of one family. */
export class SufficientStatistics {
  /**
   * @param rowCounts the weight of the real cases, without pseudo-counts, in each row of the distribution
   * @param sums counts, or sums of products
   * @param cases for a distribution that needs the cases themselves: the values of each, and then its weight
   */
  constructor(
    readonly rowCounts: Float64Array,
    readonly sums: Float64Array,
    readonly cases: number[] = [],
  ) {}

  static empty(rows: number, sums: number): SufficientStatistics {
    return new SufficientStatistics(new Float64Array(rows), new Float64Array(sums));
  }

  plus(other: SufficientStatistics): SufficientStatistics {
    return new SufficientStatistics(
      this.rowCounts.map((count, i) => count + other.rowCounts[i]),
      this.sums.map((sum, i) => sum + other.sums[i]),
      this.cases.concat(other.cases),
    );
  }

  addCase(values: readonly number[], weight: number): void {
    for (let j = 0; j < values.length; j++) this.cases.push(values[j]);
    this.cases.push(weight);
  }

  /** Calls `visit` with each case of a family of `size` variables. It reuses `values`. */
  forEachCase(size: number, visit: (values: number[], weight: number) => void): void {
    const { cases } = this;
    const values = new Array<number>(size).fill(0);
    for (let at = 0; at < cases.length; at += size + 1) {
      for (let j = 0; j < size; j++) values[j] = cases[at + j];
      visit(values, cases[at + size]);
    }
  }
}

export interface Estimator<N extends Node = Node> {
  empty(): SufficientStatistics;
  add(statistics: SufficientStatistics, values: readonly number[], weight: number): void;
  /**
   * Adds the prior: `weight` cases for each row, distributed as the model's own row. Without a weight it is a weak
   * prior, which only keeps estimates away from 0 and 1.
   */
  addPseudoCounts(statistics: SufficientStatistics, weight?: number): void;
  logDensity(node: N, values: readonly number[]): number;
  logLikelihood(node: N, statistics: SufficientStatistics): number;
  /** The most likely parameters. If `partial`, an iterative method only improves on `node`, which is enough for EM. */
  maximise(node: N, statistics: SufficientStatistics, partial: boolean): N;
  /** EM's start near `node`: nothing has probability 0, and a hidden parent that had no effect gets a random one. */
  initialise(node: N, random: Random): N;
}
