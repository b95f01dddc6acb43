/** From chunks of a CSV file to numbered rows of cells. Nothing here knows about headers. */
import type { ParseResult } from 'papaparse';
import { InputError } from '../../model/errors.ts';

/** The text of a CSV file, whole or in chunks. Bytes are UTF-8. */
export type TableSource = string | Uint8Array | AsyncIterable<string | Uint8Array>;

export interface CsvRow {
  /** The line on which the row starts, from 1. */
  readonly line: number;
  /** None for a blank line. */
  readonly cells: string[];
  /** Why the cells cannot be trusted. */
  readonly problem?: string;
}

/**
 * Parses whole lines, and leaves out a last row whose quote is still open. `firstBadRow` is the index of the first row
 * that has text after a closing quote.
 */
type ParseLines = (text: string, delimiter: string) => { data: string[][]; firstBadRow?: number };

/** Small enough that the garbage collector frees a batch's cells in its young generation. */
const PIECE_LENGTH = 2 ** 16;
const MAX_LINE_LENGTH = 2 ** 26;
/** A quote that stays open for this many characters is taken to be a mistake. */
const MAX_QUOTE_LENGTH = 2 ** 20;

let parser: Promise<ParseLines> | undefined;

async function loadParser(): Promise<ParseLines> {
  const { default: papaparse } = await import('papaparse');
  return (text, delimiter) => {
    // papaparse drops a leading byte-order mark. One that is here comes from the middle of the file, and must stay.
    const input = text[0] === '\uFEFF' ? `\uFEFF${text}` : text;
    const results: ParseResult<string[]>[] = [];
    const result = papaparse.parse<string[]>(input, { delimiter, newline: '\n', complete: (all) => results.push(all) });
    // The last row is either the empty one after the last line feed, or the one with the open quote.
    const data = result.data.slice(0, -1);
    // papaparse holds both of its results from V8's old generation. Unless they are emptied, every row is copied there.
    for (const each of [result, ...results]) each.data.length = 0;
    return { data, firstBadRow: result.errors.find(({ code }) => code !== 'MissingQuotes')?.row };
  };
}

async function* decode(source: TableSource, name: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const text = (bytes?: Uint8Array): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new InputError(`${name} is not UTF-8 text (UTF-16, a code page or a workbook?); save it as "CSV UTF-8"`);
    }
  };
  for await (const chunk of typeof source === 'string' || source instanceof Uint8Array ? [source] : source) {
    for (let at = 0; at < chunk.length; at += PIECE_LENGTH) {
      yield typeof chunk === 'string'
        ? chunk.slice(at, at + PIECE_LENGTH)
        : text(chunk.subarray(at, at + PIECE_LENGTH));
    }
  }
  yield text();
}

/** The text in pieces of whole lines, each ended by a line feed, as soon as they arrive. */
export async function* wholeLines(source: TableSource, name: string): AsyncGenerator<string> {
  let rest = '';
  let afterReturn = false;
  for await (const raw of decode(source, name)) {
    if (raw === '') continue;
    const text = (afterReturn && raw[0] === '\n' ? raw.slice(1) : raw).replace(/\r\n?/g, '\n');
    afterReturn = raw.endsWith('\r');
    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) yield rest + text.slice(0, end);
    rest = end > 0 ? text.slice(end) : rest + text;
    if (rest.length > MAX_LINE_LENGTH)
      throw new InputError(`${name} has a line of more than ${MAX_LINE_LENGTH} characters`);
  }
  if (rest !== '') yield `${rest}\n`;
}

/** Takes each line as a row of its own, so that a stray quote spoils one row and not all that follow. */
function rowsByLine(parse: ParseLines, text: string, delimiter: string, firstLine: number): CsvRow[] {
  const lines = text.slice(0, -1).split('\n');
  return lines.map((content, i) => {
    const line = firstLine + i;
    const { data, firstBadRow } = parse(`${content}\n`, delimiter);
    if (data.length === 1 && firstBadRow === undefined)
      return { line, cells: content.trim() === '' && data[0].length === 1 ? [] : data[0] };
    return { line, cells: [content], problem: 'a quote is not closed at the end of its cell' };
  });
}

/** The rows of pieces of whole lines, a batch for each piece. */
export async function* rowBatches(
  pieces: AsyncIterable<string> | Iterable<string>,
  delimiter: string,
  firstLine: number,
): AsyncGenerator<CsvRow[]> {
  parser ??= loadParser();
  const parse = await parser;
  let line = firstLine;
  // The lines from the start of a row whose quote the next piece may close.
  let open = '';
  for await (const piece of pieces) {
    const text = open + piece;
    const { data, firstBadRow } = parse(text, delimiter);
    const quoted = text.includes('"');
    // A spreadsheet's empty cell in a table of one column is "", which the parser cannot tell from a blank line.
    const lines = quoted ? text.split('\n') : [];
    const multiline = lines.length - 1 > data.length;
    const start = line;
    const rows: CsvRow[] = [];
    const goodRows = firstBadRow ?? data.length;
    for (let i = 0; i < goodRows; i++) {
      const cells = data[i];
      const blank = cells.length === 1 && (quoted ? lines[line - start] : cells[0]).trim() === '';
      rows.push({ line, cells: blank ? [] : cells });
      line += multiline ? cells.join('').split('\n').length : 1;
    }
    open = lines.slice(line - start).join('\n');
    if (firstBadRow !== undefined || open.length > MAX_QUOTE_LENGTH) {
      yield rows.concat(rowsByLine(parse, open, delimiter, line));
      line = start + lines.length - 1;
      open = '';
    } else yield rows;
  }
  if (open !== '') yield rowsByLine(parse, open, delimiter, line);
}
