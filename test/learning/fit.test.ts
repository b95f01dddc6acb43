/** `fit` on every kind of distribution, its priors, and what it refuses. */
import { describe, expect, test } from 'vitest';
import { fit as fitTo } from '../../src/learning/index.ts';
import { dynamicNetwork, example, network } from '../../src/model/index.ts';
import { errorBound } from '../error-bound.ts';
import { blank, largestGap, parameters, simulate } from './simulate.ts';

const coin = network({ variables: { A: { table: 0.5 }, B: { parents: ['A'], table: { true: 0.9, false: 0.25 } } } });
const standard = { gaussian: { deviation: 1 } };
const causes = { A: { table: 0.4 }, B: { states: ['none', 'some', 'much'], table: [0.4, 0.3, 0.3] } };

const kinds = {
  tables: example('sprinkler'),
  'noisy-OR and a function': network({
    variables: {
      ...causes,
      C: { noisyOr: { causes: { A: 0.7, B: { some: 0.3, much: 0.8 } }, leak: 0.1 } },
      D: { parents: ['A', 'C'], deterministic: 'xor' },
    },
  }),
  'noisy-MAX': network({
    variables: {
      ...causes,
      C: {
        states: ['high', 'absent', 'low'],
        noisyMax: {
          ranking: ['absent', 'low', 'high'],
          causes: { A: { true: [0.2, 0.3, 0.5] }, B: { some: [0.1, 0.6, 0.3], much: [0.6, 0.2, 0.2] } },
          leak: [0.05, 0.8, 0.15],
        },
      },
    },
  }),
  'conditional Gaussians': network({
    variables: {
      A: causes.A,
      X: standard,
      Y: { parents: ['X'], gaussian: { mean: 0.5, coefficients: { X: -0.5 }, deviation: 0.8 } },
      Z: {
        parents: ['X', 'A', 'Y'],
        gaussian: {
          true: { mean: 2, coefficients: { X: 1, Y: -1 }, deviation: 0.5 },
          false: { mean: -1, coefficients: { X: 0.3, Y: 0.6 }, deviation: 0.7 },
        },
      },
    },
  }),
  mixtures: network({
    variables: {
      X: standard,
      Y: {
        parents: ['X'],
        mixture: [
          { weight: 0.3, mean: -2, coefficients: { X: 0.5 }, deviation: 0.4 },
          { weight: 0.7, mean: 2, coefficients: { X: -0.3 }, deviation: 0.7 },
        ],
      },
    },
  }),
  probit: network({
    variables: {
      A: causes.A,
      X: standard,
      Y: {
        parents: ['A', 'X'],
        probit: { true: { intercept: 0.5, coefficients: { X: -0.8 } }, false: { coefficients: { X: 0.4 } } },
      },
    },
  }),
  logit: network({
    variables: { X: standard, Y: { parents: ['X'], logit: { intercept: -0.5, coefficients: { X: 1 } } } },
  }),
  softmax: network({
    variables: {
      X: standard,
      Y: {
        states: ['a', 'b', 'c'],
        parents: ['X'],
        softmax: { a: { intercept: 0.3, coefficients: { X: 0.8 } }, b: { coefficients: { X: -0.6 } }, c: {} },
      },
    },
  }),
  'a second-order series': dynamicNetwork({
    prior: { S: { table: 0.5 }, X: standard, 'X[-1]': standard },
    variables: {
      S: { parents: ['S[t-1]'], table: { true: 0.8, false: 0.3 } },
      X: {
        parents: ['X[t-1]', 'X[t-2]'],
        gaussian: { mean: 0.2, coefficients: { 'X[t-1]': 0.6, 'X[t-2]': -0.3 }, deviation: 0.7 },
      },
    },
  }),
};

function expectNoFall(history) {
  for (let i = 1; i < history.length; i++) expect(history[i]).toBeGreaterThanOrEqual(history[i - 1] - 1e-8);
}

describe.each(Object.entries(kinds))('%s', (name, truth) => {
  // The loosest of these parameters has a standard error of about 2 / √rows with complete data, and 3 / √rows without.
  const rows = 8000;
  const bound = errorBound(parameters(truth).length);
  test('are recovered from complete rows', async () => {
    const { model, diagnostics } = await fitTo(blank(truth), simulate(truth, rows), { seed: 1 });
    expect(diagnostics.converged).toBe(true);
    expect(largestGap(model, truth)).toBeLessThan((bound * 2) / Math.sqrt(rows));
  });

  test('are recovered with 30% of the cells missing', async () => {
    const result = await fitTo(blank(truth), simulate(truth, rows, { missing: 0.3 }), {
      seed: 1,
      priorWeight: 0,
      samples: 64,
      backend: 'cpu',
      threads: 1,
    });
    expect(result).toMatchObject({
      diagnostics: { converged: true },
      inference: /probit|logit|softmax/.test(name) ? 'sampled' : 'exact',
    });
    expect(largestGap(result.model, truth)).toBeLessThan((bound * 3) / Math.sqrt(rows));
    if (result.inference === 'exact') expectNoFall(result.history);
  });
});

describe('tables', () => {
  const data = 'A,B\ntrue,true\ntrue,false\ntrue,false\n';
  const rowsOfB = async (options) => [...(await fitTo(coin, data, options)).model.nodes[1].probabilities];

  test('are counts plus the prior, and a row with no cases stays as it was', async () => {
    expect(await rowsOfB({})).toEqual([1.5 / 4, 2.5 / 4, 0.25, 0.75]);
    expect(await rowsOfB({ priorWeight: 0 })).toEqual([1 / 3, 2 / 3, 0.25, 0.75]);
    expect((await rowsOfB({ priorWeight: 10 }))[0]).toBeCloseTo(10 / 13, 12);
  });

  test('report their likelihood and what was never seen', async () => {
    const { logLikelihood, unseen, inference, method } = await fitTo(coin, data, { priorWeight: 0 });
    expect(logLikelihood).toBeCloseTo(Math.log(4 / 27), 12);
    expect(unseen).toEqual([{ variable: 'B', count: 1, of: 2, configurations: [{ A: 'false' }] }]);
    expect([inference, method]).toEqual(['none', 'complete-data']);
  });

  test('take weighted samples', async () => {
    const weighted = `A,B,logWeight\ntrue,true,${Math.log(3) - 900}\nfalse,true,-900\nfalse,false,-Infinity\n`;
    expect(
      (await fitTo(coin, weighted, { priorWeight: 0, logWeights: 'logWeight' })).model.nodes[0].probabilities[0],
    ).toBeCloseTo(0.75, 9);
  });
});

describe('regressions', () => {
  const line = network({ variables: { X: standard, Y: { parents: ['X'], gaussian: { deviation: 1 } } } });

  test('are least squares, however far from 0 the data lies', async () => {
    const data = [
      [0, 1],
      [1, 3],
      [2, 2],
      [3, 5],
    ].map(([x, y]) => ({ X: 1e9 + x, Y: y }));
    const { model, logLikelihood } = await fitTo(line, data);
    const { coefficients, deviation } = model.nodes[1].rows[0][0];
    expect(coefficients[0]).toBeCloseTo(1.1, 9);
    expect(deviation ** 2).toBeCloseTo(2.7 / 4, 9);
    expect(logLikelihood).toBeCloseTo(-2 * Math.log(2 * Math.PI * 1.25) - 2 * Math.log(2 * Math.PI * 0.675) - 4, 5);
  });

  test('stay finite on constant and exactly linear columns', async () => {
    for (const data of ['X,Y\n1,2\n1,3\n1,4\n', 'X,Y\n1,2\n2,4\n3,6\n']) {
      const { model, logLikelihood, warnings } = await fitTo(line, data);
      expect([logLikelihood, ...parameters(model)].every(Number.isFinite)).toBe(true);
      expect(warnings.join()).toMatch(/no noise/);
    }
  });

  test.each(['logit', 'probit'])('%s does not diverge on separable data', async (type) => {
    const model = network({ variables: { X: standard, Y: { parents: ['X'], [type]: {} } } });
    const data = [-3, -2, -1, 1, 2, 3].map((X) => ({ X, Y: X > 0 }));
    const { intercept, coefficients } = (await fitTo(model, data)).model.nodes[1].rows[0];
    expect(intercept).toBeCloseTo(0, 6);
    expect(coefficients[0]).toBeGreaterThan(1);
    expect(coefficients[0]).toBeLessThan(10);
  });

  test.each(Object.entries(kinds))('a heavy prior holds %s in place', async (_, truth) => {
    const data = simulate(blank(truth), 50);
    expect(largestGap((await fitTo(truth, data, { priorWeight: 1e7 })).model, truth)).toBeLessThan(0.01);
  });
});

describe('bad input', () => {
  test.each([
    ['A,B\ntrue,true\ntrue,maybe\n', {}, /d.csv:3: column 2: B has no state "maybe"/],
    ['title\nA\ntrue\n', {}, /d.csv:2: no column for "B".*hidden/],
    ['A,B\n', {}, /d.csv has no rows/],
    ['A,B\ntrue,true\n', { hidden: ['Cc'] }, /no variable "Cc"/],
    ['A,B\ntrue,true\n', { priorWeight: -1 }, /prior weight/],
    ['A,B\ntrue,true\n', { priorweight: 50 }, /fit has no option "priorweight"; did you mean "priorWeight"/],
    ['A,B\ntrue,true\n', { hidden: 'A' }, /hidden must be a list of names/],
    ['A,B\ntrue,true\n', { series: 'id' }, /not dynamic/],
  ])('%j with %j is refused', async (data, options, message) => {
    await expect(fitTo(coin, data, { name: 'd.csv', ...options })).rejects.toThrow(message);
  });

  test('a row that contradicts a function is named, with or without missing cells', async () => {
    const model = network({ variables: { A: causes.A, B: causes.A, C: { parents: ['A', 'B'], deterministic: 'or' } } });
    await expect(fitTo(model, 'A,B,C\ntrue,true,true\ntrue,true,false\n')).rejects.toThrow(/:3: C is a function/);
    await expect(fitTo(model, 'A,B,C\ntrue,true,true\ntrue,,false\n')).rejects.toThrow(/:3: .*probability 0/);
  });
});
