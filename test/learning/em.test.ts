/** EM with missing cells and hidden variables, against exact likelihoods. */
import { describe, expect, test, vi } from 'vitest';
import { solveExact } from '../../src/exact/solve.ts';
import { fit as fitTo } from '../../src/learning/index.ts';
import { resolveEvidence } from '../../src/model/evidence.ts';
import { dynamicNetwork, example, network, unroll } from '../../src/model/index.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { hasAdapter } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { losingDevice } from '../lost-device.ts';
import { randomNetwork } from '../random-models.ts';
import { blank, largestGap, simulate } from './simulate.ts';

function logProbability(model, row, method = 'enumeration') {
  const findings = resolveEvidence(
    model,
    Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)),
  );
  return solveExact({ model, findings, targets: [], joint: [] }, method).posterior.logEvidence;
}

function sum(values) {
  return values.reduce((a, b) => a + b, 0);
}

const logNormal = (x, variance) => -(Math.log(2 * Math.PI * variance) + (x * x) / variance) / 2;

describe('with exact inference', () => {
  test.each([1, 2, 3, 4, 5, 6])('the likelihood is right and never falls on random network %i', async (seed) => {
    const truth = randomNetwork(seed, { variables: 7, compact: true });
    const data = simulate(truth, 60, { seed, missing: 0.5 });
    const { model, logLikelihood, history } = await fitTo(truth, data, { priorWeight: 0, maxIterations: 25, seed });
    expect(logLikelihood).toBeCloseTo(sum(data.map((row) => logProbability(model, row))), 7);
    expect(history.at(-1)).toBeCloseTo(logLikelihood, 9);
    expect(history).toEqual(history.map((log, i) => Math.max(log, (history[i - 1] ?? log) - 1e-9)));
  });

  test('a long hidden chain is solved on a junction tree', async () => {
    const truth = example('umbrella');
    const data = simulate(truth, 400, { hidden: ['Rain'], missing: 0.1 });
    const { model, logLikelihood, history } = await fitTo(truth, data, {
      hidden: ['Rain'],
      priorWeight: 0,
      maxIterations: 20,
    });
    const row = Object.fromEntries(data.map(({ Umbrella }, t) => [`Umbrella[${t + 1}]`, Umbrella]));
    expect(logLikelihood).toBeCloseTo(logProbability(unroll(model, 400), row, 'exact'), 7);
    expect(history).toEqual(history.toSorted((a, b) => a - b));
    expect(model.prior).toEqual(truth.prior);
  });

  test("a hidden random walk has the Kalman filter's likelihood, at a maximum", async () => {
    const walk = (pull, step, noise) =>
      dynamicNetwork({
        prior: { X: { gaussian: { deviation: 1 } } },
        variables: {
          X: { parents: ['X[t-1]'], gaussian: { coefficients: { 'X[t-1]': pull }, deviation: step } },
          Y: { parents: ['X'], gaussian: { coefficients: { X: 1 }, deviation: noise } },
        },
      });
    const data = simulate(walk(0.9, 1, 0.7), 500, { hidden: ['X'], missing: 0.2 });
    const kalman = ({ transition }) => {
      const [x, y] = transition.map((node) => node.rows[0][0]);
      const [[a], [c]] = [x.coefficients, y.coefficients];
      let [mean, variance, log] = [0, 1, 0];
      for (const { Y } of data) {
        [mean, variance] = [x.intercept + a * mean, a * a * variance + x.deviation ** 2];
        if (Y === null) continue;
        const [error, spread] = [Y - y.intercept - c * mean, c * c * variance + y.deviation ** 2];
        log += logNormal(error, spread);
        [mean, variance] = [mean + (variance * c * error) / spread, variance - (variance * c) ** 2 / spread];
      }
      return log;
    };
    const { model, logLikelihood, history } = await fitTo(walk(0.3, 1, 2), data, {
      hidden: ['X'],
      priorWeight: 0,
      tolerance: 1e-5,
    });
    expect(logLikelihood).toBeCloseTo(kalman(model), 6);
    expect(logLikelihood).toBeGreaterThan(kalman(walk(0.9, 1, 0.7)));
    expect(history).toEqual(history.toSorted((a, b) => a - b));
  });
});

describe('hidden variables', () => {
  test('classes are found from a model that says nothing, far from its scale', async () => {
    const reading = (a, b) => ({
      parents: ['H'],
      gaussian: { true: { mean: a, deviation: 10 }, false: { mean: b, deviation: 20 } },
    });
    const truth = network({
      variables: { H: { table: 0.3 }, X: reading(1000, 1100), T: { parents: ['H'], table: { true: 0.9, false: 0.2 } } },
    });
    const { model } = await fitTo(blank(truth), simulate(truth, 2000, { hidden: ['H'] }), { hidden: ['H'], seed: 1 });
    const means = model.nodes[1].rows.map(([row]) => row.intercept);
    const low = Number(means[1] < means[0]);
    expectWithinErrors([
      [means[low], 1000, 10 / Math.sqrt(600)],
      [model.nodes[0].probabilities[low], 0.3, Math.sqrt(0.21 / 2000)],
    ]);
  });

  test('many series fit the prior too, and none runs into the next', async () => {
    const truth = dynamicNetwork({
      prior: { S: { table: 0.9 } },
      variables: { S: { parents: ['S[t-1]'], table: { true: 0.9, false: 0.05 } } },
    });
    const data = Array.from({ length: 1500 }, (_, run) =>
      simulate(truth, 4, { seed: run * 7919 }).map((row) => ({ run, ...row })),
    ).flat();
    const start = { ...truth, prior: blank(truth.prior) };
    const { model, warnings } = await fitTo(start, data, { series: 'run' });
    expect(largestGap(model, truth)).toBeLessThan(0.03);
    expect(largestGap(model.prior, truth.prior)).toBeLessThan(0.05);
    expect(warnings).toEqual([]);
  });
});

test('sampled inference gives the likelihood of a probit with its input missing', async () => {
  const truth = example('harvest');
  const data = simulate(truth, 400).map((row, i) => (i % 2 ? row : { ...row, Cost: null }));
  const { model, logLikelihood, inference } = await fitTo(truth, data, { seed: 1, backend: 'cpu', threads: 1 });
  const [subsidy, harvest, cost, buys] = model.nodes;
  const grid = Array.from({ length: 801 }, (_, i) => i / 50 - 8);
  const below = (z) => sum(grid.map((x) => Math.exp(logNormal(z - Math.abs(x) * 1.5, 1)))) * 0.015;
  const logs = data.map(({ Subsidy, Harvest, Cost, Buys }) => {
    const s = Number(Subsidy === 'false');
    const [[h], [c], b] = [harvest.rows[0], cost.rows[s], buys.rows[0]];
    const mean = c.intercept + c.coefficients[0] * Harvest;
    const z =
      (b.intercept + b.coefficients[0] * (Cost ?? mean)) /
      (Cost === null ? Math.hypot(1, b.coefficients[0] * c.deviation) : 1);
    const rest = Math.log(subsidy.probabilities[s]) + logNormal(Harvest - h.intercept, h.deviation ** 2);
    return (
      rest + (Cost === null ? 0 : logNormal(Cost - mean, c.deviation ** 2)) + Math.log(below(Buys === 'true' ? z : -z))
    );
  });
  expect(inference).toBe('sampled');
  // 200 rows of 1,024 draws each, whose weights have a relative variance of about 0.3.
  expectWithinErrors([[logLikelihood, sum(logs), Math.sqrt((200 * 0.3) / 1024)]]);
});

describe('sampled inference', () => {
  const truth = example('harvest');
  const data = simulate(truth, 60).map((row, i) => (i % 2 ? row : { ...row, Cost: null }));

  test('fails its diagnostic when a few samples hold all the weight', async () => {
    expect(await fitTo(truth, data, { seed: 1, samples: 3, backend: 'cpu', threads: 1 })).toMatchObject({
      diagnostics: { converged: false },
      warnings: [expect.stringMatching(/100% of the sampled groups .* hold all the weight/)],
    });
  });

  test.skipIf(!hasAdapter)('goes on when its device is lost, and says so', async () => {
    const result = await losingDevice((lose) => {
      const opening = vi.spyOn(RunContext.prototype, 'open').mockImplementationOnce(async function (size) {
        opening.mockRestore();
        const backend = await this.open(size);
        lose();
        return backend;
      });
      return fitTo(truth, data, { seed: 1, samples: 64, backend: 'gpu', maxIterations: 2 });
    });
    expect(result.warnings).toContainEqual(expect.stringMatching(/went on with the CPU/));
  });
});

test('a run reports progress, says when it was cut short, and can be aborted', async () => {
  const truth = example('sprinkler');
  const data = simulate(truth, 300, { missing: 0.4 });
  const stages = [];
  const result = await fitTo(truth, data, {
    maxIterations: 2,
    tolerance: 0,
    onProgress: ({ stage, fraction }) => stages.push(`${stage} ${fraction}`),
  });
  expect(result).toMatchObject({
    method: 'em',
    diagnostics: { converged: false },
    warnings: ['EM had not converged after 2 iterations'],
  });
  expect(stages).toEqual(['reading 0', 'fitting 0.5', 'fitting 1']);
  const abort = new AbortController();
  await expect(fitTo(truth, data, { signal: abort.signal, onProgress: () => abort.abort() })).rejects.toThrow(/abort/i);
});
