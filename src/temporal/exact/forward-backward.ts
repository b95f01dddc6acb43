/**
 * The forward-backward algorithm over the stages of a step. Forwards, a stage's table is α = likelihood · (T α′), with
 * α′ the table before it. Backwards, the posterior γ of that table gives γ′ = α′ · Tᵀ (γ / T α′), in place of α′.
 *
 * Tables hold probabilities, and are scaled up only when their total has grown small. An entry that is tiny even so is
 * also held as its log: where the transition has zeros, a state that has underflowed cannot be reached again from the
 * others, yet later readings may prove it right.
 */
import { logSumExp } from '../../math/log-space.ts';
import { impossibleAt, type Readings, readingAt } from '../readings.ts';
import type { Sheet } from '../sheet.ts';
import { Likelihoods } from './likelihoods.ts';
import { addTransposed, inPanels, multiply, multiplyPanels } from './products.ts';
import type { Smoother } from './recursion.ts';
import type { FactoredStep, Stage } from './stages.ts';

/** A probability up to this may have lost terms to underflow, so it is worked out in logs. */
const TINY = 1e-200;
const MIN_TOTAL = 1e-30;

/** Flushed to 0 far below `TINY`, since arithmetic on subnormal numbers is slow. */
function probabilityOf(log: number): number {
  return log > -650 ? Math.exp(log) : 0;
}

export class ForwardBackward implements Smoother {
  /** A state holds each entry's probability, or, if that is tiny, its log, which is negative. */
  readonly start: Float64Array;
  readonly cost: number;
  readonly blockSteps: number;
  private readonly stages: readonly Stage[];
  private readonly last: Stage;
  private readonly stepStride: number;
  private readonly likelihoods: readonly Likelihoods[];
  private readonly rowPanels?: Float64Array;
  private columnPanels?: Float64Array;
  /** The tables of a block one after another: the state before it, and then those of each step's stages. */
  private readonly tables: Float64Array;
  /** Laid out as `tables`: the logs of their tiny entries, and T α′. */
  private readonly logs: Float64Array;
  private readonly predicted: Float64Array;
  /** The sum of each step's last table. */
  private readonly totals: Float64Array;
  /** Room for one table each. */
  private readonly transposed: Float64Array;
  private readonly shared: Float64Array;
  /** The posterior of the state before the block that `backward` took last. */
  private readonly posterior: Float64Array;
  /** The log of all that the block's tables have been divided by. */
  private logScale = 0;

  constructor(
    step: FactoredStep,
    private readonly targets: readonly number[],
  ) {
    const { stages, sizes, blockSteps, stride } = step;
    this.start = step.prior.map((p) => (p > TINY ? p : Math.log(p)));
    this.cost = step.cost;
    this.blockSteps = blockSteps;
    this.stages = stages;
    this.last = stages[stages.length - 1];
    this.stepStride = stride;
    this.likelihoods = stages.map((stage) => new Likelihoods(stage, sizes, blockSteps, false));
    this.rowPanels = step.isMatrix ? inPanels(this.last, this.last.table, 'rows') : undefined;
    this.tables = new Float64Array(this.last.stride + blockSteps * stride);
    this.logs = new Float64Array(this.tables.length);
    this.predicted = new Float64Array(this.tables.length);
    this.totals = new Float64Array(blockSteps);
    this.transposed = new Float64Array(Math.max(...stages.map((stage) => stage.stride)));
    this.shared = new Float64Array(this.transposed.length);
    this.posterior = new Float64Array(this.last.size);
  }

  forward(readings: Readings, first: number, count: number, states: Float64Array, from: number, to: number): number {
    const { tables, logs } = this;
    const logEvidence = this.fillTables(readings, first, count, states, from);
    for (let j = 0, at = count * this.stepStride; j < this.last.size; j++, at++) {
      states[to + j] = tables[at] > TINY ? tables[at] : logs[at];
    }
    return logEvidence;
  }

  writeFiltered(readings: Readings, first: number, count: number, sheet: Sheet): void {
    // The readings of a step's later stages also bear on its earlier ones.
    if (this.stages.length > 1) this.passBack(count, 1);
    this.writeEstimates(readings, first, count, sheet);
  }

  backward(readings: Readings, first: number, count: number, states: Float64Array, from: number, sheet: Sheet): void {
    const { tables, posterior, last } = this;
    if (this.rowPanels) this.columnPanels ??= inPanels(last, last.table, 'columns');
    this.fillTables(readings, first, count, states, from);
    if (first + count < readings.count) tables.set(posterior, count * this.stepStride);
    this.passBack(count, 0);
    posterior.set(tables.subarray(0, posterior.length));
    this.writeEstimates(readings, first, count, sheet);
  }

  /** The forward recursion. Returns the log probability of the block's readings. */
  private fillTables(readings: Readings, first: number, count: number, states: Float64Array, start: number): number {
    const { stages, likelihoods, rowPanels, tables, predicted, totals } = this;
    let totalBefore = 0;
    for (let j = 0; j < this.last.size; j++) {
      const entry = states[start + j];
      this.logs[j] = entry;
      tables[j] = entry > 0 ? entry : probabilityOf(entry);
      totalBefore += tables[j];
    }
    this.logScale = 0;
    for (const each of likelihoods) this.logScale += each.load(readings, first, count);

    for (let i = 0, from = 0, to = this.last.stride; i < count; i++) {
      for (let s = 0; s < stages.length; s++) {
        const stage = stages[s];
        const { size, stride } = stage;
        if (rowPanels === undefined) multiply(stage, tables, from, predicted, to);
        else multiplyPanels(rowPanels, stride, tables, from, predicted, to);
        const { values, rowAt } = likelihoods[s];
        let total = 0;
        let hasTiny = false;
        for (let j = to, k = rowAt[i]; j < to + size; j++, k++) {
          const entry = predicted[j] * values[k];
          tables[j] = entry;
          total += entry;
          if (entry <= TINY) hasTiny = true;
        }
        if (hasTiny) total = this.redoTinyEntries(s, i, from, to);
        if (total < MIN_TOTAL) {
          if (!this.normalise(to, size, total)) throw impossibleAt(readings, first + i);
          total = 1;
        }
        totals[i] = total;
        from = to;
        to += stride;
      }
    }
    return this.logScale + Math.log(totals[count - 1] / totalBefore);
  }

  /** Works out the tiny entries of stage s of step i in logs. Returns the table's total. */
  private redoTinyEntries(s: number, i: number, from: number, to: number): number {
    const { tables, logs, predicted } = this;
    const stage = this.stages[s];
    const { logs: logLikelihoods, rowAt } = this.likelihoods[s];
    let total = 0;
    for (let j = 0; j < stage.size; j++) {
      if (tables[to + j] <= TINY) {
        let log = logLikelihoods[rowAt[i] + j];
        if (log > -Infinity)
          log += predicted[to + j] > TINY ? Math.log(predicted[to + j]) : this.logPredicted(stage, j, from);
        logs[to + j] = log;
        tables[to + j] = probabilityOf(log);
      }
      total += tables[to + j];
    }
    return total;
  }

  /** Scales a table to a total of 1. Returns false if it is all zeros. */
  private normalise(at: number, size: number, total: number): boolean {
    const { tables, logs } = this;
    const logTotal = total > TINY ? Math.log(total) : logSumExp(logs, at, at + size);
    this.logScale += logTotal;
    for (let j = at; j < at + size; j++) {
      logs[j] -= logTotal;
      tables[j] = tables[j] > TINY ? tables[j] / total : probabilityOf(logs[j]);
    }
    return logTotal > -Infinity;
  }

  /** The log of term k of a stage's entry j, for the input at `from`. */
  private logTerm({ inputAt, tableAt, logs }: Stage, j: number, k: number, from: number): number {
    const logFactor = logs[tableAt[j] + k];
    if (logFactor === -Infinity) return logFactor;
    const at = from + inputAt[j] + k;
    return logFactor + (this.tables[at] > TINY ? Math.log(this.tables[at]) : this.logs[at]);
  }

  /** The log of entry j of T α′. */
  private logPredicted(stage: Stage, j: number, from: number): number {
    const terms = this.transposed;
    let count = 0;
    for (let k = 0; k < stage.width; k++) {
      const term = this.logTerm(stage, j, k, from);
      if (term > -Infinity) terms[count++] = term;
    }
    return count === 1 ? terms[0] : logSumExp(terms, 0, count);
  }

  /** The backward recursion, from the posterior in the block's last table. In each step it goes down to stage `lowest`. */
  private passBack(count: number, lowest: number): void {
    const { stages, columnPanels, tables, predicted, totals, transposed, shared, last, stepStride } = this;
    for (let i = count - 1; i >= 0; i--) {
      for (let s = stages.length - 1, to = (i + 1) * stepStride; s >= lowest; s--) {
        const stage = stages[s];
        const input = s > 0 ? stages[s - 1] : last;
        const from = to - input.stride;
        let total = 0;
        let hasTiny = false;
        // γ / T α′ takes the place of T α′.
        for (let j = to; j < to + stage.size; j++) {
          total += tables[j];
          if (predicted[j] > TINY) predicted[j] = tables[j] / predicted[j];
          else {
            predicted[j] = 0;
            if (tables[j] === 0) continue;
            this.shareInLogs(stage, j - to, from, tables[j]);
            hasTiny = true;
          }
        }
        if (stage === last) totals[i] = total;
        if (columnPanels === undefined) addTransposed(stage, predicted, to, transposed.fill(0, 0, input.size));
        else multiplyPanels(columnPanels, stage.stride, predicted, to, transposed, 0);
        for (let k = 0; k < input.size; k++) tables[from + k] *= transposed[k];
        for (let k = 0; hasTiny && k < input.size; k++) {
          tables[from + k] += shared[k];
          shared[k] = 0;
        }
        to = from;
      }
    }
  }

  /** Shares the posterior of an entry whose T α′ is tiny among its terms, and adds the shares to `shared`. */
  private shareInLogs(stage: Stage, j: number, from: number, posterior: number): void {
    const logSum = this.logPredicted(stage, j, from);
    for (let k = 0; k < stage.width; k++) {
      this.shared[stage.inputAt[j] + k] += posterior * probabilityOf(this.logTerm(stage, j, k, from) - logSum);
    }
  }

  /** Writes the targets from the block's tables, which must hold posteriors. */
  private writeEstimates(readings: Readings, first: number, count: number, sheet: Sheet): void {
    const { tables, totals, targets, stepStride } = this;
    const { values, width, offsets } = sheet;
    let start = this.last.stride;
    for (const { emissions, size, stride } of this.stages) {
      const wanted = emissions.filter(({ variable }) => targets.includes(variable));
      // A table over nothing but the one target is its estimate already.
      const isEstimate = this.rowPanels !== undefined && size > 1 && targets.length === 1 && wanted[0] === emissions[0];
      if (isEstimate) divideRows(tables, start, stepStride, size, totals, count, values, first * width, width);
      else if (wanted.length > 0) {
        divideRows(tables, start, stepStride, size, totals, count, tables, start, stepStride);
        for (const { variable, estimate } of wanted) {
          const offset = offsets[targets.indexOf(variable)];
          for (let i = 0, row = first; i < count; i++, row++) {
            estimate(tables, start + i * stepStride, readingAt(readings, variable, row), values, row * width + offset);
          }
        }
      }
      start += stride;
    }
  }
}

function divideRows(
  tables: Float64Array,
  start: number,
  stride: number,
  size: number,
  totals: Float64Array,
  count: number,
  output: Float64Array,
  to: number,
  width: number,
): void {
  for (let i = 0; i < count; i++, start += stride, to += width) {
    const total = totals[i];
    for (let j = 0; j < size; j++) output[to + j] = tables[start + j] / total;
  }
}
