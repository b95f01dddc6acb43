/**
 * The likelihood of a step's readings for each entry of a stage's table, for a block of steps at a time. Each row of
 * likelihoods is scaled to a largest of 1. The row of each symbol of a lone discrete sensor is worked out only once.
 */
import { largest } from '../../math/log-space.ts';
import { type Readings, readingAt } from '../readings.ts';
import type { Stage } from './stages.ts';

/** The most numbers that the rows of one variable's symbols take. */
const MAX_CACHED_VALUES = 2 ** 21;

export class StageLikelihoods {
  /** For each step of the block, where its row starts in `logs` and in `values`. */
  readonly rowAt: Int32Array;
  /** A row for a step without readings, one for each step of a block, and one for each cached symbol. */
  readonly logs: Float64Array;
  readonly values: Float64Array;
  /** The log of what each row was divided by; NaN until it is worked out. */
  private readonly logScales: Float64Array;
  /** For each variable whose symbols are cached, the row of its first. */
  private readonly firstRowOf = new Map<number, number>();

  /**
   * @param sizes the number of states of each variable
   * @param minLog if given, `values` is left empty, and no log in a possible row is below this
   */
  constructor(
    private readonly stage: Stage,
    sizes: readonly number[],
    blockSteps: number,
    private readonly minLog?: number,
  ) {
    let rows = 1 + blockSteps;
    for (const { variable } of stage.emissions) {
      if (sizes[variable] === 0 || sizes[variable] * stage.stride > MAX_CACHED_VALUES) continue;
      this.firstRowOf.set(variable, rows);
      rows += sizes[variable];
    }
    this.rowAt = new Int32Array(blockSteps);
    this.logs = new Float64Array(rows * stage.stride);
    this.values = new Float64Array(minLog !== undefined ? 0 : this.logs.length).fill(1, 0, stage.size);
    this.logScales = new Float64Array(rows).fill(Number.NaN, 1);
  }

  /** Readies the rows of a block, and returns the sum of their log scales. */
  load(readings: Readings, first: number, count: number): number {
    const { rowAt, logScales } = this;
    const { emissions, stride } = this.stage;
    const read = emissions.filter(({ variable }) => readings.columns[variable]);
    if (read.length === 0) {
      rowAt.fill(0, 0, count);
      return 0;
    }
    const firstRow = read.length === 1 ? this.firstRowOf.get(read[0].variable) : undefined;
    let logScale = 0;
    if (firstRow === undefined) {
      for (let i = 0; i < count; i++) {
        logScale += this.compute(1 + i, readings, first + i);
        rowAt[i] = (1 + i) * stride;
      }
      return logScale;
    }
    const symbols = readings.columns[read[0].variable] as Float64Array;
    for (let i = 0; i < count; i++) {
      const symbol = symbols[first + i];
      const row = symbol >= 0 ? firstRow + (symbol | 0) : 0;
      const known = logScales[row];
      logScale += Number.isNaN(known) ? this.compute(row, readings, first + i) : known;
      rowAt[i] = row * stride;
    }
    return logScale;
  }

  /** Fills a row, and returns its log scale. */
  private compute(row: number, readings: Readings, step: number): number {
    const { logs, values, minLog } = this;
    const { emissions, size, stride } = this.stage;
    const at = row * stride;
    for (let j = 0; j < size; j++) logs[at + j] = 0;
    for (let i = 0; i < emissions.length; i++) {
      const reading = readingAt(readings, emissions[i].variable, step);
      if (Number.isNaN(reading)) continue;
      const { rowOf } = emissions[i];
      const emitted = emissions[i].logs(reading);
      for (let j = 0; j < size; j++) logs[at + j] += emitted[rowOf[j]];
    }
    const max = largest(logs, at, at + size);
    // An impossible reading leaves a row of zeros, which the recursion reports.
    const logScale = max > -Infinity ? max : 0;
    this.logScales[row] = logScale;
    for (let j = at; j < at + size; j++) {
      logs[j] -= logScale;
      if (minLog === undefined) values[j] = Math.exp(logs[j]);
      else if (logs[j] < minLog && max > -Infinity) logs[j] = minLog;
    }
    return logScale;
  }
}
