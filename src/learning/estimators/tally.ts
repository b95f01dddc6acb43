/** What the data says about one distribution, and the shape that every kind of distribution gives its fitting. */

import type { Random } from '../../math/random.ts';
import type { Node } from '../../model/types.ts';

/** Weighted cases of one family. Tallies add up. */
export interface Tally {
  /** The weight of real cases in each row of the distribution. */
  readonly seen: Float64Array;
  /** Sufficient statistics. */
  readonly sums: Float64Array;
  /** The cases that no statistics sum up: for each, the family's values and then its weight. */
  readonly points: number[];
}

export interface Estimator<N extends Node = Node> {
  empty(): Tally;
  add(tally: Tally, values: readonly number[], weight: number): void;
  /**
   * The prior, as imaginary cases: `weight` of them for each row, spread as the model's own row; or without a weight,
   * what little it takes to keep an estimate away from certainty.
   */
  imagine(tally: Tally, weight?: number): void;
  logDensity(node: N, values: readonly number[]): number;
  logLikelihood(node: N, tally: Tally): number;
  /** Parameters that explain the tally no worse than `node`: the best, or if `hurried` a step towards them. */
  maximise(node: N, tally: Tally, hurried: boolean): N;
  /** Where EM starts: nothing is impossible, and a hidden parent that made no difference makes a random one. */
  loosen(node: N, random: Random): N;
}

export function emptyTally(rows: number, sums: number): Tally {
  return { seen: new Float64Array(rows), sums: new Float64Array(sums), points: [] };
}

export function sumOfTallies(a: Tally, b: Tally): Tally {
  return {
    seen: a.seen.map((weight, i) => weight + b.seen[i]),
    sums: a.sums.map((sum, i) => sum + b.sums[i]),
    points: a.points.concat(b.points),
  };
}

export function addPoint({ points }: Tally, values: readonly number[], weight: number): void {
  for (let j = 0; j < values.length; j++) points.push(values[j]);
  points.push(weight);
}

/** Calls `visit` with each case of a family of `size` members. It reuses `values`. */
export function eachPoint(
  points: readonly number[],
  size: number,
  visit: (values: number[], weight: number) => void,
): void {
  const values = new Array<number>(size).fill(0);
  for (let at = 0; at < points.length; at += size + 1) {
    for (let j = 0; j < size; j++) values[j] = points[at + j];
    visit(values, points[at + size]);
  }
}

/** Σ counts · log probabilities, where no count means no term. */
export function countsLogLikelihood(counts: Float64Array, probabilities: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < counts.length; i++) if (counts[i] > 0) sum += counts[i] * Math.log(probabilities[i]);
  return sum;
}

/** Scales each row of `width` counts to sum to one. A row with none is copied from `otherwise`. */
export function normaliseRows(counts: Float64Array, width: number, otherwise: Float64Array): Float64Array {
  const rows = new Float64Array(counts.length);
  for (let start = 0; start < rows.length; start += width) {
    let total = 0;
    for (let i = start; i < start + width; i++) total += counts[i];
    for (let i = start; i < start + width; i++) rows[i] = total > 0 ? counts[i] / total : otherwise[i];
  }
  return rows;
}

/** Turns log weights into shares that sum to one, and returns the log of their total. */
export function normaliseLogs(logs: Float64Array): number {
  let top = -Infinity;
  for (let i = 0; i < logs.length; i++) top = Math.max(top, logs[i]);
  if (top === -Infinity) return top;
  let total = 0;
  for (let i = 0; i < logs.length; i++) {
    logs[i] = Math.exp(logs[i] - top);
    total += logs[i];
  }
  for (let i = 0; i < logs.length; i++) logs[i] /= total;
  return top + Math.log(total);
}
