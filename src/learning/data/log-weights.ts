/**
 * The column that weights the rows: the one that the user names, or else the one that `sample` wrote. The name
 * `logWeight` does not tell the second from the log of an animal's weight. Its cells do: `sample` ends each with an
 * exponent, as in -2.5e0, which every program reads as a number and hardly any writes.
 *
 * That mark is missing from the samples of version 0.1.0, and from a file that another program has saved again. So a
 * column without it is an ordinary one only if its cells or its place show that it holds no weights.
 */
import { cellText, looseName, parseNumber } from '../../formats/tables/csv-cells.ts';
import { exponentiate } from '../../math/log-space.ts';
import { InputError, suggestion } from '../../model/errors.ts';
import { type Dataset, joinChunks } from './dataset.ts';

const SAMPLE_COLUMN = 'logWeight';
const SAMPLE_CELL = /^-?[\d.]+e(?:0|[+-][1-9]\d*)$/;
/** A number with more digits than a measurement is given with. */
const COMPUTED_NUMBER = /[1-9](?:[.,]?\d){7}/;

export class LogWeightColumn {
  private readonly chunks: Float64Array[] = [];
  private isFromSample = true;
  private isComputed = false;

  /** @param index its place among the cells that `add` is given */
  private constructor(
    private readonly tableName: string,
    private readonly name: string,
    readonly index: number,
    readonly isChosen: boolean,
    private readonly isLast: boolean,
  ) {}

  /** The column that is chosen, or else the one that `sample` may have written. `false` says that there is none. */
  static among(
    columns: readonly string[],
    chosen: string | false | undefined,
    tableName: string,
  ): LogWeightColumn | undefined {
    if (chosen === false) return undefined;
    const wanted = chosen ?? SAMPLE_COLUMN;
    const exact = columns.indexOf(wanted);
    const index = exact >= 0 ? exact : columns.findIndex((each) => looseName(each) === looseName(wanted));
    if (index >= 0)
      return new LogWeightColumn(tableName, columns[index], index, chosen !== undefined, index === columns.length - 1);
    if (chosen === undefined) return undefined;
    throw new InputError(`${tableName}: no column "${chosen}" for the log weights${suggestion(chosen, columns)}`);
  }

  add(rows: readonly (readonly string[])[], lines: readonly number[]): void {
    const logs = rows.map((cells, i) => {
      const cell = cells[this.index];
      this.isFromSample &&= SAMPLE_CELL.test(cell);
      this.isComputed ||= COMPUTED_NUMBER.test(cell);
      if (this.isFromSample) return Number(cell);
      const log = /^-inf(?:inity)?$/i.test(cellText(cell)) ? -Infinity : parseNumber(cellText(cell));
      if (!(this.isChosen && Number.isNaN(log))) return log;
      throw new InputError(`${this.tableName}:${lines[i]}: ${this.name} must be a number, not ${JSON.stringify(cell)}`);
    });
    this.chunks.push(Float64Array.from(logs));
  }

  /** `sample` puts its column last, leaves no cell empty, and does not round. Its logs may have either sign. */
  private mayBeWeights(logs: Float64Array): boolean {
    if (!this.isLast) return this.isComputed && logs.every((log) => log <= 0);
    if (logs.some(Number.isNaN)) return false;
    // A kernel's sum is short only where float32 holds it exactly, as it does a sum of whole energies.
    return this.isComputed || logs.every((log) => Math.fround(log) === log);
  }

  /**
   * The weights, unless the column is an ordinary one. They sum to their effective sample size, so that a few heavy
   * rows do not count as many cases.
   */
  finish(): Pick<Dataset, 'weights' | 'warnings'> {
    const { tableName, name } = this;
    const weights = joinChunks(this.chunks, Float64Array);
    // Equal weights, which rejection sampling gives, change nothing. They are only kept from becoming a variable.
    const areEqual = this.isLast && weights.every((log) => log === weights[0]);
    if (!this.isChosen && !this.isFromSample && !areEqual) {
      const repair = `if it holds the rows' log weights, as in a file of samples, add --log-weights ${JSON.stringify(name)}`;
      if (!this.mayBeWeights(weights)) return { warnings: [`the column ${name} does not weight the rows; ${repair}`] };
      const otherwise = 'if it holds a measurement, add --no-log-weights';
      throw new InputError(`${tableName}: the column ${name} is ambiguous; ${repair}; ${otherwise}`);
    }
    if (exponentiate(weights) === -Infinity) throw new InputError(`${tableName}: every row has a weight of 0`);
    const scale = weights.reduce((sum, w) => sum + w, 0) / weights.reduce((sum, w) => sum + w * w, 0);
    return { weights: weights.map((weight) => weight * scale), warnings: [] };
  }
}
