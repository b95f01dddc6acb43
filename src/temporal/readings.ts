/** Readings in time, from any of the forms in which a caller has them, as columns of numbers. */
import type { Cases } from '../formats/tables/cases.ts';
import { ImpossibleEvidenceError, InputError } from '../model/errors.ts';
import { type Evidence, findingOf, variableIndex } from '../model/evidence.ts';
import type { Finding } from '../model/problem.ts';
import { type DynamicNetwork, isContinuous, type Schema, type Variable } from '../model/types.ts';

/** For some variables, a state's index or a number at each step. NaN is a missing reading. */
type ReadingColumns<S extends Schema = Schema> = { readonly [Name in keyof S]?: ArrayLike<number> };

/** One row for each step from t = 1. A reading that is absent, null or NaN is missing. */
export type Observations<S extends Schema = Schema> =
  Iterable<Evidence<S>> | AsyncIterable<Evidence<S>> | { readonly columns: ReadingColumns<S> } | Cases;

/** Consecutive steps. */
export interface Readings {
  readonly count: number;
  /** By variable; none for a variable that has no reading here. */
  readonly columns: readonly (Float64Array | undefined)[];
  /** What a message calls a row. */
  place(row: number): string;
}

const ROWS_PER_BATCH = 2 ** 16;

export function noReadings(count: number): Readings {
  return { count, columns: [], place: () => 'the future' };
}

export function readingAt({ columns }: Readings, variable: number, row: number): number {
  const column = columns[variable];
  return column === undefined ? Number.NaN : column[row];
}

/** The readings of one row, as findings about a network in which their slice starts at variable `first`. */
export function findingsAt(model: DynamicNetwork, readings: Readings, row: number, first: number): [number, Finding][] {
  return model.variables.flatMap((variable, v): [number, Finding][] => {
    const value = readingAt(readings, v, row);
    if (Number.isNaN(value)) return [];
    return [[first + v, isContinuous(variable) ? { type: 'value', value } : { type: 'state', state: value }]];
  });
}

export function impossibleAt(readings: Readings, row: number): ImpossibleEvidenceError {
  return new ImpossibleEvidenceError(`${readings.place(row)} has probability 0, given the readings before it`);
}

export function rowsOf({ columns, place }: Readings, first: number, count: number): Readings {
  return {
    count,
    columns: columns.map((column) => column?.subarray(first, first + count)),
    place: (row) => place(first + row),
  };
}

function readingOf(variable: Variable, given: unknown): number {
  const finding = findingOf(variable, given);
  if (finding.type === 'state') return finding.state;
  if (finding.type === 'value') return finding.value;
  throw new InputError(`a reading of ${variable.name} is one state or number; for other evidence, unroll the model`);
}

function fromObjects(model: DynamicNetwork, rows: readonly unknown[], before: number): Readings {
  const place = (row: number): string => `row ${before + row + 1}`;
  const columns: Float64Array[] = [];
  rows.forEach((row, i) => {
    if (row === null || row === undefined) return;
    try {
      if (typeof row !== 'object' || Array.isArray(row)) throw new InputError('it must be {variable: reading}');
      for (const [name, given] of Object.entries(row)) {
        const v = variableIndex(model, name);
        columns[v] ??= new Float64Array(rows.length).fill(Number.NaN);
        if (given !== undefined && given !== null && !Number.isNaN(given))
          columns[v][i] = readingOf(model.variables[v], given);
      }
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${place(i)}: ${error.message}`) : error;
    }
  });
  return { count: rows.length, columns, place };
}

function checkColumn({ name, states }: Variable, column: Float64Array): void {
  const size = states.length;
  for (let i = 0; i < column.length; i++) {
    const x = column[i];
    if (size > 0 ? x >>> 0 === x && x < size : Math.abs(x) < Infinity) continue;
    if (Number.isNaN(x)) continue;
    const wanted = size > 0 ? `the index of a state, from 0 to ${size - 1}` : 'a finite number';
    throw new InputError(`row ${i + 1}: ${name} must be ${wanted}, not ${x}`);
  }
}

function fromColumns(model: DynamicNetwork, given: ReadingColumns): Readings {
  const columns: Float64Array[] = [];
  let count: number | undefined;
  for (const [name, values] of Object.entries(given)) {
    if (values === undefined) continue;
    const v = variableIndex(model, name);
    count ??= values.length;
    if (values.length !== count) throw new InputError(`the column ${name} has ${values.length} rows, not ${count}`);
    if (Array.isArray(values) && values.some((x) => typeof x !== 'number'))
      throw new InputError(`the column ${name} must hold numbers: indexes of states, or NaN for a missing reading`);
    columns[v] = values instanceof Float64Array ? values : new Float64Array(values);
    checkColumn(model.variables[v], columns[v]);
  }
  return { count: count ?? 0, columns, place: (row) => `row ${row + 1}` };
}

async function* fromCases({ name, observed, batches, variables, close }: Cases): AsyncGenerator<Readings> {
  if (observed.length === 0) {
    await close();
    const names = variables.slice(0, 12).map((variable) => variable.name);
    throw new InputError(`${name}: no column is named after a variable of the model (${names.join(', ')})`);
  }
  let rows = 0;
  for await (const { lines, values, errors } of batches) {
    // The rows before the first bad one are still given out.
    const [count, problem] = errors.entries().next().value ?? [lines.length];
    const columns: Float64Array[] = [];
    for (const [j, v] of observed.entries()) {
      columns[v] = new Float64Array(count);
      for (let i = 0; i < count; i++) columns[v][i] = values[i * observed.length + j];
    }
    const before = rows;
    rows += count;
    if (count > 0) yield { count, columns, place: (row) => `row ${before + row + 1} (${name}:${lines[row]})` };
    if (problem !== undefined) throw new InputError(problem);
  }
}

/** The readings in batches, each as soon as it has arrived. */
export async function* batchesOf(model: DynamicNetwork, observations: Observations): AsyncGenerator<Readings> {
  const given = typeof observations === 'object' && observations !== null ? observations : {};
  let before = 0;
  if (Array.isArray(given)) yield fromObjects(model, given, 0);
  else if ('batches' in given) yield* fromCases(given as Cases);
  else if ('columns' in given) yield fromColumns(model, given.columns as ReadingColumns);
  else if (Symbol.asyncIterator in given) {
    for await (const row of given as AsyncIterable<unknown>) yield fromObjects(model, [row], before++);
  } else if (Symbol.iterator in given) {
    let rows: unknown[] = [];
    for (const row of given as Iterable<unknown>) {
      if (rows.push(row) < ROWS_PER_BATCH) continue;
      yield fromObjects(model, rows, before);
      before += rows.length;
      rows = [];
    }
    yield fromObjects(model, rows, before);
  } else throw new InputError('the observations must be a list of rows such as [{Umbrella: true}], or {columns}');
}

/** The whole series as one batch. */
export async function wholeSeries(model: DynamicNetwork, observations: Observations): Promise<Readings> {
  const batches: Readings[] = [];
  const starts: number[] = [];
  let count = 0;
  for await (const batch of batchesOf(model, observations)) {
    batches.push(batch);
    starts.push(count);
    count += batch.count;
  }
  if (batches.length === 1) return batches[0];
  const columns: Float64Array[] = [];
  for (const [i, batch] of batches.entries()) {
    batch.columns.forEach((column, v) => {
      columns[v] ??= new Float64Array(count).fill(Number.NaN);
      columns[v].set(column as Float64Array, starts[i]);
    });
  }
  const places = batches.map(({ place }) => place);
  const place = (row: number): string => {
    const i = starts.findLastIndex((start) => start <= row);
    return places[i](row - starts[i]);
  };
  return { count, columns, place };
}
