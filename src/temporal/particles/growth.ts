/** When a run of particles is worth doing again with more of them, and with how many. */
import type { EngineSummary, SeriesTask } from '../engine.ts';
import { MAX_PARTICLES, type SeriesOptions } from '../options.ts';
import { MIN_EFFECTIVE } from './diagnostics.ts';

/** The most particles that are taken when no tolerance asks for more. A pass backwards keeps many generations. */
const MAX_WITHOUT_TOLERANCE = { filter: 2 ** 21, smooth: 2 ** 20, decode: 2 ** 20 };
/** A rerun aims so far above the smallest effective size that passes, since the size is itself a noisy estimate. */
const MARGIN = 4;

/**
 * The particles for the next run, or nothing if this one should stand.
 * @param affordable how many times this run's seconds are left
 */
export function moreParticles(
  { samples, diagnostics }: EngineSummary,
  { kind }: SeriesTask,
  options: SeriesOptions,
  affordable: number,
): number | undefined {
  const { converged, largestError = 0, effectiveSampleSize = Infinity } = diagnostics;
  if (converged || options.samples !== undefined) return undefined;
  const { tolerance = 0 } = options;
  const forEffectiveSize = effectiveSampleSize < MIN_EFFECTIVE ? (MARGIN * MIN_EFFECTIVE) / effectiveSampleSize : 0;
  const forTolerance =
    tolerance > 0 && largestError > tolerance ? Math.max(2, 1.5 * (largestError / tolerance) ** 2) : 0;
  const max = tolerance > 0 ? MAX_PARTICLES : MAX_WITHOUT_TOLERANCE[kind];
  const factor = Math.min(Math.max(forEffectiveSize, forTolerance), 0.8 * affordable, max / samples);
  return factor >= 2 ? Math.floor(samples * factor) : undefined;
}
