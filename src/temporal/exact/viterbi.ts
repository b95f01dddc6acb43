/**
 * The most likely path from t = 1, by the Viterbi algorithm over the stages of a step. The prior's variables and
 * missing sensor readings are no part of the path, so they are summed out, not maximised.
 */

import { solveExact } from '../../exact/solve.ts';
import { indexOfLargest, largest } from '../../math/log-space.ts';
import { unroll } from '../../model/spec/dynamic.ts';
import type { DynamicNetwork } from '../../model/types.ts';
import type { StepCounter } from '../engine.ts';
import { findingsAt, impossibleAt, type Readings, rowsOf } from '../readings.ts';
import { StageLikelihoods } from './likelihoods.ts';
import { bestInput, maximise, type SparseLogs, sparseLogs } from './products.ts';
import { type Recursion, runBothWays, type Smoother } from './recursion.ts';
import { type FactoredStep, keptStepsOf, NEGLIGIBLE_LOG, positions } from './stages.ts';
import { maximiseTile, maximiseTiles, type Tile, tilesOf } from './tiles.ts';

/**
 * Its output is a path for the variable of each stage. It keeps scores in place of back-pointers, since the way back
 * needs the best input of only one entry in each table.
 */
class Viterbi implements Recursion<readonly Float64Array[]> {
  readonly start: Float64Array;
  readonly cost: number;
  readonly blockSteps: number;
  /** The path's entry in the table that the way back has reached. */
  entry: number;
  private readonly likelihoods: readonly StageLikelihoods[];
  private readonly tiles?: readonly Tile[];
  private readonly sparse: readonly SparseLogs[];
  /** The log probability of the best path to each entry of each table: in the first `keptSteps`, and in one more block. */
  private readonly scores: Float64Array;
  private readonly keptSteps: number;
  /** For a matrix of one tile, a step's back-pointers fit in a byte, and are kept in place of its scores. */
  private readonly links?: Uint8Array;

  constructor(
    private readonly step: FactoredStep,
    start: Float64Array,
    length: number,
  ) {
    const { stages, sizes, blockSteps, stride, isMatrix, mixes } = step;
    const [{ size, logs }] = stages;
    this.links = isMatrix && size <= 4 ? new Uint8Array(length) : undefined;
    // `maximiseTiles` needs finite logs. It turns an impossible step into NaN, which `largest` passes over.
    const minLog = mixes && !this.links ? NEGLIGIBLE_LOG : -Infinity;
    this.entry = indexOfLargest(start);
    this.start = new Float64Array(stages[stages.length - 1].stride).fill(minLog);
    this.start.set(start.map((score) => Math.max(minLog, score - start[this.entry])));
    this.cost = step.cost;
    this.blockSteps = blockSteps;
    this.likelihoods = stages.map((stage) => new StageLikelihoods(stage, sizes, blockSteps, minLog));
    this.tiles = mixes || this.links ? tilesOf(size, minLog, (j, k) => logs[j * size + k]) : undefined;
    this.sparse = this.tiles ? [] : stages.map(sparseLogs);
    this.keptSteps = this.links ? 0 : keptStepsOf(step, length);
    this.scores = new Float64Array(this.start.length + (this.keptSteps + blockSteps) * stride);
  }

  forward(readings: Readings, first: number, count: number, states: Float64Array, from: number, to: number): number {
    const { stages, stride } = this.step;
    const scores = this.scoresFrom(first);
    const scoresAfter = (steps: number): Float64Array =>
      scores.subarray(steps * stride, steps * stride + stages[stages.length - 1].size);
    this.fillScores(readings, first, count, states, from);
    if (largest(scoresAfter(count)) === -Infinity) {
      let i = 0;
      while (largest(scoresAfter(i + 1)) > -Infinity) i++;
      throw impossibleAt(readings, first + i);
    }
    states.set(scores.subarray(count * stride, count * stride + this.start.length), to);
    if (first + count === readings.count) this.entry = indexOfLargest(scoresAfter(count));
    return 0;
  }

  backward(
    readings: Readings,
    first: number,
    count: number,
    states: Float64Array,
    from: number,
    paths: readonly Float64Array[],
  ): void {
    const { stages, stride } = this.step;
    const scores = this.scoresFrom(first);
    const { links } = this;
    let { entry } = this;
    if (!links && first >= this.keptSteps) this.fillScores(readings, first, count, states, from);
    for (let row = first + count - 1, at = count * stride; row >= first && paths.length > 0; row--) {
      if (links !== undefined) {
        paths[0][row] = entry;
        entry = (links[row] >> (2 * entry)) & 3;
        continue;
      }
      for (let s = stages.length - 1; s >= 0; s--) {
        paths[s][row] = stages[s].emissions[0].rowOf[entry];
        at -= s > 0 ? stages[s - 1].stride : this.start.length;
        entry = bestInput(stages[s], entry, scores, at);
      }
    }
    this.entry = entry;
  }

  /** The scores of the state before a block, and then those of its stages in turn. */
  private scoresFrom(first: number): Float64Array {
    return this.scores.subarray(Math.min(first, this.keptSteps) * this.step.stride);
  }

  private fillScores(readings: Readings, first: number, count: number, states: Float64Array, start: number): void {
    const { likelihoods, tiles, links } = this;
    const { stride } = this.step;
    const { logs, rowAt } = likelihoods[0];
    const scores = this.scoresFrom(first);
    scores.set(states.subarray(start, start + this.start.length));
    for (const each of likelihoods) each.load(readings, first, count);
    for (let i = 0; i < count; i++) {
      if (tiles === undefined) this.maximiseStages(scores, i);
      else if (links !== undefined) links[first + i] = maximiseTile(tiles[0], scores, i, logs, rowAt[i]);
      else maximiseTiles(tiles, stride, scores, i * stride, logs, rowAt[i]);
    }
  }

  /** Takes step i of the block. */
  private maximiseStages(scores: Float64Array, i: number): void {
    const { stages, stride } = this.step;
    for (let s = 0, from = i * stride, to = from + this.start.length; s < stages.length; s++) {
      maximise(stages[s], this.sparse[s], scores, from, to);
      const { logs, rowAt } = this.likelihoods[s];
      for (let j = to, k = rowAt[i]; j < to + stages[s].size; j++, k++) scores[j] += logs[k];
      from = to;
      to += stages[s].stride;
    }
  }
}

/** The joint posterior of the first steps, which are those that depend on the prior. `scope` counts back from the last. */
function firstStepsPosterior(
  model: DynamicNetwork,
  core: readonly number[],
  readings: Readings,
): { scope: number[]; masses: ArrayLike<number> } {
  const n = model.variables.length;
  const { count } = readings;
  const sliceAt = (row: number): number => model.prior.variables.length + row * n;
  const rows = Array.from({ length: count }, (_, row) => row);
  const findings = new Map(rows.flatMap((row) => findingsAt(model, readings, row, sliceAt(row))));
  const joint = rows.flatMap((row) => core.map((v) => sliceAt(row) + v));
  const scope = rows.flatMap((row) => core.map((v) => (count - 1 - row) * n + v));
  const { posterior } = solveExact({ model: unroll(model, count), findings, targets: [], joint }, 'exact');
  return { scope, masses: posterior.joint ?? [1] };
}

/** For each variable of the step's `core`, its state at each step. */
export async function mostLikelyPath(
  model: DynamicNetwork,
  step: FactoredStep,
  filter: Smoother,
  readings: Readings,
  counter: StepCounter,
): Promise<Float64Array[]> {
  const { core, sizes } = step;
  const early = rowsOf(readings, 0, Math.min(model.lags, readings.count));
  const rest = rowsOf(readings, early.count, readings.count - early.count);
  // The filter names the row of an impossible reading.
  const state = filter.start.slice();
  for (let row = 0; row < early.count; row++) {
    filter.forward(early, row, 1, state, 0, 0);
    await counter.add(1);
  }
  // Viterbi starts, for each entry of the state, from the best configuration of the first steps that ends in it.
  const { scope, masses } = firstStepsPosterior(model, core, early);
  const start = new Float64Array(step.prior.length).fill(-Infinity);
  const bestConfigurations = new Int32Array(start.length);
  for (const [i, entry] of positions(scope, step.scope, sizes).entries()) {
    if (Math.log(masses[i]) <= start[entry]) continue;
    start[entry] = Math.log(masses[i]);
    bestConfigurations[entry] = i;
  }

  const paths = core.map(() => new Float64Array(readings.count));
  const laterPaths = paths.map((path) => path.subarray(early.count));
  const viterbi = new Viterbi(step, start, rest.count);
  await runBothWays(viterbi, rest, laterPaths, counter);
  let configuration = bestConfigurations[viterbi.entry];
  for (let i = scope.length - 1; i >= 0; i--) {
    paths[i % core.length][Math.floor(i / core.length)] = configuration % sizes[scope[i]];
    configuration = Math.floor(configuration / sizes[scope[i]]);
  }
  return paths;
}
