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
import { maximise } from './products.ts';
import { type Recursion, runBothWays, type Smoother } from './recursion.ts';
import { type FactoredStep, keptStepsOf, positions } from './stages.ts';
import { maximiseTile, maximiseTiles, type Tile, tilesOf } from './tiles.ts';

/** The most back-pointers that are kept. Those of later steps are computed again on the way back. */
const MAX_LINKS = 2 ** 25;

/** Its output is a path for the variable of each stage. */
class Viterbi implements Recursion<readonly Float64Array[]> {
  readonly cost: number;
  readonly blockSteps: number;
  /** The path's entry in the table that the way back has reached. */
  entry: number;
  private readonly likelihoods: readonly StageLikelihoods[];
  private readonly tiles?: readonly Tile[];
  /** The log probability of the best path to each entry: of the state before a block, and then of its stages in turn. */
  private readonly scores: Float64Array;
  /** For each entry of each stage, the best entry before it: in the first `keptSteps` steps, and in one more block. */
  private readonly links: Int32Array;
  private readonly keptSteps: number;
  /** The path's entry in each table of a block. */
  private readonly entries: Float64Array;

  constructor(
    private readonly step: FactoredStep,
    readonly start: Float64Array,
    length: number,
  ) {
    const { stages, sizes, blockSteps, stride } = step;
    this.cost = step.cost;
    this.blockSteps = blockSteps;
    this.entry = indexOfLargest(start);
    this.likelihoods = stages.map((stage) => new StageLikelihoods(stage, sizes, blockSteps, true));
    const [{ size, logs }] = stages;
    this.tiles = step.isMatrix ? tilesOf(size, -Infinity, (j, k) => logs[j * size + k]) : undefined;
    this.scores = new Float64Array(stages[stages.length - 1].stride + blockSteps * stride).fill(-Infinity);
    this.keptSteps = keptStepsOf(step, length, MAX_LINKS);
    this.entries = new Float64Array(blockSteps * stages.length);
    this.links = new Int32Array((this.keptSteps + blockSteps) * stride);
  }

  forward(readings: Readings, first: number, count: number, states: Float64Array, from: number, to: number): number {
    const { scores, start, step } = this;
    this.fillScores(readings, first, count, states, from);
    const isImpossible = (steps: number): boolean =>
      largest(scores, steps * step.stride, steps * step.stride + start.length) === -Infinity;
    if (isImpossible(count)) {
      let i = 0;
      while (!isImpossible(i + 1)) i++;
      throw impossibleAt(readings, first + i);
    }
    const state = scores.subarray(count * step.stride, count * step.stride + start.length);
    states.set(state, to);
    if (first + count === readings.count) this.entry = indexOfLargest(state);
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
    const { links, entries } = this;
    const { stages, stride, isMatrix } = this.step;
    if (first >= this.keptSteps) this.fillScores(readings, first, count, states, from);
    let { entry } = this;
    let at = this.linksAt(first) + count * stride;
    const lastStage = stages.length - 1;
    for (let i = count * stages.length - 1, s = lastStage; i >= 0; i--, s = s > 0 ? s - 1 : lastStage) {
      entries[i] = entry;
      at -= isMatrix ? stride : stages[s].stride;
      entry = links[at + entry];
    }
    this.entry = entry;
    for (const [s, path] of paths.entries()) {
      const { rowOf } = stages[s].emissions[0];
      if (isMatrix) path.set(entries.subarray(0, count), first);
      else for (let i = 0; i < count; i++) path[first + i] = rowOf[entries[i * stages.length + s]];
    }
  }

  private linksAt(first: number): number {
    return Math.min(first, this.keptSteps) * this.step.stride;
  }

  private fillScores(readings: Readings, first: number, count: number, states: Float64Array, start: number): void {
    const { likelihoods, tiles, scores, links } = this;
    const { stride } = this.step;
    const oneTile = tiles?.length === 1 ? tiles[0] : undefined;
    const { logs, rowAt } = likelihoods[0];
    const firstLink = this.linksAt(first);
    scores.set(states.subarray(start, start + this.start.length));
    for (const each of likelihoods) each.load(readings, first, count);
    for (let i = 0; i < count; i++) {
      if (oneTile !== undefined) maximiseTile(oneTile, scores, i, links, firstLink, logs, rowAt[i]);
      else if (tiles === undefined) this.maximiseStages(i, firstLink);
      else maximiseTiles(tiles, stride, scores, i * stride, links, firstLink + i * stride, logs, rowAt[i]);
    }
  }

  /** Takes step i of the block. */
  private maximiseStages(i: number, firstLink: number): void {
    const { scores, links } = this;
    const { stages, stride } = this.step;
    let from = i * stride;
    let to = from + stages[stages.length - 1].stride;
    let at = firstLink + from;
    for (let s = 0; s < stages.length; s++) {
      const stage = stages[s];
      maximise(stage, scores, from, to, links, at);
      const { logs, rowAt } = this.likelihoods[s];
      for (let j = to, k = rowAt[i]; j < to + stage.size; j++, k++) scores[j] += logs[k];
      from = to;
      to += stage.stride;
      at += stage.stride;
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
