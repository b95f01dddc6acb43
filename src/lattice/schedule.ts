/** The methods that sweep a grid, and their schedules: what each sweep does, and at which temperature. */
import { type OptionChecks, option } from '../runtime/options.ts';

const GRID_METHODS = ['gibbs', 'anneal', 'icm'] as const;
export type GridMethod = (typeof GRID_METHODS)[number];
export const MAX_SWEEPS = 1e7;

export interface GridMethodOptions {
  /** `gibbs` (the default) averages samples, `anneal` seeks the lowest energy, and `icm` finds a local minimum. */
  readonly method?: GridMethod;
  /** For `gibbs` and `anneal`. The default depends on the size of the grid. */
  readonly sweeps?: number;
  /** What `gibbs` samples at, and where `anneal` starts to cool. */
  readonly temperature?: number;
}

export const GRID_METHOD_OPTIONS: OptionChecks<GridMethodOptions> = {
  method: option.choice('method', GRID_METHODS),
  sweeps: option.integer('sweeps', 1, MAX_SWEEPS),
  temperature: option.number('the temperature', 0, 1e9),
};

export interface SweepSettings {
  /** At 0 the sweep descends: every site takes its best value. */
  readonly temperature: number;
  /** Whether the state after the sweep is added to the averages. */
  readonly average?: boolean;
  /** If set, the sweep relaxes real-valued levels instead, under an energy that is smoothed at 0 and exact at 1. */
  readonly relaxation?: number;
}

export interface SweepSchedule {
  /** The planned sweeps. `at` is defined beyond them, and if it descends there, the run lasts until nothing changes. */
  readonly sweeps: number;
  at(position: number): SweepSettings;
}

export const DESCENT: SweepSchedule = { sweeps: 0, at: () => ({ temperature: 0 }) };

/** Cools by a constant factor a sweep, then descends. */
export function cooling(sweeps: number, hot: number, cold: number): SweepSchedule {
  const temperatureAt = (position: number): number => hot * (cold / hot) ** (position / Math.max(1, sweeps - 1));
  return { sweeps, at: (position) => ({ temperature: position < sweeps ? temperatureAt(position) : 0 }) };
}

/** Holds a temperature, and averages all but the first fifth of the sweeps. */
export function sampling(sweeps: number, temperature: number): SweepSchedule {
  const burnIn = Math.floor(sweeps / 5);
  return { sweeps, at: (position) => ({ temperature, average: temperature > 0 && position >= burnIn }) };
}

/** The sweeps that fit in a budget of site updates, kept from `min` to `max`. It gives a small grid more sweeps. */
export function defaultSweeps(updateBudget: number, sites: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, Math.floor(updateBudget / sites)));
}
