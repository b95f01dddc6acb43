/**
 * Whether Gibbs chains have forgotten where they started. The 32 chains of a superchain share a start, so whatever
 * is left of it shows as spread between superchains: nested R-hat (Margossian et al. 2024).
 */
import type { Ledger } from './estimates.ts';

/** Sums over some sweeps: for each superchain its slots, and how many chain sweeps went into them. */
export interface Epoch {
  readonly sums: Float64Array;
  readonly counts: Float64Array;
}

export function emptyEpoch(superchains: number, slots: number): Epoch {
  return { sums: new Float64Array(superchains * slots), counts: new Float64Array(superchains) };
}

export function addEpoch(epoch: Epoch, sums: ArrayLike<number>, counts: ArrayLike<number>): Epoch {
  for (let i = 0; i < epoch.sums.length; i++) epoch.sums[i] += sums[i];
  for (let i = 0; i < epoch.counts.length; i++) epoch.counts[i] += counts[i];
  return epoch;
}

/** At most 1% of a variable's variance may lie between superchains. */
export const MOST_R_HAT = 1.005;
/** Added to the variance of a state's indicator, so that states too rare to matter do not decide. */
const RARE = 0.002;

/** The mean of some numbers, and their sample variance. */
function spreadOf(count: number, valueAt: (i: number) => number): [mean: number, variance: number] {
  let [mean, squares] = [0, 0];
  for (let i = 0; i < count; i++) {
    const value = valueAt(i);
    const step = value - mean;
    mean += step / (i + 1);
    squares += step * (value - mean);
  }
  return [mean, squares / (count - 1)];
}

/** An entry that is the worst by some measure. */
export interface Worst {
  readonly value: number;
  readonly entry: number;
}

/** The largest of a measure over the means that the ledger reports. */
function worstOf({ entries }: Ledger, measure: (slot: number, continuous: boolean) => number): Worst {
  let worst = { value: 0, entry: -1 };
  entries.forEach(({ slot, possible }, entry) => {
    for (let k = 0; slot !== undefined && k < (possible.length === 0 ? 1 : possible.length - 1); k++) {
      const value = measure(slot + k, possible.length === 0);
      if (value > worst.value) worst = { value, entry };
    }
  });
  return worst;
}

export function nestedRHat(ledger: Ledger, { sums, counts }: Epoch): Worst {
  const spread = (slot: number): [number, number] =>
    spreadOf(counts.length, (g) => sums[g * ledger.slots + slot] / counts[g]);
  const worst = worstOf(ledger, (slot, continuous) => {
    const [mean, between] = spread(slot);
    const total = continuous ? spread(slot + 1)[0] - mean * mean + 1e-20 : mean * (1 - mean) + RARE;
    return between / Math.max(total - between, total / 100);
  });
  return { ...worst, value: Math.sqrt(1 + worst.value) };
}

/** The entry whose mean differs most surely between two epochs, if any differs by more than chance allows. */
export function drifting(ledger: Ledger, early: Epoch, late: Epoch): number | undefined {
  const superchains = early.counts.length;
  const worst = worstOf(ledger, (slot) => {
    const meanOf = ({ sums, counts }: Epoch, g: number): number => sums[g * ledger.slots + slot] / counts[g];
    const [change, variance] = spreadOf(superchains, (g) => meanOf(late, g) - meanOf(early, g));
    return Math.abs(change) / Math.sqrt(variance / superchains + 1e-10);
  });
  // Student's t, at about one false alarm in a thousand over all the slots together.
  const freedom = superchains - 1;
  const limit = Math.sqrt(freedom * Math.expm1((2 * Math.log(1000 * (1 + ledger.slots))) / freedom));
  return worst.value > limit ? worst.entry : undefined;
}
