/** Data in memory: a typed array for each variable. */
import { type CaseBatch, csvLine, readCases, type TableSource } from '../../formats/tables/cases.ts';
import { looseName, type NumberReader, numberReader } from '../../formats/tables/csv-cells.ts';
import { InputError, suggestion } from '../../model/errors.ts';
import { isContinuous, type Variable } from '../../model/types.ts';
import type { Pace } from '../pace.ts';

/** A CSV file, or an object for each row. */
export type Data = TableSource | readonly Readonly<Record<string, string | number | boolean | null | undefined>>[];

/** The indexes of states, with -1 for a missing cell; or numbers, with NaN. */
export type Column = Int16Array | Float64Array;

export interface Dataset {
  readonly name: string;
  readonly variables: readonly Variable[];
  readonly columns: readonly Column[];
  /** For each row, its line in the file. */
  readonly lines: Int32Array;
  /** How many cases each row counts for; one, if absent. */
  readonly weights?: Float64Array;
  /** The first row of each series. */
  readonly starts: readonly number[];
  readonly warnings: readonly string[];
}

/** Where a column lies and how widely it spreads; 0 and 1 if it is empty. */
export interface Spread {
  readonly mean: number;
  readonly deviation: number;
}

const MAX_STATES = 2 ** 15 - 1;

/** A cell, with NaN for a missing one of either kind. */
export function cellAt(column: Column, row: number): number {
  return column instanceof Int16Array && column[row] < 0 ? Number.NaN : column[row];
}

export function totalWeight({ lines, weights }: Dataset): number {
  return weights?.reduce((sum, weight) => sum + weight, 0) ?? lines.length;
}

export function spreadOf(column: Float64Array): Spread {
  let count = 0;
  let mean = 0;
  let squares = 0;
  for (const value of column) {
    if (Number.isNaN(value)) continue;
    const step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
  return { mean, deviation: Math.sqrt(squares / count) || Math.abs(mean) || 1 };
}

export function tableSource(data: Data): TableSource {
  if (!Array.isArray(data)) return data as TableSource;
  const names = new Set<string>();
  for (const row of data) for (const name of Object.keys(row)) names.add(name);
  const cell = (value: unknown): string | number => (typeof value === 'number' ? value : String(value ?? ''));
  const lines = data.map((row) => csvLine([...names].map((name) => (Object.hasOwn(row, name) ? cell(row[name]) : ''))));
  return csvLine([...names]) + lines.join('');
}

/** Joins the parts of a column, and empties the list so that their memory is free for the next. */
export function joinParts<T extends Column | Int32Array>(
  parts: ArrayLike<number>[],
  Kind: new (length: number) => T,
): T {
  const whole = new Kind(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts.splice(0)) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

export function isWeightColumn(name: string): boolean {
  return looseName(name) === 'logweight';
}

/** Weights that sum to their effective sample size, so that they claim no more than they know. */
export function weightsFromLogs(name: string, logs: Float64Array): Float64Array {
  const top = logs.reduce((most, log) => Math.max(most, log), -Infinity);
  if (top === -Infinity) throw new InputError(`${name}: every row has a weight of 0`);
  const weights = logs.map((log) => Math.exp(log - top));
  const scale = weights.reduce((sum, w) => sum + w, 0) / weights.reduce((sum, w) => sum + w * w, 0);
  return weights.map((weight) => weight * scale);
}

export function logWeightOf(numbers: NumberReader, cell: string, place: string): number {
  try {
    const value = /^\s*'?-inf(inity)?\s*$/i.test(cell) ? -Infinity : numbers.read(cell, 'logWeight');
    if (!Number.isNaN(value)) return value;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  throw new InputError(`${place}: logWeight must be a number, not ${JSON.stringify(cell)}`);
}

export function quoteSome(names: readonly string[]): string {
  const shown = names.slice(0, 8).map((name) => JSON.stringify(name));
  return `${shown.join(', ')}${names.length > 8 ? ` and ${names.length - 8} more` : ''}`;
}

function columnPart({ values, lines }: CaseBatch, j: number, variable: Variable): Column {
  const rows = lines.length;
  const width = values.length / rows;
  if (isContinuous(variable)) return new Float64Array(rows).map((_, i) => values[i * width + j]);
  const part = new Int16Array(rows);
  for (let i = 0; i < rows; i++) part[i] = values[i * width + j] >= 0 ? values[i * width + j] : -1;
  return part;
}

export interface ReadOptions {
  readonly name: string;
  /** The variables that need no column. */
  readonly hidden: ReadonlySet<number>;
  /** Rows are time steps. */
  readonly series: boolean;
  /** A new series starts wherever this column changes. */
  readonly seriesColumn?: string;
}

/** Reads a column for each variable. The first bad row is an error. */
export async function readDataset(
  variables: readonly Variable[],
  data: Data,
  options: ReadOptions,
  pace: Pace,
): Promise<Dataset> {
  const { name, hidden, series, seriesColumn } = options;
  const large = variables.find(({ states }) => states.length > MAX_STATES);
  if (large)
    throw new InputError(`${large.name} has ${large.states.length} states; learning takes ${MAX_STATES} at most`);
  const cases = await readCases({ variables }, tableSource(data), { name, series });
  const { observed, extraColumns, headerLine } = cases;
  const parts = variables.map((): Column[] => []);
  const [lines, logWeights]: ArrayLike<number>[][] = [[], []];
  const starts = [0];
  const weightAt = series ? -1 : extraColumns.findIndex(isWeightColumn);
  const seriesAt =
    seriesColumn === undefined ? -1 : extraColumns.findIndex((each) => looseName(each) === looseName(seriesColumn));
  try {
    const present = new Set(observed);
    const absent = variables.filter((_, v) => !present.has(v) && !hidden.has(v)).map((variable) => variable.name);
    if (absent.length > 0) {
      const repair = 'add it, or name the variable as hidden (--hidden)';
      throw new InputError(`${name}:${headerLine}: no column for ${quoteSome(absent)}; ${repair}`);
    }
    if (seriesColumn !== undefined && seriesAt < 0) {
      throw new InputError(
        `${name}:${headerLine}: no extra column "${seriesColumn}"${suggestion(seriesColumn, extraColumns)}`,
      );
    }
    const numbers = numberReader(';');
    let rows = 0;
    let label = '';
    for await (const batch of cases.batches) {
      for (const message of batch.errors.values()) throw new InputError(message);
      for (const [j, v] of observed.entries()) if (!hidden.has(v)) parts[v].push(columnPart(batch, j, variables[v]));
      lines.push(Int32Array.from(batch.lines));
      if (weightAt >= 0)
        logWeights.push(
          batch.extras.map((cells, i) => logWeightOf(numbers, cells[weightAt], `${name}:${batch.lines[i]}`)),
        );
      for (let i = 0; seriesAt >= 0 && i < batch.lines.length; i++) {
        const next = batch.extras[i][seriesAt] || label;
        if (next !== label && rows + i > 0) starts.push(rows + i);
        label = next;
      }
      rows += batch.lines.length;
      await pace.report({ stage: 'reading', done: rows });
    }
    if (rows === 0) throw new InputError(`${name} has no rows below its header`);
    const columns = variables.map((variable, v): Column => {
      if (isContinuous(variable))
        return hidden.has(v) ? new Float64Array(rows).fill(Number.NaN) : joinParts(parts[v], Float64Array);
      return hidden.has(v) ? new Int16Array(rows).fill(-1) : joinParts(parts[v], Int16Array);
    });
    const unused = extraColumns.filter((_, j) => j !== weightAt && j !== seriesAt);
    const warnings = unused.length > 0 ? [`columns that are not used: ${quoteSome(unused)}`] : [];
    const weights = weightAt < 0 ? undefined : weightsFromLogs(name, joinParts(logWeights, Float64Array));
    return { name, variables, columns, lines: joinParts(lines, Int32Array), weights, starts, warnings };
  } finally {
    await cases.close();
  }
}
