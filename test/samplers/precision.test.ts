import { describe, expect, test } from 'vitest';
import { explain, ImpossibleEvidenceError, network, query } from '../../src/index.ts';
import { backends, casesOn } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';

const WEIGHTED = ['likelihood-weighting', 'importance'];
const normal = (mean, deviation, coefficients = {}) => ({ mean, deviation, coefficients });
const logNormal = (x, mean, deviation) =>
  -0.5 * ((x - mean) / deviation) ** 2 - Math.log(deviation * Math.sqrt(2 * Math.PI));
const fromLogOdds = (logOdds) => 1 / (1 + Math.exp(-logOdds));

describe.each(backends)('continuous evidence on the %s', (backend) => {
  const ask = (variables, options) => query(network({ variables }), { backend, samples: 2e4, seed: 2, ...options });
  const expectA = ({ marginals, standardErrors }, truth) =>
    expectWithinErrors([[marginals.A.true, truth, standardErrors.A.true]], { rounding: 1e-6 });
  const reading = (yes, no) => ({ parents: ['A'], gaussian: [yes, no] });

  test.each(casesOn(backend, [...WEIGHTED, 'gibbs'], ['importance']))(
    '%s: thousands of faint readings and an outlier add up exactly',
    async (method) => {
      const variables = { A: { table: 0.5 }, Far: { gaussian: normal(0, 1) } };
      const evidence = { Far: 1e5 };
      for (let i = 0; i < 3000; i++) {
        variables[`Y${i}`] = reading(normal(0, 1000), normal(0.1, 1000));
        evidence[`Y${i}`] = 700;
      }
      const [yes, no] = [0, 0.1].map((mean) => 3000 * logNormal(700, mean, 1000));
      const result = await ask(variables, { method, evidence });
      expectA(result, fromLogOdds(yes - no));
      const logEvidence = logNormal(1e5, 0, 1) + no + Math.log(0.5 + 0.5 * Math.exp(yes - no));
      if (method !== 'gibbs') expect(result.logEvidence).toBeCloseTo(logEvidence, 2);
    },
  );

  test.each(casesOn(backend, [...WEIGHTED, 'gibbs'], ['importance']))(
    '%s: readings that contradict each other sharply',
    async (method) => {
      const variables = {
        A: { table: 0.5 },
        B: { parents: ['A'], deterministic: 'not' },
        Y: reading(normal(0, 1), normal(50, 1)),
        Z: { parents: ['B'], gaussian: [normal(0, 1), normal(50, 1)] },
      };
      expectA(await ask(variables, { method, evidence: { Y: 0, Z: 0.01 } }), fromLogOdds(0.5));
    },
  );

  test('the proposal takes readings in', async () => {
    const variables = { S0: { table: 0.5 } };
    const evidence = {};
    for (let i = 1; i < 100; i++) {
      variables[`S${i}`] = { parents: [`S${i - 1}`], table: { true: 0.9, false: 0.1 } };
      variables[`Y${i}`] = { parents: [`S${i}`], gaussian: [normal(0, 1), normal(2, 1)] };
      evidence[`Y${i}`] = 1 + 1.5 * Math.sin(i / 5);
    }
    const [exact, sampled] = await Promise.all(
      ['exact', 'importance'].map((method) => ask(variables, { method, evidence })),
    );
    expect(sampled.diagnostics.effectiveSampleSize).toBeGreaterThan(1.9e4);
    expect(sampled.logEvidence).toBeCloseTo(exact.logEvidence, 4);
  });

  test('weights that float32 rounds away are flagged', async () => {
    const variables = { X: { gaussian: normal(0, 1) }, Y: { parents: ['X'], gaussian: normal(0, 1, { X: 1e-4 }) } };
    const result = await ask(variables, { method: 'likelihood-weighting', evidence: { Y: 1e4 } });
    expect(result.diagnostics.converged).toBe(false);
    expect(result.warnings.join()).toMatch(/float32/);
  });

  test('a variable that is set adds no spread to its children', async () => {
    const variables = { X: { gaussian: normal(0, 1) }, Y: { parents: ['X'], gaussian: normal(0, 1e-15, { X: 1 }) } };
    const { moments } = await ask(variables, { method: 'likelihood-weighting', do: { X: 1e-15 } });
    expect(moments.Y.variance / 1e-30).toBeCloseTo(1, 1);
  });

  test.each(['exact', 'anneal'])('%s explains with variables that are measured or set', async (method) => {
    const variables = {
      A: { table: 0.3 },
      X: { gaussian: normal(0, 1) },
      Y: { parents: ['A', 'X'], gaussian: [normal(2, 1, { X: 1 }), normal(0, 1, { X: 1 })] },
      Z: reading(normal(1, 0), normal(0, 1)),
      B: { parents: ['Y'], logit: { coefficients: { Y: -0.1 } } },
    };
    const options = { backend, method, seed: 1, evidence: { Y: 6.5, Z: 1 }, do: { X: 5 } };
    const { assignment, logProbability } = await explain(network({ variables }), options);
    expect(assignment).toEqual({ A: 'true', B: 'false' });
    expect(logProbability).toBeCloseTo(Math.log(0.3 * fromLogOdds(0.65)) + logNormal(6.5, 7, 1), 8);
  });

  describe('a point mass', () => {
    const variables = { A: { table: 0.3 }, Y: reading(normal(0, 0), normal(1, 1)) };

    test.each(casesOn(backend, ['rejection', ...WEIGHTED], ['rejection']))(
      '%s: on the end of an interval is inside it',
      async (method) => {
        const result = await ask(variables, { method, evidence: { Y: { low: 0, high: 2 } } });
        expectA(result, 0.3 / (0.3 + 0.7 * 0.682689492));
      },
    );

    test('is refused by gibbs, whose chains would never find it', async () => {
      const run = ask(variables, { method: 'gibbs', evidence: { Y: { low: -1, high: 2 } } });
      await expect(run).rejects.toThrow(/Y has a deviation of 0/);
    });

    test.each(casesOn(backend, [...WEIGHTED, 'gibbs'], ['importance']))('%s: is hit or missed', async (method) => {
      const points = { A: { table: 0.3 }, Y: reading(normal(0.1 + 0.2, 0), normal(1, 0)) };
      const result = await ask(points, { method, evidence: { Y: 0.3 } });
      expectA(result, 1);
      if (method !== 'gibbs') expect(result.logEvidence).toBeCloseTo(Math.log(0.3), 1);
      await expect(ask(points, { method, evidence: { Y: 0.4 } })).rejects.toThrow(ImpossibleEvidenceError);
    });
  });
});
