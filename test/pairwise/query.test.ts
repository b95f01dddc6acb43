import { describe, expect, test } from 'vitest';
import { edgeList, field, query, specOf } from '../../src/index.ts';
import { backends } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { isingModelOf, randomSystem } from './systems.ts';

function comparisonsOf(result, exact) {
  return Object.entries(result.marginals).map(([name, { up }]) => [
    up,
    exact.marginals[name].up,
    result.standardErrors[name].up,
  ]);
}

describe.each(backends)('on the %s', (backend) => {
  // With no blocks, the pairwise kernel is taken for a model of any size.
  const options = { backend, threads: 1, seed: 1, blockEntries: 1 };
  const evidence = { 2: 'down', 5: { likelihood: { up: 0.2, down: 3 } }, 7: { not: ['down'] } };

  test('Gibbs agrees with enumeration, and draws the samples that were asked for', async () => {
    const model = isingModelOf(randomSystem(3, 12, 30, 0.6));
    const result = await query(model, { ...options, evidence, method: 'gibbs', samples: 200_001 });
    expect([result.samples, result.warnings]).toEqual([200_001, []]);
    const exact = await query(model, { evidence, method: 'enumeration' });
    expectWithinErrors(comparisonsOf(result, exact), { groups: 64 });
  });

  test('tempering agrees with enumeration about the marginals and log Z of a field given by its tables', async () => {
    const model = field(specOf(isingModelOf(randomSystem(4, 12, 30, 2))));
    const result = await query(model, { ...options, evidence, method: 'tempering', samples: 1e5 });
    const exact = await query(model, { evidence, method: 'enumeration' });
    const logZ = [result.logEvidence, exact.logEvidence, result.logEvidenceError];
    expectWithinErrors([...comparisonsOf(result, exact), logZ], { groups: 32 });
    expect(result.logEvidenceError).toBeLessThan(0.1);
  });
});

test('Gibbs does not converge on a cold magnet, whose chains are trapped', async () => {
  const { from, to } = randomSystem(5, 40, 300);
  const model = edgeList({ format: 'ising', vertices: 40, from, to });
  const result = await query(model, {
    backend: 'cpu',
    threads: 1,
    seed: 1,
    method: 'gibbs',
    samples: 1,
    timeLimit: 1,
    blockEntries: 1,
  });
  expect(result.diagnostics.converged).toBe(false);
  expect(result.diagnostics.nestedRHat).toBeGreaterThan(2);
});

test('chains from the two ordered states confirm each other on an antiferromagnet with no frustration', async () => {
  const edges = Array.from({ length: 36 }, (_, e) => [e % 6, 6 + Math.floor(e / 6), -0.2]).concat([[0, 0, 0.7]]);
  const [from, to, weights] = [0, 1, 2].map((column) => edges.map((edge) => edge[column]));
  const model = edgeList({ format: 'ising', vertices: 12, from, to, weights });
  const result = await query(model, { backend: 'cpu', threads: 1, seed: 1, method: 'gibbs', blockEntries: 1 });
  expect(result.diagnostics.converged).toBe(true);
  expectWithinErrors(comparisonsOf(result, await query(model, { method: 'enumeration' })), { groups: 64 });
});
