/** `ising` and `openIsing`: the Ising model, E = −Σ x x′ − field Σ x, on a periodic square lattice. */

import { checkInteger } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import { RunContext } from '../../runtime/context.ts';
import { checkOptions, JOB_OPTIONS, type JobOptions, type OptionChecks, option } from '../../runtime/options.ts';
import type { JobDiagnostics, JobResult } from '../../runtime/result.ts';
import { type GridRun, openRun } from '../run.ts';
import { defaultSweeps } from '../schedule.ts';
import {
  type LatticeContext,
  openForGrid,
  type ScheduledSweep,
  Stepper,
  type SweepProgress,
  sweepCost,
} from '../stepper.ts';
import { IsingAverages, WANTED_SAMPLES } from './ising-averages.ts';
import {
  type IsingMeasures,
  IsingModel,
  type IsingParameters,
  type IsingStart,
  PARAMETER_OPTIONS,
  STARTS,
} from './ising-model.ts';
import { sweepsPerSample } from './ising-theory.ts';
import { dispatchesPerSweep } from './spin-tiles.ts';
import type { SweepCounting } from './spins.ts';

export interface IsingSetup extends JobOptions<SweepProgress> {
  /** The side of the lattice, which is even. */
  readonly size: number;
  readonly temperature: number;
  readonly field?: number;
  /** The default is `down` in a negative field, and else `up`. */
  readonly start?: IsingStart;
}

export interface IsingOptions extends IsingSetup {
  /** The sweeps that are measured. The default is from 1000 to 4000, or more near the critical point. */
  readonly sweeps?: number;
  /** The sweeps before those. The default is 200, or more near the critical point. */
  readonly burnIn?: number;
}

/** The means over the sweeps. `magnetisation` is the mean of its absolute value. */
export interface IsingResult extends IsingMeasures, IsingParameters, JobResult<'gibbs'> {
  readonly size: number;
  readonly sweeps: number;
  readonly burnIn: number;
  readonly signedMagnetisation: number;
  readonly standardErrors: IsingMeasures & { readonly signedMagnetisation: number };
  readonly diagnostics: JobDiagnostics & { readonly effectiveSampleSize: number };
  readonly updates: number;
  /** Of the sweeps after the first, which waits for the kernels to compile. */
  readonly updatesPerSecond: number;
}

export type IsingRun = GridRun<IsingParameters, Partial<IsingParameters>, IsingMeasures>;

const MAX_SIZE = 65536;
/** Of one CPU core, for a run whose default length is raised. */
const MAX_DEFAULT_SECONDS = 5;

const SETUP_OPTIONS: OptionChecks<IsingSetup> = {
  size(size: number) {
    checkInteger('the size', size, 2, MAX_SIZE);
    if (size % 2 === 0) return;
    throw new InputError(`the size must be even for a periodic checkerboard; use ${size + 1}, not ${size}`);
  },
  ...PARAMETER_OPTIONS,
  start: option.choice('start', STARTS),
  ...JOB_OPTIONS,
};

const ISING_OPTIONS: OptionChecks<IsingOptions> = {
  ...SETUP_OPTIONS,
  sweeps: option.integer('sweeps', 1, 1e9),
  burnIn: option.integer('the burn-in', 0, 1e9),
};

function checkSetup(caller: string, setup: IsingSetup, checks: OptionChecks<IsingSetup>): void {
  checkOptions(caller, setup, checks);
  const absent = (['size', 'temperature'] as const).find((name) => setup[name] === undefined);
  if (absent) throw new InputError(`${caller} needs the ${absent}`);
}

/** On one CPU core. */
function secondsPerSweep(size: number): number {
  return 1e-9 * sweepCost({ width: size, height: size, sitesPerWord: 32 });
}

/** Near the critical point the usual number of sweeps is too few, so the default is longer if that would be enough. */
function runLength(options: IsingOptions): { sweeps: number; burnIn: number } {
  const { size, temperature, field = 0 } = options;
  const usual = defaultSweeps(2e9, size ** 2, 1000, 4000);
  const perSample = sweepsPerSample(size, { temperature, field });
  const longer = Math.min(WANTED_SAMPLES * perSample, MAX_DEFAULT_SECONDS / secondsPerSweep(size));
  const enough = (WANTED_SAMPLES / 2) * perSample;
  const sweeps = options.sweeps ?? (usual < enough && enough <= longer ? Number(longer.toPrecision(2)) : usual);
  const burnIn = options.burnIn ?? Math.max(200, Math.round(Math.min(10 * perSample, sweeps / 10) / 100) * 100);
  return { sweeps, burnIn };
}

async function simulate(context: LatticeContext, options: IsingOptions): Promise<IsingResult> {
  const { size } = options;
  const { sweeps, burnIn } = runLength(options);
  const updates = size ** 2 * (burnIn + sweeps);
  const coreSeconds = secondsPerSweep(size) * (burnIn + sweeps);
  const shape = { invocations: Math.ceil(size / 64) * size, dispatches: dispatchesPerSweep(size) * (burnIn + sweeps) };
  const backend = await openForGrid(context, size ** 2 / 32, coreSeconds, shape);
  const model = new IsingModel(backend, options, context.seed);
  await model.start();
  const averages = new IsingAverages(size, model.parameters, sweeps);
  const counting: SweepCounting = {
    from: burnIn,
    receive(batch) {
      for (const counts of batch) averages.add(model.measuresOf(counts));
    },
  };
  const sweep = (batch: readonly ScheduledSweep[]): Promise<void> => model.sweep(batch, counting);
  const schedule = { ...model.schedule, sweeps: burnIn + sweeps };
  const stepper = new Stepper(context, { grid: model.grid, sweep }, schedule);
  await stepper.step(Math.min(1, schedule.sweeps - 1));
  const [timedUpdates, timedFrom] = [updates - stepper.sweeps * size ** 2, context.elapsed];
  await stepper.finish();
  const updatesPerSecond = timedUpdates / Math.max(1e-6, context.elapsed - timedFrom);

  const { energy, absolute, signed, effectiveSampleSize, warning } = averages.summary();
  return {
    size,
    ...model.parameters,
    sweeps,
    burnIn,
    energy: energy.mean,
    magnetisation: absolute.mean,
    signedMagnetisation: signed.mean,
    standardErrors: {
      energy: energy.standardError,
      magnetisation: absolute.standardError,
      signedMagnetisation: signed.standardError,
    },
    diagnostics: { converged: warning === undefined, effectiveSampleSize },
    updates,
    updatesPerSecond,
    ...context.result('gibbs', warning ? [warning] : []),
  };
}

/** Simulates the Ising model by heat-bath sweeps, and measures it after each one. */
export async function ising(options: IsingOptions): Promise<IsingResult> {
  checkSetup('ising', options, ISING_OPTIONS);
  const context = new RunContext(options);
  return context.closeAfter(() => context.withCpuFallback(() => simulate(context, options)));
}

/** An Ising lattice to step and draw. Spins up are white. */
export async function openIsing(setup: IsingSetup): Promise<IsingRun> {
  checkSetup('openIsing', setup, SETUP_OPTIONS);
  const context = new RunContext(setup);
  await openForGrid(context, setup.size ** 2 / 32);
  return openRun(context, setup, (backend) => new IsingModel(backend, setup, context.seed));
}
