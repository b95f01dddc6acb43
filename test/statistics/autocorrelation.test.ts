/** The standard error of a correlated series, against that of an autoregressive process. */
import { expect, it } from 'vitest';
import { seededRandom } from '../../src/math/random.ts';
import { CorrelatedSeries } from '../../src/statistics/autocorrelation.ts';

it('allows for autocorrelation in a standard error', () => {
  const [random, length, memory] = [seededRandom(7), 100_000, 0.95];
  const series = new CorrelatedSeries(length);
  for (let i = 0, value = 0; i < length; i++) {
    value = memory * value + (random() - 0.5) * Math.sqrt(12);
    series.add(value);
  }
  expect(series.estimate().standardError * (1 - memory) * Math.sqrt(length)).toBeCloseTo(1, 0.7);
});
