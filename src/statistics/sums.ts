/**
 * Float64 sums over independent groups of samples: blocks, superchains, or groups of particles. With W the weight of a
 * group and S its weighted sum of some statistic, the estimate is the ratio ΣS / ΣW. By the delta method, its variance
 * is Σ(S − estimate · W)² / (ΣW)².
 */

/** A discrete target whose last state has no slot, since its sum is what the other states leave of the weight. */
export interface StateSlots {
  readonly slot: number;
  readonly states: number;
}

/** Shards store these members under the same names. */
export interface PooledSums<List = Float64Array> {
  samples: number;
  groups: number;
  /** Weights are in units of exp(logUnit). */
  logUnit: number;
  /** ΣW and ΣW² over groups, and Σw² over samples. */
  weight: number;
  weightSquares: number;
  sampleSquares: number;
  /** ΣS, ΣS² and ΣSW of each statistic: the kernel's slots, and then the last state of each `StateSlots`. */
  readonly sum: List;
  readonly square: List;
  readonly cross: List;
}

/** @param room zeros to keep them in, since allocating takes as long as filling a small set of sums */
export function emptySums(statistics: number, room = new Float64Array(3 * statistics)): PooledSums {
  const [sum, square, cross] = [0, 1, 2].map((i) => room.subarray(i * statistics, (i + 1) * statistics));
  // The unit is finite, so that JSON can hold it, and below any that a kernel reports.
  return { samples: 0, groups: 0, logUnit: -1e30, weight: 0, weightSquares: 0, sampleSquares: 0, sum, square, cross };
}

/** Raises the unit of `sums` to at least `logUnit`. Returns the factor that takes a weight from that unit to theirs. */
export function rescaleTo(sums: PooledSums, logUnit: number): number {
  if (logUnit > sums.logUnit) {
    const scale = Math.exp(sums.logUnit - logUnit);
    sums.logUnit = logUnit;
    sums.weight *= scale;
    sums.weightSquares *= scale * scale;
    sums.sampleSquares *= scale * scale;
    for (let i = 0; i < sums.sum.length; i++) {
      sums.sum[i] *= scale;
      sums.square[i] *= scale * scale;
      sums.cross[i] *= scale * scale;
    }
  }
  return Math.exp(logUnit - sums.logUnit);
}

/**
 * Adds the group whose slots start at `row[at]`. The caller counts it in `samples`, `groups` and `sampleSquares`.
 * @param lastStates the targets whose last states follow the slots in the sums
 * @param scale multiplies the group's weight and slots; see `rescaleTo`
 */
export function addGroup(
  sums: PooledSums,
  lastStates: readonly StateSlots[],
  row: Float32Array | Float64Array,
  at: number,
  groupWeight: number,
  scale: number,
): void {
  const { sum, square, cross } = sums;
  const slots = sum.length - lastStates.length;
  const weight = groupWeight * scale;
  sums.weight += weight;
  sums.weightSquares += weight * weight;
  for (let i = 0; i < sum.length; i++) {
    let value: number;
    if (i < slots) value = row[at + i];
    else {
      const { slot, states } = lastStates[i - slots];
      value = groupWeight;
      for (let k = 0; k < states - 1; k++) value -= row[at + slot + k];
    }
    value *= scale;
    sum[i] += value;
    square[i] += value * value;
    cross[i] += value * weight;
  }
}

export function addSums(sums: PooledSums, other: PooledSums<ArrayLike<number>>): void {
  const scale = rescaleTo(sums, other.logUnit);
  sums.samples += other.samples;
  sums.groups += other.groups;
  sums.weight += scale * other.weight;
  sums.weightSquares += scale * scale * other.weightSquares;
  sums.sampleSquares += scale * scale * other.sampleSquares;
  for (let i = 0; i < sums.sum.length; i++) {
    sums.sum[i] += scale * other.sum[i];
    sums.square[i] += scale * scale * other.square[i];
    sums.cross[i] += scale * scale * other.cross[i];
  }
}

/** Kish's effective sample size. */
export function effectiveSampleSize({ weight, sampleSquares }: PooledSums): number {
  return weight > 0 ? (weight * weight) / sampleSquares : 0;
}

/** The log of the samples' mean weight, which estimates the probability of the evidence. */
export function logMeanWeight({ logUnit, weight, samples }: PooledSums): number {
  return logUnit + Math.log(weight / samples);
}

/** The estimate of a statistic. */
export function weightedMean(sums: PooledSums, statistic: number): number {
  return sums.sum[statistic] / sums.weight;
}

/** The variance of the estimate of a statistic, from the spread between groups. */
export function varianceBetween(sums: PooledSums, statistic: number): number {
  const mean = weightedMean(sums, statistic);
  const spread = sums.square[statistic] - 2 * mean * sums.cross[statistic] + mean * mean * sums.weightSquares;
  return (Math.max(0, spread) / sums.weight ** 2) * (sums.groups / Math.max(1, sums.groups - 1));
}
