/** Starts for EM on Gaussians that share out their cases, made from the data and not from the model's numbers. */
import { indexOfLargest } from '../../math/log-space.ts';
import { RunningMoments } from '../../math/moments.ts';
import { type Random, randomBelow, randomIndex } from '../../math/random.ts';
import { linearAt } from '../../model/density.ts';
import type { GaussianComponent } from '../../model/types.ts';
import { rowOf } from '../data/families.ts';
import type { SufficientStatistics } from './estimator.ts';
import { addMoments, blockOf, fitComponent, type GaussianFamily, type GaussianRows } from './gaussian-component.ts';

/** A component's share of the cases, and their mean and deviation, once the effect of the inputs is taken off. */
type Cluster = Pick<GaussianComponent, 'weight' | 'intercept' | 'deviation'>;

function momentsOf(values: Float64Array): RunningMoments {
  const moments = new RunningMoments();
  for (const value of values) moments.add(value);
  return moments;
}

/** Where to cut sorted values in two so that the sum of squares within the parts falls most, and by how much. */
function bestCut(sorted: Float64Array): { at: number; gain: number } {
  const { mean } = momentsOf(sorted);
  const best = { at: 0, gain: -1 };
  for (let at = 1, sum = 0; at < sorted.length; at++) {
    sum += sorted[at - 1] - mean;
    const gain = (sum * sum * sorted.length) / (at * (sorted.length - at));
    if (gain > best.gain) Object.assign(best, { at, gain });
  }
  return best;
}

function cutByVariance(sorted: Float64Array, count: number): Float64Array[] {
  const parts = [sorted];
  const cuts = [bestCut(sorted)];
  while (parts.length < count) {
    const i = indexOfLargest(cuts.map(({ gain }) => gain));
    const halves = [parts[i].subarray(0, cuts[i].at), parts[i].subarray(cuts[i].at)];
    parts.splice(i, 1, ...halves);
    cuts.splice(i, 1, ...halves.map(bestCut));
  }
  return parts;
}

function cutEvenly(sorted: Float64Array, count: number): Float64Array[] {
  const edge = (i: number): number => Math.round((i * sorted.length) / count);
  return Array.from({ length: count }, (_, i) => sorted.subarray(edge(i), edge(i + 1)));
}

/** A part with no spread of its own, such as one outlier, gets that of all the parts together. */
function clustersOf(parts: readonly Float64Array[], minDeviation: number): Cluster[] {
  const moments = parts.map(momentsOf);
  const cases = moments.reduce((sum, { weight }) => sum + weight, 0);
  const pooled = moments.reduce((sum, { squaredDeviations }) => sum + squaredDeviations, 0) / cases;
  return moments.map(({ weight, mean, variance }) => ({
    weight: weight / cases,
    intercept: mean,
    deviation: Math.max(Math.sqrt(variance || pooled), minDeviation),
  }));
}

function evenlySpaced({ intercept, deviation }: GaussianComponent, count: number): Cluster[] {
  const interceptOf = (c: number): number => intercept + (count > 1 ? deviation * ((2 * c) / (count - 1) - 1) : 0);
  return Array.from({ length: count }, (_, c) => ({
    weight: 1 / count,
    intercept: interceptOf(c),
    deviation: deviation / count,
  }));
}

/**
 * Three starts, each of which splits one regression for each row into parallel components: at even distances, into
 * equal shares of the cases, and where the residuals fall apart. A component of weight 0 in the model is left out, and
 * the others keep the order of their intercepts.
 */
export function mixtureStarts(family: GaussianFamily, statistics: SufficientStatistics): GaussianRows[] {
  const { node, variables, inputs, minDeviation } = family;
  const sums = new Float64Array(statistics.sums.length);
  statistics.forEachCase(variables.length, (values, weight) => addMoments(family, sums, 0, values, weight));
  const wholes = node.rows.map((row, r) => fitComponent(family, blockOf(family, sums, r, 0), row[0]));
  // The intercept stays in the residuals, since an outlier can make it so large that they would lose their digits.
  const slopes = wholes.map((whole) => ({ ...whole, intercept: 0 }));
  const residuals = node.rows.map((): number[] => []);
  statistics.forEachCase(variables.length, (values) => {
    const r = rowOf(family, values);
    residuals[r].push(values[values.length - 1] - linearAt(slopes[r], inputs, values));
  });
  const sorted = residuals.map((row) => Float64Array.from(row).sort());
  return [undefined, cutEvenly, cutByVariance].map((cut) =>
    node.rows.map((row, r) => {
      const used = [...row.keys()].filter((c) => row[c].weight > 0).sort((a, b) => row[a].intercept - row[b].intercept);
      const clusters =
        cut && sorted[r].length >= used.length
          ? clustersOf(cut(sorted[r], used.length), minDeviation)
          : evenlySpaced(wholes[r], used.length);
      return row.map((given, c) => {
        const cluster = clusters[used.indexOf(c)];
        return cluster ? { ...wholes[r], ...cluster } : given;
      });
    }),
  );
}

/**
 * Means for `count` Gaussians, drawn from the column's values so that each is likely to lie far from those before it.
 * A deviation reaches half way to the nearest other mean, so that near groups are told apart beside a distant one.
 */
export function randomClusters(
  { child, minDeviation }: GaussianFamily,
  count: number,
  random: Random,
): Omit<Cluster, 'weight'>[] {
  const { quantiles } = child;
  const distances = quantiles.map(() => Infinity);
  const means: number[] = [];
  while (means.length < count) {
    const total = distances.reduce((sum, distance) => sum + distance, 0);
    const weighted = total > 0 && total < Infinity;
    const mean =
      quantiles[
        weighted
          ? randomIndex(
              random,
              distances.map((each) => each / total),
            )
          : randomBelow(random, quantiles.length)
      ];
    for (const [i, value] of quantiles.entries()) distances[i] = Math.min(distances[i], Math.abs(value - mean));
    means.push(mean);
  }
  return means.map((intercept) => {
    const nearest = means.reduce((gap, other) => Math.min(gap, Math.abs(other - intercept) || Infinity), Infinity);
    return { intercept, deviation: Math.max(Math.min(nearest / 2, child.deviation), minDeviation) };
  });
}
