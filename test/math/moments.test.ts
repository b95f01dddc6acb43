import { expect, test } from 'vitest';
import { RunningMoments } from '../../src/math/moments.ts';

test('a small spread around a large mean keeps its digits, and a weight counts as so many copies', () => {
  const moments = new RunningMoments();
  // The same as 2, 4, 4, 4, 5, 5, 7, 9, whose mean is 5 and whose variance is 4.
  for (const [value, weight] of [[2], [4, 3], [5, 2], [7], [9]]) moments.add(1e9 + value, weight);
  expect(moments.mean).toBeCloseTo(1e9 + 5, 6);
  expect(moments.variance).toBeCloseTo(4, 6);
  expect(moments.sampleVariance).toBeCloseTo(32 / 7, 6);
});
