/** Rare states and rare evidence, to a relative tolerance. */
import { describe, expect, test } from 'vitest';
import { network, query } from '../../src/index.ts';
import { logBelow } from '../adversarial/quadrature.ts';
import { expectWithinErrors } from '../error-bound.ts';

const beam = network({
  variables: {
    Demand: { gaussian: { mean: 10, deviation: 3 } },
    Capacity: { gaussian: { mean: 45, deviation: 4 } },
    Reserve: { parents: ['Demand', 'Capacity'], gaussian: { coefficients: { Capacity: 1, Demand: -1 }, deviation: 0 } },
    Breaks: { parents: ['Reserve'], probit: { coefficients: { Reserve: -1000 } } },
  },
});
const logBreaking = logBelow(-7);

function expectResolved({ marginals, standardErrors, warnings }, name, state, truth, share) {
  expect(warnings).toEqual([]);
  expect(standardErrors[name][state]).toBeLessThanOrEqual(share * marginals[name][state]);
  expectWithinErrors([[marginals[name][state], truth, standardErrors[name][state]]]);
}

describe('a beam that breaks seven deviations out', () => {
  const options = { backend: 'cpu', seed: 1, tolerance: 0.02, relativeTolerance: 0.02 };

  test('a state of probability 1e-12 is resolved', async () => {
    const result = await query(beam, { ...options, targets: ['Breaks'] });
    expectResolved(result, 'Breaks', 'true', Math.exp(logBreaking), 0.02);
    expect(result.marginals.Breaks.true + result.marginals.Breaks.false).toBeCloseTo(1, 14);
  });

  test('so is evidence that is as rare', async () => {
    const result = await query(beam, { ...options, evidence: { Reserve: { high: 0 } } });
    expect([result.warnings, result.logEvidenceError <= 0.02]).toEqual([[], true]);
    expectWithinErrors([[result.logEvidence, logBreaking, result.logEvidenceError]]);
  });
});

const options = { backend: 'cpu', threads: 1, seed: 1 };

test('a rare last state is resolved under evidence and a likelihood of its own', async () => {
  const variables = {
    Wear: { states: ['none', 'some', 'total'], table: [0.7, 0.3 - 1e-10, 1e-10] },
    Hum: { parents: ['Wear'], table: { none: 0.1, some: 0.5, total: 0.9 } },
  };
  const evidence = { Hum: true, Wear: { likelihood: { none: 1, some: 0.5, total: 0.25 } } };
  const ask = { ...options, evidence, targets: ['Wear'], method: 'importance' };
  const unresolved = await query(network({ variables }), ask);
  expect([unresolved.marginals.Wear.total, unresolved.standardErrors.Wear.total > 1e-7]).toEqual([0, true]);
  const result = await query(network({ variables }), { ...ask, relativeTolerance: 0.01 });
  expectResolved(result, 'Wear', 'total', (1e-10 * 0.9 * 0.25) / (0.07 + 0.075), 0.01);
});

test('a method that cannot reach a state says so', async () => {
  const ask = { ...options, targets: ['Breaks'], method: 'rejection', samples: 1e4, relativeTolerance: 0.1 };
  const { diagnostics, warnings } = await query(beam, ask);
  expect([diagnostics.converged, ...warnings]).toEqual([false, expect.stringMatching(/^Breaks=true is not resolved/)]);
  await expect(query(beam, { ...ask, method: 'gibbs' })).rejects.toThrow(/relative tolerance/);
  await expect(query(beam, { ...ask, shard: { index: 0, count: 2 } })).rejects.toThrow(/relative tolerance/);
});
