import { describe, expect, test } from 'vitest';
import { example, network, query } from '../../src/index.ts';
import { expectAgreement } from '../agreement.ts';
import { backends, casesOn } from '../backends.ts';
import { diagnosis } from '../diagnosis.ts';
import { expectWithinErrors } from '../error-bound.ts';

const WEIGHTED = ['likelihood-weighting', 'importance', 'gibbs'];
const ALL = ['rejection', ...WEIGHTED];

function expectNear(value, error, truth) {
  expectWithinErrors([[value, truth, error]], { rounding: 1e-7 });
}

/** The mean of `f` under a standard normal within (low, high), by the midpoint rule. */
function integral(low, high, f) {
  const step = (high - low) / 1e5;
  let sum = 0;
  for (let x = low + step / 2; x < high; x += step)
    sum += (f(x) * step * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
  return sum;
}

describe.each(backends)('hybrid networks on the %s', (backend) => {
  const options = { backend, samples: backend === 'cpu' ? 4e5 : 4e4, seed: 5 };

  describe.each(casesOn(backend, ALL, ['importance', 'gibbs']))('%s', (method) => {
    test.each([
      ['harvest', 0.39218935, 0.54933815, 5.12790528],
      ['harvest-logit', 0.38585327, 0.56451162, 5.065371],
    ])('%s', async (name, buys, subsidy, cost) => {
      const result = await query(example(name), { ...options, method, evidence: { Buys: true } });
      expectNear(result.marginals.Subsidy.true, result.standardErrors.Subsidy.true, subsidy);
      expectNear(result.moments.Cost.mean, result.moments.Cost.standardError, cost);
      if (method !== 'gibbs') expectNear(result.logEvidence, result.logEvidenceError, Math.log(buys));
      expect(result.diagnostics.converged).toBe(true);
    });

    test('fever and car', async () => {
      const evidence = { Cold: true, Flu: true, Malaria: true };
      const fever = await query(example('fever'), { ...options, method, do: evidence });
      expectNear(fever.marginals.Fever.false, fever.standardErrors.Fever.false, 0.012);
      const car = example('car');
      const question = { evidence: { [car.variables[car.order.at(-1)].name]: 'false' } };
      expectAgreement(await query(car, { ...options, ...question, method }), await query(car, question));
    });
  });

  test.each(casesOn(backend, WEIGHTED, ['importance']))(
    '%s agrees with the exact engine on a mixture with a measurement',
    async (method) => {
      const model = network({
        variables: {
          Kind: { states: ['a', 'b', 'c'], table: [0.2, 0.3, 0.5] },
          X: {
            mixture: [
              { weight: 0.3, mean: -1, deviation: 1 },
              { weight: 0.7, mean: 2, deviation: 1.5 },
            ],
          },
          Y: {
            parents: ['Kind', 'X'],
            gaussian: [0, 1, 2].map((k) => ({ mean: k, coefficients: { X: 1 - k / 2 }, deviation: 1 + k / 4 })),
          },
          Z: { parents: ['X', 'Y'], gaussian: { coefficients: { X: 0.5, Y: -1 }, deviation: 0.8 } },
          W: { parents: ['Z', 'Y'], gaussian: { mean: 10, coefficients: { Z: 2, Y: 1 }, deviation: 0.1 } },
        },
      });
      const truth = await query(model, { evidence: { Z: -1.5 }, method: 'exact' });
      const result = await query(model, { ...options, evidence: { Z: -1.5 }, method });
      expectAgreement(result, truth);
      for (const [name, { variance, quantiles }] of Object.entries(truth.moments)) {
        expect(result.moments[name].variance / variance).toBeCloseTo(1, 1);
        expect(Math.abs(result.moments[name].quantiles[0.75] - quantiles[0.75]) / Math.sqrt(variance)).toBeLessThan(
          0.1,
        );
      }
    },
  );

  test.each(casesOn(backend, WEIGHTED, ['likelihood-weighting']))('%s weighs by a softmax', async (method) => {
    const softmax = { low: { coefficients: { X: -2 } }, middle: { intercept: 1 }, high: { coefficients: { X: 1.5 } } };
    const model = network({
      variables: {
        X: { gaussian: { deviation: 1 } },
        S: { states: ['low', 'middle', 'high'], parents: ['X'], softmax },
      },
    });
    const high = (x) => Math.exp(1.5 * x) / (Math.exp(-2 * x) + Math.E + Math.exp(1.5 * x));
    const { X } = (await query(model, { ...options, evidence: { S: 'high' }, method })).moments;
    expectNear(X.mean, X.standardError, integral(-9, 9, (x) => x * high(x)) / integral(-9, 9, high));
  });

  test.each([
    [-1, 2],
    [7, 20],
    [-30, -9],
    [0.5, 0.5001],
  ])('an interval from %d to %d deviations', async (low, high) => {
    const model = network({ variables: { X: { gaussian: { mean: 3, deviation: 2 } } } });
    const mass = integral(low, high, () => 1);
    for (const method of ['likelihood-weighting', 'gibbs']) {
      const result = await query(model, {
        ...options,
        method,
        evidence: { X: { low: 3 + 2 * low, high: 3 + 2 * high } },
      });
      expectNear(
        result.moments.X.mean,
        result.moments.X.standardError + 1e-6,
        3 + (2 * integral(low, high, (x) => x)) / mass,
      );
      if (method !== 'gibbs') expect(result.logEvidence).toBeCloseTo(Math.log(mass), 2);
    }
  });

  test.each(casesOn(backend, WEIGHTED, ['importance']))(
    '%s keeps a small variance around a large mean',
    async (method) => {
      const model = network({
        variables: {
          Far: { table: 0.5 },
          Sign: { parents: ['Far'], table: { true: 1, false: 0 } },
          X: {
            parents: ['Far'],
            gaussian: [
              { mean: 1e6, deviation: 0.01 },
              { mean: 0, deviation: 1 },
            ],
          },
          Y: { gaussian: { mean: 1e6, deviation: 0.01 } },
        },
      });
      const { moments } = await query(model, { ...options, method, evidence: { Sign: true } });
      for (const { mean, variance, standardError } of [moments.X, moments.Y]) {
        expectNear(mean, standardError, 1e6);
        expect(variance / 1e-4).toBeCloseTo(1, 1);
      }
    },
  );
});

test.each(['auto', 'importance'])(
  '%s agrees with Quickscore on a noisy-OR network with many causes',
  async (method) => {
    const { model, evidence, posteriors } = diagnosis(200, 300, 60, 6, 30);
    const { marginals, standardErrors } = await query(model, { evidence, method, seed: 1, tolerance: 0.004 });
    const comparisons = posteriors.map((p, d) => [marginals[`D${d}`].true, p, standardErrors[`D${d}`].true]);
    expectWithinErrors(comparisons, { rounding: 5e-7 });
  },
);

test('a variance that is lost where large parents cancel does not converge', async () => {
  const variables = {
    X: { gaussian: { deviation: 1e6 } },
    Y: { parents: ['X'], gaussian: { coefficients: { X: 1 }, deviation: 0.01 } },
    D: { parents: ['X', 'Y'], gaussian: { coefficients: { X: 1, Y: -1 }, deviation: 0 } },
  };
  const { warnings } = await query(network({ variables }), { method: 'likelihood-weighting', samples: 1e4, seed: 1 });
  expect(warnings).toEqual([expect.stringMatching(/^D varies too little/)]);
  expect((await query(network({ variables }))).moments.D.variance).toBeCloseTo(1e-4, 8);
});

test('a value at a point mass beside a density gives marginals, but no log evidence', async () => {
  const gaussian = { true: { deviation: 0 }, false: { deviation: 1 } };
  const model = network({ variables: { Zero: { table: 0.3 }, Y: { parents: ['Zero'], gaussian } } });
  const result = await query(model, { evidence: { Y: 0 }, method: 'likelihood-weighting', samples: 1e4, seed: 1 });
  expect([result.marginals.Zero.true, result.logEvidence]).toEqual([expect.closeTo(1, 9), null]);
});
