/** Reads a table that comes with no model, and decides what kind of variable each column is. */

import { type CsvTable, openTable, totalsProblem } from '../../formats/tables/csv.ts';
import {
  cellText,
  isMissing,
  looseName,
  type NumberReader,
  numberReader,
  parseNumber,
} from '../../formats/tables/csv-cells.ts';
import type { CsvRow } from '../../formats/tables/csv-rows.ts';
import { InputError, quoteSome } from '../../model/errors.ts';
import { variableIndex } from '../../model/evidence.ts';
import type { Variable } from '../../model/types.ts';
import type { LearningContext, LearningOptions } from '../options.ts';
import {
  type Data,
  type DataColumn,
  type Dataset,
  isWeightColumn,
  joinChunks,
  RowCollector,
  tableSource,
} from './dataset.ts';

export interface ColumnChoices {
  /** Columns of numbers that are states, however many they are. */
  readonly discrete?: readonly string[];
  /** Columns of numbers that are measurements, however few they are. */
  readonly continuous?: readonly string[];
  readonly ignore?: readonly string[];
}

export const MAX_COLUMNS = 2000;
/** A column of numbers with more values than this is continuous. */
const FEW_VALUES = 10;
const MAX_SPELLINGS = 1000;

function looksNumeric(text: string): boolean {
  return !Number.isNaN(parseNumber(text, '.'));
}

/** Reads one column. It codes each spelling until there are too many, and then holds numbers or is dropped. */
class ColumnReader {
  mode: 'spellings' | 'numbers' | 'dropped' = 'spellings';
  private readonly codes = new Map<string, number>();
  /** For each spelling, the line on which it first appears. */
  private readonly firstLines: number[] = [];
  private chunks: ArrayLike<number>[] = [];

  constructor(
    private readonly tableName: string,
    private readonly numbers: NumberReader,
    readonly name: string,
    readonly index: number,
    private readonly choice?: 'discrete' | 'continuous',
  ) {
    if (name === '' || (choice === undefined && looseName(name) === 'id')) this.mode = 'dropped';
  }

  get spellings(): string[] {
    return [...this.codes.keys()].map(cellText);
  }

  get hasTooManySpellings(): boolean {
    return this.mode === 'spellings' && this.codes.size > MAX_SPELLINGS;
  }

  add(rows: readonly CsvRow[]): void {
    if (this.mode === 'spellings') this.chunks.push(this.encode(rows));
    if (this.mode !== 'numbers') return;
    this.chunks.push(Float64Array.from(rows, ({ cells, line }) => this.readNumber(cells[this.index], line)));
  }

  /** Decides what a column with too many spellings is, from the rows so far. */
  stopListing(rowCount: number): void {
    if (this.choice === 'discrete') {
      throw new InputError(`${this.tableName}: ${this.name} has more than ${MAX_SPELLINGS} states`);
    }
    if (this.isMeasurement(rowCount)) this.convertToNumbers();
    else [this.mode, this.chunks] = ['dropped', []];
  }

  /** The column's states and cells, or nothing if it is empty or only labels the rows. */
  finish(rowCount: number): [string[], DataColumn] | undefined {
    if (this.mode === 'dropped' || this.spellings.every(isMissing)) return undefined;
    if (this.mode === 'spellings' && this.isMeasurement(rowCount)) this.convertToNumbers();
    const [states, column] = this.mode === 'numbers' ? [[], joinChunks(this.chunks, Float64Array)] : this.toStates();
    return this.isLabel(states, column) ? undefined : [states, column];
  }

  private encode(rows: readonly CsvRow[]): ArrayLike<number> {
    const { index, codes, firstLines } = this;
    const chunk = codes.size + rows.length < 2 ** 16 ? new Uint16Array(rows.length) : new Uint32Array(rows.length);
    for (let i = 0; i < rows.length; i++) {
      const cell = rows[i].cells[index];
      let code = codes.get(cell);
      if (code === undefined) {
        code = firstLines.push(rows[i].line) - 1;
        codes.set(cell, code);
      }
      chunk[i] = code;
    }
    return chunk;
  }

  private readNumber(cell: string, line: number): number {
    try {
      return this.numbers.read(cell, this.name);
    } catch (error) {
      throw new InputError(`${this.tableName}:${line}: column ${this.index + 1}: ${(error as Error).message}`);
    }
  }

  /** Numbers with a stray word among them are still numbers, so that the word is reported. */
  private isMeasurement(rowCount: number): boolean {
    if (this.choice !== undefined) return this.choice === 'continuous';
    const texts = this.spellings.filter((text) => !isMissing(text));
    const values = new Set(texts.filter(looksNumeric).map((text) => parseNumber(text, text.includes(',') ? ',' : '.')));
    const words = texts.filter((text) => !looksNumeric(text)).length;
    if (values.size > FEW_VALUES) return words <= values.size / 5;
    return words === 0 && values.size > rowCount / 2 && [...values].some((value) => !Number.isInteger(value));
  }

  private convertToNumbers(): void {
    const values = [...this.codes.keys()].map((cell, code) => this.readNumber(cell, this.firstLines[code]));
    this.chunks = this.chunks.map((chunk) => Float64Array.from(chunk, (code) => values[code]));
    this.mode = 'numbers';
  }

  /** Numbers are named by their value, so that 1 and 1.0 are one state. So are true and TRUE. */
  private toStates(): [string[], Int16Array] {
    const texts = this.spellings;
    const numeric = texts.every((text) => isMissing(text) || looksNumeric(text));
    const names = texts.map((text, code) => {
      if (isMissing(text)) return undefined;
      // A long identifier has more digits than a number keeps.
      if (numeric && text.length < 16) return String(this.readNumber(text, this.firstLines[code]));
      if (/^(?:true|false)$/i.test(text)) return texts.find((other) => other.toLowerCase() === text.toLowerCase());
      return text.normalize();
    });
    const states = [...new Set(names.filter((name) => name !== undefined))];
    states.sort(numeric ? (a, b) => Number(a) - Number(b) : undefined);
    const stateOf = Int16Array.from(names, (name) => (name === undefined ? -1 : states.indexOf(name)));
    const column = joinChunks(this.chunks, Int16Array);
    for (let row = 0; row < column.length; row++) column[row] = stateOf[column[row]];
    return [states, column];
  }

  /** Whether the column only tells rows apart: most have their own text, it is named as an id, or it counts them. */
  private isLabel(states: readonly string[], column: DataColumn): boolean {
    if (this.choice !== undefined) return false;
    if (column instanceof Int16Array) return states.length > Math.max(FEW_VALUES, column.length / 2);
    return /[\W_](?:id|Id|ID)$|[a-z]I[dD]$/.test(this.name) || column.every((value, row) => value === column[0] + row);
  }
}

function columnReadersOf(table: CsvTable, numbers: NumberReader, choices: ColumnChoices): ColumnReader[] {
  const place = `${table.name}:${table.headerLine}`;
  const variables = table.columns.map((cell) => ({ name: cellText(cell), states: [] }));
  if (variables.length > MAX_COLUMNS) {
    throw new InputError(`${place}: ${variables.length} columns are too many; learn takes ${MAX_COLUMNS}`);
  }
  const [discrete, continuous, ignore] = [choices.discrete, choices.continuous, choices.ignore].map(
    (names = []) => new Set(names.map((name) => variableIndex({ variables }, name))),
  );
  return variables.flatMap(({ name }, index) => {
    const earlier = variables.findIndex((each) => each.name === name);
    if (name !== '' && earlier < index) {
      const problem = `columns ${earlier + 1} and ${index + 1} are both "${name}"`;
      throw new InputError(`${place}: ${problem}; the header must name each once`);
    }
    if (discrete.has(index) && continuous.has(index)) {
      throw new InputError(`${name} cannot be both discrete and continuous`);
    }
    if (ignore.has(index) || isWeightColumn(name)) return [];
    const choice = discrete.has(index) ? 'discrete' : continuous.has(index) ? 'continuous' : undefined;
    return new ColumnReader(table.name, numbers, name, index, choice);
  });
}

/** Shows `numbers` the spellings so far, until one of them tells whether the decimal mark is a point or a comma. */
function detectDecimalMark(numbers: NumberReader, readers: readonly ColumnReader[]): void {
  readers.some((reader) => reader.spellings.some(numbers.notice));
}

function finishColumns(
  readers: readonly ColumnReader[],
  rowCount: number,
): Pick<Dataset, 'variables' | 'columns' | 'warnings'> {
  const variables: Variable[] = [];
  const columns: DataColumn[] = [];
  const [unused, warnings]: string[][] = [[], []];
  for (const reader of readers) {
    const { name, index } = reader;
    const finished = reader.finish(rowCount);
    if (!finished) {
      unused.push(name || `column ${index + 1}`);
      continue;
    }
    const [states, column] = finished;
    const alike = states.filter((a) => states.some((b) => a !== b && a.toLowerCase() === b.toLowerCase()));
    if (alike.length > 0) warnings.push(`${name} has states that differ only in letter case: ${quoteSome(alike)}`);
    variables.push({ name, states });
    columns.push(column);
  }
  const why = 'they are empty, unnamed, or label the rows; a number with a unit is a label';
  if (unused.length > 0) warnings.push(`columns that are not used: ${quoteSome(unused)} (${why})`);
  return { variables, columns, warnings };
}

export async function inferDataset(
  data: Data,
  options: ColumnChoices & LearningOptions,
  context: LearningContext,
): Promise<Dataset> {
  const { name = 'the data' } = options;
  const table = await openTable(tableSource(data), { name });
  try {
    const numbers = numberReader(table.delimiter);
    const readers = columnReadersOf(table, numbers, options);
    const weightAt = table.columns.findIndex((cell) => isWeightColumn(cellText(cell)));
    const rows = new RowCollector(name, numbers, context);
    let totals: CsvRow | undefined;
    for await (const batch of table.batches) {
      const bad = batch.find(({ problem }) => problem !== undefined);
      if (bad) throw new InputError(`${name}:${bad.line}: ${bad.problem}`);
      totals ??= batch.find(totalsProblem);
      for (const reader of readers) {
        reader.add(batch);
        if (!reader.hasTooManySpellings) continue;
        detectDecimalMark(numbers, readers);
        reader.stopListing(rows.count + batch.length);
      }
      const lines = batch.map(({ line }) => line);
      await rows.add(lines, weightAt < 0 ? undefined : batch.map(({ cells }) => cells[weightAt]));
    }
    detectDecimalMark(numbers, readers);
    const dataset = { ...rows.finish(), ...finishColumns(readers, rows.count), seriesStarts: [0] };
    // "Total" in the first column is taken as a state if that column is a variable.
    if (totals && dataset.variables[0]?.name !== cellText(table.columns[0])) {
      throw new InputError(`${name}:${totals.line}: ${totalsProblem(totals)}`);
    }
    if (dataset.variables.length > 0) return dataset;
    throw new InputError(`${name} has no column to learn from: ${dataset.warnings.at(-1) ?? 'all are ignored'}`);
  } finally {
    await table.close();
  }
}
