import { effectiveSamples, type Span, type Sums, varianceBetween } from './sums.ts';

/** A target of a sampler, with all that is needed to turn its sums into an answer. */
export interface Entry {
  /** The first of its slots; none for an observed variable. */
  readonly slot?: number;
  /** For each state, 0 if the model or the evidence rules it out, else 1. Empty for a continuous variable. */
  readonly possible: readonly number[];
  /** A continuous variable is centre + scale · what the kernel tallied. */
  readonly centre: number;
  readonly scale: number;
  /** The rounding in what the kernel tallied, where that does not shrink with the value. */
  readonly grain?: number;
}

export interface Ledger {
  readonly entries: readonly Entry[];
  readonly slots: number;
}

/** A discrete target's probabilities, or a continuous one's mean and variance; and the errors of all but a variance. */
export interface Reading {
  readonly values: readonly number[];
  readonly errors: readonly number[];
}

export interface Readings {
  readonly readings: readonly Reading[];
  /** The largest standard error; for a mean, in posterior deviations. */
  readonly largestError: number;
  /** The continuous entries whose spread is too small, beside their distance from the centre or their inputs, for float32. */
  readonly unresolved: readonly number[];
}

function hasSpan({ slot, possible }: Entry): boolean {
  return slot !== undefined && possible.length > 2;
}

/** With two states the last has the error of the first, so only larger targets need a span. */
export function spansOf({ entries }: Ledger): Span[] {
  return entries.filter(hasSpan).map(({ slot, possible }) => ({ slot: slot as number, states: possible.length }));
}

/** With fewer groups than this their spread is a poor guide, and the error is at least that of independent draws. */
const FEW_GROUPS = 16;
/** What float32 sums can be off by, relative to their size. */
const ROUNDING = 2e-7;

export function readLedger({ entries, slots }: Ledger, sums: Sums): Readings {
  const effective = effectiveSamples(sums);
  const errorOf = (statistic: number, variance: number): number =>
    Math.sqrt(Math.max(varianceBetween(sums, statistic), sums.groups < FEW_GROUPS ? variance / effective : 0));
  const unresolved: number[] = [];
  let nextSpan = slots;
  let largestError = 0;

  const continuous = ({ slot, centre, scale, grain = 0 }: Entry, index: number): Reading => {
    if (slot === undefined) return { values: [centre, 0], errors: [0] };
    const mean = sums.sum[slot] / sums.weight;
    const variance = Math.max(0, sums.sum[slot + 1] / sums.weight - mean * mean);
    // A constant's stand-in deviation is far below this.
    const isConstant = variance + mean * mean < 1e-22;
    if (variance < (10 * grain) ** 2 || (!isConstant && variance < 1e-5 * mean * mean)) unresolved.push(index);
    if (isConstant) return { values: [centre, 0], errors: [0] };
    const error = errorOf(slot, variance);
    largestError = Math.max(largestError, variance > 0 ? error / Math.sqrt(variance) : 1);
    return { values: [centre + scale * mean, scale * scale * variance], errors: [scale * error] };
  };

  const discrete = (entry: Entry): Reading => {
    const { slot, possible } = entry;
    const lastStatistic = hasSpan(entry) ? nextSpan++ : slot;
    if (slot === undefined || possible.indexOf(1) === possible.lastIndexOf(1)) {
      return { values: possible, errors: possible.map(() => 0) };
    }
    const last = possible.length - 1;
    let left = sums.weight;
    const masses = possible.map((allowed, k) => {
      const mass = k < last ? sums.sum[slot + k] : left;
      left -= mass;
      return allowed * Math.max(0, mass);
    });
    const total = masses.reduce((a, b) => a + b);
    const values = masses.map((mass) => mass / total);
    const errors = values.map((p, k) => {
      const spread = errorOf(k < last ? slot + k : (lastStatistic as number), p * (1 - p));
      // A state that was never seen may still have about one sample's worth of probability.
      const error = possible[k] * Math.min(0.5, Math.sqrt(spread ** 2 + effective ** -2 + (ROUNDING * p) ** 2));
      largestError = Math.max(largestError, error);
      return error;
    });
    return { values, errors };
  };

  const readings = entries.map((entry, i) => (entry.possible.length === 0 ? continuous(entry, i) : discrete(entry)));
  return { readings, largestError, unresolved };
}
