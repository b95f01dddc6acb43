/** What `auto` chooses where no exact method applies. */
import { expect, test } from 'vitest';
import { network, query } from '../../src/index.ts';
import { expectWithinErrors } from '../error-bound.ts';

const options = { backend: 'cpu', threads: 1, seed: 1, tolerance: 0.03, samples: 1e9 };

/** Hidden normals, each with a probit that is observed. A parent that changes nothing joins them into one group. */
function thresholds(count) {
  const variables = { Common: { gaussian: { deviation: 1 } } };
  const evidence = {};
  for (let i = 0; i < count; i++) {
    variables[`H${i}`] = { parents: ['Common'], gaussian: { deviation: 1 } };
    variables[`S${i}`] = { parents: [`H${i}`], probit: { intercept: -1, coefficients: { [`H${i}`]: 1 } } };
    evidence[`S${i}`] = true;
  }
  return query(network({ variables }), { ...options, evidence, targets: ['H0', `H${count - 1}`] });
}

test.each([
  ['importance', 10],
  ['gibbs', 700],
])('%s, for a group of %d thresholds', async (method, count) => {
  const result = await thresholds(count);
  expect([result.method, result.warnings]).toEqual([method, []]);
  // H given S is a skew normal, whose mean is φ(z) / Φ(z) / √2 at z = −1 / √2.
  const means = Object.values(result.moments).map(({ mean, standardError }) => [mean, 0.9163528, standardError]);
  expectWithinErrors(means, { groups: 16 });
});
