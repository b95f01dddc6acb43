/**
 * Float64 sums over independent groups of samples: blocks, or superchains. With W the weight of a group and S its
 * weighted sum of some statistic, the estimate is ΣS / ΣW and its variance is Σ(S − estimate · W)² / (ΣW)².
 */

/** A discrete target's slots. Its last state is what they leave of the weight, and needs sums of its own. */
export interface Span {
  readonly slot: number;
  readonly states: number;
}

/** Plain numbers, so that a shard can store them. */
export interface Sums<List = Float64Array> {
  samples: number;
  groups: number;
  /** Weights are in units of exp(logUnit). */
  logUnit: number;
  /** ΣW and ΣW² over groups, and Σw² over samples. */
  weight: number;
  weightSquares: number;
  sampleSquares: number;
  /** ΣS, ΣS² and ΣSW: for each slot, then for the last state of each span. */
  readonly sum: List;
  readonly square: List;
  readonly cross: List;
}

export function emptySums(statistics: number): Sums {
  const [sum, square, cross] = [0, 1, 2].map(() => new Float64Array(statistics));
  return { samples: 0, groups: 0, logUnit: -1e30, weight: 0, weightSquares: 0, sampleSquares: 0, sum, square, cross };
}

/** Raises the unit of `sums` to at least `logUnit`, and returns what a weight in that unit is now worth. */
export function unitFor(sums: Sums, logUnit: number): number {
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

/** Adds the group whose slots start at `row[at]`. Its weight and slots are multiplied by `scale`. */
export function addGroup(
  sums: Sums,
  spans: readonly Span[],
  row: Float32Array | Float64Array,
  at: number,
  groupWeight: number,
  scale: number,
): void {
  const { sum, square, cross } = sums;
  const slots = sum.length - spans.length;
  const weight = groupWeight * scale;
  sums.weight += weight;
  sums.weightSquares += weight * weight;
  for (let i = 0; i < sum.length; i++) {
    let value: number;
    if (i < slots) value = row[at + i];
    else {
      const { slot, states } = spans[i - slots];
      value = groupWeight;
      for (let k = 0; k < states - 1; k++) value -= row[at + slot + k];
    }
    value *= scale;
    sum[i] += value;
    square[i] += value * value;
    cross[i] += value * weight;
  }
}

export function addSums(sums: Sums, other: Sums<ArrayLike<number>>): void {
  const scale = unitFor(sums, other.logUnit);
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
export function effectiveSamples({ weight, sampleSquares }: Sums): number {
  return weight > 0 ? (weight * weight) / sampleSquares : 0;
}

/** The variance of the estimate of a statistic, from the spread between groups. */
export function varianceBetween(sums: Sums, statistic: number): number {
  const mean = sums.sum[statistic] / sums.weight;
  const spread = sums.square[statistic] - 2 * mean * sums.cross[statistic] + mean * mean * sums.weightSquares;
  return (Math.max(0, spread) / sums.weight ** 2) * (sums.groups / Math.max(1, sums.groups - 1));
}
