/** Results hold their numbers in typed arrays. The named form of a long series is large, so it is built on first use. */
import { recordInOrder } from '../model/key-order.ts';
import type { Schema, Variable } from '../model/types.ts';
import type { JobResult, SamplingDiagnostics } from '../runtime/result.ts';
import { type Sheet, stepAt, type TimeStep } from './sheet.ts';

/** From particles, `largestError` and `effectiveSampleSize` are those of the worst step. */
export interface SeriesDiagnostics extends SamplingDiagnostics {
  /** The independent groups of particles whose spread gives the errors. */
  readonly groups?: number;
}

/** How a series was worked out. */
export interface SeriesSummary extends JobResult<'exact' | 'particles'> {
  /** The number of particles; 0 from an exact method. */
  readonly samples: number;
  /** The natural log of the probability or density of the readings; null from an exact `decode`. */
  readonly logEvidence: number | null;
  readonly logEvidenceError: number | null;
  readonly diagnostics: SeriesDiagnostics;
}

export interface SeriesResult<S extends Schema = Schema> extends SeriesSummary {
  readonly steps: readonly TimeStep<S>[];
  /** The same numbers without names. It is left out of JSON. */
  readonly sheet: Sheet;
}

export interface Path<S extends Schema = Schema> {
  /** A state or a number for each variable, from t = 1. */
  readonly path: readonly S[];
  /** The same as a state's index or a number at each step. It is left out of JSON, as is `variables`. */
  readonly columns: { readonly [Name in keyof S]: Float64Array };
  readonly variables: readonly Variable[];
}

export interface DecodeResult<S extends Schema = Schema> extends SeriesSummary, Path<S> {}

function lazyRows<T>(length: number, rowAt: (row: number) => T): PropertyDescriptor {
  let rows: T[] | undefined;
  return { enumerable: true, get: () => (rows ??= Array.from({ length }, (_, row) => rowAt(row))) };
}

export function seriesResult<S extends Schema>(summary: SeriesSummary, sheet: Sheet): SeriesResult<S> {
  const steps = lazyRows(sheet.count, (row) => stepAt(sheet, row));
  return Object.defineProperties({ ...summary }, { steps, sheet: { value: sheet } }) as SeriesResult<S>;
}

/** One row of a path, by name. */
export function pathAt({ variables, columns }: Pick<Path, 'variables' | 'columns'>, row: number): Schema {
  return recordInOrder(
    variables.map(({ name, states }) => [name, states.length > 0 ? states[columns[name][row]] : columns[name][row]]),
  );
}

export function pathOf<S extends Schema, Rest extends object>(
  rest: Rest,
  variables: readonly Variable[],
  values: readonly Float64Array[],
  count: number,
): Rest & Path<S> {
  const columns = Object.fromEntries(variables.map(({ name }, i) => [name, values[i]]));
  const path = lazyRows(count, (row) => pathAt({ variables, columns }, row));
  const properties = { path, columns: { value: columns }, variables: { value: variables } };
  return Object.defineProperties({ ...rest }, properties) as Rest & Path<S>;
}
