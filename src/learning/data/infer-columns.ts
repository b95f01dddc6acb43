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
import { InputError } from '../../model/errors.ts';
import { variableIndex } from '../../model/evidence.ts';
import type { Variable } from '../../model/types.ts';
import type { Pace } from '../pace.ts';
import {
  type Column,
  type Data,
  type Dataset,
  isWeightColumn,
  joinParts,
  logWeightOf,
  quoteSome,
  tableSource,
  weightsFromLogs,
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
/** A column with more spellings than this stops listing them. */
const MAX_SPELLINGS = 1000;

/** A column while it is read. It lists its spellings until there are too many, and then holds numbers or is dropped. */
interface Draft {
  readonly name: string;
  readonly column: number;
  readonly choice?: 'discrete' | 'continuous';
  mode: 'spellings' | 'numbers' | 'dropped';
  readonly codes: Map<string, number>;
  /** For each spelling, the line on which it first appears. */
  readonly firstLines: number[];
  parts: ArrayLike<number>[];
}

function looksNumeric(text: string): boolean {
  return !Number.isNaN(parseNumber(text, '.'));
}

function spellings({ codes }: Draft): string[] {
  return [...codes.keys()].map(cellText);
}

function readNumber(table: CsvTable, numbers: NumberReader, draft: Draft, cell: string, line: number): number {
  try {
    return numbers.read(cell, draft.name);
  } catch (error) {
    throw new InputError(`${table.name}:${line}: column ${draft.column + 1}: ${(error as Error).message}`);
  }
}

function addSpellings({ column, codes, firstLines, parts }: Draft, rows: readonly CsvRow[]): void {
  const part = codes.size + rows.length < 2 ** 16 ? new Uint16Array(rows.length) : new Uint32Array(rows.length);
  for (let i = 0; i < rows.length; i++) {
    const cell = rows[i].cells[column];
    let code = codes.get(cell);
    if (code === undefined) {
      code = firstLines.push(rows[i].line) - 1;
      codes.set(cell, code);
    }
    part[i] = code;
  }
  parts.push(part);
}

/** Numbers with a stray word among them are still numbers, so that the word is reported. */
function isMeasurement(draft: Draft, rows: number): boolean {
  if (draft.choice !== undefined) return draft.choice === 'continuous';
  const texts = spellings(draft).filter((text) => !isMissing(text));
  const values = new Set(texts.filter(looksNumeric).map((text) => parseNumber(text, text.includes(',') ? ',' : '.')));
  const words = texts.filter((text) => !looksNumeric(text)).length;
  if (values.size > FEW_VALUES) return words <= values.size / 5;
  return words === 0 && values.size > rows / 2 && [...values].some((value) => !Number.isInteger(value));
}

function becomeNumbers(table: CsvTable, numbers: NumberReader, draft: Draft): void {
  const values = [...draft.codes.keys()].map((cell, code) =>
    readNumber(table, numbers, draft, cell, draft.firstLines[code]),
  );
  draft.parts = draft.parts.map((part) => Float64Array.from(part, (code) => values[code]));
  draft.mode = 'numbers';
}

/** Numbers are named by their value, so that 1 and 1.0 are one state; so are true and TRUE. */
function discreteColumn(table: CsvTable, numbers: NumberReader, draft: Draft): [string[], Int16Array] {
  const texts = spellings(draft);
  const numeric = texts.every((text) => isMissing(text) || looksNumeric(text));
  const booleans = new Map<string, string>();
  const names = texts.map((text, code) => {
    if (isMissing(text)) return undefined;
    // A long identifier has more digits than a number keeps.
    if (numeric && text.length < 16) return String(readNumber(table, numbers, draft, text, draft.firstLines[code]));
    if (!/^(?:true|false)$/i.test(text)) return text.normalize();
    return booleans.get(text.toLowerCase()) ?? (booleans.set(text.toLowerCase(), text) && text);
  });
  const states = [...new Set(names.filter((name) => name !== undefined))];
  states.sort(numeric ? (a, b) => Number(a) - Number(b) : undefined);
  const stateOf = Int16Array.from(names, (name) => (name === undefined ? -1 : states.indexOf(name)));
  const column = joinParts(draft.parts, Int16Array);
  for (let row = 0; row < column.length; row++) column[row] = stateOf[column[row]];
  return [states, column];
}

function draftsOf(table: CsvTable, choices: ColumnChoices): Draft[] {
  const place = `${table.name}:${table.headerLine}`;
  const variables = table.columns.map((cell) => ({ name: cellText(cell), states: [] }));
  if (variables.length > MAX_COLUMNS)
    throw new InputError(`${place}: ${variables.length} columns are too many; learn takes ${MAX_COLUMNS}`);
  const [discrete, continuous, ignore] = [choices.discrete, choices.continuous, choices.ignore].map(
    (names = []) => new Set(names.map((name) => variableIndex({ variables }, name))),
  );
  return variables.flatMap(({ name }, column): Draft[] => {
    const earlier = variables.findIndex((each) => each.name === name);
    if (name !== '' && earlier < column) {
      throw new InputError(
        `${place}: columns ${earlier + 1} and ${column + 1} are both "${name}"; the header must name each once`,
      );
    }
    if (discrete.has(column) && continuous.has(column))
      throw new InputError(`${name} cannot be both discrete and continuous`);
    if (ignore.has(column) || isWeightColumn(name)) return [];
    const choice = discrete.has(column) ? 'discrete' : continuous.has(column) ? 'continuous' : undefined;
    const mode = name === '' || (choice === undefined && looseName(name) === 'id') ? 'dropped' : 'spellings';
    return [{ name, column, choice, mode, codes: new Map(), firstLines: [], parts: [] }];
  });
}

/** Whether a column only tells its rows apart: by its name, by counting them, or by a text of its own for most. */
function isLabel(draft: Draft, { states }: Variable, column: Column): boolean {
  if (draft.choice !== undefined) return false;
  if (states.length > Math.max(FEW_VALUES, column.length / 2)) return true;
  if (column instanceof Int16Array) return false;
  return /[\W_](?:id|Id|ID)$|[a-z]I[dD]$/.test(draft.name) || column.every((value, row) => value === column[0] + row);
}

async function readDrafts(
  table: CsvTable,
  drafts: Draft[],
  numbers: NumberReader,
  pace: Pace,
): Promise<{ lines: Int32Array; logWeights: Float64Array; totals?: CsvRow }> {
  const weightAt = table.columns.findIndex((cell) => isWeightColumn(cellText(cell)));
  const [lines, logWeights]: ArrayLike<number>[][] = [[], []];
  let count = 0;
  let totals: CsvRow | undefined;
  for await (const rows of table.batches) {
    for (const { line, problem } of rows)
      if (problem !== undefined) throw new InputError(`${table.name}:${line}: ${problem}`);
    count += rows.length;
    totals ??= rows.find(totalsProblem);
    for (const draft of drafts) {
      if (draft.mode === 'spellings') addSpellings(draft, rows);
      else if (draft.mode === 'numbers') {
        draft.parts.push(
          Float64Array.from(rows, ({ cells, line }) => readNumber(table, numbers, draft, cells[draft.column], line)),
        );
      }
      if (draft.mode !== 'spellings' || draft.codes.size <= MAX_SPELLINGS) continue;
      if (draft.choice === 'discrete')
        throw new InputError(`${table.name}: ${draft.name} has more than ${MAX_SPELLINGS} states`);
      noticeMark(numbers, drafts);
      if (isMeasurement(draft, count)) becomeNumbers(table, numbers, draft);
      else Object.assign(draft, { mode: 'dropped', parts: [] });
    }
    lines.push(Int32Array.from(rows, (row) => row.line));
    if (weightAt >= 0)
      logWeights.push(rows.map(({ cells, line }) => logWeightOf(numbers, cells[weightAt], `${table.name}:${line}`)));
    await pace.report({ stage: 'reading', done: count });
  }
  if (count === 0) throw new InputError(`${table.name} has no rows below its header`);
  return { lines: joinParts(lines, Int32Array), logWeights: joinParts(logWeights, Float64Array), totals };
}

function noticeMark(numbers: NumberReader, drafts: readonly Draft[]): void {
  drafts.some((draft) => spellings(draft).some(numbers.notice));
}

export async function inferDataset(data: Data, name: string, choices: ColumnChoices, pace: Pace): Promise<Dataset> {
  const table = await openTable(tableSource(data), { name });
  try {
    const numbers = numberReader(table.delimiter);
    const drafts = draftsOf(table, choices);
    const { lines, logWeights, totals } = await readDrafts(table, drafts, numbers, pace);
    noticeMark(numbers, drafts);
    const variables: Variable[] = [];
    const columns: Column[] = [];
    const [unused, warnings]: string[][] = [[], []];
    for (const draft of drafts) {
      if (draft.mode === 'spellings' && spellings(draft).every(isMissing)) draft.mode = 'dropped';
      if (draft.mode === 'spellings' && isMeasurement(draft, lines.length)) becomeNumbers(table, numbers, draft);
      const [states, column] =
        draft.mode === 'spellings' ? discreteColumn(table, numbers, draft) : [[], joinParts(draft.parts, Float64Array)];
      const variable = { name: draft.name, states };
      if (draft.mode === 'dropped' || isLabel(draft, variable, column)) {
        unused.push(draft.name || `column ${draft.column + 1}`);
        continue;
      }
      const alike = states.filter((a) => states.some((b) => a !== b && a.toLowerCase() === b.toLowerCase()));
      if (alike.length > 0)
        warnings.push(`${draft.name} has states that differ only in letter case: ${quoteSome(alike)}`);
      variables.push(variable);
      columns.push(column);
    }
    if (totals && variables[0]?.name !== cellText(table.columns[0])) {
      throw new InputError(`${name}:${totals.line}: ${totalsProblem(totals)}`);
    }
    const why = 'they are empty, unnamed, or label the rows; a number with a unit is a label';
    if (unused.length > 0) warnings.push(`columns that are not used: ${quoteSome(unused)} (${why})`);
    if (variables.length === 0)
      throw new InputError(`${name} has no column to learn from: ${warnings.at(-1) ?? 'all are ignored'}`);
    const weights = logWeights.length > 0 ? weightsFromLogs(name, logWeights) : undefined;
    return { name, variables, columns, lines, weights, starts: [0], warnings };
  } finally {
    await table.close();
  }
}
