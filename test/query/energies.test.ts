/** Probabilities that are too small for float64 still count, under every method. */
import { expect, test } from 'vitest';
import { explain, field, network, query, readModel, writeModel } from '../../src/index.ts';
import { expectWithinErrors } from '../error-bound.ts';

const options = { backend: 'cpu', seed: 1, samples: 1e4 };
const fromLogOdds = (logOdds) => 1 / (1 + Math.exp(-logOdds));

/** A and B must agree. Being up costs A a large energy, and being down costs B that energy and 1 more. */
const opposed = (energy) =>
  field({
    variables: { A: ['up', 'down'], B: ['up', 'down'] },
    factors: [
      { scope: ['A'], energies: [energy, 0] },
      { scope: ['B'], energies: [0, energy + 1] },
      { scope: ['A', 'B'], energies: [0, Infinity, 3 * energy, 0] },
    ],
  });

test.each(['enumeration', 'elimination', 'junction-tree', 'importance', 'gibbs'])(
  '%s adds energies',
  async (method) => {
    for (const energy of [800, 2e4, 1e9]) {
      const { marginals, standardErrors, logEvidence } = await query(opposed(energy), { ...options, method });
      expectWithinErrors([[marginals.A.up, fromLogOdds(1), standardErrors.A.up]], { rounding: 1e-6 });
      if (method !== 'gibbs') expect(logEvidence).toBeCloseTo(Math.log1p(Math.exp(-1)) - energy, 4);
    }
  },
);

test.each(['exact', 'anneal'])('%s explains with large energies', async (method) => {
  const { assignment, logProbability } = await explain(opposed(5e4), { backend: 'cpu', seed: 1, method });
  expect([assignment, logProbability]).toEqual([{ A: 'up', B: 'up' }, expect.closeTo(-5e4, 6)]);
});

test.each(['json', 'uai'])('large energies survive a %s file', async (format) => {
  const model = await readModel(await writeModel(opposed(3e4), format), `model.${format}`);
  expect((await query(model)).logEvidence).toBeCloseTo(Math.log1p(Math.exp(-1)) - 3e4, 6);
});

test.each(['exact', 'importance', 'likelihood-weighting'])('%s weighs by a far threshold', async (method) => {
  const logit = [-2000, -2001].map((intercept) => ({ intercept }));
  const model = network({ variables: { A: { table: 0.5 }, B: { parents: ['A'], logit } } });
  const { marginals, standardErrors } = await query(model, { ...options, method, evidence: { B: true } });
  expectWithinErrors([[marginals.A.true, fromLogOdds(1), standardErrors.A.true]], { rounding: 1e-9 });
});

test('a sharp reading outweighs a prior of any size in the proposal', async () => {
  const gaussian = [0, 20].map((mean) => ({ mean, deviation: 1 }));
  const model = network({ variables: { A: { table: 1e-60 }, Y: { parents: ['A'], gaussian } } });
  const result = await query(model, { ...options, method: 'importance', evidence: { Y: 0 } });
  expect(result.marginals.A.true).toBeCloseTo(1, 6);
});
