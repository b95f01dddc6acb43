import { describe, expect, test } from 'vitest';
import { BatchSizer } from '../../src/runtime/batch-size.ts';

/**
 * Runs a job for ten seconds on a simulated device.
 * @param tick the driver reports finished work only at multiples of this
 * @param pipelined each batch is submitted before the one before it is waited for
 */
function simulate(secondsOf, { tick = 0, pipelined = false } = {}) {
  const sizer = new BatchSizer(tick);
  const batches = [];
  let now = 0;
  while (now < 10) {
    const { work, dispatchWork } = sizer;
    const start = Math.max(now, batches.at(-1)?.end ?? 0);
    batches.push({ work, seconds: secondsOf(work), dispatch: secondsOf(dispatchWork), end: start + secondsOf(work) });
    const awaited = batches.at(pipelined ? -2 : -1) ?? { work: 0, end: 0 };
    const reportedAt = Math.max(now, tick > 0 ? tick * Math.ceil(awaited.end / tick) : awaited.end);
    sizer.record(awaited.work, reportedAt - now, Infinity);
    now = reportedAt;
  }
  const longest = (member) => Math.max(...batches.map((batch) => batch[member]));
  const busy = batches.reduce((sum, { seconds }) => sum + seconds, 0) / batches.at(-1).end;
  return { last: batches.at(-1), longestBatch: longest('seconds'), longestDispatch: longest('dispatch'), busy };
}

describe.each([false, true])('pipelined: %s', (pipelined) => {
  test('batches settle at a few hundredths of a second, and never overshoot', () => {
    const { last, longestBatch } = simulate((work) => 1e-4 + work / 1e8, { pipelined });
    expect(longestBatch).toBeLessThan(0.05);
    expect(last.seconds).toBeGreaterThan(0.03);
  });

  test('a device whose every batch is slow is still filled', () => {
    const { last, longestBatch } = simulate((work) => Math.max(0.06, work / 1e9), { pipelined });
    expect(last.work).toBeGreaterThan(6e7);
    expect(longestBatch).toBeLessThan(0.2);
  });

  test.each([3e7, 3e8, 7e9, 4e11])(
    'a driver that reports every 100 ms keeps a rate of %d, in short dispatches',
    (rate) => {
      const { busy, longestDispatch } = simulate((work) => work / rate, { tick: 0.1, pipelined });
      expect(busy).toBeGreaterThan(0.78);
      expect(longestDispatch).toBeLessThan(0.08);
    },
  );
});

test('small batches that only wait for a slow driver do not shrink the next', () => {
  const sizer = new BatchSizer(0.1);
  for (let batch = 0; batch < 20; batch++) sizer.record(sizer.work, 0.1 * Math.ceil(sizer.work / 1e10), Infinity);
  for (let batch = 0; batch < 5; batch++) sizer.record(1e6, 0.1, Infinity);
  expect(sizer.work).toBeGreaterThan(2e10);
});
