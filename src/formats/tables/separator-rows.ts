/** Tells the empty rows that only space out a series from those that are missing readings. */
import type { CsvRow } from './csv-rows.ts';

function wholeNumberIn(row: CsvRow | undefined, column: number): number {
  const cell = row?.cells[column] ?? '';
  return /^\s*-?\d+\s*$/.test(cell) ? Number(cell) : Number.NaN;
}

/**
 * Drops the empty rows across which an extra column counts on by one, as from day 3 to day 4. Below a row with such a
 * number, an empty row therefore waits for the next row that is not empty.
 */
export async function* withoutSeparators(
  batches: AsyncIterable<CsvRow[]>,
  extraColumns: readonly number[],
): AsyncGenerator<CsvRow[]> {
  let above: CsvRow | undefined;
  let waiting: CsvRow[] = [];
  const counters = (): number[] => extraColumns.filter((column) => !Number.isNaN(wholeNumberIn(above, column)));
  for await (const batch of batches) {
    const rows: CsvRow[] = [];
    for (const row of batch) {
      if (row.cells.every((cell) => cell === '')) {
        (counters().length > 0 ? waiting : rows).push(row);
        continue;
      }
      if (waiting.length > 0) {
        // Another column may go up by one by chance, so none may have skipped a number.
        const steps = counters().map((column) => wholeNumberIn(row, column) - wholeNumberIn(above, column));
        if (!steps.includes(1) || steps.includes(waiting.length + 1)) for (const each of waiting) rows.push(each);
        waiting = [];
      }
      rows.push(row);
      above = row;
    }
    if (rows.length > 0) yield rows;
  }
  if (waiting.length > 0) yield waiting;
}
