import { expect, test } from 'vitest';
import { randomIndex, seededRandom } from '../../src/math/random.ts';
import { expectWithinErrors } from '../error-bound.ts';

test('indexes are drawn in proportion to their weights, and never with a weight of 0', () => {
  const [random, weights, draws] = [seededRandom(1), [0, 6, 0, 1, 3, 0], 1e5];
  const counts = weights.map(() => 0);
  for (let i = 0; i < draws; i++) counts[randomIndex(random, weights)]++;
  const shares = weights.map((weight) => weight / 10);
  expectWithinErrors(shares.map((p, k) => [counts[k] / draws, p, Math.sqrt((p * (1 - p)) / draws)]));
  expect([0, 1 - 2 ** -53].map((unit) => randomIndex(() => unit, weights))).toEqual([1, 4]);
});
