/**
 * Whether Gibbs chains have forgotten where they started. The 32 chains of a superchain share a start, so whatever
 * is left of it shows as spread between superchains: nested R-hat (Margossian et al. 2024).
 */
import { RunningMoments } from '../math/moments.ts';
import type { TallyLayout } from './estimates.ts';

/** Sums over some sweeps: for each superchain its slots, and how many sweeps of single chains went into them. */
export interface Epoch {
  readonly sums: Float64Array;
  readonly counts: Float64Array;
}

export function emptyEpoch(superchains: number, slots: number): Epoch {
  return { sums: new Float64Array(superchains * slots), counts: new Float64Array(superchains) };
}

export function addEpoch(epoch: Epoch, sums: Float32Array | Float64Array, counts: ArrayLike<number>): Epoch {
  const total = epoch.sums;
  for (let i = 0, { length } = total; i < length; i++) total[i] += sums[i];
  for (let i = 0; i < epoch.counts.length; i++) epoch.counts[i] += counts[i];
  return epoch;
}

/** At most 1% of a variable's variance may lie between superchains. */
export const MAX_R_HAT = 1.005;
/** Added to the variance of a state's indicator, so that states too rare to matter do not decide. */
const VARIANCE_FLOOR = 0.002;

/** The entry of a layout that is the worst by some measure, and its value. */
export interface WorstEntry {
  readonly value: number;
  readonly entry: number;
}

/** The largest of a measure over all the probabilities and means that have a slot. */
function worstEntry({ entries }: TallyLayout, measure: (slot: number, continuous: boolean) => number): WorstEntry {
  let worst = { value: 0, entry: -1 };
  entries.forEach(({ slot, possible }, entry) => {
    if (slot === undefined) return;
    const continuous = possible.length === 0;
    for (let k = 0; k < (continuous ? 1 : possible.length - 1); k++) {
      const value = measure(slot + k, continuous);
      if (value > worst.value) worst = { value, entry };
    }
  });
  return worst;
}

function superchainMean({ sums, counts }: Epoch, { slots }: TallyLayout, superchain: number, slot: number): number {
  return sums[superchain * slots + slot] / counts[superchain];
}

function overSuperchains({ counts }: Epoch, valueAt: (superchain: number) => number): RunningMoments {
  const moments = new RunningMoments();
  for (let superchain = 0; superchain < counts.length; superchain++) moments.add(valueAt(superchain));
  return moments;
}

export function nestedRHat(layout: TallyLayout, epoch: Epoch): WorstEntry {
  const means = (slot: number): RunningMoments => overSuperchains(epoch, (g) => superchainMean(epoch, layout, g, slot));
  const worst = worstEntry(layout, (slot, continuous) => {
    const { mean, sampleVariance: between } = means(slot);
    const total = continuous ? means(slot + 1).mean - mean * mean + 1e-20 : mean * (1 - mean) + VARIANCE_FLOOR;
    const within = Math.max(total - between, total / 100);
    return between / within;
  });
  return { ...worst, value: Math.sqrt(1 + worst.value) };
}

/** A bound on Student's t from so many chains, at about one false alarm in a thousand over all the comparisons. */
export function driftLimit(comparisons: number, chains: number): number {
  const freedom = chains - 1;
  return Math.sqrt(freedom * Math.expm1((2 * Math.log(1000 * comparisons)) / freedom));
}

/** The entry whose mean differs most surely between two epochs, if any differs by more than chance allows. */
export function driftingEntry(layout: TallyLayout, early: Epoch, late: Epoch): number | undefined {
  const superchains = early.counts.length;
  const worst = worstEntry(layout, (slot) => {
    const changeOf = (g: number): number =>
      superchainMean(late, layout, g, slot) - superchainMean(early, layout, g, slot);
    const { mean, sampleVariance } = overSuperchains(early, changeOf);
    return Math.abs(mean) / Math.sqrt(sampleVariance / superchains + 1e-10);
  });
  return worst.value > driftLimit(1 + layout.slots, superchains) ? worst.entry : undefined;
}
