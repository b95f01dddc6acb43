/** Data in memory, as a typed array for each variable, and what the two readers of a table share. */
import { csvLine, type TableSource } from '../../formats/tables/cases.ts';
import { InputError } from '../../model/errors.ts';
import type { Variable } from '../../model/types.ts';
import type { LearningContext } from '../options.ts';

/** A CSV file, or an object for each row. */
export type Data = TableSource | readonly Readonly<Record<string, string | number | boolean | null | undefined>>[];

/** The indexes of states, with -1 for a missing cell; or numbers, with NaN. */
export type DataColumn = Int16Array | Float64Array;

export interface Dataset {
  readonly name: string;
  readonly variables: readonly Variable[];
  readonly columns: readonly DataColumn[];
  /** For each row, its line in the file. */
  readonly lines: Int32Array;
  /** How many cases each row counts for; one, if absent. */
  readonly weights?: Float64Array;
  /** The first row of each series. */
  readonly seriesStarts: readonly number[];
  readonly warnings: readonly string[];
}

/** The fractions of its multiples are evenly spread and have no period, so they pick rows without following a pattern. */
export const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** A cell, with NaN for a missing one of either kind. */
export function cellAt(column: DataColumn, row: number): number {
  return column instanceof Int16Array && column[row] < 0 ? Number.NaN : column[row];
}

/** What a missing cell of this column holds. */
export function missingValue(column: DataColumn): number {
  return column instanceof Int16Array ? -1 : Number.NaN;
}

export function missingRows(column: DataColumn): number[] {
  const rows: number[] = [];
  if (!column.includes(missingValue(column))) return rows;
  for (let row = 0; row < column.length; row++) if (Number.isNaN(cellAt(column, row))) rows.push(row);
  return rows;
}

export function totalWeight({ lines, weights }: Dataset): number {
  return weights?.reduce((sum, weight) => sum + weight, 0) ?? lines.length;
}

/** Rows that are given as objects become CSV text, so that they are read by the same rules as a file. */
export function tableSource(data: Data): TableSource {
  if (!Array.isArray(data)) return data as TableSource;
  const names = new Set<string>();
  for (const row of data) for (const name of Object.keys(row)) names.add(name);
  const cell = (value: unknown): string | number => (typeof value === 'number' ? value : String(value ?? ''));
  const lines = data.map((row) => csvLine([...names].map((name) => (Object.hasOwn(row, name) ? cell(row[name]) : ''))));
  return csvLine([...names]) + lines.join('');
}

/** Joins the chunks of a column, and empties the list so that their memory is free for the next column. */
export function joinChunks<T extends DataColumn | Int32Array>(
  chunks: ArrayLike<number>[],
  Kind: new (length: number) => T,
): T {
  const whole = new Kind(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks.splice(0)) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/** Collects the line of each row while a table is read, and reports the progress. */
export class RowCollector {
  count = 0;
  private readonly lines: Int32Array[] = [];

  constructor(
    private readonly name: string,
    private readonly context: LearningContext,
  ) {}

  async add(lines: readonly number[]): Promise<void> {
    this.lines.push(Int32Array.from(lines));
    this.count += lines.length;
    this.context.report({ stage: 'reading', done: this.count, fraction: 0 });
    await this.context.pause();
  }

  finish(): Int32Array {
    if (this.count === 0) throw new InputError(`${this.name} has no rows below its header`);
    return joinChunks(this.lines, Int32Array);
  }
}
