import { expect, test } from 'vitest';
import { costOf, NO_ROW, step } from '../../src/plan/steps/program.ts';

test('a tally of many states costs in proportion, so that its blocks stay short', () => {
  const [few, many] = [64, 65536].map((slots) => costOf([step('count', NO_ROW, 1, slots)]));
  expect(many / few).toBeCloseTo(1024);
});
