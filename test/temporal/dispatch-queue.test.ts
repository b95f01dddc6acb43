import { expect, it } from 'vitest';
import { DispatchQueue } from '../../src/temporal/particles/dispatch-queue.ts';

/** The `[firstBlock, groups]` of each dispatch of each submission. */
function submissionsOf(maxWork, sizes) {
  const submissions = [];
  const run = (dispatches) => submissions.push(dispatches.map(({ params, groups }) => [params.firstBlock, groups]));
  const queue = new DispatchQueue({ kind: 'gpu', run });
  queue.maxWork = maxWork;
  for (const groups of sizes) queue.add({ groups, params: { firstBlock: 0 } }, 10);
  queue.submit();
  return JSON.stringify(submissions);
}

it('puts short dispatches into one submission', () => {
  expect(submissionsOf(100, [4, 4, 4])).toBe('[[[0,4],[0,4]],[[0,4]]]');
});

it('cuts a long dispatch into several submissions', () => {
  expect(submissionsOf(100, [25, 5])).toBe('[[[0,10]],[[10,10]],[[20,5],[0,5]]]');
});
