import { expect, test } from 'vitest';
import { seededRandom } from '../../src/math/random.ts';
import { nestedRHat } from '../../src/statistics/mixing.ts';
import { distributionOf, QuantileSketch } from '../../src/statistics/quantile-sketch.ts';
import { addGroup, addSums, emptySums, rescaleTo, varianceBetween } from '../../src/statistics/sums.ts';
import { paretoShape, WeightTail } from '../../src/statistics/weights.ts';
import { expectWithinErrors } from '../error-bound.ts';

test('sums stay exact past 1e10 samples', () => {
  const [block, groups] = [2 ** 20, 20_000];
  const sums = emptySums(1);
  for (let g = 0; g < groups; g++) {
    addGroup(sums, [], Float32Array.of(block / 4 + (g % 2 ? 443 : -443)), 0, block, rescaleTo(sums, 0));
    sums.samples += block;
    sums.groups++;
  }
  const both = emptySums(1);
  for (const part of [sums, sums]) addSums(both, part);
  expect(both.samples).toBe(2 * block * groups);
  expect(both.sum[0] / both.weight).toBe(0.25);
  expect(varianceBetween(both, 0) / ((443 / block) ** 2 / (2 * groups - 1))).toBeCloseTo(1, 6);
});

test('groups in different units are pooled by their true weights', () => {
  const sums = emptySums(1);
  addGroup(sums, [], Float32Array.of(1), 0, 1, rescaleTo(sums, -5000));
  addGroup(sums, [], Float32Array.of(0), 0, 1, rescaleTo(sums, -5000 + Math.log(3)));
  expect(sums.sum[0] / sums.weight).toBeCloseTo(0.25, 10);
});

test.each([-0.3, 0.2, 0.7, 1.2])('the shape of Pareto draws with k = %f', (k) => {
  const random = seededRandom(7);
  const draws = Array.from({ length: 4000 }, () => (3 * ((1 - random()) ** -k - 1)) / k).sort((a, b) => a - b);
  expectWithinErrors([[paretoShape(draws), k, (1 + k) / Math.sqrt(draws.length)]]);
});

test('a tail holds the largest that it was shown', () => {
  const random = seededRandom(3);
  const logs = Array.from({ length: 5000 }, () => Math.log(random()));
  const tail = new WeightTail();
  tail.add(logs);
  const largest = tail.largest();
  expect(largest.length).toBeGreaterThan(100);
  expect(largest).toEqual(logs.toSorted((a, b) => b - a).slice(0, largest.length));
});

test('nested R-hat is the root of one plus the variance between superchains over that within', () => {
  const ledger = { entries: [{ slot: 0, possible: [], centre: 0, scale: 1 }], slots: 2 };
  const rHat = (apart) => {
    const means = Array.from({ length: 1000 }, (_, g) => 5 + (g % 2 ? apart : -apart));
    const sums = Float64Array.from(means.flatMap((mean) => [64 * mean, 64 * (mean ** 2 + 4)]));
    return nestedRHat(ledger, { sums, counts: new Float64Array(1000).fill(64) }).value;
  };
  expect(rHat(0)).toBe(1);
  expect(rHat(1)).toBeCloseTo(Math.sqrt(1 + 1 / 4), 3);
});

test('a sketch that has been thinned many times keeps the weighted quantiles', () => {
  const random = seededRandom(5);
  const sketch = new QuantileSketch(1);
  // Uniform points that are weighted by their value have the distribution function x².
  for (let i = 0; i < 2e5; i++) {
    const x = random();
    sketch.add(Math.log(x) - 2000, [x], () => 0);
  }
  const { columns, logWeight } = sketch.data(1000);
  expect(logWeight).toBeCloseTo(Math.log(1e5) - 2000, 1);
  const { quantiles, histogram } = distributionOf(columns[0]);
  for (const [level, x] of Object.entries(quantiles)) expect(Math.abs(x * x - Number(level))).toBeLessThan(0.02);
  expect(histogram.mass.reduce((a, b) => a + b)).toBeCloseTo(1, 10);
});
