/** `ising` and `openIsing`: the Ising model, E = −Σ x x′ − field Σ x, on a periodic square lattice. */

import type { Backend } from '../../backends/backend.ts';
import { checkInteger, checkNumber } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import { RunContext } from '../../runtime/context.ts';
import { checkOptions, JOB_OPTIONS, type JobOptions, type OptionChecks, option } from '../../runtime/options.ts';
import type { JobDiagnostics, JobResult } from '../../runtime/result.ts';
import { STREAMS } from '../../runtime/seed.ts';
import { CorrelatedSeries } from '../../statistics/autocorrelation.ts';
import type { Drawing, View } from '../draw.ts';
import type { Checkerboard, LatticeBuffers } from '../lattice.ts';
import type { Raster } from '../raster.ts';
import { type GridModel, type GridRun, openRun } from '../run.ts';
import { defaultSweeps, MAX_SWEEPS, type SweepSchedule } from '../schedule.ts';
import { type LatticeContext, openForGrid, type ScheduledSweep, Stepper, type SweepProgress } from '../stepper.ts';
import { readBits } from './spin-bits.ts';
import type { Couplings } from './spin-tables.ts';
import { type SpinCounts, Spins } from './spins.ts';

export interface IsingParameters {
  readonly temperature: number;
  readonly field: number;
}

export interface IsingSetup extends JobOptions<SweepProgress> {
  /** The side of the lattice, which is even. */
  readonly size: number;
  readonly temperature: number;
  readonly field?: number;
  readonly start?: 'up' | 'random';
}

export interface IsingOptions extends IsingSetup {
  /** The sweeps that are measured. The default is 4000, falling to 1000 on large lattices. */
  readonly sweeps?: number;
  /** The sweeps before those. The default is 200. */
  readonly burnIn?: number;
}

/** For each spin. */
export interface IsingMeasures {
  readonly energy: number;
  readonly magnetisation: number;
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
/** With fewer, the standard errors are themselves little better than guesses. */
const MIN_EFFECTIVE_SAMPLE_SIZE = 8;
const UPDATES_PER_CORE_SECOND = 3e9;

const PARAMETER_OPTIONS: OptionChecks<IsingParameters> = {
  temperature(temperature: number) {
    checkNumber('the temperature', temperature, 0, 1e9);
    if (temperature === 0) throw new InputError('the temperature must be above 0');
  },
  field: option.number('the field', -1e6, 1e6),
};

const SETUP_OPTIONS: OptionChecks<IsingSetup> = {
  size(size: number) {
    checkInteger('the size', size, 2, MAX_SIZE);
    if (size % 2 === 0) return;
    throw new InputError(`the size must be even for a periodic checkerboard; use ${size + 1}, not ${size}`);
  },
  ...PARAMETER_OPTIONS,
  start: option.choice('start', ['up', 'random']),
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

class IsingModel implements GridModel<IsingParameters, Partial<IsingParameters>, IsingMeasures> {
  readonly grid: Checkerboard;
  readonly states: readonly LatticeBuffers[];
  parameters: IsingParameters;
  private readonly spins: Spins;
  private readonly startsAtRandom: boolean;
  private starts = 0;

  constructor(backend: Backend, { size, temperature, field = 0, start }: IsingSetup, seed: number) {
    this.spins = new Spins(backend, { width: size, height: size, periodic: true, counterBits: 1 }, seed);
    this.grid = this.spins.grid;
    this.states = [this.spins.state];
    this.parameters = { temperature, field };
    this.startsAtRandom = start === 'random';
  }

  get schedule(): SweepSchedule {
    return { sweeps: MAX_SWEEPS, at: () => this.parameters };
  }

  change(changes: Partial<IsingParameters>): void {
    checkOptions('set', changes, PARAMETER_OPTIONS);
    const { temperature = this.parameters.temperature, field = this.parameters.field } = changes;
    this.parameters = { temperature, field };
  }

  async start(): Promise<void> {
    const index = STREAMS.latticeStarts - this.starts++;
    // A random start is one sweep at an infinite temperature. New buffers are already all zero, which is all up.
    if (this.startsAtRandom) await this.sweep([{ temperature: Infinity, index, averaged: 0 }]);
    else if (this.starts > 1) this.grid.write(this.states, () => {});
  }

  /** Returns the measures after each sweep whose index is at least `firstMeasured`. */
  async sweep(sweeps: readonly ScheduledSweep[], firstMeasured?: number): Promise<IsingMeasures[]> {
    return (await this.spins.sweep(sweeps, this.couplings, firstMeasured)).map((counts) => this.measuresOf(counts));
  }

  async measure(): Promise<IsingMeasures> {
    return this.measuresOf(await this.spins.count(this.spins.state));
  }

  drawing(view: View): Promise<Drawing> {
    return this.spins.drawing(view, 0);
  }

  async picture(): Promise<Raster> {
    const { width, height } = this.grid.lattice;
    return { width, height, channels: 1, data: await readBits(this.grid, this.spins.state) };
  }

  private get couplings(): Couplings {
    return { h: -this.parameters.field, beta: 1, eta: 0 };
  }

  private measuresOf(counts: SpinCounts): IsingMeasures {
    const sites = this.grid.lattice.width ** 2;
    return { energy: this.spins.energy(counts, this.couplings) / sites, magnetisation: 1 - (2 * counts.black) / sites };
  }
}

async function simulate(context: LatticeContext, options: IsingOptions): Promise<IsingResult> {
  const { size, sweeps = defaultSweeps(2e9, size ** 2, 1000, 4000), burnIn = 200 } = options;
  const updates = size ** 2 * (burnIn + sweeps);
  const backend = await openForGrid(context, size ** 2 / 32, updates / UPDATES_PER_CORE_SECOND);
  const model = new IsingModel(backend, options, context.seed);
  await model.start();
  const series = [0, 1, 2].map(() => new CorrelatedSeries(sweeps));
  const [energies, absoluteMagnetisations, magnetisations] = series;
  const sweep = async (batch: readonly ScheduledSweep[]): Promise<void> => {
    for (const { energy, magnetisation } of await model.sweep(batch, burnIn)) {
      energies.add(energy);
      absoluteMagnetisations.add(Math.abs(magnetisation));
      magnetisations.add(magnetisation);
    }
  };
  const schedule = { ...model.schedule, sweeps: burnIn + sweeps };
  const stepper = new Stepper(context, { grid: model.grid, sweep }, schedule);
  await stepper.step(Math.min(1, schedule.sweeps - 1));
  const [timedUpdates, timedFrom] = [updates - stepper.sweeps * size ** 2, context.elapsed];
  await stepper.finish();
  const updatesPerSecond = timedUpdates / Math.max(1e-6, context.elapsed - timedFrom);

  const [energy, absolute, signed] = series.map((each) => each.estimate());
  const effectiveSampleSize = Math.min(energy.effectiveSampleSize, absolute.effectiveSampleSize);
  const converged = effectiveSampleSize >= MIN_EFFECTIVE_SAMPLE_SIZE;
  const warning = `the sweeps are worth only ${effectiveSampleSize.toFixed(1)} independent samples, so the errors are unreliable; use more sweeps and a longer burn-in`;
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
    diagnostics: { converged, effectiveSampleSize },
    updates,
    updatesPerSecond,
    ...context.result('gibbs', converged ? [] : [warning]),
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
  const backend = await openForGrid(context, setup.size ** 2 / 32);
  return openRun(context, setup, () => new IsingModel(backend, setup, context.seed));
}
