/** Refuses the rows of a table that are not cases: totals, closing notes, and headers that are repeated or absent. */
import type { CsvTable } from '../../formats/tables/csv.ts';
import { cellText, parseNumber } from '../../formats/tables/csv-cells.ts';
import type { CsvRow } from '../../formats/tables/csv-rows.ts';
import { isSummaryLabel, isTotalLabel, summaryProblem } from '../../formats/tables/summary-rows.ts';
import { InputError } from '../../model/errors.ts';
import type { ColumnReader } from './column-reader.ts';
import type { Dataset } from './dataset.ts';
import { looksNumeric } from './labels.ts';

/** In a shorter table, a last row that is unlike those above is no surprise. */
const MIN_ROWS = 3;
/** How far a total may be from the sum of the rounded numbers that are shown, as a share of it. */
const SUM_TOLERANCE = 1e-3;

/** Whether the cells of a row, apart from its label, are filled in as those of the cases above it are. */
function isLikeACase(row: CsvRow, others: readonly ColumnReader[]): boolean {
  const textOf = ({ settings }: ColumnReader): string => cellText(row.cells[settings.index]);
  if (others.some((reader) => textOf(reader) === '')) return false;
  const seen = others.filter((reader) => reader.hasSeenBefore(row));
  return seen.length === others.length || seen.some((reader) => !looksNumeric(textOf(reader)));
}

/** Refuses a last row with a label that no other row has, if it is that of a summary, or if nothing stands beside it. */
export function checkLastRow(name: string, row: CsvRow, rowCount: number, readers: readonly ColumnReader[]): void {
  if (rowCount < MIN_ROWS) return;
  const filled = row.cells.filter((cell) => cell.trim() !== '').length;
  for (const reader of readers) {
    const label = cellText(row.cells[reader.settings.index]);
    if (label === '' || reader.hasSeenBefore(row) || reader.settings.keep.has(label)) continue;
    const repair = `, or if it is one, add --keep ${JSON.stringify(label)}`;
    const others = readers.filter((other) => other !== reader);
    if (isSummaryLabel(label) && !isLikeACase(row, others)) {
      throw new InputError(`${name}:${row.line}: ${summaryProblem(label)}${repair}`);
    }
    if (filled === 1 && others.length > 0 && reader.settings.index === 0 && /[\s:]/.test(label)) {
      throw new InputError(`${name}:${row.line}: this is a note, not a case; delete it${repair}`);
    }
  }
}

/** Refuses a header whose every name is also a cell of its column, or a number. Numbered columns are allowed. */
export function checkHeader({ name, headerLine }: CsvTable, readers: readonly ColumnReader[]): void {
  const named = readers.filter(({ settings }) => settings.name !== '');
  const numbers = named.map(({ settings }) => parseNumber(settings.name));
  const ascending = numbers.every((number, j) => number > (numbers[j - 1] ?? -Infinity));
  if (ascending && (numbers.length > 3 || numbers.every(Number.isInteger))) return;
  const isCell = ({ settings, spellings }: ColumnReader): boolean => spellings.includes(settings.name);
  if (named.length < 2 || !named.every((reader, j) => !Number.isNaN(numbers[j]) || isCell(reader))) return;
  const causes = 'either the table has no header of names, or the header is repeated further down';
  throw new InputError(`${name}:${headerLine}: this line looks like the rows below it; ${causes}`);
}

/** Whether in at least half of the numeric columns a row holds the sum of the other rows from `first` to `end`. */
function holdsSums({ variables, columns }: Dataset, row: number, first: number, end: number): boolean {
  const numeric = variables.flatMap(({ states }, v) => {
    const [cells, values] = [columns[v].subarray(first, end), states.map((state) => parseNumber(state))];
    const valueAt = (i: number): number => (states.length > 0 ? values[cells[i]] : cells[i]);
    const total = valueAt(row - first);
    const termAt = (i: number): number => (i === row - first ? 0 : valueAt(i) || 0);
    if (!Number.isFinite(total)) return [];
    // A sum that is no larger than its terms may be a coincidence. In most tables this ends the check after a few rows.
    const standsOut = cells.every((_, i) => 2 * Math.abs(termAt(i)) < Math.abs(total));
    return { total, termAt, standsOut };
  });
  if (!numeric.some(({ standsOut }) => standsOut)) return false;
  const sums = numeric.filter(({ total, termAt }) => {
    let sum = 0;
    for (let i = 0; i < end - first; i++) sum += termAt(i);
    return Math.abs(total - sum) <= SUM_TOLERANCE * Math.abs(total);
  });
  return sums.some(({ standsOut }) => standsOut) && 2 * sums.length >= numeric.length;
}

/** The first row of the group that the last row closes, if that and an earlier row have a label such as "Total". */
function lastGroupStart({ variables, columns }: Dataset): number {
  const v = variables.findIndex(({ states }, v) => isTotalLabel(states[columns[v].at(-1) as number] ?? ''));
  return v < 0 ? 0 : columns[v].lastIndexOf(columns[v].at(-1) as number, -2) + 1;
}

/** Refuses a first or last row that holds the sums of the others, whatever its label is. */
export function checkSums(data: Dataset): void {
  const { name, lines } = data;
  const last = lines.length - 1;
  for (const [row, first] of [
    [last, lastGroupStart(data)],
    [0, 0],
  ]) {
    if (!holdsSums(data, row, first, lines.length)) continue;
    throw new InputError(`${name}:${lines[row]}: this is a row of totals, the sums of other rows; delete it`);
  }
}
