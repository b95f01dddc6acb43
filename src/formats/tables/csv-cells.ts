/** What one cell means, and how text is written into one. */
import { InputError } from '../../model/errors.ts';
import { isMissing } from './missing-cells.ts';

const PLAIN_NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** Text that a spreadsheet would run as a formula, after any apostrophes, so that escaping can be undone. */
const FORMULA = /^'*(?:\s*[=+\-@]|[\t\r])/;
/** 1,234 and 1.234 are a fraction in one country and a thousand in the next. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
/** A number with grouped thousands: its whole part, the group separator, the decimal mark and the fraction. */
const GROUPED = /^([+-]?[1-9]\d{0,2}([.,'\s])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?$/;

function escapeFormula(text: string): string {
  return FORMULA.test(text) && !PLAIN_NUMBER.test(text) ? `'${text}` : text;
}

/** One cell of CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe. NaN is left empty. */
export function csvCell(value: string | number): string {
  if (typeof value === 'number') return Number.isNaN(value) ? '' : String(value);
  const text = escapeFormula(value);
  return /[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** One line of CSV, with its line feed. */
export function csvLine(cells: readonly (string | number)[]): string {
  return `${cells.map(csvCell).join(',') || '""'}\n`;
}

/** One line of a user's own table, whose cells stay as they are written unless a spreadsheet would run them. */
export function delimitedLine(cells: readonly string[], delimiter: string): string {
  const written = cells.map((cell) => {
    const text = cell[0] !== "'" && FORMULA.test(cell) && Number.isNaN(parseNumber(cell.trim())) ? `'${cell}` : cell;
    return text.includes(delimiter) || /["\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  });
  return `${written.join(delimiter) || '""'}\n`;
}

/** A cell without outer spaces, the quotes that follow such spaces, or the apostrophe that `csvCell` adds. */
export function cellText(cell: string): string {
  const trimmed = cell.trim();
  const text = trimmed !== cell && /^"[^"]*"$/.test(trimmed) ? trimmed.slice(1, -1) : trimmed;
  return text[0] === "'" && FORMULA.test(text) ? text.slice(1) : text;
}

/** What is left of a name when letter case, the kind of spaces and the encoding of accents are set aside. */
export function looseName(text: string): string {
  return text.normalize().trim().replace(/\s+/g, ' ').toLowerCase();
}

type DecimalMark = '.' | ',';

/** The decimal mark that a cell proves its file to use. */
function provenMark(text: string): DecimalMark | undefined {
  if (AMBIGUOUS.test(text) || Number.isNaN(parseNumber(text, '.'))) return undefined;
  const grouped = GROUPED.exec(text);
  if (!grouped) return /[.,]/.exec(text)?.[0] as DecimalMark | undefined;
  // In 1.234.567 the point groups the thousands, which leaves the comma.
  return (grouped[3] ?? { '.': ',', ',': '.' }[grouped[2]]) as DecimalMark | undefined;
}

/** A number with either decimal mark and any grouping of thousands, or NaN. `mark` settles 1,234 and 1.234. */
export function parseNumber(cell: string, mark: DecimalMark = cell.includes(',') ? ',' : '.'): number {
  const text = cell.replace('\u2212', '-');
  const grouped = AMBIGUOUS.test(text) && text.includes(mark) ? null : GROUPED.exec(text);
  const plain = grouped ? `${grouped[1].replaceAll(grouped[2], '')}.${grouped[4] ?? 0}` : text.replace(',', '.');
  return PLAIN_NUMBER.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : Number.NaN;
}

/** Tells a variable's own spellings of a missing cell. Among numbers, `-999` also stands for `-999.0`. */
export function ownMissingTest(spellings: Iterable<string>, holdsNumbers: boolean): (cell: string) => boolean {
  const texts = new Set(spellings);
  const values = new Set(holdsNumbers ? [...texts].map((text) => parseNumber(text)) : []);
  values.delete(Number.NaN);
  if (texts.size === 0) return () => false;
  return (cell) => texts.has(cellText(cell)) || (values.size > 0 && values.has(parseNumber(cellText(cell))));
}

/** Reads the numbers of one file, which has one decimal mark. */
export interface NumberReader {
  /** Takes the file's decimal mark from this cell, if it proves one. True once the mark is known. */
  notice(cell: string): boolean;
  /** NaN for a missing cell. */
  read(cell: string, name: string): number;
  /** A number with the file's decimal mark. */
  write(value: number): string;
}

function ambiguityError(text: string, reason = ''): InputError {
  const [fraction, thousands] = [text.replace(',', '.'), text.replace(/[.,]/, '')];
  // A fourth decimal cannot be a group of thousands.
  return new InputError(
    `"${text}" is ambiguous${reason}; write ${fraction}${fraction === text ? '0' : ''} or ${thousands}`,
  );
}

export function numberReader(delimiter: string): NumberReader {
  let proven: DecimalMark | undefined;
  /** By column, the first number such as 1.234 that was read as a fraction before the mark was known. */
  const guesses = new Map<string, string>();
  const withWholeNumbers = new Set<string>();
  const notice = (cell: string): boolean => {
    if (proven === undefined && /[.,]/.test(cell)) proven = provenMark(cellText(cell));
    return proven !== undefined;
  };
  /** Refuses a number such as 1.234 where its mark may well group thousands. */
  const checkWithoutMark = (text: string, name: string): void => {
    if (!AMBIGUOUS.test(text)) withWholeNumbers.add(name);
    else if (text.includes(',') && delimiter !== ';') throw ambiguityError(text);
    else if (!guesses.has(name)) guesses.set(name, text);
    const guess = guesses.get(name);
    if (delimiter === ';' && guess?.includes('.') && withWholeNumbers.has(name)) {
      throw ambiguityError(guess, ` among the whole numbers of ${name}`);
    }
  };
  /** Refuses a file whose decimal mark has turned out not to be the one that was guessed. */
  const checkGuesses = (mark: DecimalMark): void => {
    const wrong = [...guesses.values()].find((text) => !text.includes(mark));
    guesses.clear();
    if (wrong === undefined) return;
    throw ambiguityError(wrong, ` further up: it was read as a fraction, but here the decimal mark is "${mark}"`);
  };
  const read = (cell: string, name: string): number => {
    const plain = PLAIN_NUMBER.test(cell) && (proven === '.' || !AMBIGUOUS.test(cell)) ? Number(cell) : Number.NaN;
    const isSettled = proven === undefined ? delimiter !== ';' && !cell.includes('.') : guesses.size === 0;
    if (isSettled && Number.isFinite(plain)) return plain;
    const text = Number.isFinite(plain) ? cell : cellText(cell);
    if (isMissing(text)) return Number.NaN;
    notice(text);
    const value = Number.isFinite(plain) ? plain : parseNumber(text, proven);
    if (Number.isNaN(value)) throw new InputError(`${name} is continuous, and ${JSON.stringify(text)} is not a number`);
    if (proven === undefined) checkWithoutMark(text, name);
    else if (guesses.size > 0) checkGuesses(proven);
    return value;
  };
  const write = (value: number): string => String(value).replace('.', proven ?? (delimiter === ';' ? ',' : '.'));
  return { notice, read, write };
}

interface NameIndex {
  /** The index of the name that the cell spells out. */
  exact(cell: string): number | undefined;
  /** The index of the one name that a spreadsheet may have turned into this cell: TRUE for true, 1.0 for 1. */
  loose(cell: string): number | undefined;
}

export function nameIndex(names: readonly string[]): NameIndex {
  const exact = new Map(names.map((name, i) => [name, i]));
  for (const [i, name] of names.entries()) exact.set(escapeFormula(name), i);
  const keysOf = (text: string): (string | number)[] => {
    const value = parseNumber(text);
    return Number.isNaN(value) ? [looseName(text)] : [looseName(text), value];
  };
  // A key that two names share maps to undefined.
  const loose = new Map<string | number, number | undefined>();
  for (const [i, name] of names.entries())
    for (const key of keysOf(name)) loose.set(key, loose.has(key) ? undefined : i);
  return {
    exact: (cell) => exact.get(cell) ?? exact.get(cellText(cell)),
    loose(cell) {
      const [byText, byValue] = keysOf(cellText(cell)).map((key) => loose.get(key));
      return byText ?? byValue;
    },
  };
}
