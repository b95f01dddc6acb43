/** Writes the answers to a table of cases as CSV: the posteriors of each row, or the table itself, filled in. */
import { type AnswerBatch, type Cases, csvCell, csvLine, type Variable } from '../index.ts';
import { columnNames } from './report.ts';

export interface CaseWriter {
  readonly header: string;
  rows(batch: AnswerBatch): string | Uint8Array;
}

const [COMMA, POINT, MINUS, ZERO] = [',', '.', '-', '0'].map((character) => character.charCodeAt(0));
/** Room for any number and its separator. */
const NUMBER_BYTES = 32;
/** A filled-in mean has no more, so that it shows no rounding error. */
const MEAN_DIGITS = 12;
const DECIMALS = 8;
const DECIMAL_UNITS = 10 ** DECIMALS;

/** Cells as bytes, each followed by a comma. Writing digits is several times faster than making and joining strings. */
class CellBytes {
  private bytes: Buffer;
  private at = 0;

  constructor(expected: number) {
    this.bytes = Buffer.allocUnsafe(expected);
  }

  get written(): Buffer {
    return this.bytes.subarray(0, this.at);
  }

  /** Text that is already CSV, with its separator. */
  raw(text: string): void {
    this.reserve(3 * text.length);
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 127) {
        this.at += this.bytes.write(text.slice(i), this.at);
        return;
      }
      this.bytes[this.at++] = code;
    }
  }

  /** With eight decimals, and more where a small number needs them to have seven digits. NaN is left empty. */
  rounded(value: number): void {
    let size = Math.abs(value);
    if (!(size < 1e9 && (size >= 1e-6 || size === 0))) {
      this.raw(`${csvCell(value)},`);
      return;
    }
    this.reserve(NUMBER_BYTES);
    const { bytes } = this;
    if (value < 0) bytes[this.at++] = MINUS;
    let zeros = 0;
    for (; size > 0 && size < 0.01; size *= 10) zeros++;
    let whole = size | 0;
    let fraction = ((size - whole) * DECIMAL_UNITS + 0.5) | 0;
    if (fraction === DECIMAL_UNITS) [whole, fraction] = [whole + 1, 0];
    let width = 1;
    for (let rest = whole; rest >= 10; rest = (rest / 10) | 0) width++;
    this.digits(whole, width);
    if (fraction > 0) {
      bytes[this.at++] = POINT;
      this.digits(fraction, DECIMALS + zeros);
      while (bytes[this.at - 1] === ZERO) this.at--;
    }
    bytes[this.at++] = COMMA;
  }

  private digits(value: number, width: number): void {
    const { bytes, at } = this;
    for (let i = width - 1, rest = value; i >= 0; i--, rest = (rest / 10) | 0) bytes[at + i] = ZERO + (rest % 10);
    this.at += width;
  }

  private reserve(length: number): void {
    if (this.at + length > this.bytes.length) this.bytes = Buffer.concat([this.written], 2 * (this.at + length));
  }
}

/** A variable's probabilities, or its mean and variance. One that is set by an intervention has none. */
function columnsOf({ marginals, moments }: AnswerBatch, { name, states }: Variable): Float64Array[] | undefined {
  if (states.length > 0)
    return Object.hasOwn(marginals, name) ? states.map((state) => marginals[name][state]) : undefined;
  return Object.hasOwn(moments, name) ? [moments[name].mean, moments[name].variance] : undefined;
}

export function posteriorWriter({ extraColumns }: Cases, targets: readonly Variable[]): CaseWriter {
  const names = ['line', ...extraColumns, ...targets.flatMap(columnNames), 'logEvidence', 'largestError'];
  const isMoment = targets.flatMap((variable) => columnNames(variable).map(() => variable.states.length === 0));
  const rows = (batch: AnswerBatch): Buffer => {
    const { lines, extras, logEvidence, largestError, errors, unconverged } = batch;
    const none = new Float64Array(batch.rows).fill(Number.NaN);
    const columns = targets.flatMap((variable) => columnsOf(batch, variable) ?? columnNames(variable).map(() => none));
    const cells = new CellBytes(12 * names.length * batch.rows);
    for (let row = 0; row < batch.rows; row++) {
      cells.rounded(lines[row]);
      for (const extra of extras[row]) cells.raw(`${csvCell(extra)},`);
      for (let j = 0; j < columns.length; j++) {
        if (isMoment[j]) cells.raw(`${csvCell(columns[j][row])},`);
        else cells.rounded(columns[j][row]);
      }
      cells.rounded(logEvidence[row]);
      cells.rounded(largestError[row]);
      const [error, warnings] = [errors.get(row), unconverged.get(row)];
      cells.raw(error ? csvLine(['', error.message]) : warnings ? csvLine(['false', warnings.join('; ')]) : 'true,\n');
    }
    return cells.written;
  };
  return { header: csvLine([...names, 'converged', 'problem']), rows };
}

/** The most probable state, the first of equals; or the mean. Empty if the row has no answer. */
function predictionOf({ states }: Variable, columns: Float64Array[] | undefined, row: number): string | number {
  if (!columns || Number.isNaN(columns[0][row])) return '';
  if (states.length === 0) return Number(columns[0][row].toPrecision(MEAN_DIGITS));
  return states[columns.reduce((best, column, k) => (column[row] > columns[best][row] ? k : best), 0)];
}

/**
 * A target with no column gets a new one at the right.
 * @param replaces whether a target's cells are all replaced, and not only the missing ones
 */
export function fillingWriter(
  { form, variables, observed }: Cases,
  targets: readonly Variable[],
  replaces: boolean,
): CaseWriter {
  const header = [...form.header];
  const placeOf = new Map(observed.map((v, j) => [variables[v], form.places[j]]));
  const places = targets.map((variable) => placeOf.get(variable) ?? header.push(variable.name) - 1);
  const width = form.header.length;
  const rows = (batch: AnswerBatch): string => {
    const columns = targets.map((variable) => columnsOf(batch, variable));
    const given = targets.map(({ name }) => (Object.hasOwn(batch.findings, name) ? batch.findings[name] : undefined));
    const lines = batch.cells.map((own, row) => {
      const failed = batch.errors.has(row);
      // In a ragged row, no cell is known to be the target's.
      if (failed && own.length !== width) return form.line(own);
      const cells: (string | number)[] = own.slice(0, width);
      places.forEach((place, t) => {
        const isEmpty =
          place >= width || (!failed && Number.isNaN(given[t]?.[row]) && form.isMissing(own[place], place));
        if (replaces || isEmpty) cells[place] = predictionOf(targets[t], columns[t], row);
      });
      return form.line(cells);
    });
    return lines.join('');
  };
  return { header: form.line(header), rows };
}
