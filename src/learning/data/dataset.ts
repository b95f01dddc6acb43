/** Data in memory, as a typed array for each variable, and what the two readers of a table share. */
import { csvLine, type TableSource } from '../../formats/tables/cases.ts';
import { looseName, type NumberReader } from '../../formats/tables/csv-cells.ts';
import { exponentiate } from '../../math/log-space.ts';
import { RunningMoments } from '../../math/moments.ts';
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

/** What standardises a column. The deviation is never 0, and a discrete or empty column has 0 and 1. */
export interface ColumnScale {
  readonly mean: number;
  readonly deviation: number;
}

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

export function scaleOf(column: DataColumn): ColumnScale {
  const moments = new RunningMoments();
  if (column instanceof Float64Array) for (const value of column) if (!Number.isNaN(value)) moments.add(value);
  return { mean: moments.mean, deviation: Math.sqrt(moments.variance) || Math.abs(moments.mean) || 1 };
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

export function isWeightColumn(name: string): boolean {
  return looseName(name) === 'logweight';
}

/** Collects the line and the weight of each row while a table is read, and reports the progress. */
export class RowCollector {
  count = 0;
  private readonly lines: Int32Array[] = [];
  private readonly logWeights: number[][] = [];

  constructor(
    private readonly name: string,
    private readonly numbers: NumberReader,
    private readonly context: LearningContext,
  ) {}

  /** @param weightCells the rows' cells in the column `logWeight`, if there is one */
  async add(lines: readonly number[], weightCells?: readonly string[]): Promise<void> {
    this.lines.push(Int32Array.from(lines));
    if (weightCells) this.logWeights.push(weightCells.map((cell, i) => this.logWeightOf(cell, lines[i])));
    this.count += lines.length;
    this.context.report({ stage: 'reading', done: this.count, fraction: 0 });
    await this.context.pause();
  }

  /** The weights sum to their effective sample size, so that a few heavy rows do not count as many cases. */
  finish(): Pick<Dataset, 'name' | 'lines' | 'weights'> {
    const { name } = this;
    if (this.count === 0) throw new InputError(`${name} has no rows below its header`);
    const lines = joinChunks(this.lines, Int32Array);
    if (this.logWeights.length === 0) return { name, lines };
    const weights = joinChunks(this.logWeights, Float64Array);
    if (exponentiate(weights) === -Infinity) throw new InputError(`${name}: every row has a weight of 0`);
    const scale = weights.reduce((sum, w) => sum + w, 0) / weights.reduce((sum, w) => sum + w * w, 0);
    return { name, lines, weights: weights.map((weight) => weight * scale) };
  }

  private logWeightOf(cell: string, line: number): number {
    try {
      const value = /^\s*'?-inf(inity)?\s*$/i.test(cell) ? -Infinity : this.numbers.read(cell, 'logWeight');
      if (!Number.isNaN(value)) return value;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
    throw new InputError(`${this.name}:${line}: logWeight must be a number, not ${JSON.stringify(cell)}`);
  }
}
