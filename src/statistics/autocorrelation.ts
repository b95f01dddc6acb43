/** The standard error of the mean of one chain, by the initial monotone sequence estimator (Geyer 1992). */
import { RunningMoments } from '../math/moments.ts';

const BINS = 8192;

interface CorrelatedMean {
  readonly mean: number;
  readonly standardError: number;
  /** How many independent values would give the same error. */
  readonly effectiveSampleSize: number;
}

/** A series of known length. It keeps the means of consecutive values in bins, so its memory is bounded. */
export class CorrelatedSeries {
  private readonly binSize: number;
  private readonly bins = new Float64Array(BINS);
  private readonly moments = new RunningMoments();

  constructor(length: number) {
    this.binSize = Math.ceil(length / BINS);
  }

  add(value: number): void {
    this.bins[Math.floor(this.moments.weight / this.binSize)] += value / this.binSize;
    this.moments.add(value);
  }

  /** Sums the bins' autocovariances in pairs, while the pairs are positive, and never lets a pair exceed the last. */
  estimate(): CorrelatedMean {
    const { mean, weight: count, variance } = this.moments;
    if (variance === 0) return { mean, standardError: 0, effectiveSampleSize: count };
    const deviations = this.bins.slice(0, Math.floor(count / this.binSize)).map((bin) => bin - mean);
    const covariance = (lag: number): number => {
      let sum = 0;
      for (let i = lag; i < deviations.length; i++) sum += deviations[i] * deviations[i - lag];
      return sum / deviations.length;
    };
    let [longRunVariance, pair, lag] = [-covariance(0), Infinity, 0];
    for (; lag < deviations.length; lag += 2) {
      pair = Math.min(pair, covariance(lag) + covariance(lag + 1));
      if (pair <= 0) break;
      longRunVariance += 2 * pair;
    }
    // Measuring from the series' own mean lowers each covariance by about the variance of that mean.
    const degreesOfFreedom = Math.max(deviations.length - 2 * lag, deviations.length / 4);
    const squaredError = Math.max(longRunVariance, covariance(0)) / degreesOfFreedom;
    const effectiveSampleSize = Math.min(count, variance / squaredError);
    return { mean, standardError: Math.sqrt(squaredError), effectiveSampleSize };
  }
}
