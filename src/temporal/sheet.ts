/** Estimates for many steps as rows of numbers, and one step of them by name. */
import type { Schema, Variable } from '../model/types.ts';
import { namedAnswers, type QueryResult } from '../query/result.ts';

/**
 * A row for each step. For each variable in turn it holds the probability of each state, or else the mean and the
 * variance. In `errors` the same places hold the standard errors, and the variance's place is unused.
 */
export interface Sheet {
  readonly variables: readonly Variable[];
  /** Where each variable starts in a row. */
  readonly offsets: readonly number[];
  readonly width: number;
  /** The time of the first row. */
  readonly first: number;
  readonly count: number;
  readonly values: Float64Array;
  /** None from an exact method. */
  readonly errors?: Float64Array;
}

export interface StepMoments {
  readonly mean: number;
  readonly variance: number;
  /** Of the mean; 0 from an exact method. */
  readonly standardError: number;
}

export interface TimeStep<S extends Schema = Schema> extends Pick<QueryResult<S>, 'marginals' | 'standardErrors'> {
  readonly t: number;
  readonly moments: Readonly<Record<string, StepMoments>>;
}

export function rowLayout(variables: readonly Variable[]): Pick<Sheet, 'offsets' | 'width'> {
  let width = 0;
  const offsets = variables.map(({ states }) => {
    width += states.length || 2;
    return width - (states.length || 2);
  });
  return { offsets, width };
}

export function emptySheet(variables: readonly Variable[], first: number, count: number, sampled: boolean): Sheet {
  const { offsets, width } = rowLayout(variables);
  const errors = sampled ? new Float64Array(count * width) : undefined;
  return { variables, offsets, width, first, count, values: new Float64Array(count * width), errors };
}

/** One row of a sheet, by name. */
export function stepAt<S extends Schema = Schema>(sheet: Sheet, row: number): TimeStep<S> {
  const { variables, offsets, width, first, values, errors } = sheet;
  const answers = variables.map(({ states }, i) => {
    const at = row * width + offsets[i];
    if (states.length === 0) return { mean: values[at], variance: values[at + 1], standardError: errors?.[at] ?? 0 };
    return { values: values.subarray(at, at + states.length), errors: errors?.subarray(at, at + states.length) };
  });
  const named = namedAnswers({ targets: variables, joint: [] }, answers as Parameters<typeof namedAnswers>[1]);
  return { t: first + row, ...named } as TimeStep<S>;
}
