/** When a run of particles is worth doing again with more of them, and with how many. */
import type { Account, Task } from '../engine.ts';
import { MAX_PARTICLES, type SeriesOptions } from '../options.ts';
import { MIN_EFFECTIVE } from './diagnostics.ts';

/** The most particles that are taken when no tolerance asks for more. A pass backwards keeps many generations. */
const MAX_UNASKED = { filter: 2 ** 21, smooth: 2 ** 20, decode: 2 ** 20 };
/** A rerun aims so far above the least effective size, since the size is itself a noisy estimate. */
const MARGIN = 4;

export function timeLimitOf({ timeLimit = 60 }: SeriesOptions): number {
  return timeLimit;
}

/**
 * The particles for the next run, or nothing if this one should stand.
 * @param affordable how many times this run's seconds are left
 */
export function moreParticles(
  { samples, diagnostics }: Account,
  { kind }: Task,
  options: SeriesOptions,
  affordable: number,
): number | undefined {
  const { converged, largestError = 0, effectiveSampleSize = Infinity } = diagnostics;
  if (converged || options.samples !== undefined) return undefined;
  const { tolerance = 0 } = options;
  const forHealth = effectiveSampleSize < MIN_EFFECTIVE ? (MARGIN * MIN_EFFECTIVE) / effectiveSampleSize : 0;
  const forTolerance =
    tolerance > 0 && largestError > tolerance ? Math.max(2, 1.5 * (largestError / tolerance) ** 2) : 0;
  const most = tolerance > 0 ? MAX_PARTICLES : MAX_UNASKED[kind];
  const factor = Math.min(Math.max(forHealth, forTolerance), 0.8 * affordable, most / samples);
  return factor >= 2 ? Math.floor(samples * factor) : undefined;
}
