/** The lexer of the text formats: a cursor that reads words and numbers in place, and makes no tokens. */
import { InputError } from '../../model/errors.ts';
import { checkLimit, LIMITS } from '../../model/limits.ts';
import { within } from '../../model/spec/shape.ts';

export interface Syntax {
  /** Characters that end a bare word. */
  readonly marks: string;
  /** What starts a comment to the end of the line. A format with `//` also has block comments. */
  readonly comment: '//' | '%' | '#';
}

const SPACE = 0x20;
const QUOTE = 0x22;
const STAR = 0x2a;
const PLUS = 0x2b;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const SLASH = 0x2f;
const ZERO = 0x30;
const BACKSLASH = 0x5c;
/** A whole number of up to this many digits is exact in float64. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const NUMBER = /[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?/iy;

export class Scanner {
  /** The next character to read. An error is reported at the line of this one. */
  at = 0;
  /** By ASCII code, 1 for the characters that end a bare word. */
  private readonly wordEnds = new Uint8Array(128).fill(1, 0, SPACE + 1);
  /** What `fill` read last. */
  buffer = new Float64Array(16);

  constructor(
    readonly text: string,
    private readonly syntax: Syntax,
  ) {
    for (const mark of syntax.marks) this.wordEnds[mark.charCodeAt(0)] = 1;
  }

  /** Moves past spaces and comments, and returns the next character's code, or -1 at the end. */
  skip(): number {
    const { text } = this;
    const opener = this.syntax.comment.charCodeAt(0);
    for (let at = this.at; at < text.length; ) {
      const code = text.charCodeAt(at);
      if (code <= SPACE || code === 0xa0 || code === 0xfeff) at++;
      else if (code === opener && (code !== SLASH || text.charCodeAt(at + 1) === SLASH)) at = this.endOfLine(at);
      else if (code === opener && text.charCodeAt(at + 1) === STAR) {
        this.at = at;
        at = text.indexOf('*/', at + 2) + 2;
        if (at === 1) throw new InputError('this comment is never closed');
      } else {
        this.at = at;
        return code;
      }
    }
    this.at = text.length;
    return -1;
  }

  private endOfLine(from: number): number {
    let at = from;
    while (at < this.text.length && this.text[at] !== '\n' && this.text[at] !== '\r') at++;
    return at;
  }

  get done(): boolean {
    return this.skip() < 0;
  }

  sees(mark: string): boolean {
    return this.skip() === mark.charCodeAt(0);
  }

  accept(mark: string): boolean {
    const seen = this.sees(mark);
    if (seen) this.at++;
    return seen;
  }

  expect(mark: string): void {
    if (!this.accept(mark)) this.unexpected(`"${mark}"`);
  }

  unexpected(wanted: string): never {
    if (this.done) throw new InputError(`expected ${wanted}, but the file ends here; is it cut off?`);
    const found = this.text.slice(this.at, Math.min(this.at + 40, Math.max(this.at + 1, this.endOfWord(this.at))));
    throw new InputError(`expected ${wanted}, not ${JSON.stringify(found)}`);
  }

  private endsWord(at: number): boolean {
    if (at >= this.text.length) return true;
    const code = this.text.charCodeAt(at);
    if (code >= 128) return code === 0xa0;
    if (code !== SLASH || this.syntax.comment !== '//') return this.wordEnds[code] === 1;
    const next = this.text.charCodeAt(at + 1);
    return next === SLASH || next === STAR;
  }

  private endOfWord(from: number): number {
    let at = from;
    while (!this.endsWord(at)) at++;
    return at;
  }

  /** Whether a bare or quoted name comes next. */
  seesName(): boolean {
    return this.skip() === QUOTE || !this.endsWord(this.at);
  }

  /** A bare word, or text in quotes, where a backslash escapes a quote or a backslash. */
  name(wanted = 'a name'): string {
    if (!this.seesName()) this.unexpected(wanted);
    const { text, at: start } = this;
    if (text.charCodeAt(start) !== QUOTE) {
      this.at = this.endOfWord(start);
      return text.slice(start, this.at);
    }
    let at = start + 1;
    while (at < text.length && text.charCodeAt(at) !== QUOTE) at += text.charCodeAt(at) === BACKSLASH ? 2 : 1;
    if (at >= text.length) throw new InputError('this quote is never closed; is the file cut off?');
    this.at = at + 1;
    return text.slice(start + 1, at).replace(/\\(["\\])/g, '$1');
  }

  /** What a sticky pattern matches next. */
  match(pattern: RegExp, wanted: string): string {
    this.skip();
    const start = this.at;
    pattern.lastIndex = start;
    if (!pattern.test(this.text)) this.unexpected(wanted);
    this.at = pattern.lastIndex;
    return this.text.slice(start, this.at);
  }

  /** Names, with or without commas, and the `mark` that closes their list. */
  namesUntil(mark: string): string[] {
    const names: string[] = [];
    while (!this.accept(mark)) if (!this.accept(',')) names.push(this.name(`a name or "${mark}"`));
    return names;
  }

  /** Takes a lower-case word, written in any case, if it comes next. */
  keyword(word: string): boolean {
    this.skip();
    const end = this.at + word.length;
    const seen = this.text.slice(this.at, end).toLowerCase() === word && !/\w/.test(this.text.charAt(end));
    if (seen) this.at = end;
    return seen;
  }

  /** Takes `literal` if it comes next and ends a word. */
  literal(literal: string): boolean {
    this.skip();
    const seen = this.text.startsWith(literal, this.at) && this.endsWord(this.at + literal.length);
    if (seen) this.at += literal.length;
    return seen;
  }

  /** Moves past free text and the `mark` that ends it. A mark between quotes does not count. */
  skipPast(mark: string): void {
    const { text } = this;
    while (!this.accept(mark)) {
      if (this.done) this.unexpected(`"${mark}"`);
      if (text.charCodeAt(this.at) === QUOTE) this.name();
      else this.at++;
    }
  }

  seesNumber(): boolean {
    const code = this.skip();
    return (code >= ZERO && code <= ZERO + 9) || code === POINT || code === MINUS || code === PLUS;
  }

  /** The decimal number that starts here, whatever follows it. */
  leadingNumber(wanted = 'a number'): number {
    const spelling = this.match(NUMBER, wanted);
    const value = Number(spelling);
    if (Number.isFinite(value)) return value;
    throw new InputError(`the number ${spelling.slice(0, 40)} is too large`);
  }

  number(wanted = 'a number'): number {
    this.skip();
    const start = this.at;
    const value = this.leadingNumber(wanted);
    if (this.endsWord(this.at)) return value;
    this.at = start;
    return this.unexpected(wanted);
  }

  /** A whole number from 0 to `max`. */
  count(wanted: string, max = Number.MAX_SAFE_INTEGER): number {
    const value = this.number(wanted);
    if (Number.isInteger(value) && value >= 0 && value <= max) return value;
    const range = max < Number.MAX_SAFE_INTEGER ? ` from 0 to ${max}` : '';
    throw new InputError(`expected ${wanted}${range}, not ${value}`);
  }

  /**
   * Reads plain decimals that spaces or commas separate into `buffer`, up to index `end`, and returns where it got to.
   * This is the inner loop of every reader; it leaves signs, exponents, comments and errors to `number`.
   */
  private plainNumbers(from: number, end: number): number {
    const { text, buffer, wordEnds } = this;
    let length = from;
    let mantissa = 0;
    let digits = 0;
    let point = -1;
    for (let at = this.at; at < text.length && length < end; at++) {
      const code = text.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) {
        mantissa = mantissa * 10 + (code - ZERO);
        digits++;
      } else if (code === POINT && point < 0) point = digits;
      else if (digits > 0) {
        if (digits > EXACT_DIGITS || code >= wordEnds.length || wordEnds[code] === 0) break;
        // Both operands are exact, so their quotient is the correctly rounded value.
        buffer[length++] = mantissa / POWERS_OF_TEN[point < 0 ? 0 : digits - point];
        this.at = code === COMMA ? at + 1 : at;
        if (code > SPACE && code !== COMMA) break;
        mantissa = digits = 0;
        point = -1;
      } else if (code > SPACE || point >= 0) break;
    }
    return length;
  }

  /** Reads up to `max` numbers, with or without commas, into `buffer`, and returns their count. */
  fill(max = Number.MAX_SAFE_INTEGER): number {
    for (let length = 0; ; ) {
      length = this.plainNumbers(length, Math.min(max, this.buffer.length));
      if (length === max) return length;
      if (length > 0) this.accept(',');
      if (!this.seesNumber()) return length;
      if (length === this.buffer.length) {
        checkLimit('numbers in a table', length + 1, LIMITS.tableEntries);
        const larger = new Float64Array(2 * length);
        larger.set(this.buffer);
        this.buffer = larger;
      }
      this.buffer[length++] = this.number();
    }
  }

  numbers(max?: number): Float64Array {
    const length = this.fill(max);
    return this.buffer.slice(0, length);
  }
}

/** The file and the line of a position in the text, such as "alarm.bif:212". */
export function placeOf(text: string, fileName: string, at: number): string {
  let line = 1;
  for (let i = 0; i < Math.min(at, text.length - 1); i++)
    if (text[i] === '\n' || (text[i] === '\r' && text[i + 1] !== '\n')) line++;
  return `${fileName}:${line}`;
}

/** Runs a reader. Its errors are located where the scanner stands when they are thrown. */
export function scan<T>(text: string, fileName: string, syntax: Syntax, read: (scanner: Scanner) => T): T {
  const scanner = new Scanner(text, syntax);
  const place = (): string => placeOf(text, fileName, scanner.at);
  return within(place, () => read(scanner));
}

/** Text in quotes, as `Scanner.name` reads it. */
export function quoted(name: string): string {
  return `"${name.replace(/["\\]/g, '\\$&')}"`;
}
