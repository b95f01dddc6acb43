/** A CSV file whose columns are a model's variables: cases, readings in time, or data to learn from. */
import { intervalBounds } from '../../model/bins.ts';
import { InputError, nearestName, suggestion } from '../../model/errors.ts';
import { isContinuous, type Variable } from '../../model/types.ts';
import { checkOptions, type OptionChecks, option } from '../../runtime/options.ts';
import { type CsvOptions, type CsvTable, openTable } from './csv.ts';
import {
  cellText,
  delimitedLine,
  looseName,
  type NumberReader,
  nameIndex,
  numberReader,
  ownMissingTest,
} from './csv-cells.ts';
import type { CsvRow, TableSource } from './csv-rows.ts';
import { isMissing } from './missing-cells.ts';
import { withoutSeparators } from './separator-rows.ts';
import { stateReader, UnknownStates } from './state-cells.ts';
import { isSummaryLabel, SummaryRowFinder } from './summary-rows.ts';

export { csvCell, csvLine } from './csv-cells.ts';
export type { TableSource } from './csv-rows.ts';

export interface TableOptions extends CsvOptions {
  /** Each batch also has its rows' cells as text, so that the table can be written again. */
  readonly keepCells?: boolean;
  /** A batch waits for this many rows, which gives threads more to share. By default rows are given as they arrive. */
  readonly minBatchRows?: number;
}

/** What it takes to write a table again, in the form in which it came. */
export interface TableForm {
  readonly header: readonly string[];
  /** The place in a row of each of the `observed` variables. */
  readonly places: readonly number[];
  isMissing(cell: string, place: number): boolean;
  /** One line, with the table's own separator and decimal mark. */
  line(cells: readonly (string | number)[]): string;
}

/** Rows that arrived together. */
export interface CaseBatch {
  /** For each row, its line in the file. */
  readonly lines: readonly number[];
  /** Row after row, a state's index or a number for each of `observed`. NaN is a missing cell. */
  readonly values: Float64Array;
  /** For each row, a cell for each of `extraColumns`. */
  readonly extras: readonly (readonly string[])[];
  /** For each bad row, by its place in the batch, a message with the file, line and column. Its values are NaN. */
  readonly errors: ReadonlyMap<number, string>;
  /** With `keepCells`, the cells of each row; otherwise empty. */
  readonly cells: readonly (readonly string[])[];
}

export interface Cases {
  readonly name: string;
  readonly variables: readonly Variable[];
  readonly headerLine: number;
  /** The variables that have a column, in the model's order. */
  readonly observed: readonly number[];
  /** The names of the other columns. */
  readonly extraColumns: readonly string[];
  readonly form: TableForm;
  /** For a learned model, a sentence for each column that has had values which are none of its states. */
  readonly warnings: readonly string[];
  /** Can be read once. Leaving the loop early lets go of the source. */
  readonly batches: AsyncIterable<CaseBatch>;
  /** Lets go of the source, for a caller that will not read the batches. */
  close(): Promise<void>;
}

const TABLE_OPTIONS: OptionChecks<TableOptions> = {
  name: option.text,
  series: option.boolean,
  keepCells: option.boolean,
  minBatchRows: option.integer('minBatchRows', 1),
};

/** Columns that people add for their own use. They are never taken for a misspelling of a variable's name. */
const BOOKKEEPING = /^(?:.|id|no|row|line|case|time|date|step|name|notes?|logweight)$/i;

/** The column of each variable, or -1. */
function bindColumns({ name, columns, headerLine }: CsvTable, names: readonly string[]): number[] {
  const index = nameIndex(names);
  const columnOf = names.map(() => -1);
  const others = new Map<string, number>();
  const spelledOut = new Set(columns.flatMap((cell) => index.exact(cell) ?? []));
  for (const [column, cell] of columns.entries()) {
    const text = cellText(cell);
    const loose = index.loose(cell);
    // Beside a column T, a column t is the user's own.
    const isOwn = BOOKKEEPING.test(text) && spelledOut.has(loose ?? -1);
    const variable = index.exact(cell) ?? (isOwn ? undefined : loose);
    if (text === 't' && names[variable ?? -1] === 'T' && spelledOut.size > 0) {
      const repair = 'call it "T" if it is that variable, or "time" if it is not';
      throw new InputError(`${name}:${headerLine}: column ${column + 1}: "t" is ambiguous; ${repair}`);
    }
    const earlier = variable === undefined ? (others.get(text) ?? -1) : columnOf[variable];
    if (earlier >= 0) {
      throw new InputError(`${name}:${headerLine}: columns ${earlier + 1} and ${column + 1} are both "${text}"`);
    }
    if (variable !== undefined) columnOf[variable] = column;
    else if (text !== '') others.set(text, column);
  }
  const unbound = names.filter((_, variable) => columnOf[variable] < 0);
  for (const [text, column] of others) {
    if (BOOKKEEPING.test(text) || nearestName(looseName(text), unbound) === undefined) continue;
    const hint = `${suggestion(looseName(text), unbound)} If not, rename the column`;
    throw new InputError(`${name}:${headerLine}: column ${column + 1}: no variable ${JSON.stringify(text)}${hint}`);
  }
  return columnOf;
}

function holdsNumbers(variable: Variable): boolean {
  return isContinuous(variable) || intervalBounds(variable.states) !== undefined;
}

function missingTestOf(variable: Variable): (cell: string) => boolean {
  return ownMissingTest(variable.missing ?? [], holdsNumbers(variable));
}

/** Turns the cells of `columns`, one for each variable, into numbers. */
function batchReader(
  table: CsvTable,
  columns: readonly number[],
  extraColumns: readonly number[],
  variables: readonly Variable[],
  numbers: NumberReader,
  unknown: UnknownStates | undefined,
): (rows: readonly CsvRow[]) => Omit<CaseBatch, 'cells'> {
  const numeric = columns.filter((_, j) => holdsNumbers(variables[j]));
  const readers = variables.map((variable) => {
    const read = isContinuous(variable)
      ? (cell: string) => numbers.read(cell, variable.name)
      : stateReader(variable, numbers, unknown);
    if (variable.missing === undefined) return read;
    const isOwnMissing = missingTestOf(variable);
    return (cell: string) => (isOwnMissing(cell) ? Number.NaN : read(cell));
  });
  const width = columns.length;
  const none: readonly string[] = [];
  const discrete = [...variables.keys()].filter((j) => !isContinuous(variables[j]));
  const summaries = extraColumns.length > 0 ? new SummaryRowFinder(new Set(extraColumns)) : undefined;
  return (rows) => {
    // A later row of the batch may show the decimal mark that an earlier one needs.
    rows.some(({ cells, problem }) => problem === undefined && numeric.some((column) => numbers.notice(cells[column])));
    const values = new Float64Array(rows.length * width);
    const errors = new Map<number, string>();
    for (let i = 0; i < rows.length; i++) {
      const { line, cells } = rows[i];
      let { problem } = rows[i];
      let j = 0;
      try {
        if (problem === undefined) for (; j < width; j++) values[i * width + j] = readers[j](cells[columns[j]]);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const cell = cells[columns[j]];
        const hint = isSummaryLabel(cell) ? ' (if this row is a summary of the others, delete it)' : '';
        problem = `column ${columns[j] + 1}: ${error.message}${hint}`;
      }
      if (summaries && rows[i].problem === undefined) {
        const hasState = problem === undefined && discrete.some((k) => values[i * width + k] >= 0);
        problem = summaries.problemOf(rows[i], hasState) ?? problem;
      }
      if (problem !== undefined) errors.set(i, `${table.name}:${line}: ${problem}`);
    }
    for (const i of errors.keys()) values.fill(Number.NaN, i * width, (i + 1) * width);
    const extrasOf = ({ cells }: CsvRow): readonly string[] =>
      extraColumns.length === 0 ? none : extraColumns.map((column) => cellText(cells[column] ?? ''));
    return { lines: rows.map((row) => row.line), values, extras: rows.map(extrasOf), errors };
  };
}

function joinBatches(parts: readonly CaseBatch[]): CaseBatch {
  if (parts.length === 1) return parts[0];
  const values = new Float64Array(parts.reduce((length, part) => length + part.values.length, 0));
  const errors = new Map<number, string>();
  let [row, at] = [0, 0];
  for (const part of parts) {
    values.set(part.values, at);
    for (const [i, message] of part.errors) errors.set(row + i, message);
    row += part.lines.length;
    at += part.values.length;
  }
  const joined = <T>(listOf: (part: CaseBatch) => readonly T[]): T[] => ([] as T[]).concat(...parts.map(listOf));
  const [extras, cells] = [joined((part) => part.extras), joined((part) => part.cells)];
  return { lines: joined((part) => part.lines), values, extras, errors, cells };
}

/** Reads the header of a table, and streams its rows in constant memory. */
export async function readCases(
  { variables, learned }: { readonly variables: readonly Variable[]; readonly learned?: boolean },
  source: TableSource,
  options: TableOptions = {},
): Promise<Cases> {
  checkOptions('readCases', options, TABLE_OPTIONS);
  const names = variables.map((variable) => variable.name);
  const table = await openTable(source, options, names);
  let columnOf: number[];
  try {
    columnOf = bindColumns(table, names);
  } catch (error) {
    await table.close();
    throw error;
  }
  const observed = [...variables.keys()].filter((variable) => columnOf[variable] >= 0);
  const taken = new Set(columnOf);
  const extra = [...table.columns.keys()].filter((column) => !taken.has(column));
  const columns = observed.map((variable) => columnOf[variable]);
  const observedVariables = observed.map((variable) => variables[variable]);
  const numbers = numberReader(table.delimiter);
  const unknown = learned ? new UnknownStates(table.name) : undefined;
  const read = batchReader(table, columns, extra, observedVariables, numbers, unknown);
  const extraColumns = extra.map((column) => cellText(table.columns[column]) || `column ${column + 1}`);
  async function* batches(): AsyncGenerator<CaseBatch> {
    const body = options.series && extra.length > 0 ? withoutSeparators(table.batches, extra) : table.batches;
    let parts: CaseBatch[] = [];
    let held = 0;
    for await (const rows of body) {
      parts.push({ ...read(rows), cells: options.keepCells ? rows.map((row) => row.cells) : [] });
      held += rows.length;
      if (held < (options.minBatchRows ?? 1)) continue;
      yield joinBatches(parts);
      [parts, held] = [[], 0];
    }
    if (held > 0) yield joinBatches(parts);
  }
  const { name, headerLine, close } = table;
  const ownMissing = new Map(columns.map((place, j) => [place, missingTestOf(variables[observed[j]])]));
  const form: TableForm = {
    header: table.columns,
    places: columns,
    isMissing: (cell, place) => isMissing(cellText(cell)) || ownMissing.get(place)?.(cell) === true,
    line: (cells) =>
      delimitedLine(
        cells.map((cell) => (typeof cell === 'number' ? numbers.write(cell) : cell)),
        table.delimiter,
      ),
  };
  return {
    name,
    variables,
    headerLine,
    observed,
    extraColumns,
    form,
    batches: batches(),
    close,
    get warnings() {
      return unknown?.warnings ?? [];
    },
  };
}
