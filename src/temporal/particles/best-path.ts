/**
 * The likeliest path through a few candidates for each step, by the Viterbi algorithm in float64 (after Godsill,
 * Doucet and West). With a Markov order above one, it keeps only the best few histories.
 */

import { indexOfLargest, logSumExp } from '../../math/log-space.ts';
import { logNormalDensity } from '../../math/normal.ts';
import { seededRandom } from '../../math/random.ts';
import { logDensity } from '../../model/density.ts';
import { childless } from '../../model/slices.ts';
import { allParents, type GaussianComponent, isContinuous, type Node } from '../../model/types.ts';
import type { ParticleProblem } from '../../plan/particles/window.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import type { SeriesTask, StepCounter } from '../engine.ts';
import { type Readings, readingAt } from '../readings.ts';
import { windowOf } from '../simulate.ts';
import { type ScoredPast, startingPasts } from './path-start.ts';

/** So many of the recorded paths are candidates as a whole. */
const WHOLE_PATHS = 12;
const SURVIVORS_PER_CANDIDATE = 3;
/** Float32 particles and estimated means meet a deviation of 0 only to within this share of a posterior deviation. */
const POINT_MASS_WIDTH = 0.05;
/** The same for a variable whose value is known, as a share of its scale. */
const MIN_WIDTH = 1e-5;

export interface StepCandidates {
  /** One after another. The first recorded slice comes first. */
  readonly slices: Float64Array;
  /** For each continuous variable, the deviation that stands in for one of 0. */
  readonly widths: Float64Array;
}

/**
 * The slices of the paths that a pass backwards records at the end of its row of sums.
 * @param isKnown whether a discrete variable was drawn or read. Any other is given its first state.
 */
export function recordedSlices(
  { model, scales }: ParticleProblem,
  sums: Float32Array,
  centres: Float64Array,
  isKnown: (v: number) => boolean,
): number[][] {
  const records = sums.subarray(-LANES * model.variables.length);
  return Array.from({ length: LANES }, (_, lane) =>
    model.variables.map((variable, v) => {
      const value = records[v * LANES + lane];
      if (isContinuous(variable)) return centres[v] + scales[v] * value;
      return isKnown(v) ? value : 0;
    }),
  );
}

/**
 * The first few recorded slices, and two for each distinct configuration of the discrete variables: one with the
 * continuous values as recorded, and one with their means.
 * @param recorded the slice of each recorded path
 * @param estimates by variable, its probabilities, or its mean and variance
 */
export function candidatesOf(
  { model, scales }: ParticleProblem,
  recorded: readonly number[][],
  estimates: ReadonlyMap<number, { readonly values: Float64Array }>,
): StepCandidates {
  const continuous = model.variables.map(isContinuous);
  const central = [...recorded[0]];
  const widths = scales.map((scale) => MIN_WIDTH * scale);
  for (const [v, { values }] of estimates) {
    central[v] = continuous[v] ? values[0] : indexOfLargest(values);
    if (continuous[v]) widths[v] += POINT_MASS_WIDTH * Math.sqrt(values[1]);
  }
  const distinct = new Map<string, readonly number[]>();
  for (const slice of [...recorded, central]) {
    const key = `${slice.filter((_, v) => !continuous[v])}`;
    if (!distinct.has(key)) distinct.set(key, slice);
  }
  const configurations = [...distinct.values()];
  if (!continuous.includes(true)) return { slices: Float64Array.from(configurations.flat()), widths };
  const centred = configurations.map((slice) => slice.map((value, v) => (continuous[v] ? central[v] : value)));
  const slices = new Set([...recorded.slice(0, WHOLE_PATHS), ...configurations, ...centred]);
  return { slices: Float64Array.from([...slices].flat()), widths };
}

/**
 * The node with the uncertainty of its inputs added to its own, and with a little width for each point mass. The peak
 * of a point mass stays at its probability.
 */
function widened(node: Node, width: number, inputDeviation: (id: number) => number): Node {
  if (node.type !== 'gaussian') return node;
  const componentOf = (each: GaussianComponent): GaussianComponent => {
    const deviation = Math.hypot(
      each.deviation,
      ...node.inputs.map((id, j) => each.coefficients[j] * inputDeviation(id)),
    );
    if (deviation > 0) return { ...each, deviation };
    return { ...each, deviation: width, weight: each.weight / Math.exp(logNormalDensity(0, 0, width)) };
  };
  return { ...node, rows: node.rows.map((row) => row.map(componentOf)) };
}

/** A path's candidate at one step, and those before it. */
interface PathLink {
  readonly c: number;
  readonly earlier?: PathLink;
}

/** The best path that ends in some candidates. */
interface Survivor {
  readonly score: number;
  /** One, or several while later steps still depend on the prior. */
  readonly pasts: readonly ScoredPast[];
  /** Its latest candidates, as far as the step after the next depends on them. */
  readonly choices: readonly number[];
  readonly link?: PathLink;
}

/** For each target, its value at each step. */
export async function bestPath(
  { model, targets }: SeriesTask,
  readings: Readings,
  candidates: readonly StepCandidates[],
  counter: StepCounter,
): Promise<Float64Array[]> {
  const { transition } = model;
  const n = transition.length;
  const variables = windowOf(model);
  const isSensor = childless(model);
  const random = seededRandom(counter.context.seed);
  const looksBack = transition.map((node) => allParents(node).some((id) => id >= n));
  const onPath = (v: number): boolean => !isSensor[v] || (targets.includes(v) && !isContinuous(variables[v]));
  const slicesOf = ({ slices }: StepCandidates): Float64Array[] =>
    Array.from({ length: slices.length / n }, (_, c) => slices.subarray(c * n, (c + 1) * n));
  let nodes = transition;
  const scoreOf = (scored: readonly number[], window: Float64Array, slice: Float64Array): number => {
    window.set(slice);
    return scored.reduce((sum, v) => sum + logDensity(variables, nodes[v], window, window[v]), 0);
  };

  const { pasts, bandwidths } = startingPasts(model, slicesOf(candidates[0]), random);
  let survivors: Survivor[] = [{ score: 0, pasts, choices: [] }];
  for (const [row, step] of candidates.entries()) {
    const scored = model.order.filter((v) => onPath(v) || !Number.isNaN(readingAt(readings, v, row)));
    const [linking, local] = [true, false].map((wanted) => scored.filter((v) => looksBack[v] === wanted));
    const priorDeviation = (id: number): number => (id >= (row + 1) * n ? bandwidths[id - row * n] : 0);
    nodes = transition.map((node, v) => widened(node, step.widths[v], priorDeviation));
    const slices = slicesOf(step);
    const extended = slices.flatMap((slice, c) => {
      const ownScore = scoreOf(local, slice, slice);
      // Of the paths that the later steps cannot tell apart, only the best is kept.
      const best = new Map<string, { before: Survivor; scores: number[]; score: number }>();
      for (const before of survivors) {
        const scores = before.pasts.map(({ score, window }) => score + ownScore + scoreOf(linking, window, slice));
        const [key, score] = [`${before.choices}`, logSumExp(scores)];
        if (!(score <= (best.get(key)?.score ?? Number.NaN))) best.set(key, { before, scores, score });
      }
      return Array.from(best.values(), ({ before, scores, score }): Survivor => {
        const dependsOnPrior = row + 1 < model.lags;
        const pasts = before.pasts.slice(0, dependsOnPrior ? undefined : 1).map(({ window }, i) => {
          const next = window.slice();
          next.set(slice);
          return { score: dependsOnPrior ? scores[i] : score, window: next.copyWithin(n, 0) };
        });
        const choices = [c, ...before.choices].slice(0, model.lags - 1);
        return { score, pasts, choices, link: { c, earlier: before.link } };
      });
    });
    survivors = extended.sort((a, b) => b.score - a.score || 0).slice(0, SURVIVORS_PER_CANDIDATE * slices.length);
    await counter.add(0);
  }

  // If no survivor is possible, the first candidates still form a possible path.
  const found = survivors[0].score > -Infinity;
  const paths = targets.map(() => new Float64Array(readings.count));
  for (let row = readings.count - 1, { link } = survivors[0]; link; link = link.earlier, row--) {
    for (const [i, v] of targets.entries()) paths[i][row] = candidates[row].slices[(found ? link.c * n : 0) + v];
  }
  return paths;
}
