/**
 * The likeliest path through a few candidates for each step, by the Viterbi algorithm in float64 (after Godsill,
 * Doucet and West). With a Markov order above one, each candidate keeps only the history of its best path.
 */

import { indexOfLargest, logSumExp } from '../../math/log-space.ts';
import { seededRandom } from '../../math/random.ts';
import { logDensity } from '../../model/density.ts';
import { childless } from '../../model/slices.ts';
import { allParents, type DynamicNetwork, isContinuous } from '../../model/types.ts';
import type { SeriesTask, StepCounter } from '../engine.ts';
import { type Readings, readingAt } from '../readings.ts';
import { drawPast, windowOf } from '../simulate.ts';

/** The prior is summed out over so many draws. */
const PRIOR_DRAWS = 256;

/**
 * One step's candidate slices, one after another. Each distinct configuration of the discrete variables gives two: one
 * with the continuous values as drawn, and one with their means. The first drawn slice comes first.
 * @param central the slice of the means and the likeliest states
 */
export function candidatesOf(
  model: DynamicNetwork,
  drawn: readonly number[][],
  central: readonly number[],
): Float64Array {
  const continuous = model.variables.map(isContinuous);
  const distinct = new Map<string, readonly number[]>();
  for (const slice of [...drawn, central]) {
    const key = `${slice.filter((_, v) => !continuous[v])}`;
    if (!distinct.has(key)) distinct.set(key, slice);
  }
  const slices = [...distinct.values()];
  const centred = slices.map((slice) => slice.map((value, v) => (continuous[v] ? central[v] : value)));
  return Float64Array.from((continuous.includes(true) ? [...slices, ...centred] : slices).flat());
}

/** The best path that ends in one candidate. */
interface Survivor {
  readonly score: number;
  /** The window of the next step, with its past filled in. */
  readonly window: Float64Array;
}

/** For each target, its value at each step. */
export async function bestPath(
  { model, targets }: SeriesTask,
  readings: Readings,
  candidates: readonly Float64Array[],
  counter: StepCounter,
): Promise<Float64Array[]> {
  const { transition } = model;
  const n = transition.length;
  const variables = windowOf(model);
  const isSensor = childless(model);
  const random = seededRandom(counter.context.seed);
  const looksBack = transition.map((node) => allParents(node).some((id) => id >= n));
  // Float32 particles never hit a point mass exactly.
  const hasDensity = transition.map(
    (node) => node.type !== 'gaussian' || node.rows.flat().every((c) => c.deviation > 0),
  );
  const onPath = (v: number): boolean => !isSensor[v] || (targets.includes(v) && !isContinuous(variables[v]));
  const scoreOf = (nodes: readonly number[], window: Float64Array, slice: Float64Array): number => {
    window.set(slice);
    return nodes.reduce((sum, v) => sum + logDensity(variables, transition[v], window, window[v]), 0);
  };

  let survivors: Survivor[] = Array.from({ length: PRIOR_DRAWS }, () => ({
    score: 0,
    window: drawPast(model, random),
  }));
  const links: Uint8Array[] = [];
  for (const [row, slices] of candidates.entries()) {
    const scored = model.order.filter(
      (v) => hasDensity[v] && (onPath(v) || !Number.isNaN(readingAt(readings, v, row))),
    );
    const [linking, local] = [true, false].map((wanted) => scored.filter((v) => looksBack[v] === wanted));
    const link = new Uint8Array(slices.length / n);
    const before = survivors;
    survivors = Array.from(link, (_, c) => {
      const slice = slices.subarray(c * n, (c + 1) * n);
      const scores = before.map(({ score, window }) => score + scoreOf(linking, window, slice));
      link[c] = indexOfLargest(scores);
      const window = before[link[c]].window.slice();
      const score = (row === 0 ? logSumExp(scores) : scores[link[c]]) + scoreOf(local, window, slice);
      return { score, window: window.copyWithin(n, 0) };
    });
    links.push(link);
    await counter.add(0);
  }

  const scores = survivors.map(({ score }) => score);
  const best = indexOfLargest(scores);
  // If no survivor is possible, the first candidates still form a possible path.
  const found = scores[best] > -Infinity;
  const paths = targets.map(() => new Float64Array(readings.count));
  for (let row = readings.count - 1, c = best; row >= 0; c = links[row--][c]) {
    for (const [i, v] of targets.entries()) paths[i][row] = candidates[row][(found ? c * n : 0) + v];
  }
  return paths;
}
