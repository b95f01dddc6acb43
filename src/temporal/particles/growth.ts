/** When a run of particles is worth doing again, with more of them or with a broader search for what is rare. */
import { BREADTHS } from '../../plan/particles/filter.ts';
import type { EngineSummary, ParticleAttempt, SeriesTask } from '../engine.ts';
import { MAX_PARTICLES, type SeriesOptions } from '../options.ts';
import { MIN_EFFECTIVE } from './diagnostics.ts';

/** The most particles that are taken when no tolerance asks for more. A pass backwards keeps many generations. */
const MAX_WITHOUT_TOLERANCE = { filter: 2 ** 21, smooth: 2 ** 20, decode: 2 ** 20 };
/** A rerun aims so far above the smallest effective size that passes, since the size is itself a noisy estimate. */
const MARGIN = 4;
/** About how many times as long a broader run takes. */
const BREADTH_COST = 2;

/** The next breadth, unless that is the last, which is only for a witness. */
export function broader(breadth: number): number {
  return Math.min(breadth + 1, BREADTHS.length - 2);
}

interface FinishedRun extends EngineSummary {
  readonly breadth: number;
  /** Whether its witness found what it had missed. */
  readonly missed: boolean;
}

/**
 * The next run, or nothing if this one should stand.
 * @param affordable how many times this run's seconds are left
 */
export function nextAttempt(
  { samples, diagnostics, breadth, missed }: FinishedRun,
  { kind }: SeriesTask,
  options: SeriesOptions,
  affordable: number,
): ParticleAttempt | undefined {
  const { converged, largestError = 0, effectiveSampleSize = Infinity } = diagnostics;
  if (converged) return undefined;
  const degenerate = effectiveSampleSize < MIN_EFFECTIVE;
  const next = (missed || degenerate) && affordable > BREADTH_COST ? broader(breadth) : breadth;
  const sameNumber = next > breadth ? { samples, breadth: next } : undefined;
  if (options.samples !== undefined) return missed ? sameNumber : undefined;
  const { tolerance = 0 } = options;
  const forEffectiveSize = degenerate ? (MARGIN * MIN_EFFECTIVE) / effectiveSampleSize : 0;
  const forTolerance =
    tolerance > 0 && largestError > tolerance ? Math.max(2, 1.5 * (largestError / tolerance) ** 2) : 0;
  const wanted = Math.max(forEffectiveSize, forTolerance, missed && !sameNumber ? MARGIN : 0);
  const max = tolerance > 0 ? MAX_PARTICLES : MAX_WITHOUT_TOLERANCE[kind];
  const factor = Math.min(wanted, (0.8 * affordable) / (sameNumber ? BREADTH_COST : 1), max / samples);
  return factor >= 2 ? { samples: Math.floor(samples * factor), breadth: next } : sameNumber;
}
