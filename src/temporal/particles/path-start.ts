/** The pasts from which a search for the likeliest path starts. Summing over them stands for summing the prior out. */

import { RunningMoments } from '../../math/moments.ts';
import type { Random } from '../../math/random.ts';
import { logDensity } from '../../model/density.ts';
import { type DynamicNetwork, isContinuous } from '../../model/types.ts';
import { drawPast } from '../simulate.ts';

const PRIOR_DRAWS = 256;
const DRAWS_PER_CANDIDATE = 8;
/** A continuous draw stands for a Gaussian of this share of the prior's deviation, so that the sum is smooth. */
const BANDWIDTH = 0.3;

export interface ScoredPast {
  readonly score: number;
  /** The window of the next step, with its past filled in. */
  readonly window: Float64Array;
}

/**
 * Draws from the prior, and pasts with the discrete states of each first slice, which the prior may make too rare to
 * draw. The pasts that have the same discrete states share the probability of those.
 * @returns also, by place in a window, the deviation around each drawn value
 */
export function startingPasts(
  model: DynamicNetwork,
  firstSlices: readonly Float64Array[],
  random: Random,
): { pasts: ScoredPast[]; bandwidths: Float64Array } {
  const { prior, priorOf } = model;
  const drawn = Array.from({ length: PRIOR_DRAWS }, () => drawPast(model, random));
  const bandwidths = drawn[0].map((_, id) => {
    const moments = new RunningMoments();
    for (const window of drawn) moments.add(window[id]);
    return BANDWIDTH * Math.sqrt(moments.variance);
  });
  const matching = firstSlices.flatMap((slice) =>
    Array.from({ length: DRAWS_PER_CANDIDATE }, () => drawPast(model, random, slice)),
  );
  const discrete = prior.order.filter((u) => !isContinuous(prior.variables[u]));
  const alike = new Map<string, Float64Array[]>();
  for (const window of [...drawn, ...matching]) {
    const key = `${discrete.map((u) => window[priorOf[u]])}`;
    alike.set(key, [...(alike.get(key) ?? []), window]);
  }
  const pasts = [...alike.values()].flatMap((windows) =>
    windows.map((window) => {
      const values = priorOf.map((id) => window[id]);
      const logs = discrete.map((u) => logDensity(prior.variables, prior.nodes[u], values, values[u]));
      return { window, score: logs.reduce((a, b) => a + b, -Math.log(windows.length)) };
    }),
  );
  return { pasts, bandwidths };
}
