/** Whether importance weights can be trusted: their effective number, and the shape of their tail. */
import { effectiveSamples, type Sums } from './sums.ts';

const TAIL = 512;
/** Each lane reports only its largest weight, so the tail must be a small part of the lanes, 32 to a group. */
const TAIL_SHARE = 0.1;
const NONE = -1e29;
/** Below this the central limit theorem, on which the errors rest, is not yet in force. */
const LEAST_EFFECTIVE = 100;
/** Above this shape a Pareto tail's mean converges too slowly for its error to be estimated (Vehtari et al. 2024). */
const HEAVY_SHAPE = 0.7;

/** A fitted proposal that wastes more than this may miss a whole mode, which only many more samples would reveal. */
export const POOR_SHARE = 0.02;
const LEAST_EFFECTIVE_IF_POOR = 20_000;

/** The largest of the log weights that it is shown, in a heap with the least of them on top. */
export class Tail {
  private readonly heap: Float64Array;

  /** @param lanes about how many it will be shown, if that is few */
  constructor(lanes = Infinity) {
    this.heap = new Float64Array(1 + Math.min(TAIL, Math.ceil(lanes * TAIL_SHARE))).fill(NONE);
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
    for (let i = ascending.length - 1; i >= 0 && ascending[i] > NONE; i--) largest.push(ascending[i]);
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
  const logLikelihoods = thetas.map((theta) => {
    const shape = shapeAt(theta);
    return n * (Math.log(-theta / shape) - shape - 1) || -Infinity;
  });
  const best = Math.max(...logLikelihoods);
  const weights = logLikelihoods.map((log) => Math.exp(log - best));
  const theta = thetas.reduce((sum, each, j) => sum + each * weights[j], 0) / weights.reduce((a, b) => a + b);
  return (n * shapeAt(theta) + 5) / (n + 10);
}

export interface WeightDiagnostics {
  readonly effectiveSampleSize: number;
  /** Null when the largest weights are nearly all equal, and so have no tail. */
  readonly paretoK: number | null;
}

/** @param tail the largest log weights, in descending order */
export function diagnoseWeights(sums: Sums, tail: readonly number[]): { figures: WeightDiagnostics; faults: string[] } {
  const effectiveSampleSize = effectiveSamples(sums);
  const size = Math.floor(Math.min(32 * sums.groups * TAIL_SHARE, 3 * Math.sqrt(sums.samples)));
  const largest = tail.slice(0, size + 1).map((log) => Math.exp(log - sums.logUnit));
  const threshold = largest[largest.length - 1];
  // Discrete weights tie a lot. Those level with the threshold are no part of the tail.
  const excesses = largest.filter((weight) => weight > threshold * 1.0001).map((weight) => weight - threshold);
  const paretoK = excesses.length >= 10 ? paretoShape(excesses.reverse()) : null;
  const tailShare = excesses.reduce((a, b) => a + b, 0) / sums.weight;

  const faults: string[] = [];
  const effective = Math.round(effectiveSampleSize);
  if (effective < LEAST_EFFECTIVE) {
    faults.push(`the effective sample size is only ${effective}, too few for the errors to be trusted`);
  } else if (paretoK !== null && paretoK > HEAVY_SHAPE && tailShare > 0.02) {
    faults.push(
      `a few samples carry much of the weight (Pareto k is ${paretoK.toFixed(2)}), so the errors may be too small`,
    );
  }
  return { figures: { effectiveSampleSize, paretoK }, faults };
}

/** For importance sampling. @param cap that of its proposal; 0 if none was better than likelihood weighting */
export function diagnoseProposal(sums: Sums, cap: number): string[] {
  const effective = effectiveSamples(sums);
  if (effective >= LEAST_EFFECTIVE_IF_POOR || (cap > 0 && effective >= POOR_SHARE * sums.samples)) return [];
  return [
    `no proposal fits well, and ${Math.round(effective)} effective samples are too few to rule out a missed mode`,
  ];
}
