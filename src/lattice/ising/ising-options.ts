/** The options of `ising` and `openIsing`, and their checks. */
import { checkInteger } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import type { Model } from '../../model/types.ts';
import { checkOptions, JOB_OPTIONS, type JobOptions, type OptionChecks, option } from '../../runtime/options.ts';
import { MAX_SCAN_SWEEPS } from '../scan/scan-plan.ts';
import { MAX_SLOTS } from '../scan/system.ts';
import type { SweepProgress } from '../stepper.ts';
import { type IsingStart, PARAMETER_OPTIONS, STARTS } from './ising-model.ts';

export interface IsingSetup extends JobOptions<SweepProgress> {
  /** The side of the lattice, which is even. */
  readonly size: number;
  readonly temperature: number;
  readonly field?: number;
  /** The default is `down` in a negative field, and else `up`. For a `model` it is `random`. */
  readonly start?: IsingStart;
}

export interface IsingOptions extends Omit<IsingSetup, 'size'> {
  /** The side of the lattice, which is even. Give either this or a `model`. */
  readonly size?: number;
  /** 2 for the square lattice, which is the default, or 3 for the cubic one. */
  readonly dimensions?: number;
  /** A field of binary variables with factors over one or two, such as an edge list. A first state is the spin +1. */
  readonly model?: Model;
  /** Independent copies at each temperature. The default is 32 or more, but 1 for a square lattice above 256. */
  readonly replicas?: number;
  /** The sweeps of each chain that are measured. By default the run goes on until it has converged. */
  readonly sweeps?: number;
  /** The sweeps before those. The default is a quarter of the run, or at least 200 if `sweeps` is given. */
  readonly burnIn?: number;
  /** In seconds. The default is 60, or none if `sweeps` is given. */
  readonly timeLimit?: number;
}

export interface IsingScanOptions extends Omit<IsingOptions, 'temperature'> {
  readonly temperature: readonly number[];
}

export interface AnyIsingOptions extends Omit<IsingOptions, 'temperature'> {
  readonly temperature: number | readonly number[];
}

const MAX_SIZE = 65536;
const MAX_CUBIC_SIZE = 128;
const MAX_TEMPERATURES = 256;
const MAX_REPLICAS = 1024;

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

function checkTemperatures(given: number | readonly number[], name: string): void {
  const temperatures = [given].flat();
  if (temperatures.length < 1 || temperatures.length > MAX_TEMPERATURES) {
    throw new InputError(`a scan takes from 1 to ${MAX_TEMPERATURES} temperatures, not ${temperatures.length}`);
  }
  for (const [i, temperature] of temperatures.entries()) {
    PARAMETER_OPTIONS.temperature((temperature ?? NaN) as never, name);
    if (temperatures.indexOf(temperature) < i) throw new InputError(`the temperature ${temperature} is given twice`);
  }
}

const ISING_OPTIONS: OptionChecks<IsingOptions> = {
  ...SETUP_OPTIONS,
  temperature: checkTemperatures,
  dimensions: option.integer('the dimensions', 2, 3),
  model: option.that('a model', (model) => typeof (model as Model | null)?.kind === 'string'),
  replicas: option.integer('replicas', 1, MAX_REPLICAS),
  sweeps: option.integer('sweeps', 1, MAX_SCAN_SWEEPS),
  burnIn: option.integer('the burn-in', 0, MAX_SCAN_SWEEPS),
  timeLimit: option.number('the time limit', 0),
};

export function checkSetup(setup: IsingSetup): void {
  checkOptions('openIsing', setup, SETUP_OPTIONS);
  const absent = (['size', 'temperature'] as const).find((name) => setup[name] === undefined);
  if (absent) throw new InputError(`openIsing needs the ${absent}`);
}

export function checkIsingOptions(options: AnyIsingOptions): void {
  checkOptions('ising', options, ISING_OPTIONS);
  const { size, dimensions, model, temperature, replicas = 1 } = options;
  if (model && (size ?? dimensions) !== undefined) {
    throw new InputError('a model has its own graph, so it takes no size and no dimensions');
  }
  if (!model && size === undefined) throw new InputError('ising needs the size of a lattice, or a model');
  if (temperature === undefined) throw new InputError('ising needs the temperature');
  if (dimensions === 3) checkInteger('the size of a cubic lattice', size, 2, MAX_CUBIC_SIZE);
  const chains = [temperature].flat().length * replicas;
  if (chains > MAX_SLOTS) {
    throw new InputError(`a scan has at most ${MAX_SLOTS} chains, not ${chains}; use fewer temperatures or replicas`);
  }
}
