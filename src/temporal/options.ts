/** The options of the tasks on a dynamic network, and their defaults. */
import { InputError } from '../model/errors.ts';
import { variableIndex } from '../model/evidence.ts';
import { childless } from '../model/slices.ts';
import type { DynamicNetwork, Model, Schema } from '../model/types.ts';
import { JOB_OPTIONS, type JobOptions, type JobProgress, type OptionChecks, option } from '../runtime/options.ts';
import type { Readings } from './readings.ts';

export const SERIES_METHODS = ['auto', 'exact', 'particles'] as const;

export const DEFAULT_PARTICLES = 2 ** 17;
export const MAX_PARTICLES = 2 ** 24;
/** The most steps of a prediction or a simulation. */
export const MAX_STEPS = 10_000_000;

/** `fraction` is 0 while the length of the series is unknown. */
export interface SeriesProgress extends JobProgress {
  readonly steps: number;
}

export interface SeriesOptions<S extends Schema = Schema> extends JobOptions<SeriesProgress> {
  /** `auto` is exact where the state is small or linear Gaussian. */
  readonly method?: (typeof SERIES_METHODS)[number];
  /** The default is every variable but the sensors that are read; for `predict`, every variable. */
  readonly targets?: readonly (keyof S & string)[];
  /** The number of particles, rounded up to fill the groups. By default up to 131,072, and more if they fail. */
  readonly samples?: number;
  /** The largest standard error that passes; none by default. Without `samples`, particles are added to meet it. */
  readonly tolerance?: number;
  /** No particles are added that would take the run past so many seconds. The default is 60. */
  readonly timeLimit?: number;
}

export const SERIES_OPTIONS: OptionChecks<SeriesOptions> = {
  method: option.choice('method for a dynamic network', SERIES_METHODS),
  targets: option.names,
  samples: option.integer('samples', 1, MAX_PARTICLES),
  tolerance: option.number('the tolerance', 0),
  timeLimit: option.number('the time limit', 0),
  ...JOB_OPTIONS,
};

export function dynamicOf(model: Model): DynamicNetwork {
  if (model.kind === 'dynamic') return model;
  throw new InputError(`${model.name} is not a dynamic network, so it has no time steps; use query`);
}

export function targetsOf(model: DynamicNetwork, { targets }: SeriesOptions, { columns }: Readings): number[] {
  if (targets?.length) return [...new Set(targets.map((name) => variableIndex(model, name)))];
  const isSensor = childless(model);
  const all = [...model.variables.keys()];
  const hidden = all.filter((v) => !isSensor[v] || columns[v] === undefined);
  return hidden.length > 0 ? hidden : all;
}
