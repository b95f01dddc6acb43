import { expect, it } from 'vitest';
import { checkpointSchedule, slotAfter } from '../../src/temporal/checkpoints.ts';

it.each([
  [1, 9],
  [10, 100],
  [100, 25],
  [1000, 40],
  [777, 3],
])('replays %i steps in about %i slots', (count, maxSlots) => {
  const { slots, segments } = checkpointSchedule(count, maxSlots);
  const times = [0];
  const visited = [];
  for (const segment of segments) {
    expect(times[segment.from]).toBe(segment.first);
    for (let i = 1; i <= segment.count; i++) times[slotAfter(segment, i)] = times[slotAfter(segment, i - 1)] + 1;
    if (segment.kept) visited.push(...times.slice(segment.from + 1, segment.from + segment.count + 1).reverse());
  }
  expect(visited).toEqual(Array.from({ length: count }, (_, i) => count - i));
  expect(times.length).toBeLessThanOrEqual(slots);
  expect(slots).toBeLessThanOrEqual(Math.max(maxSlots, 24));
});
