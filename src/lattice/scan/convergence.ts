/** The checks that the figures of one temperature are those of equilibrium, and that their errors can be trusted. */
import { RunningMoments } from '../../math/moments.ts';
import { driftLimit } from '../../statistics/mixing.ts';
import { startWith } from '../ising/ising-model.ts';
import { AMPLE_REPLICAS, estimateFigures, type FigureEstimate, figuresOf } from './figures.ts';
import { MOMENTS, type MomentBins } from './moment-bins.ts';
import { widenedErrors } from './rare-states.ts';
import type { ScanSystem } from './system.ts';

/** Independent samples: in all, in all where rare domains matter, and for each replica. With fewer, the errors are little better than guesses. */
const MIN_SAMPLES = { total: 25, rare: 300, each: 5 };
/** A run of no set length goes on to so many. It then seldom owes its passing to an error that came out too small. */
const WANTED_SAMPLES = { total: 100, rare: 500, each: 10 };
/** It also goes on while the susceptibility has a larger error than this, unless that is the work of a few flips. */
const MAX_RELATIVE_ERROR = 0.5;
const FEW_FLIPS = 10;
/** A mean that lies this many standard errors below its bound has not done so by chance. */
const SIGNIFICANT_ERRORS = 4;
/** A start is taken to lie so many deviations from the mean, and may bias it by this share of its error. */
const START_DEVIATIONS = 3;
const MAX_BIAS = 0.5;

/** The part of a run that is measured. */
export interface MeasuredSpan {
  readonly bins: MomentBins;
  readonly firstBin: number;
  readonly burnIn: number;
  readonly sweeps: number;
}

export interface RungVerdict extends FigureEstimate {
  /** Why the figures cannot be trusted, if so. */
  readonly warning?: string;
  /** Whether more sweeps are of no use: either the errors are well known, or the chains are stuck for good. */
  readonly isFinished: boolean;
}

function roughly(count: number): number {
  return Number(Math.ceil(count).toPrecision(2));
}

/** Whether the replicas' means in the first quarter of the span differ from those in the rest by more than chance. */
function isDrifting(
  { bins, firstBin }: MeasuredSpan,
  rung: number,
  system: ScanSystem,
  { resolution }: FigureEstimate,
): boolean {
  const split = firstBin + Math.ceil((bins.count - firstBin) / 4);
  const [early, late] = [bins.byReplica(rung, firstBin, split), bins.byReplica(rung, split)];
  return (['energy', 'magnetisation'] as const).some((name) => {
    const changes = new RunningMoments();
    for (const [replica, before] of early.entries()) {
      if (before[MOMENTS.offsets.used] === 0 || late[replica][MOMENTS.offsets.used] === 0) continue;
      changes.add(figuresOf(late[replica], system, 1)[name] - figuresOf(before, system, 1)[name]);
    }
    if (changes.weight < 2) return false;
    const error = Math.max(resolution[name], Math.sqrt(changes.sampleVariance / changes.weight));
    return Math.abs(changes.mean) > driftLimit(2 * bins.rungs, changes.weight) * error;
  });
}

/**
 * The burn-in after which what is left of the start is small beside the error. It fades in half the sweeps that make an
 * independent sample. More replicas make the error smaller, but not the bias, so they need a longer burn-in.
 */
function neededBurnIn(sweeps: number, replicas: number, samplesEach: number): number {
  const biasInErrors = (START_DEVIATIONS / 2) * Math.sqrt(replicas / samplesEach);
  return (sweeps / samplesEach / 2) * Math.log(biasInErrors / MAX_BIAS);
}

export function judgeRung(span: MeasuredSpan, rung: number, system: ScanSystem, temperature: number): RungVerdict {
  const { bins, firstBin, sweeps, burnIn } = span;
  const { ferromagnet } = system;
  const measured = estimateFigures(bins, firstBin, rung, system, temperature);
  const { figures, errors, used, usedReplicas } = measured;
  // A short run of a few chains that happen to miss the slow fluctuations seems to be worth more than it is.
  const knownSweeps = usedReplicas < AMPLE_REPLICAS ? (ferromagnet?.sweepsPerSample?.(temperature) ?? 1) : 1;
  const samples = Math.min(measured.effectiveSampleSize, (usedReplicas * sweeps) / knownSweeps);
  const estimate = {
    ...measured,
    errors: widenedErrors(measured, system, temperature, sweeps),
    effectiveSampleSize: samples,
  };
  const failed = (warning: string, isFinished = false): RungVerdict => ({ ...estimate, warning, isFinished });
  const total = ferromagnet?.hasRareDomains?.(temperature) ? 'rare' : 'total';
  const [least, wanted] = [MIN_SAMPLES, WANTED_SAMPLES].map((bar) => Math.max(bar[total], bar.each * usedReplicas));

  const restart = `use the start "${startWith(ferromagnet?.field ?? 0)}"`;
  if (ferromagnet && used === 0 && temperature < ferromagnet.criticalTemperature) {
    const cause = 'the magnetisation pointed against the field in every sweep, so the run is stuck in the wrong phase';
    return failed(`${cause}; ${restart}`, true);
  }
  const bound = ferromagnet?.minMagnetisation?.(temperature) ?? 0;
  // Stripes in some replicas only make the error large, and the samples few.
  const margin = samples < least && usedReplicas > 1 ? 0 : SIGNIFICANT_ERRORS * errors.magnetisation;
  if (figures.magnetisation + margin < bound) {
    const cause = `the magnetisation is ${figures.magnetisation.toFixed(4)}, but at least ${bound.toFixed(4)} in equilibrium`;
    return failed(`${cause}, so the lattice is still in stripes or domains; ${restart}, or many more sweeps`);
  }
  if (!(samples >= least)) {
    const each = usedReplicas > 1 ? ` in each of ${usedReplicas} replicas` : '';
    const cause = `the sweeps are worth only ${(samples / usedReplicas).toFixed(1)} independent samples${each}`;
    const more = roughly(sweeps * Math.max(2, wanted / Math.max(samples, 1e-3)));
    return failed(`${cause}, so the errors are unreliable; use more sweeps (${more} or so)`);
  }
  const needed = neededBurnIn(sweeps, usedReplicas, samples / usedReplicas);
  if (burnIn < needed || isDrifting(span, rung, system, estimate)) {
    const longer = roughly(burnIn < needed ? Math.max(2 * needed, 2 * burnIn) : 2 * burnIn + sweeps);
    return failed(`the chains have not forgotten their start; use more sweeps of burn-in (${longer} or so)`);
  }
  // One replica that left its stripes late makes nearly all of the susceptibility, until the burn-in has grown past it.
  const vague = Math.max(MAX_RELATIVE_ERROR * figures.susceptibility, FEW_FLIPS * measured.resolution.susceptibility);
  return { ...estimate, isFinished: samples >= wanted && errors.susceptibility <= vague };
}
