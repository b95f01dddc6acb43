/** A mixture of normal distributions on one variable: its distribution function, quantiles and histogram. */
import { normalCdf } from '../math/normal.ts';
import { HISTOGRAM_BINS, type Moments, QUANTILE_LEVELS } from '../model/problem.ts';

/** One normal distribution of a mixture, or a point mass if its deviation is 0. The weights sum to one. */
export interface MixtureComponent {
  readonly weight: number;
  readonly mean: number;
  readonly deviation: number;
}

export type Mixture = readonly MixtureComponent[];

/** The mass that a histogram, or a range of equally wide bins, leaves out on each side. */
export const TAIL_MASS = 0.001;

/** The probability of a value below x. */
export function massBelow(mixture: Mixture, x: number): number {
  let mass = 0;
  for (const { weight, mean, deviation } of mixture) {
    mass += weight * (deviation > 0 ? normalCdf((x - mean) / deviation) : Number(mean < x));
  }
  return mass;
}

/** The mass of each bin, from the mass below each edge. */
export function binMasses(below: readonly number[]): number[] {
  return below.slice(1).map((upper, i) => Math.max(0, upper - below[i]));
}

/** By bisection, since a mixture's distribution function may have jumps. */
export function quantile(mixture: Mixture, level: number): number {
  let low = mixture.reduce((min, { mean, deviation }) => Math.min(min, mean - 9 * deviation), Infinity);
  let high = mixture.reduce((max, { mean, deviation }) => Math.max(max, mean + 9 * deviation), -Infinity);
  for (let step = 0; step < 50 && low < high; step++) {
    const middle = (low + high) / 2;
    if (massBelow(mixture, middle) < level) low = middle;
    else high = middle;
  }
  return mixture.find(({ mean, deviation }) => deviation === 0 && mean >= low && mean <= high)?.mean ?? low;
}

/** Sums distances from one component, so that a narrow mixture far from 0 keeps its digits. */
export function meanOf(mixture: Mixture): number {
  const origin = mixture[0].mean;
  return origin + mixture.reduce((sum, { weight, mean }) => sum + weight * (mean - origin), 0);
}

export function momentsOf(mixture: Mixture): Moments {
  const mean = meanOf(mixture);
  let variance = 0;
  for (const part of mixture) variance += part.weight * (part.deviation ** 2 + (part.mean - mean) ** 2);
  const quantiles = Object.fromEntries(QUANTILE_LEVELS.map((level) => [level, quantile(mixture, level)]));
  const [first, last] = [quantile(mixture, TAIL_MASS), quantile(mixture, 1 - TAIL_MASS)];
  // The margin keeps a point mass at either end inside a bin.
  const margin = (last - first || Math.max(1, Math.abs(first))) / (2 * HISTOGRAM_BINS);
  const [low, high] = [first - margin, last + margin];
  const edges = Array.from({ length: HISTOGRAM_BINS + 1 }, (_, i) => low + ((high - low) * i) / HISTOGRAM_BINS);
  const mass = binMasses(edges.map((edge) => massBelow(mixture, edge)));
  return { mean, variance, standardError: 0, quantiles, histogram: { low, high, mass } };
}
