import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { example, field, ImpossibleEvidenceError, network, query } from '../../src/index.ts';
import { evidenceOf, expectAgreement } from '../agreement.ts';
import { backends } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { randomField, randomFindings, randomNetwork } from '../random-models.ts';

const METHODS = ['rejection', 'likelihood-weighting', 'importance', 'gibbs'];
const calls = { JohnCalls: 'true', MaryCalls: 'true' };

/** Compares every marginal and the whole joint distribution with enumeration. */
async function expectExact(model, evidence, options) {
  const joint = model.variables.slice(0, 4).map(({ name }) => name);
  const question = { evidence, joint, targets: model.variables.map(({ name }) => name) };
  const truth = await query(model, { ...question, method: 'enumeration' }).catch((error) => error);
  fc.pre(!(truth instanceof ImpossibleEvidenceError) && truth.logEvidence > -5);
  const estimate = await query(model, { ...question, samples: 60_000, ...options });
  expectAgreement(estimate, truth);
  const rows = estimate.joint.rows.map((row, i) => [
    row.probability,
    truth.joint.rows[i].probability,
    row.standardError,
  ]);
  // A configuration that was seen only a few times has a skewed estimate.
  expectWithinErrors(rows, { rounding: 4 / estimate.samples });
  for (const [probability, exact] of rows) if (exact === 0) expect(probability).toBeLessThan(1e-6);
}

describe.each(backends)('samplers on the %s', (backend) => {
  const runs = { seed: 1, numRuns: backend === 'cpu' ? 12 : 2, endOnFailure: true };

  test.each(METHODS)('%s gives the textbook answer for burglary', async (method) => {
    const result = await query(example('burglary'), { evidence: calls, method, backend, samples: 4e5, seed: 1 });
    expect(result).toMatchObject({ method, backend, samples: 4e5, diagnostics: { converged: true } });
    const targets = { Burglary: result.marginals.Burglary };
    const truth = {
      marginals: { Burglary: { true: 0.28417184, false: 0.71582816 } },
      logEvidence: Math.log(0.0020841),
    };
    expectAgreement({ ...result, marginals: targets }, truth);
  });

  test.each(METHODS)('%s agrees with enumeration on random networks', (method) =>
    fc.assert(
      fc.asyncProperty(fc.nat(), fc.boolean(), async (seed, compact) => {
        const model = randomNetwork(seed, { variables: 7, minStates: 1, maxStates: 5, zeros: 0.15, compact });
        await expectExact(model, evidenceOf(model, randomFindings(seed, model, 2, 0.3)), { method, backend, seed });
      }),
      runs,
    ),
  );

  test.each([['importance'], ['gibbs'], ['gibbs', 1], ['gibbs', 30]])(
    '%s agrees with enumeration on fields (%s)',
    (method, blockEntries) =>
      fc.assert(
        fc.asyncProperty(fc.nat(), async (seed) => {
          const model = randomField(seed, { variables: 7, maxStates: 3, zeros: 0 });
          await expectExact(model, evidenceOf(model, randomFindings(seed, model, 1)), {
            method,
            backend,
            seed,
            blockEntries,
          });
        }),
        runs,
      ),
  );

  test('2,000 observed variables do not underflow', async () => {
    const signs = Array.from({ length: 2000 }, (_, i) => [
      `S${i}`,
      { parents: [`H${i % 3}`], table: { true: 0.3 + 1e-4 * (i % 3), false: 0.3 } },
    ]);
    const model = network({
      variables: { H0: { table: 0.5 }, H1: { table: 0.2 }, H2: { table: 0.9 }, ...Object.fromEntries(signs) },
    });
    const evidence = Object.fromEntries(signs.map(([name]) => [name, 'true']));
    const truth = await query(model, { evidence, method: 'enumeration' });
    expect(truth.logEvidence).toBeLessThan(-2000);
    expectAgreement(
      await query(model, { evidence, method: 'likelihood-weighting', backend, samples: 2e4, seed: 1 }),
      truth,
    );
  });

  test('a model too large for the chip, and its colour classes', async () => {
    const names = Array.from({ length: 2200 }, (_, i) => `X${i}`);
    const factors = names.map((name, i) => ({
      scope: [name, names[(i + 1) % names.length]],
      energies: [-0.5 - (i % 3) / 5, 0, 0.2, -0.3],
    }));
    const model = field({ variables: Object.fromEntries(names.map((name) => [name, ['a', 'b']])), factors });
    const question = { targets: names.filter((_, i) => i % 97 === 0), backend, seed: 2 };
    const truth = await query(model, { ...question, method: 'exact' });
    expectAgreement(await query(model, { ...question, method: 'gibbs', blockEntries: 1, samples: 4096 }), truth, {
      groups: 16,
    });
    expectAgreement(await query(model, { ...question, method: 'importance', samples: 2048 }), truth);
  });
});

describe('estimates', () => {
  test.each(METHODS)('%s gives the same result on any number of threads', async (method) => {
    const options = { evidence: calls, method, backend: 'cpu', samples: method === 'gibbs' ? 5e6 : 2e7, seed: 9 };
    const [one, three] = [
      await query(example('burglary'), { ...options, threads: 1 }),
      await query(example('burglary'), { ...options, threads: 3 }),
    ];
    expect({ ...three, seconds: 0 }).toEqual({ ...one, seconds: 0 });
  });

  test('a state that was never seen has an error, unless the model rules it out', async () => {
    const model = network({ variables: { A: { states: ['rare', 'usual', 'never'], table: [1e-12, 1, 0] } } });
    const { marginals, standardErrors } = await query(model, {
      method: 'likelihood-weighting',
      samples: 1000,
      seed: 1,
    });
    expect(marginals.A).toEqual({ rare: 0, usual: 1, never: 0 });
    expect(standardErrors.A.rare).toBeCloseTo(0.001, 6);
    expect(standardErrors.A.never).toBe(0);
  });

  test('95% intervals cover the truth about that often', async () => {
    const evidence = { Sprinkler: 'true', WetGrass: 'true' };
    for (const options of [{ method: 'likelihood-weighting' }, { method: 'gibbs', blockEntries: 1 }]) {
      let covered = 0;
      for (let seed = 0; seed < 200; seed++) {
        const { marginals, standardErrors } = await query(example('sprinkler'), {
          evidence,
          ...options,
          samples: 1e4,
          seed,
        });
        covered += Math.abs(marginals.Rain.true - 0.32038835) < 1.96 * standardErrors.Rain.true;
      }
      // Four deviations of a binomial count either way.
      expect(covered).toBeGreaterThan(177);
      expect(covered).toBeLessThan(200);
    }
  });

  test('a tolerance is met, and a seed then fixes the result', async () => {
    const options = { evidence: calls, method: 'likelihood-weighting', tolerance: 0.005, seed: 4 };
    const result = await query(example('burglary'), options);
    expect(result.standardErrors.Burglary.true).toBeLessThanOrEqual(0.005);
    expect(result.diagnostics.converged).toBe(true);
    expect((await query(example('burglary'), options)).marginals).toEqual(result.marginals);
  });

  test('chains that are trapped do not converge, and blocks free them', async () => {
    const variables = {
      A: { table: 0.2 },
      B: { parents: ['A'], table: { true: 1, false: 0 } },
      C: { parents: ['B'], table: { true: 0.9, false: 0.4 } },
    };
    const options = { evidence: { C: 'true' }, method: 'gibbs', samples: 1e4, seed: 1 };
    const trapped = await query(network({ variables }), { ...options, blockEntries: 1 });
    expect(trapped.diagnostics.converged).toBe(false);
    expect(trapped.warnings[0]).toMatch(/disagree|trapped/);
    expect((await query(network({ variables }), options)).marginals.A.true).toBeCloseTo(0.18 / (0.18 + 0.32), 1);
  });

  test('collapsed weights do not converge', async () => {
    const pairs = Array.from({ length: 30 }, (_, i) => [
      [`H${i}`, { table: 0.5 }],
      [`S${i}`, { parents: [`H${i}`], table: { true: 0.99, false: 0.01 } }],
    ]);
    const model = network({ variables: Object.fromEntries(pairs.flat()) });
    const evidence = Object.fromEntries(pairs.map(([, [name]]) => [name, 'true']));
    const result = await query(model, { evidence, method: 'likelihood-weighting', samples: 1e5, seed: 1 });
    expect(result.diagnostics.converged).toBe(false);
    expect((await query(model, { evidence, method: 'importance', seed: 1 })).marginals.H0.true).toBeCloseTo(0.99, 2);
  });

  test('an intervention says nothing about causes', async () => {
    const { marginals } = await query(example('sprinkler'), { do: { Sprinkler: 'true' } });
    expect(marginals.Cloudy.true).toBeCloseTo(0.5, 12);
    expect(marginals.WetGrass.true).toBeCloseTo(0.5 * 0.99 + 0.5 * 0.9, 12);
  });

  test.each(['auto', ...METHODS])('%s refuses impossible evidence', async (method) => {
    const evidence = { Sprinkler: 'false', Rain: 'false', WetGrass: 'true' };
    await expect(query(example('sprinkler'), { evidence, method })).rejects.toThrow(ImpossibleEvidenceError);
  });
});

test('likelihood weighting that never reaches a heavy region does not converge', async () => {
  const variables = { Fault: { table: 1e-9 }, Sign: { parents: ['Fault'], table: { true: 1, false: 1e-9 } } };
  const options = { evidence: { Sign: true }, method: 'likelihood-weighting', samples: 1e5, seed: 1 };
  const { marginals, warnings } = await query(network({ variables }), options);
  // The truth is one half, and every sample has the same weight.
  expect(marginals.Fault.true).toBe(0);
  expect(warnings).toEqual([expect.stringMatching(/disagrees about Fault/)]);
});
