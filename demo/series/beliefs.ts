/** What is believed of one hidden variable at each step, as the plot, the table and the CSV file all read it. */
import type { Sheet, Variable } from '../../src/index.ts';

export const PASSES = ['filtered', 'smoothed'] as const;
/** Filtering knows the readings up to each step, and smoothing knows them all. */
export type Pass = (typeof PASSES)[number];

export interface Belief {
  /** A state's probability, or a continuous variable's mean. */
  readonly value: number;
  /** The standard error of `value`, which is 0 from an exact method. */
  readonly error: number;
  /** The posterior deviation of a continuous variable. */
  readonly deviation?: number;
}

/** @param state the index of a state; for a continuous variable, 0 */
export function beliefsOf(sheet: Sheet, { name, states }: Variable, state: number): Belief[] {
  const { variables, offsets, width, count, values, errors } = sheet;
  const offset = offsets[variables.findIndex((variable) => variable.name === name)] + state;
  return Array.from({ length: count }, (_, row) => {
    const at = row * width + offset;
    const deviation = states.length === 0 ? Math.sqrt(values[at + 1]) : undefined;
    return { value: values[at], error: errors?.[at] ?? 0, deviation };
  });
}

/** One state or one continuous variable over time. */
export interface Track {
  readonly variable: Variable;
  readonly state: number;
  /** For each pass that has ended. */
  readonly beliefs: ReadonlyMap<Pass, readonly Belief[]>;
  /** In a simulation, the state's index or the number at each step. */
  readonly truth?: readonly (number | null)[];
}
