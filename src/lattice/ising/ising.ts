import type { Backend, BackendOptions } from '../../backends/backend.ts';
import { checkChoice, checkInteger, checkNumber } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import { chooseSeed } from '../../runtime/seed.ts';
import { Series } from '../../statistics/autocorrelation.ts';
import { openForGrid, planeWords, runForGrid } from '../lattice.ts';
import { type GridModel, type GridRun, given, type Origin, originOf, startRun } from '../run.ts';
import { readBits } from '../spin-bits.ts';
import type { Couplings } from '../spin-tables.ts';
import { type Counts, Spins } from '../spins.ts';
import { affordable, MAX_SWEEPS, type Progress, Stepper, type Sweeper } from '../stepper.ts';

/** E = −Σ x x′ − field Σ x on a periodic square lattice. */
export interface IsingParameters {
  readonly temperature: number;
  readonly field: number;
}

export interface IsingSetup extends BackendOptions {
  /** The side of the lattice, which is even. */
  readonly size: number;
  readonly temperature: number;
  readonly field?: number;
  readonly start?: 'up' | 'random';
  readonly seed?: number;
}

export interface IsingOptions extends IsingSetup, Progress {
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

/** The means over the sweeps, with the magnetisation taken absolute. */
export interface IsingResult extends IsingMeasures, IsingParameters, Origin {
  readonly size: number;
  readonly sweeps: number;
  readonly burnIn: number;
  readonly signedMagnetisation: number;
  readonly standardErrors: IsingMeasures & { readonly signedMagnetisation: number };
  readonly diagnostics: { readonly converged: boolean; readonly effectiveSamples: number };
  readonly warnings: readonly string[];
  readonly updates: number;
  /** Of the sweeps after the first, which waits for the kernels to compile. */
  readonly updatesPerSecond: number;
  readonly seconds: number;
}

export type IsingRun = GridRun<IsingParameters, Partial<IsingParameters>, IsingMeasures>;

const LARGEST_SIZE = 65536;
/** With fewer, the standard errors are themselves little better than guesses. */
const ENOUGH_SAMPLES = 8;

function checkParameters({ temperature, field }: IsingParameters): void {
  checkNumber('the temperature', temperature ?? null, 0, 1e9);
  if (temperature === 0) throw new InputError('the temperature must be above 0');
  checkNumber('the field', field, -1e6, 1e6);
}

function checkSetup({ size, temperature, field = 0, start }: IsingSetup): IsingParameters {
  checkInteger('the size', size ?? null, 2, LARGEST_SIZE);
  if (size % 2 === 1)
    throw new InputError(`the size must be even for a periodic checkerboard; use ${size + 1}, not ${size}`);
  checkChoice('start', start, ['up', 'random']);
  checkParameters({ temperature, field });
  return { temperature, field };
}

function couplingsOf({ field }: IsingParameters): Couplings {
  return { h: -field, beta: 1, eta: 0 };
}

function newSpins(backend: Backend, size: number, seed: number): Spins {
  return new Spins(backend, { width: size, height: size, periodic: true, counterBits: 1 }, seed);
}

/** One sweep at an infinite temperature, on a stream that no later sweep reaches. */
async function randomise(backend: Backend, spins: Spins, parameters: IsingParameters, attempt = 0): Promise<void> {
  const unused = backend.buffer(1);
  await spins.sweep(
    [{ temperature: Infinity, index: 2 ** 32 - 2 - attempt, averaged: 0 }],
    couplingsOf(parameters),
    unused,
  );
  backend.free(unused);
}

function measuresOf(spins: Spins, counts: Counts, parameters: IsingParameters): IsingMeasures {
  const sites = spins.lattice.width ** 2;
  return {
    energy: spins.energy(counts, couplingsOf(parameters)) / sites,
    magnetisation: 1 - (2 * counts.black) / sites,
  };
}

/** Simulates the Ising model by heat-bath sweeps, and measures it after each one. */
export async function ising(options: IsingOptions): Promise<IsingResult> {
  const started = performance.now();
  const parameters = checkSetup(options);
  const { size, sweeps = affordable(2e9, size ** 2, 1000, 4000), burnIn = 200 } = options;
  checkInteger('sweeps', sweeps, 1, 1e9);
  checkInteger('the burn-in', burnIn, 0, 1e9);
  const seed = chooseSeed(options.seed);
  const updates = size * size * (burnIn + sweeps);
  const run = await runForGrid(options, size ** 2 / 32, updates / 3e9, async (backend) => {
    const series = [new Series(sweeps), new Series(sweeps), new Series(sweeps)];
    const spins = newSpins(backend, size, seed);
    if (options.start === 'random') await randomise(backend, spins, parameters);
    const sweep: Sweeper = async (batch, lastChange) => {
      for (const counts of await spins.sweep(
        batch,
        couplingsOf(parameters),
        lastChange,
        ({ index }) => index >= burnIn,
      )) {
        const { energy, magnetisation } = measuresOf(spins, counts, parameters);
        series[0].add(energy);
        series[1].add(Math.abs(magnetisation));
        series[2].add(magnetisation);
      }
    };
    const stepper = new Stepper(backend, sweep, { sweeps: burnIn + sweeps, move: () => parameters });
    await stepper.step(Math.min(1, burnIn + sweeps - 1));
    const [untimed, warm] = [stepper.sweeps * size ** 2, performance.now()];
    await stepper.finish(options);
    const updatesPerSecond = (1000 * (updates - untimed)) / Math.max(1e-3, performance.now() - warm);
    return { series, updatesPerSecond, origin: originOf(backend, seed) };
  });
  const [energy, absolute, signed] = run.series.map((each) => each.summary());
  const effectiveSamples = Math.min(energy.effectiveSamples, absolute.effectiveSamples);
  const converged = effectiveSamples >= ENOUGH_SAMPLES;
  const warning = `the sweeps are worth only ${effectiveSamples.toFixed(1)} independent samples, so the errors are unreliable; use more sweeps and a longer burn-in`;
  return {
    size,
    ...parameters,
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
    diagnostics: { converged, effectiveSamples },
    warnings: [...(converged ? [] : [warning]), ...run.warnings],
    ...run.origin,
    updates,
    updatesPerSecond: run.updatesPerSecond,
    seconds: (performance.now() - started) / 1000,
  };
}

function isingModel(
  backend: Backend,
  setup: IsingSetup,
  seed: number,
): GridModel<IsingParameters, Partial<IsingParameters>, IsingMeasures> {
  const { size } = setup;
  const spins = newSpins(backend, size, seed);
  const { lattice, state } = spins;
  let parameters = checkSetup(setup);
  let starts = 0;
  return {
    lattice,
    boards: [state],
    capacity: 0,
    sweep: async (sweeps, lastChange) => void (await spins.sweep(sweeps, couplingsOf(parameters), lastChange)),
    parameters: () => parameters,
    change(changes) {
      const { temperature, field } = { ...parameters, ...given(changes) };
      checkParameters({ temperature, field });
      parameters = { temperature, field };
    },
    schedule: () => ({ sweeps: MAX_SWEEPS, move: () => parameters }),
    async start() {
      if (setup.start === 'random') return randomise(backend, spins, parameters, starts++);
      for (const [band, buffers] of state.entries()) {
        for (const buffer of buffers) backend.write(buffer, new Uint32Array(planeWords(lattice, lattice.bands[band])));
      }
    },
    measure: async () => measuresOf(spins, await spins.count(state), parameters),
    scene: (view) => spins.scene(view, 0),
    picture: async () => ({ width: size, height: size, channels: 1, data: await readBits(backend, lattice, state) }),
  };
}

/** An Ising lattice to step and draw. Spins up are white. */
export async function openIsing(setup: IsingSetup): Promise<IsingRun> {
  checkSetup(setup);
  const seed = chooseSeed(setup.seed);
  const backend = await openForGrid(setup, setup.size ** 2 / 32);
  return startRun(backend, seed, () => isingModel(backend, setup, seed));
}
