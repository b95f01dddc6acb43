/** Whether importance weights can be trusted: their effective number, and the shape of their tail. */
import { softmax } from '../math/log-space.ts';
import { IMPOSSIBLE_BELOW, LANES } from '../plan/steps/layouts.ts';
import { effectiveSampleSize, type PooledSums } from './sums.ts';

const MAX_TAIL = 512;
/** Each lane reports only its largest weight, so the tail must be a small part of the lanes. */
const TAIL_SHARE = 0.1;
/** Below this the central limit theorem, on which the errors rest, is not yet in force. */
const MIN_EFFECTIVE = 100;
/** Above this shape a Pareto tail's mean converges too slowly for its error to be estimated (Vehtari et al. 2024). */
const HEAVY_SHAPE = 0.7;
/** A heavy tail is harmless while it holds no more than this share of the weight. */
const MAX_TAIL_WEIGHT = 0.02;

/** When a smaller share of its samples is effective, a proposal may miss a mode that only a long run would reveal. */
export const POOR_EFFICIENCY = 0.02;
const MIN_EFFECTIVE_IF_POOR = 20_000;

/** Keeps the largest of the log weights that are added, in a heap with the smallest of them on top. */
export class WeightTail {
  private readonly heap: Float64Array;

  /** @param lanes about how many will be added, if that is few */
  constructor(lanes = Infinity) {
    this.heap = new Float64Array(1 + Math.min(MAX_TAIL, Math.ceil(lanes * TAIL_SHARE))).fill(IMPOSSIBLE_BELOW);
  }

  add(logWeights: ArrayLike<number>, from = 0, to = logWeights.length): void {
    const { heap } = this;
    for (let i = from; i < to; i++) {
      const value = logWeights[i];
      if (!(value > heap[0])) continue;
      let at = 0;
      for (let child = 1; child < heap.length; child = 2 * at + 1) {
        if (child + 1 < heap.length && heap[child + 1] < heap[child]) child++;
        if (heap[child] >= value) break;
        heap[at] = heap[child];
        at = child;
      }
      heap[at] = value;
    }
  }

  /** In descending order. */
  largest(): number[] {
    const ascending = this.heap.toSorted();
    const largest: number[] = [];
    for (let i = ascending.length - 1; i >= 0 && ascending[i] > IMPOSSIBLE_BELOW; i--) largest.push(ascending[i]);
    return largest;
  }
}

/** The shape of a generalised Pareto distribution, by the empirical Bayes estimate of Zhang and Stephens (2009). */
export function paretoShape(ascending: readonly number[]): number {
  const n = ascending.length;
  const quartile = ascending[Math.floor(n / 4 + 0.5) - 1];
  const grid = 30 + Math.floor(Math.sqrt(n));
  const shapeAt = (theta: number): number => {
    // One logarithm serves eight factors.
    let [sum, product] = [0, 1];
    for (let i = 0; i < n; i++) {
      product *= 1 - theta * ascending[i];
      if (i % 8 < 7 && i < n - 1) continue;
      sum += Math.log(product);
      product = 1;
    }
    return sum / n;
  };
  const thetas = Array.from(
    { length: grid },
    (_, j) => 1 / ascending[n - 1] + (1 - Math.sqrt(grid / (j + 0.5))) / (3 * quartile),
  );
  // Each theta counts in proportion to its profile likelihood.
  const weights = Float64Array.from(thetas, (theta) => {
    const shape = shapeAt(theta);
    return n * (Math.log(-theta / shape) - shape - 1) || -Infinity;
  });
  softmax(weights);
  const theta = thetas.reduce((sum, each, j) => sum + each * weights[j], 0);
  // A weak prior, worth ten points, pulls the shape towards 0.5.
  return (n * shapeAt(theta) + 5) / (n + 10);
}

export interface WeightDiagnostics {
  readonly effectiveSampleSize: number;
  /** Null when the largest weights are nearly all equal, and so have no tail. */
  readonly paretoK: number | null;
}

/** @param tail the largest log weights, in descending order */
export function diagnoseWeights(
  sums: PooledSums,
  tail: readonly number[],
): { diagnostics: WeightDiagnostics; warnings: string[] } {
  const effective = effectiveSampleSize(sums);
  const size = Math.floor(Math.min(LANES * sums.groups * TAIL_SHARE, 3 * Math.sqrt(sums.samples)));
  const largest = tail.slice(0, size + 1).map((log) => Math.exp(log - sums.logUnit));
  const threshold = largest[largest.length - 1];
  // Discrete weights tie a lot. Those equal to the threshold are left out of the tail.
  const excesses = largest.filter((weight) => weight > threshold * 1.0001).map((weight) => weight - threshold);
  const paretoK = excesses.length >= 10 ? paretoShape(excesses.reverse()) : null;
  const tailShare = excesses.reduce((a, b) => a + b, 0) / sums.weight;

  const warnings: string[] = [];
  if (Math.round(effective) < MIN_EFFECTIVE) {
    warnings.push(`the effective sample size is only ${Math.round(effective)}, too few for the errors to be trusted`);
  } else if (paretoK !== null && paretoK > HEAVY_SHAPE && tailShare > MAX_TAIL_WEIGHT) {
    warnings.push(
      `a few samples carry much of the weight (Pareto k is ${paretoK.toFixed(2)}), so the errors may be too small`,
    );
  }
  return { diagnostics: { effectiveSampleSize: effective, paretoK }, warnings };
}

/** For importance sampling. */
export function diagnoseProposal(sums: PooledSums): string[] {
  const effective = effectiveSampleSize(sums);
  if (effective >= MIN_EFFECTIVE_IF_POOR || effective >= POOR_EFFICIENCY * sums.samples) return [];
  return [
    `no proposal fits well, and ${Math.round(effective)} effective samples are too few to rule out a missed mode`,
  ];
}
