/** How long a scan runs, from the options that were given and the size of its work. */
import { nextPowerOfTwo } from '../../math/power-of-two.ts';
import { DEFAULT_TIME_LIMIT } from '../../runtime/options.ts';
import { defaultSweeps } from '../schedule.ts';
import type { ScanSetup, ScanSystem, ScanWork } from './system.ts';

export const MAX_SCAN_SWEEPS = 1e9;
/** Unless it is given, the burn-in is this share of the run, or at most this share of the sweeps that were asked for. */
export const BURN_IN_SHARE = 1 / 4;
const MIN_BURN_IN = 200;
/** Where the sweeps for an independent sample are known, a burn-in needs so many samples, and a run about so many. */
const BURN_IN_SAMPLES = 10;
const RUN_SAMPLES = 20;
/** A run of few sweeps is measured more often, so that it has this many samples. */
const MIN_SAMPLES = 64;
/** The nanoseconds of a CPU core that a run of no set length has before it is first judged. */
const FIRST_CHECK_COST = 5e8;

export interface ScanLength {
  readonly sweeps?: number;
  readonly burnIn?: number;
  readonly timeLimit?: number;
}

export interface ScanPlan {
  /** The sweeps that are never measured. A run of no set length may have none, and leave out its first bins instead. */
  readonly burnIn: number;
  readonly leavesOutBins: boolean;
  /** The sweeps after the burn-in at which the run is first judged, and at which it ends at the latest. */
  readonly firstCheck: number;
  readonly maxSweeps: number;
  /** About how many sweeps there will be in all. */
  readonly expectedSweeps: number;
  /** The sweeps from one measurement to the next. */
  readonly interval: number;
  /** The default time limit does not count a burn-in that was asked for. */
  readonly timesBurnIn: boolean;
}

export function timeLimitOf({ sweeps, timeLimit }: ScanLength): number {
  return timeLimit ?? (sweeps === undefined ? DEFAULT_TIME_LIMIT : Infinity);
}

export function planScan(system: ScanSystem, setup: ScanSetup, work: ScanWork, length: ScanLength): ScanPlan {
  const { sweeps } = length;
  const sweepsPerSample = system.ferromagnet?.sweepsPerSample;
  const perSample = sweepsPerSample && Math.max(...setup.temperatures.map(sweepsPerSample));
  const usualBurnIn = (measured: number): number =>
    Math.round(Math.max(MIN_BURN_IN, Math.min(BURN_IN_SAMPLES * (perSample ?? Infinity), BURN_IN_SHARE * measured)));
  const burnIn = length.burnIn ?? (sweeps === undefined ? 0 : usualBurnIn(sweeps));
  const firstCheck =
    sweeps ?? nextPowerOfTwo(defaultSweeps(FIRST_CHECK_COST, work.chains * work.chainCost, 1000, 4000));
  return {
    burnIn,
    leavesOutBins: length.burnIn === undefined && sweeps === undefined,
    firstCheck,
    maxSweeps: sweeps ?? MAX_SCAN_SWEEPS,
    expectedSweeps: burnIn + (sweeps ?? Math.max(firstCheck, RUN_SAMPLES * (perSample ?? 0))),
    interval: Math.min(work.interval, Math.ceil(firstCheck / MIN_SAMPLES)),
    timesBurnIn: length.timeLimit !== undefined,
  };
}
