/** What `auto` chooses where no exact method applies. */
import { expect, test } from 'vitest';
import { estimates, field } from '../../src/index.ts';

test('a large field on which Gibbs mixes gets Gibbs', async () => {
  const side = 46;
  const name = (i) => `S${i % side ** 2}`;
  const sites = Array.from({ length: side ** 2 }, (_, i) => i);
  const factors = sites.flatMap((i) =>
    [1, side].map((step) => ({ scope: [name(i), name(i + step)], energies: [0, 0.6, 0.6, 0] })),
  );
  const model = field({ variables: Object.fromEntries(sites.map((i) => [name(i), ['up', 'down']])), factors });
  // The tolerance is far too small for any proposal, and the first estimate shows the choice.
  const options = { targets: ['S0'], tolerance: 1e-5, timeLimit: 600, backend: 'cpu', threads: 1, seed: 1 };
  const run = estimates(model, options);
  expect((await run.next()).value.method).toBe('gibbs');
  await run.return();
});
