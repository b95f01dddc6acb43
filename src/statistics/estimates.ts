/** From pooled sums to each target's estimate and its standard error. */
import {
  effectiveSampleSize,
  emptySums,
  type PooledSums,
  type StateSlots,
  varianceBetween,
  weightedMean,
} from './sums.ts';

/** Where a target's sums lie, and what they mean. Shards store these members under the same names. */
export interface TargetLayout {
  /** The first of its slots; none for an observed variable. */
  readonly slot?: number;
  /** For each state, 0 if the model or the evidence rules it out, else 1. Empty for a continuous variable. */
  readonly possible: readonly number[];
  /** A continuous variable is centre + scale · what the kernel tallied. */
  readonly centre: number;
  readonly scale: number;
  /** The float32 rounding that its inputs bring into what the kernel tallied, however small that value is. */
  readonly grain?: number;
  /** About how far a rare state of a discrete variable could move it, in the model's units. */
  readonly reach?: number;
}

export interface TallyLayout {
  /** One for each target in turn, and then one for the joint posterior if that is wanted. */
  readonly entries: readonly TargetLayout[];
  readonly slots: number;
}

/** A discrete target's probabilities and their errors, or a continuous one's mean and variance and the mean's error. */
export interface Estimate {
  readonly values: readonly number[];
  readonly errors: readonly number[];
}

export interface Estimates {
  /** One for each entry of the layout. */
  readonly estimates: readonly Estimate[];
  /** The largest standard error; for a mean, in posterior deviations. */
  readonly largestError: number;
  /** The continuous entries whose spread is too small for float32, beside their inputs or their distance from the centre. */
  readonly unresolved: readonly number[];
}

/** With two states the last has the error of the first, so only a larger target needs sums for its last state. */
function needsLastState({ slot, possible }: TargetLayout): boolean {
  return slot !== undefined && possible.length > 2;
}

export function lastStatesOf({ entries }: TallyLayout): StateSlots[] {
  return entries
    .filter(needsLastState)
    .map(({ slot, possible }) => ({ slot: slot as number, states: possible.length }));
}

export function emptySumsFor(layout: TallyLayout): PooledSums {
  return emptySums(layout.slots + lastStatesOf(layout).length);
}

/** With fewer groups than this their spread is a poor guide, and the error is at least that of independent draws. */
const MIN_GROUPS = 16;
/** What float32 sums can be off by, relative to their size. */
const ROUNDING = 2e-7;
/** Float32 sums do not resolve a variance below this share of the squared mean. */
export const VARIANCE_RESOLUTION = 1e-5;
/** A variable whose mean square is below this is a constant. The stand-in deviation of a point mass is far below it. */
const CONSTANT_SQUARE = 1e-22;

/** @param heaviestShare the share of the total weight that one more sample could have, if that is known */
export function estimatesOf({ entries, slots }: TallyLayout, sums: PooledSums, heaviestShare = 0): Estimates {
  const effective = effectiveSampleSize(sums);
  const errorOf = (statistic: number, variance: number): number =>
    Math.sqrt(Math.max(varianceBetween(sums, statistic), sums.groups < MIN_GROUPS ? variance / effective : 0));
  const unresolved: number[] = [];
  let nextLastState = slots;
  let largestError = 0;

  const continuous = ({ slot, centre, scale, grain = 0 }: TargetLayout, index: number): Estimate => {
    if (slot === undefined) return { values: [centre, 0], errors: [0] };
    const mean = weightedMean(sums, slot);
    const variance = Math.max(0, weightedMean(sums, slot + 1) - mean * mean);
    const isConstant = variance + mean * mean < CONSTANT_SQUARE;
    const lostInInputs = variance < (10 * grain) ** 2;
    if (lostInInputs || (!isConstant && variance < VARIANCE_RESOLUTION * mean * mean)) unresolved.push(index);
    if (isConstant) return { values: [centre, 0], errors: [0] };
    const error = errorOf(slot, variance);
    largestError = Math.max(largestError, variance > 0 ? error / Math.sqrt(variance) : 1);
    return { values: [centre + scale * mean, scale * scale * variance], errors: [scale * error] };
  };

  const discrete = (entry: TargetLayout): Estimate => {
    const { slot, possible } = entry;
    const lastStatistic = needsLastState(entry) ? nextLastState++ : slot;
    const isCertain = possible.indexOf(1) === possible.lastIndexOf(1);
    if (slot === undefined || isCertain) return { values: possible, errors: possible.map(() => 0) };
    // Plain loops, since a table of cases comes here for every target of every row.
    const last = possible.length - 1;
    const values: number[] = [];
    const errors: number[] = [];
    let left = sums.weight;
    let total = 0;
    for (let k = 0; k <= last; k++) {
      const mass = k < last ? sums.sum[slot + k] : left;
      left -= mass;
      // The last state is what the others leave, so a trace of it is their rounding.
      values.push(mass > (k < last ? 0 : ROUNDING * sums.weight) ? possible[k] * mass : 0);
      total += values[k];
    }
    for (let k = 0; k <= last; k++) {
      const p = values[k] / total;
      const spread = errorOf(k < last ? slot + k : (lastStatistic as number), p * (1 - p));
      // A state that was never seen may still have about one sample's worth of probability.
      const unseen = Math.max(1 / effective, p === 0 || p === 1 ? heaviestShare : 0);
      const rounding = ROUNDING * (k < last ? p : Math.max(p, 1 - p));
      values[k] = p;
      errors.push(possible[k] * Math.min(0.5, Math.sqrt(spread * spread + unseen * unseen + rounding * rounding)));
      largestError = Math.max(largestError, errors[k]);
    }
    return { values, errors };
  };

  const estimates = entries.map((entry, i) => (entry.possible.length === 0 ? continuous(entry, i) : discrete(entry)));
  return { estimates, largestError, unresolved };
}

/** A warning if the largest standard error misses the tolerance. A tolerance of 0 sets none. */
export function diagnoseTolerance(largestError: number, tolerance: number): string[] {
  if (tolerance === 0 || largestError <= tolerance) return [];
  return [`the largest standard error is ${largestError.toPrecision(2)}, above the tolerance of ${tolerance}`];
}
