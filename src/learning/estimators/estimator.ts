/** The sufficient statistics of a family, and the interface through which every kind of distribution is fitted. */
import type { Random } from '../../math/random.ts';
import type { Node } from '../../model/types.ts';

type MergeSums = (a: Float64Array, b: Float64Array) => Float64Array;

const addSums: MergeSums = (a, b) => a.map((sum, i) => sum + b[i]);

/** Weighted cases of one family. */
export class SufficientStatistics {
  /**
   * @param rowCounts the weight of the real cases, without pseudo-counts, in each row of the distribution
   * @param sums counts, or blocks of least squares
   * @param cases for a distribution that needs the cases themselves: the values of each, and then its weight
   * @param merge gives the sums of two sets of cases together
   */
  constructor(
    readonly rowCounts: Float64Array,
    readonly sums: Float64Array,
    readonly cases: number[] = [],
    private readonly merge: MergeSums = addSums,
  ) {}

  static empty(rows: number, sums: number, merge?: MergeSums): SufficientStatistics {
    return new SufficientStatistics(new Float64Array(rows), new Float64Array(sums), [], merge);
  }

  plus(other: SufficientStatistics): SufficientStatistics {
    return new SufficientStatistics(
      this.rowCounts.map((count, i) => count + other.rowCounts[i]),
      this.merge(this.sums, other.sums),
      this.cases.concat(other.cases),
      this.merge,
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

/** For the distributions in which the model can rule a case out. Such a zero stays unless the data contradicts it. */
export interface ZeroHandling<N extends Node> {
  /** The node with a tiny probability in place of each zero. */
  soften(node: N): N;
  /** The node with a small probability in place of each zero that these cases need. */
  admit(node: N, cases: SufficientStatistics): N;
  /** The node with a small probability wherever it has a zero and `start` has none. */
  revive(node: N, start: N): N;
}

export interface Estimator<N extends Node = Node> {
  empty(): SufficientStatistics;
  add(statistics: SufficientStatistics, values: readonly number[], weight: number): void;
  /**
   * Adds the prior: `weight` cases for each row, distributed as the model's own row. Without a weight it is a weak
   * prior, which only keeps estimates away from 0 and 1. Neither adds to a zero of the model that `complete` does not contradict.
   */
  addPseudoCounts(statistics: SufficientStatistics, weight: number | undefined, complete: SufficientStatistics): void;
  logDensity(node: N, values: readonly number[]): number;
  logLikelihood(node: N, statistics: SufficientStatistics): number;
  /** The most likely parameters. If `partial`, an iterative method only improves on `node`, which is enough for EM. */
  maximise(node: N, statistics: SufficientStatistics, partial: boolean): N;
  /**
   * A start for EM near `node`, in which a hidden parent that had no effect gets a random one. If `afresh`, every hidden
   * parent does. Only what is 0 in both `node` and the model has probability 0.
   */
  initialise(node: N, random: Random, afresh: boolean): N;
  readonly zeros?: ZeroHandling<N>;
}
