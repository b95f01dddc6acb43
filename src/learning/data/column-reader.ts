/** Reads one column of a table that comes with no model, and decides from its cells what kind of variable it is. */
import { cellText, type NumberReader, ownMissingTest, parseNumber } from '../../formats/tables/csv-cells.ts';
import type { CsvRow } from '../../formats/tables/csv-rows.ts';
import { isMissing } from '../../formats/tables/missing-cells.ts';
import { isSummaryLabel, summaryProblem } from '../../formats/tables/summary-rows.ts';
import { largest } from '../../math/log-space.ts';
import { InputError, quoteSome } from '../../model/errors.ts';
import { type DataColumn, joinChunks } from './dataset.ts';
import { haveLeadingZeros, isTruthValue, judgeMarker, looksNumeric, mustKeepSpelling } from './labels.ts';

/** What the user has said about one column. */
export interface ColumnSettings {
  readonly name: string;
  readonly index: number;
  readonly kind?: 'discrete' | 'continuous';
  /** Further spellings of a missing cell. */
  readonly missing: ReadonlySet<string>;
  /** Spellings that are states, exactly as they are written. */
  readonly keep: ReadonlySet<string>;
}

/** A column of numbers with more values than this is continuous. */
const FEW_VALUES = 10;
const MAX_SPELLINGS = 1000;
/** Among fewer rows, measurements can be close together and all different by chance. */
const MIN_ROWS_OF_SHUFFLED_NUMBERS = 50;
/** Among numbers, a dash is a missing cell in one spreadsheet and 0 in the next. */
const DASH = /^[-\u2013\u2014]+$/;
/** What surveys and instruments write for a missing number. */
const MISSING_CODES = [-99999, -9999, -999, -99, 999, 9999, 99999];
const FORMULA_ERROR = /^#(?:DIV\/0!|VALUE!|REF!|NAME\?|NUM!)$/;

/** Whether a column counts the rows, or gives each a whole number of its own and uses most of those in their range. */
function numbersTheRows(column: Float64Array): boolean {
  if (column.every((value, row) => value === column[0] + row)) return true;
  if (column.length < MIN_ROWS_OF_SHUFFLED_NUMBERS || !column.every(Number.isInteger)) return false;
  const lowest = column.reduce((a, b) => Math.min(a, b));
  const taken = new Uint8Array(2 * column.length);
  return column.every((value) => value - lowest < taken.length && taken[value - lowest]++ === 0);
}

/** A number such as -999 that lies further from the column's other numbers than they do from each other. */
function missingCodeIn(column: Float64Array): number | undefined {
  return MISSING_CODES.find((code) => {
    if (!column.includes(code)) return false;
    const others = column.filter((value) => value !== code && !Number.isNaN(value));
    const [low, high] = [others.reduce((a, b) => Math.min(a, b), Infinity), largest(others)];
    return high > low && Math.max(low - code, code - high) > high - low;
  });
}

/** It codes each spelling until there are too many, and then holds numbers or is dropped. */
export class ColumnReader {
  mode: 'spellings' | 'numbers' | 'dropped' = 'spellings';
  /** What was decided without being sure, and how to overrule it. */
  readonly doubts: string[] = [];
  private readonly codes = new Map<string, number>();
  /** For each spelling, the line on which it first appears. */
  private readonly firstLines: number[] = [];
  private chunks: ArrayLike<number>[] = [];
  private readonly isOwnMissingNumber: (cell: string) => boolean;

  constructor(
    private readonly tableName: string,
    private readonly numbers: NumberReader,
    readonly settings: ColumnSettings,
  ) {
    this.isOwnMissingNumber = ownMissingTest(settings.missing, true);
    if (settings.name === '') this.mode = 'dropped';
  }

  get spellings(): string[] {
    return [...this.codes.keys()].map(cellText);
  }

  get hasTooManySpellings(): boolean {
    return this.mode === 'spellings' && this.codes.size > MAX_SPELLINGS;
  }

  /** Whether the row's cell is known to be in an earlier row too. */
  hasSeenBefore({ cells, line }: CsvRow): boolean {
    return this.firstLines[this.codes.get(cells[this.settings.index]) ?? -1] < line;
  }

  add(rows: readonly CsvRow[]): void {
    if (this.mode === 'spellings') this.chunks.push(this.encode(rows));
    if (this.mode !== 'numbers') return;
    const { index } = this.settings;
    this.chunks.push(Float64Array.from(rows, ({ cells, line }) => this.readNumber(cells[index], line)));
  }

  /** Decides what a column with too many spellings is, from the rows so far. */
  stopListing(rowCount: number): void {
    if (this.settings.kind === 'discrete') {
      throw new InputError(`${this.tableName}: ${this.settings.name} has more than ${MAX_SPELLINGS} states`);
    }
    if (this.isMeasurement(rowCount)) this.convertToNumbers();
    else [this.mode, this.chunks] = ['dropped', []];
  }

  /** The column's states and cells, or nothing if it is empty or only labels the rows. */
  finish(rowCount: number): [string[], DataColumn] | undefined {
    if (this.mode === 'dropped' || this.labels.length === 0) return undefined;
    if (this.mode === 'spellings' && this.isMeasurement(rowCount)) this.convertToNumbers();
    const chosen = this.settings.kind !== undefined;
    if (this.mode === 'numbers') {
      const column = joinChunks(this.chunks, Float64Array);
      const code = missingCodeIn(column);
      if (code !== undefined) {
        const repair = `if it stands for a missing cell, add ${this.option('missing', String(code))}`;
        this.doubts.push(`${code} is taken as a number of ${this.settings.name}, far from all its others; ${repair}`);
      }
      return chosen || !numbersTheRows(column) ? [[], column] : undefined;
    }
    const [states, column] = this.toStates();
    if (!chosen && states.length > Math.max(FEW_VALUES, rowCount / 2)) return undefined;
    this.refuseFormulaErrors(states);
    return [states, column];
  }

  /** The spellings that do not stand for a missing cell in any column. */
  private get labels(): string[] {
    const { keep, missing } = this.settings;
    return this.spellings.filter((text) => keep.has(text) || !(isMissing(text) || missing.has(text)));
  }

  /** The option that applies `text` to this column, as it would be typed. */
  private option(flag: 'keep' | 'missing', text: string): string {
    return `--${flag} ${JSON.stringify(`${this.settings.name}=${text}`)}`;
  }

  private errorAt(line: number, problem: string): InputError {
    return new InputError(`${this.tableName}:${line}: column ${this.settings.index + 1}: ${problem}`);
  }

  private encode(rows: readonly CsvRow[]): ArrayLike<number> {
    const { codes, firstLines } = this;
    const { index } = this.settings;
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
      return this.mode !== 'spellings' && this.isOwnMissingNumber(cell)
        ? Number.NaN
        : this.numbers.read(cell, this.settings.name);
    } catch (error) {
      throw this.errorAt(line, isSummaryLabel(cell) ? summaryProblem(cell) : (error as Error).message);
    }
  }

  /** Numbers with a stray word among them are still numbers, so that the word is reported. */
  private isMeasurement(rowCount: number): boolean {
    const { name, kind } = this.settings;
    if (kind !== undefined) return kind === 'continuous';
    const { labels } = this;
    const values = new Set(labels.filter(looksNumeric).map((text) => parseNumber(text)));
    const words = labels.filter((text) => !looksNumeric(text)).length;
    if (values.size <= FEW_VALUES) {
      const measured = [...values].some((value) => !Number.isInteger(value)) && values.size > rowCount / 2;
      return words === 0 && measured;
    }
    if (!haveLeadingZeros(labels)) return words <= values.size / 5;
    this.doubts.push(`${name} has leading zeros, so its numbers are taken as labels; --continuous overrules that`);
    return false;
  }

  private convertToNumbers(): void {
    this.mode = 'numbers';
    const values = [...this.codes.keys()].map((cell, code) => this.readNumber(cell, this.firstLines[code]));
    this.chunks = this.chunks.map((chunk) => Float64Array.from(chunk, (code) => values[code]));
  }

  /** The spellings that are states: the labels, and the words such as NA that the labels show to be states too. */
  private stateSpellings(): Set<string> {
    const { keep, missing } = this.settings;
    const { labels } = this;
    const states = new Set(labels);
    for (const word of new Set(this.spellings)) {
      if (states.has(word) || missing.has(word)) continue;
      const { isState, certain } = judgeMarker(word, labels);
      if (isState) states.add(word);
      if (!certain) this.noteDoubt(word, isState);
    }
    const words = [...new Set(labels)].filter((text) => !looksNumeric(text));
    if (words.length === 1 && states.size > 1 && DASH.test(words[0]) && !keep.has(words[0]))
      this.noteDoubt(words[0], true);
    return states;
  }

  private noteDoubt(word: string, isState: boolean): void {
    const { name } = this.settings;
    const choice = isState
      ? `as a state of ${name}; if it is a missing cell, add ${this.option('missing', word)}`
      : `as a missing cell of ${name}; if it is a state, add ${this.option('keep', word)}`;
    this.doubts.push(`${JSON.stringify(word)} is taken ${choice}`);
  }

  /** Plain numbers are named by their value, so that 1 and 1.0 are one state. So are true and TRUE. */
  private toStates(): [string[], Int16Array] {
    const { keep } = this.settings;
    const texts = this.spellings;
    const used = this.stateSpellings();
    const numeric = [...used].every(looksNumeric);
    const byValue = numeric && !mustKeepSpelling([...used]) && ![...keep].some((text) => used.has(text));
    const names = texts.map((text, code) => {
      if (!used.has(text)) return undefined;
      if (byValue) return String(this.readNumber(text, this.firstLines[code]));
      if (keep.has(text) || !isTruthValue(text)) return text.normalize();
      return texts.find((other) => !keep.has(other) && other.toLowerCase() === text.toLowerCase());
    });
    const states = [...new Set(names.filter((name) => name !== undefined))].sort();
    if (numeric) states.sort((a, b) => parseNumber(a) - parseNumber(b));
    if (byValue) this.noteMergedNumbers(texts, names);
    const stateOf = Int16Array.from(names, (name) => (name === undefined ? -1 : states.indexOf(name)));
    const column = joinChunks(this.chunks, Int16Array);
    for (let row = 0; row < column.length; row++) column[row] = stateOf[column[row]];
    return [states, column];
  }

  private noteMergedNumbers(texts: readonly string[], names: readonly (string | undefined)[]): void {
    const second = names.findIndex((name, code) => name !== undefined && texts[names.indexOf(name)] !== texts[code]);
    if (second < 0) return;
    const pair = quoteSome([texts[names.indexOf(names[second])], texts[second]]);
    const repair = `if they differ, add ${this.option('keep', texts[second])}`;
    this.doubts.push(`equal numbers such as ${pair} are taken as one state of ${this.settings.name}; ${repair}`);
  }

  private refuseFormulaErrors(states: readonly string[]): void {
    const error = states.find((state) => FORMULA_ERROR.test(state) && !this.settings.keep.has(state));
    if (error === undefined) return;
    const problem = `${error} is the error of a formula; correct it, or add ${this.option('missing', error)}`;
    throw this.errorAt(this.firstLines[this.spellings.indexOf(error)], problem);
  }
}
