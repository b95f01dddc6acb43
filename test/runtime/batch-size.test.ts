import { expect, test } from 'vitest';
import { BatchSizer } from '../../src/runtime/batch-size.ts';

/** The seconds of each batch on a simulated device that completes a batch while the next is submitted. */
function simulate(secondsOf) {
  const sizer = new BatchSizer();
  let underWay = 0;
  const batches = Array.from({ length: 200 }, () => {
    const done = underWay;
    underWay = sizer.work;
    sizer.record(done, done > 0 ? secondsOf(done) : 0, Infinity);
    return underWay;
  });
  return { batches, seconds: batches.map(secondsOf) };
}

test('batches settle at a few hundredths of a second, and never overshoot', () => {
  const { seconds } = simulate((samples) => 1e-4 + samples / 1e8);
  expect(Math.max(...seconds)).toBeLessThan(0.05);
  expect(seconds.at(-1)).toBeGreaterThan(0.03);
});

test('a device with a long latency is still filled', () => {
  const { batches, seconds } = simulate((samples) => Math.max(0.06, samples / 1e9));
  expect(batches.at(-1)).toBeGreaterThan(6e7);
  expect(Math.max(...seconds)).toBeLessThan(0.2);
});
