/** What `auto` chooses where no exact method applies. */
import { expect, test } from 'vitest';
import { field, query } from '../../src/index.ts';
import { expectWithinErrors } from '../error-bound.ts';

test('a large field on which Gibbs mixes gets Gibbs', async () => {
  const side = 46;
  const name = (i) => `S${i % side ** 2}`;
  const sites = Array.from({ length: side ** 2 }, (_, i) => i);
  const factors = sites.flatMap((i) =>
    [1, side].map((step) => ({ scope: [name(i), name(i + step)], energies: [0, 0.6, 0.6, 0] })),
  );
  const model = field({ variables: Object.fromEntries(sites.map((i) => [name(i), ['up', 'down']])), factors });
  const { method, warnings, marginals, standardErrors } = await query(model, {
    targets: ['S0'],
    backend: 'cpu',
    threads: 1,
    seed: 1,
  });
  expect([method, warnings]).toEqual(['gibbs', []]);
  expectWithinErrors([[marginals.S0.up, 0.5, standardErrors.S0.up]], { groups: 16 });
});
