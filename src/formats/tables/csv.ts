/** A CSV file as a spreadsheet saves it: finds the separator and the header, and streams the rows below. */
import { InputError, nearestName, suggestion } from '../../model/errors.ts';
import { cellText, nameIndex } from './csv-cells.ts';
import { type CsvRow, rowBatches, type TableSource, wholeLines } from './csv-rows.ts';

export interface CsvOptions {
  /** The file's name, for messages. */
  readonly name?: string;
  /** Rows are time steps, so that an empty row is a missing reading and is not skipped. */
  readonly series?: boolean;
}

export interface CsvTable {
  readonly name: string;
  /** The cells of the header, up to the last that is not empty. */
  readonly columns: readonly string[];
  readonly headerLine: number;
  readonly delimiter: string;
  /** Can be read once. A row with no problem has a cell for every column. */
  readonly batches: AsyncIterable<CsvRow[]>;
  /** Lets go of the source, for a caller that will not read the batches. */
  close(): Promise<void>;
}

const DELIMITERS = [',', ';', '\t', '|'];
/** How far down the header may be. */
const MAX_HEADER_LINE = 50;

/** A possible header. The one with the highest rank is taken. */
interface HeaderCandidate {
  readonly row: CsvRow;
  readonly delimiter: string;
  readonly rank: number;
}

/** The number of cells up to the last that is not empty. */
function filledWidth({ cells }: CsvRow): number {
  return cells.findLastIndex((cell) => cell.trim() !== '') + 1;
}

/** The first line that names a variable. It needs no later line, so a stream's first row is answered at once. */
function headerByNames(
  rows: CsvRow[],
  delimiter: string,
  isName: (cell: string) => boolean,
): HeaderCandidate | undefined {
  const row = rows.find(({ cells }) => cells.some(isName));
  if (row === undefined) return undefined;
  // The earliest line wins, and then the most names. A single column takes the tab, so that a comma is a decimal mark.
  const rank = row.cells.filter(isName).length + (row.cells.length > 1 ? 0.5 : delimiter === '\t' ? 0.25 : 0);
  return { row, delimiter, rank: rank - row.line * 2 ** 32 };
}

/** The first line that is about as full as those below. The separator that makes most rows alike wins. */
function headerByShape(rows: CsvRow[], delimiter: string): HeaderCandidate | undefined {
  const filled = rows.filter((row) => filledWidth(row) > 0);
  const widths = filled.map(filledWidth).sort((a, b) => a - b);
  const usual = widths[Math.floor(widths.length * 0.75)];
  const named = ({ cells }: CsvRow): number => cells.filter((cell) => cell.trim() !== '').length;
  const maxNamed = Math.max(...filled.filter((row) => filledWidth(row) <= usual).map(named));
  const row = filled.find((each) => named(each) > maxNamed / 2 || (named(each) > 1 && filledWidth(each) >= usual));
  if (row === undefined) return undefined;
  const alike = filled.filter(({ line, cells }) => line >= row.line && cells.length === row.cells.length);
  return { row, delimiter, rank: usual > 1 ? alike.length + (delimiter === ',' ? 0 : 0.5) : 0 };
}

function noHeader(name: string, rows: CsvRow[], names: readonly string[] = []): InputError {
  const cells = rows.flatMap(({ line, cells }) => cells.slice(0, 20).map((cell) => ({ line, text: cellText(cell) })));
  if (cells.every(({ text }) => text === '')) return new InputError(`${name} is empty; it needs a header of names`);
  const near = cells.find(({ text }) => text.length > 1 && nearestName(text, names) !== undefined);
  if (near !== undefined) {
    const { line, text } = near;
    return new InputError(`${name}:${line}: no variable ${JSON.stringify(text)}${suggestion(text, names)}`);
  }
  const some = names.slice(0, 3).map((each) => JSON.stringify(each));
  return new InputError(`${name} has no header: none of its first lines names a variable, such as ${some.join(', ')}`);
}

/** Drops the header and empty rows, and marks ragged ones. */
async function* bodyRows(batches: AsyncIterable<CsvRow[]>, header: CsvRow, series: boolean): AsyncGenerator<CsvRow[]> {
  const width = filledWidth(header);
  const emptyRow = (line: number): CsvRow => ({ line, cells: new Array(width).fill('') });
  // Blank lines in a single column count as readings only once another reading follows them.
  let blanks = 0;
  for await (const batch of batches) {
    const rows: CsvRow[] = [];
    for (const row of batch) {
      const { line, cells } = row;
      if (line === header.line) continue;
      const filled = filledWidth(row);
      if (cells.length === 0 && series && header.cells.length === 1) blanks++;
      if (cells.length === 0 || (filled === 0 && !series)) continue;
      for (; blanks > 0; blanks--) rows.push(emptyRow(line - blanks));
      if (filled === 0) rows.push(emptyRow(line));
      else if (row.problem !== undefined || (filled <= width && cells.length >= width)) rows.push(row);
      else {
        const found = Math.max(filled, Math.min(cells.length, width));
        const problem = `the row has ${found} cell${found === 1 ? '' : 's'}, but the header has ${width}`;
        rows.push({ line, cells, problem });
      }
    }
    if (rows.length > 0) yield rows;
  }
}

/** The first lines as rows, under the separator that a line such as `sep=;` declares, or else under each usual one. */
function splitEachWay(lines: string[]): Promise<{ rows: CsvRow[]; delimiter: string }[]> {
  const declared = /^"?sep=(.)"?[,;\t]*$/i.exec(lines[0] ?? '')?.[1];
  const text = `${(declared ? lines.with(0, '') : lines).join('\n')}\n`;
  return Promise.all(
    (declared ? [declared] : DELIMITERS).map(async (delimiter) => {
      const rows: CsvRow[] = [];
      for await (const batch of rowBatches([text], delimiter, 1)) rows.push(...batch);
      return { rows, delimiter };
    }),
  );
}

/** Takes pieces until the header is certain. `text` is what has been taken, from the header's line on. */
async function findHeader(
  pieces: AsyncGenerator<string>,
  name: string,
  names?: readonly string[],
): Promise<HeaderCandidate & { text: string }> {
  const index = names && nameIndex(names);
  const isName = (cell: string): boolean => (index?.exact(cell) ?? index?.loose(cell)) !== undefined;
  for (let text = ''; ; ) {
    const next = await pieces.next();
    text = (text + (next.value ?? '')).replace(/^\uFEFF/, '');
    const lines = text.split('\n', MAX_HEADER_LINE + 1).slice(0, -1);
    const hasAllLines = next.done || lines.length === MAX_HEADER_LINE;
    if (!hasAllLines && names === undefined) continue;
    const splits = await splitEachWay(lines);
    const [best] = splits
      .flatMap(({ rows, delimiter: d }) => (names ? headerByNames(rows, d, isName) : headerByShape(rows, d)) ?? [])
      .sort((a, b) => b.rank - a.rank);
    if (best !== undefined) {
      const titleLength = lines.slice(0, best.row.line - 1).reduce((length, line) => length + line.length + 1, 0);
      return { ...best, text: text.slice(titleLength) };
    }
    if (!hasAllLines) continue;
    await pieces.return(undefined);
    const allRows = splits.flatMap(({ rows }) => rows);
    throw noHeader(name, allRows, names);
  }
}

/** Reads as far as the header: the first line with one of `names`, or without names the first that looks like one. */
export async function openTable(
  source: TableSource,
  { name = 'the table', series = false }: CsvOptions,
  names?: readonly string[],
): Promise<CsvTable> {
  const pieces = wholeLines(source, name);
  const close = async (): Promise<void> => void (await pieces.return(undefined));
  const { row, delimiter, text } = await findHeader(pieces, name, names);
  async function* fromHeader(): AsyncGenerator<string> {
    try {
      yield text;
      yield* pieces;
    } finally {
      await close();
    }
  }
  const batches = bodyRows(rowBatches(fromHeader(), delimiter, row.line), row, series);
  return { name, columns: row.cells.slice(0, filledWidth(row)), headerLine: row.line, delimiter, batches, close };
}
