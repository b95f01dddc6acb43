const BINS = 8192;

export interface SeriesSummary {
  readonly mean: number;
  readonly standardError: number;
  /** How many independent values would give the same error. */
  readonly effectiveSamples: number;
}

/** The mean of a correlated series of known length, in bounded memory. */
export class Series {
  private readonly binSize: number;
  private readonly bins = new Float64Array(BINS);
  private count = 0;
  private mean = 0;
  private squares = 0;

  constructor(length: number) {
    this.binSize = Math.ceil(length / BINS);
  }

  add(value: number): void {
    this.bins[Math.floor(this.count++ / this.binSize)] += value / this.binSize;
    const gap = value - this.mean;
    this.mean += gap / this.count;
    this.squares += gap * (value - this.mean);
  }

  /** Sums the bins' autocovariances in pairs while those are positive, keeping them monotone (Geyer 1992). */
  summary(): SeriesSummary {
    const { mean, count, squares, binSize } = this;
    if (squares === 0) return { mean, standardError: 0, effectiveSamples: count };
    const gaps = this.bins.slice(0, Math.floor(count / binSize)).map((bin) => bin - mean);
    const covariance = (lag: number): number => {
      let sum = 0;
      for (let i = lag; i < gaps.length; i++) sum += gaps[i] * gaps[i - lag];
      return sum / gaps.length;
    };
    let [variance, previous, lag] = [-covariance(0), Infinity, 0];
    for (; lag < gaps.length; lag += 2) {
      previous = Math.min(previous, covariance(lag) + covariance(lag + 1));
      if (previous <= 0) break;
      variance += 2 * previous;
    }
    // Measuring from the series' own mean lowers each covariance by about the variance of that mean.
    const freedom = Math.max(gaps.length - 2 * lag, gaps.length / 4);
    const squaredError = Math.max(variance, covariance(0)) / freedom;
    const effectiveSamples = Math.min(count, squares / count / squaredError);
    return { mean, standardError: Math.sqrt(squaredError), effectiveSamples };
  }
}
