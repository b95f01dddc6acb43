/** Reads a table that comes with no model into a variable for each column. */

import { type CsvTable, openTable } from '../../formats/tables/csv.ts';
import { cellText, type NumberReader, numberReader } from '../../formats/tables/csv-cells.ts';
import type { CsvRow } from '../../formats/tables/csv-rows.ts';
import { isTotalLabel, summaryProblem } from '../../formats/tables/summary-rows.ts';
import { InputError, quoteSome } from '../../model/errors.ts';
import { variableIndex } from '../../model/evidence.ts';
import type { Variable } from '../../model/types.ts';
import type { LearningContext, LearningOptions } from '../options.ts';
import { ColumnReader } from './column-reader.ts';
import { checkMagnitudes } from './column-scale.ts';
import { type Data, type DataColumn, type Dataset, RowCollector, tableSource } from './dataset.ts';
import { LogWeightColumn } from './log-weights.ts';
import { checkHeader, checkLastRow, checkSums } from './stray-rows.ts';

export interface ColumnChoices {
  /** Columns of numbers that are states, however many they are. */
  readonly discrete?: readonly string[];
  /** Columns of numbers that are measurements, however few they are. */
  readonly continuous?: readonly string[];
  readonly ignore?: readonly string[];
  /** Further spellings of a missing cell: `-999` for every column, or `Age=-999` for one. */
  readonly missing?: readonly string[];
  /** Spellings that are states as they are written: `NA` for every column, or `Region=NA` for one. */
  readonly keep?: readonly string[];
}

export const MAX_COLUMNS = 2000;
const NAME_OF_AN_ID = /(?:^|[\W_])(?:id|Id|ID)$|[a-z]I[dD]$/;

/** For each column, the spellings that are given for it or for all. */
function spellingsByColumn(variables: readonly Variable[], given: readonly string[] = []): Set<string>[] {
  const spellings = variables.map(() => new Set<string>());
  for (const entry of given.map(String)) {
    const name = variables.find((each) => entry.startsWith(`${each.name}=`))?.name ?? /^(.+?)=/.exec(entry)?.[1];
    if (name === undefined) for (const each of spellings) each.add(entry);
    else spellings[variableIndex({ variables }, name)].add(entry.slice(name.length + 1));
  }
  return spellings;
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
  const [missing, keep] = [choices.missing, choices.keep].map((given) => spellingsByColumn(variables, given));
  return variables.flatMap(({ name }, index) => {
    const earlier = variables.findIndex((each) => each.name === name);
    if (name !== '' && earlier < index) {
      const problem = `columns ${earlier + 1} and ${index + 1} are both "${name}"`;
      throw new InputError(`${place}: ${problem}; the header must name each once`);
    }
    if (discrete.has(index) && continuous.has(index)) {
      throw new InputError(`${name} cannot be both discrete and continuous or binned`);
    }
    if (ignore.has(index)) return [];
    const kind = discrete.has(index) ? 'discrete' : continuous.has(index) ? 'continuous' : undefined;
    return new ColumnReader(table.name, numbers, { name, index, kind, missing: missing[index], keep: keep[index] });
  });
}

/** The column of log weights, unless the user has made it a variable or left it out. */
function logWeightsOf(
  table: CsvTable,
  readers: readonly ColumnReader[],
  chosen?: string | false,
): LogWeightColumn | undefined {
  const column = LogWeightColumn.among(table.columns.map(cellText), chosen, table.name);
  const isUndecided = readers.some(({ settings }) => settings.index === column?.index && settings.kind === undefined);
  return column?.isChosen || isUndecided ? column : undefined;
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
    const { name, index, kind } = reader.settings;
    const finished = reader.finish(rowCount);
    if (!finished) {
      unused.push(name || `column ${index + 1}`);
      continue;
    }
    const [states, column] = finished;
    warnings.push(...reader.doubts);
    const alike = states.filter((a) => states.some((b) => a !== b && a.toLowerCase() === b.toLowerCase()));
    if (alike.length > 0) warnings.push(`${name} has states that differ only in letter case: ${quoteSome(alike)}`);
    if (kind === undefined && NAME_OF_AN_ID.test(name)) {
      warnings.push(`${name} is taken as a variable; if it only identifies rows, add --ignore ${JSON.stringify(name)}`);
    }
    const missing = [...reader.settings.missing].filter((text) => !states.includes(text));
    variables.push({ name, states, ...(missing.length > 0 && { missing }) });
    columns.push(column);
  }
  const why =
    'they are empty, unnamed, or label the rows; a number with a unit is a label; --discrete or --continuous keeps one';
  if (unused.length > 0) warnings.unshift(`columns that are not used: ${quoteSome(unused)} (${why})`);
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
    let readers = columnReadersOf(table, numbers, options);
    const logWeights = logWeightsOf(table, readers, options.logWeights);
    const isVariable = ({ settings }: ColumnReader): boolean => settings.index !== logWeights?.index;
    if (logWeights?.isChosen) readers = readers.filter(isVariable);
    const rows = new RowCollector(name, context);
    let totals: CsvRow | undefined;
    let last: CsvRow | undefined;
    for await (const batch of table.batches) {
      const bad = batch.find(({ problem }) => problem !== undefined);
      if (bad) throw new InputError(`${name}:${bad.line}: ${bad.problem}`);
      totals ??= batch.find(({ cells }) => isTotalLabel(cells[0]));
      last = batch.at(-1);
      for (const reader of readers) {
        reader.add(batch);
        if (!reader.hasTooManySpellings) continue;
        detectDecimalMark(numbers, readers);
        reader.stopListing(rows.count + batch.length);
      }
      const lines = batch.map(({ line }) => line);
      logWeights?.add(
        batch.map(({ cells }) => cells),
        lines,
      );
      await rows.add(lines);
    }
    const lines = rows.finish();
    const { weights, warnings: weightWarnings = [] } = logWeights?.finish() ?? {};
    if (weights) readers = readers.filter(isVariable);
    checkHeader(table, readers);
    checkLastRow(name, last as CsvRow, rows.count, readers);
    detectDecimalMark(numbers, readers);
    const { variables, columns, warnings } = finishColumns(readers, rows.count);
    // "Total" is no state in a first column that only labels the rows.
    const first = readers.find(({ settings }) => settings.index === 0)?.settings;
    if (totals && first && first.name !== variables[0]?.name && !first.keep.has(cellText(totals.cells[0]))) {
      throw new InputError(`${name}:${totals.line}: ${summaryProblem(totals.cells[0])}`);
    }
    if (variables.length === 0) {
      throw new InputError(`${name} has no column to learn from: ${warnings[0] ?? 'all are ignored'}`);
    }
    const allWarnings = [...warnings, ...weightWarnings];
    const dataset = { name, variables, columns, lines, weights, seriesStarts: [0], warnings: allWarnings };
    checkMagnitudes(dataset);
    checkSums(dataset);
    return dataset;
  } finally {
    await table.close();
  }
}
