/**
 * The mean and the variance of a stream of values, by Welford's method with West's weights. It works with distances
 * from the running mean, so a small spread around a large mean keeps its digits.
 */
export class RunningMoments {
  /** The sum of the weights, which is the number of values when none is weighted. */
  weight = 0;
  mean = 0;
  /** Σ weight · (value − mean)² */
  squaredDeviations = 0;

  /** @param weight must be positive */
  add(value: number, weight = 1): void {
    const deviation = value - this.mean;
    this.weight += weight;
    this.mean += (deviation * weight) / this.weight;
    this.squaredDeviations += weight * deviation * (value - this.mean);
  }

  /** Of the values themselves. */
  get variance(): number {
    return this.squaredDeviations / this.weight;
  }

  /** The unbiased estimate of the variance of the population that the values were drawn from. */
  get sampleVariance(): number {
    return this.squaredDeviations / (this.weight - 1);
  }
}
