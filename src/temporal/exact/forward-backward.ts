/**
 * The forward-backward algorithm over the stages of a step. Forwards, a stage's table is α = likelihood · (T α′), with
 * α′ the table before it. Backwards, the posterior γ of that table gives γ′ = α′ · Tᵀ (γ / T α′), in place of α′.
 *
 * Tables hold probabilities that sum to 1. A tiny entry is also held as its log: where the transition has zeros, a
 * state that has underflowed cannot be reached again from the others, yet later readings may prove it right.
 */

import { logSumExp } from '../../math/log-space.ts';
import { impossibleAt, type Readings, readingAt } from '../readings.ts';
import type { Sheet } from '../sheet.ts';
import { StageLikelihoods } from './likelihoods.ts';
import { addTransposed, multiply } from './products.ts';
import type { Smoother } from './recursion.ts';
import { type FactoredStep, keptStepsOf, MIN_MIXING, type Stage } from './stages.ts';
import { multiplyTiles, shareByTile, type Tile, tilesOf, weighByTile } from './tiles.ts';

/** A probability up to this may have lost terms to underflow, so it is worked out in logs. */
const TINY = 1e-200;

/** Flushed to 0 far below `TINY`, since arithmetic on subnormal numbers is slow. */
function probabilityOf(log: number): number {
  return log > -650 ? Math.exp(log) : 0;
}

export class ForwardBackward implements Smoother {
  /** A state holds each entry's probability, or, if that is tiny, its log, which is negative. */
  readonly start: Float64Array;
  readonly cost: number;
  readonly blockSteps: number;
  private readonly last: Stage;
  /** `TINY`, or −1 for a matrix that mixes so well that no entry needs its log. */
  private readonly tiny: number;
  private readonly likelihoods: readonly StageLikelihoods[];
  private readonly tiles?: readonly Tile[];
  private transposedTiles?: readonly Tile[];
  /** The whole matrix, if it is one tile and needs no logs. */
  private readonly oneTile?: Tile;
  /** The tables of a block one after another: the state before it, and then those of each step's stages. */
  private readonly tables: Float64Array;
  /** Laid out as `tables`: the logs of their tiny entries, and T α′. */
  private readonly logs: Float64Array;
  private predicted: Float64Array;
  /** Holds `predicted` for the first `keptSteps` steps, so that `backward` need not multiply again, and one more block. */
  private readonly allPredicted: Float64Array;
  private readonly keptSteps: number;
  /** Room for one table each. */
  private readonly scratch: Float64Array;
  private readonly shares: Float64Array;
  /** The posterior of the state before the block that `backward` took last. */
  private readonly posterior: Float64Array;
  /** The probability of the block's readings so far is evidence · exp(logEvidence), which saves a log a step. */
  private evidence = 1;
  private logEvidence = 0;

  /** @param smoothedSteps how many steps `backward` will be called for */
  constructor(
    private readonly step: FactoredStep,
    private readonly targets: readonly number[],
    smoothedSteps: number,
  ) {
    const { stages, sizes, blockSteps, isMatrix, mixes } = step;
    const [{ size, table }] = stages;
    this.tiny = mixes ? -1 : TINY;
    this.start = step.prior.map((p) => (p > this.tiny ? p : Math.log(p)));
    this.cost = step.cost;
    this.blockSteps = blockSteps;
    this.last = stages[stages.length - 1];
    this.likelihoods = stages.map((stage) => new StageLikelihoods(stage, sizes, blockSteps));
    this.tiles = isMatrix ? tilesOf(size, 0, (j, k) => table[j * size + k]) : undefined;
    this.oneTile = mixes && size <= 4 ? this.tiles?.[0] : undefined;
    this.tables = new Float64Array(this.last.stride + blockSteps * step.stride);
    this.logs = new Float64Array(this.tables.length);
    // Only the product with a large matrix costs more than the memory to keep it.
    this.keptSteps = isMatrix && size > 4 ? keptStepsOf(step, smoothedSteps) : 0;
    this.predicted = this.allPredicted = new Float64Array(this.keptSteps * step.stride + this.tables.length);
    this.scratch = new Float64Array(Math.max(...stages.map(({ stride }) => stride)));
    this.shares = new Float64Array(this.scratch.length);
    this.posterior = new Float64Array(this.last.size);
  }

  forward(readings: Readings, first: number, count: number, states: Float64Array, from: number, to: number): number {
    const { tables, logs } = this;
    this.fillTables(readings, first, count, states, from, false);
    for (let j = 0, at = count * this.step.stride; j < this.last.size; j++, at++) {
      states[to + j] = tables[at] > this.tiny ? tables[at] : logs[at];
    }
    return this.logEvidence + Math.log(this.evidence);
  }

  writeFiltered(readings: Readings, first: number, count: number, sheet: Sheet): void {
    // The readings of a step's later stages also bear on its earlier ones.
    if (this.step.stages.length > 1) for (let i = 0; i < count; i++) this.shareStages(i, 1);
    this.writeEstimates(readings, first, count, sheet);
  }

  backward(readings: Readings, first: number, count: number, states: Float64Array, from: number, sheet: Sheet): void {
    const { tables, posterior, oneTile } = this;
    const { size, table } = this.last;
    if (this.tiles) this.transposedTiles ??= tilesOf(size, 0, (j, k) => table[k * size + j]);
    this.fillTables(readings, first, count, states, from, first < this.keptSteps);
    if (first + count < readings.count) tables.set(posterior, count * this.step.stride);
    for (let i = count - 1; i >= 0; i--) {
      if (oneTile === undefined) this.shareStages(i, 0);
      else shareByTile(oneTile, tables, i);
    }
    // Rounding must not build up from block to block.
    const total = tables.subarray(0, size).reduce((a, b) => a + b);
    for (let j = 0; j < size; j++) posterior[j] = tables[j] / total;
    this.writeEstimates(readings, first, count, sheet);
  }

  /** @param isPredicted whether the block's T α′ are already there */
  private fillTables(
    readings: Readings,
    first: number,
    count: number,
    states: Float64Array,
    from: number,
    isPredicted: boolean,
  ): void {
    const { likelihoods, oneTile, tables } = this;
    const { values, rowAt } = likelihoods[0];
    for (let j = 0; j < this.last.size; j++) {
      const entry = states[from + j];
      this.logs[j] = entry;
      tables[j] = entry >= 0 ? entry : probabilityOf(entry);
    }
    this.predicted = this.allPredicted.subarray(Math.min(first, this.keptSteps) * this.step.stride);
    this.evidence = 1;
    this.logEvidence = 0;
    for (const each of likelihoods) this.logEvidence += each.load(readings, first, count);
    for (let i = 0; i < count; i++) {
      if (oneTile === undefined) this.weighStages(i, isPredicted);
      else this.multiplyEvidence(weighByTile(oneTile, tables, i, values, rowAt[i]));
      if (!(this.logEvidence > -Infinity)) throw impossibleAt(readings, first + i);
    }
  }

  private multiplyEvidence(factor: number): void {
    this.evidence *= factor;
    if (this.evidence > MIN_MIXING) return;
    this.logEvidence += Math.log(this.evidence);
    this.evidence = 1;
  }

  /** Fills the tables of step i. */
  private weighStages(i: number, isPredicted: boolean): void {
    const { tiles, tables, predicted, tiny } = this;
    const { stages } = this.step;
    let from = i * this.step.stride;
    for (let s = 0, to = from + this.last.stride; s < stages.length; s++) {
      const { size, stride } = stages[s];
      if (tiles === undefined) multiply(stages[s], tables, from, predicted, to);
      else if (!isPredicted) multiplyTiles(tiles, stride, tables, from, predicted, to);
      const { values, rowAt } = this.likelihoods[s];
      let total = 0;
      let hasTiny = false;
      for (let j = to, k = rowAt[i]; j < to + size; j++, k++) {
        const entry = predicted[j] * values[k];
        tables[j] = entry;
        total += entry;
        if (entry <= tiny) hasTiny = true;
      }
      if (hasTiny) this.normaliseInLogs(s, i, from, to);
      else {
        for (let j = to, scale = 1 / total; j < to + size; j++) tables[j] *= scale;
        this.multiplyEvidence(total);
      }
      from = to;
      to += stride;
    }
  }

  /** Works out the tiny entries of stage s of step i in logs, and normalises the table. */
  private normaliseInLogs(s: number, i: number, from: number, to: number): void {
    const { tables, logs } = this;
    const stage = this.step.stages[s];
    const { logs: logLikelihoods, rowAt } = this.likelihoods[s];
    let total = 0;
    for (let j = 0; j < stage.size; j++) {
      if (tables[to + j] <= TINY) {
        const log = logLikelihoods[rowAt[i] + j];
        logs[to + j] = log > -Infinity ? log + this.logPredicted(stage, j, from, to) : log;
        tables[to + j] = probabilityOf(logs[to + j]);
      }
      total += tables[to + j];
    }
    const logTotal = total > TINY ? Math.log(total) : logSumExp(logs, to, to + stage.size);
    this.logEvidence += logTotal;
    for (let j = to; j < to + stage.size; j++) {
      logs[j] -= logTotal;
      tables[j] = tables[j] > TINY ? tables[j] / total : probabilityOf(logs[j]);
    }
  }

  /** The log of term k of a stage's entry j. */
  private logTerm({ inputAt, tableAt, logs }: Stage, j: number, k: number, from: number): number {
    const logFactor = logs[tableAt[j] + k];
    if (logFactor === -Infinity) return logFactor;
    const at = from + inputAt[j] + k;
    return logFactor + (this.tables[at] > TINY ? Math.log(this.tables[at]) : this.logs[at]);
  }

  /** The log of entry j of T α′. */
  private logPredicted(stage: Stage, j: number, from: number, to: number): number {
    const { predicted, scratch } = this;
    if (predicted[to + j] > TINY) return Math.log(predicted[to + j]);
    let terms = 0;
    for (let k = 0; k < stage.width; k++) {
      const term = this.logTerm(stage, j, k, from);
      if (term > -Infinity) scratch[terms++] = term;
    }
    return terms === 1 ? scratch[0] : logSumExp(scratch, 0, terms);
  }

  /** Passes the posterior of step i's last table back through its stages, down to the input of stage `lowest`. */
  private shareStages(i: number, lowest: number): void {
    const { transposedTiles, tables, predicted, scratch, shares, tiny } = this;
    const { stages } = this.step;
    for (let s = stages.length - 1, to = (i + 1) * this.step.stride; s >= lowest; s--) {
      const stage = stages[s];
      const input = s > 0 ? stages[s - 1] : this.last;
      const from = to - input.stride;
      let hasTiny = false;
      // γ / T α′ takes the place of T α′.
      for (let j = to; j < to + stage.size; j++) {
        if (predicted[j] <= tiny && tables[j] > 0) {
          this.shareInLogs(stage, j - to, from, to);
          hasTiny = true;
        }
        predicted[j] = predicted[j] > tiny ? tables[j] / predicted[j] : 0;
      }
      if (transposedTiles === undefined) addTransposed(stage, predicted, to, scratch.fill(0, 0, input.size));
      else multiplyTiles(transposedTiles, stage.stride, predicted, to, scratch, 0);
      for (let k = 0; k < input.size; k++) tables[from + k] *= scratch[k];
      if (hasTiny) {
        for (let k = 0; k < input.size; k++) tables[from + k] += shares[k];
        shares.fill(0);
      }
      to = from;
    }
  }

  /** Divides the posterior of an entry whose T α′ is tiny among its terms, and adds the parts to `shares`. */
  private shareInLogs(stage: Stage, j: number, from: number, to: number): void {
    const logSum = this.logPredicted(stage, j, from, to);
    for (let k = 0; k < stage.width; k++) {
      this.shares[stage.inputAt[j] + k] +=
        this.tables[to + j] * probabilityOf(this.logTerm(stage, j, k, from) - logSum);
    }
  }

  /** Writes the targets from the block's tables, which must hold posteriors. */
  private writeEstimates(readings: Readings, first: number, count: number, { values, width, offsets }: Sheet): void {
    const { tables, targets, last } = this;
    const { stages, stride, isMatrix, core } = this.step;
    // The table of a lone target is its estimate already.
    if (isMatrix && targets.length === 1 && targets[0] === core[0]) {
      if (width === stride) values.set(tables.subarray(stride, (count + 1) * stride), first * width);
      else
        for (let j = 0; j < width; j++)
          for (let i = 0; i < count; i++) values[(first + i) * width + j] = tables[(i + 1) * stride + j];
      return;
    }
    let start = last.stride;
    for (const stage of stages) {
      for (const { variable, estimate } of stage.emissions) {
        const offset = offsets[targets.indexOf(variable)];
        for (let i = 0, row = first; i < count && offset !== undefined; i++, row++) {
          estimate(tables, start + i * stride, readingAt(readings, variable, row), values, row * width + offset);
        }
      }
      start += stage.stride;
    }
  }
}
