import type { BackendOptions } from '../backends/backend.ts';
import { checkChoice, checkInteger, checkNumber } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import { variableIndex } from '../model/evidence.ts';
import { childless } from '../model/slices.ts';
import type { DynamicNetwork, Model, Schema } from '../model/types.ts';
import type { Readings } from './series.ts';

export const SERIES_METHODS = ['auto', 'exact', 'particles'] as const;

export const DEFAULT_PARTICLES = 2 ** 17;
export const MAX_PARTICLES = 2 ** 24;
/** Of a prediction or a simulation. */
export const MAX_STEPS = 10_000_000;

export interface SeriesOptions<S extends Schema = Schema> extends BackendOptions {
  /** `auto` is exact where the state is small or linear Gaussian. */
  readonly method?: (typeof SERIES_METHODS)[number];
  /** The default is every variable but the sensors that are read; for `predict`, every variable. */
  readonly targets?: readonly (keyof S & string)[];
  /** The number of particles, rounded up to fill the groups. The default is 131,072, and more if they degenerate. */
  readonly samples?: number;
  /** The largest standard error that passes; none by default. Without `samples`, particles are added to meet it. */
  readonly tolerance?: number;
  /** No particles are added that would take the run past so many seconds. The default is 60. */
  readonly timeLimit?: number;
  readonly seed?: number;
  /** Cancels the run, which throws the signal's reason. */
  readonly signal?: AbortSignal;
  /** Called now and then. `fraction` is 0 while the length of the series is unknown. */
  readonly onProgress?: (progress: { readonly fraction: number; readonly steps: number }) => void;
}

export function dynamicOf(model: Model): DynamicNetwork {
  if (model.kind === 'dynamic') return model;
  throw new InputError(`${model.name} is not a dynamic network, so it has no time steps; use query`);
}

export function checkOptions(options: SeriesOptions): void {
  checkChoice('method for a dynamic network', options.method, SERIES_METHODS);
  checkInteger('samples', options.samples, 1, MAX_PARTICLES);
  checkNumber('the tolerance', options.tolerance, 0);
  checkNumber('the time limit', options.timeLimit, 0);
}

export function targetsOf(model: DynamicNetwork, { targets }: SeriesOptions, { columns }: Readings): number[] {
  if (targets?.length) return [...new Set(targets.map((name) => variableIndex(model, name)))];
  const isSensor = childless(model);
  const all = [...model.variables.keys()];
  const hidden = all.filter((v) => !isSensor[v] || columns[v] === undefined);
  return hidden.length > 0 ? hidden : all;
}
