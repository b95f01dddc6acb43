/**
 * The likeliest path through a few candidates for each step, by the Viterbi algorithm in float64 (after Godsill,
 * Doucet and West). With a Markov order above one, each candidate keeps only the history of its best path.
 */

import { seededRandom } from '../../math/random.ts';
import { logDensity } from '../../model/density.ts';
import { childless } from '../../model/slices.ts';
import { allParents, type DynamicNetwork, isContinuous } from '../../model/types.ts';
import type { Pace } from '../engine.ts';
import { type Readings, readingAt } from '../series.ts';
import { drawPast, windowOf } from '../simulate.ts';

/** The prior is summed out over so many draws. */
const PRIOR_DRAWS = 256;

/**
 * One step's candidates, a slice after another. Each configuration of the discrete variables among the drawn slices
 * and the central one enters as drawn, and with the central continuous values. The first drawn slice comes first.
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

interface Survivor {
  readonly score: number;
  /** The window of the next step, with its past filled in. */
  readonly window: Float64Array;
}

/** For each target, its value at each step. */
export async function bestPath(
  model: DynamicNetwork,
  targets: readonly number[],
  readings: Readings,
  candidates: readonly Float64Array[],
  seed: number,
  pace: Pace,
): Promise<Float64Array[]> {
  const { transition } = model;
  const n = transition.length;
  const variables = windowOf(model);
  const isSensor = childless(model);
  const random = seededRandom(seed);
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
      const top = Math.max(...scores);
      const summed = row === 0 && top > -Infinity ? scores.reduce((sum, each) => sum + Math.exp(each - top), 0) : 1;
      link[c] = scores.indexOf(top);
      const window = before[link[c]].window.slice();
      const score = top + Math.log(summed) + scoreOf(local, window, slice);
      return { score, window: window.copyWithin(n, 0) };
    });
    links.push(link);
    await pace(0);
  }

  const scores = survivors.map(({ score }) => score);
  // Where every survivor met a dead end, the first candidates still form a possible path.
  const found = Math.max(...scores) > -Infinity;
  const paths = targets.map(() => new Float64Array(readings.count));
  for (let row = readings.count - 1, c = scores.indexOf(Math.max(...scores)); row >= 0; c = links[row--][c]) {
    for (const [i, v] of targets.entries()) paths[i][row] = candidates[row][(found ? c * n : 0) + v];
  }
  return paths;
}
