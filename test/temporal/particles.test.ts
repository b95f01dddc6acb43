import { describe, expect, it } from 'vitest';
import { decode, dynamicNetwork, example, filter, filterStream, predict, simulate, smooth } from '../../src/index.ts';
import { backends } from '../backends.ts';
import { errorBound } from '../error-bound.ts';
import { oscillator, pathMass, randomDynamic, readingsOf, tracker, unrolledStep } from './models.ts';

/** Each estimate's distance from the truth, in its own standard errors. */
function scores(steps, truths) {
  return steps.flatMap(({ marginals, standardErrors, moments }, i) => [
    ...Object.entries(marginals).flatMap(([name, states]) =>
      Object.entries(states).map(
        ([state, p]) => (p - truths[i].marginals[name][state]) / (standardErrors[name][state] + 1e-9),
      ),
    ),
    ...Object.entries(moments).map(
      ([name, { mean, standardError }]) => (mean - truths[i].moments[name].mean) / (standardError + 1e-9),
    ),
  ]);
}

function expectHonest(result, truth) {
  const all = scores(result.steps, truth.steps);
  const { groups } = result.diagnostics;
  const bound = errorBound(all.length, groups);
  expect(all.reduce((max, z) => Math.max(max, Math.abs(z)), 0)).toBeLessThan(bound);
  if (all.length > 500) expect(all.reduce((sum, z) => sum + z * z, 0) / all.length).toBeLessThan(1.5);
  expect(Math.abs(result.logEvidence - truth.logEvidence)).toBeLessThan(
    errorBound(1, groups) * result.logEvidenceError + 1e-4,
  );
}

describe.each(backends)('particles on the %s', (backend) => {
  const options = { method: 'particles', backend, seed: 5, samples: backend === 'cpu' ? 2 ** 14 : 2 ** 11 };

  // A software adapter is slow to compile each model's kernels.
  it.each(backend === 'cpu' ? [1, 2] : [2])(
    'agree with the exact method on random models of order %i',
    async (lags) => {
      for (let seed = 1; seed <= (backend === 'cpu' ? 4 : 1); seed++) {
        const model = randomDynamic(100 * lags + seed, lags);
        const readings = readingsOf(model, 8, seed, { Y: 0.8, Z: 0.7, B: 0.15 });
        const targets = ['A', 'B', 'C', 'Y', 'Z'];
        for (const task of [filter, smooth, predict])
          expectHonest(await task(model, readings, { ...options, targets }), await task(model, readings, { targets }));
        const few = readings.slice(0, 4);
        const { mass, best } = pathMass(model, few, (await decode(model, few, options)).path);
        expect(mass / best).toBeGreaterThan(0.5);
      }
    },
    60_000,
  );

  const far = tracker({ start: 1e9, speed: 1e6 });

  it.each(
    backend === 'cpu'
      ? [
          [far, 200],
          [oscillator, 20],
        ]
      : [[far, 40]],
  )(
    'agree with the Kalman filter and smoother (%#)',
    async (model, steps) => {
      const readings = readingsOf(model, steps, 2, { Z: 0.9 });
      for (const task of [filter, smooth]) {
        const result = await task(model, readings, options);
        const truth = await task(model, readings);
        expectHonest(result, truth);
        const ratios = result.steps.map(({ moments }, i) => moments.X.variance / truth.steps[i].moments.X.variance);
        expect(ratios.reduce((a, b) => a + b) / steps).toBeCloseTo(1, 1);
        // Lineages would have merged into one for each group by the first step, for an error of 0.18 deviations.
        const { standardError, variance } = result.steps[0].moments.X;
        expect(standardError / Math.sqrt(variance)).toBeLessThan(0.08);
      }
    },
    60_000,
  );

  it('stream the same numbers, however the readings arrive', async () => {
    const model = example('highway');
    const readings = readingsOf(model, 18, 1, { SeenLane: 1, SeenSpeed: 1, Blinker: 1 });
    async function* arriving() {
      yield* readings;
    }
    const steps = [];
    for await (const part of filterStream(model, arriving(), options)) steps.push(...part.steps);
    expect(steps).toEqual((await filter(model, readings, options)).steps);
  });
});

describe('particles', () => {
  const options = { backend: 'cpu', seed: 3, samples: 2 ** 14 };

  it('agree with the unrolled network on a hybrid model with mixtures', async () => {
    const line = (mean, deviation) => ({ mean, coefficients: { 'X[t-1]': 0.8 }, deviation });
    const model = dynamicNetwork({
      prior: { M: { table: 0.5 }, X: { gaussian: { mean: 100, deviation: 1 } } },
      variables: {
        M: { parents: ['M[t-1]'], table: { true: 0.8, false: 0.3 } },
        X: { parents: ['M', 'X[t-1]'], gaussian: { true: line(21, 0.5), false: line(19, 1) } },
        Z: {
          parents: ['X[t-1]'],
          mixture: [
            { weight: 0.7, ...line(0, 1) },
            { weight: 0.3, ...line(1, 3) },
          ],
        },
      },
    });
    const readings = readingsOf(model, 4, 1, { Z: 1 });
    const steps = await Promise.all(readings.map((_, i) => unrolledStep(model, readings, i + 1)));
    expectHonest(await smooth(model, readings, options), { steps, logEvidence: steps[0].logEvidence });
  });

  it('track the simulated truth on highway', async () => {
    const model = example('highway');
    const { path } = simulate(model, 150, { seed: 4 });
    const readings = path.map(({ SeenLane, SeenSpeed, Blinker }) => ({ SeenLane, SeenSpeed, Blinker }));
    const { steps, method } = await smooth(model, readings, options);
    expect(method).toBe('particles');
    const squares = steps.map(({ moments: { Speed } }, i) => (Speed.mean - path[i].Speed) ** 2 / Speed.variance);
    expect(Math.abs(Math.log(squares.reduce((a, b) => a + b) / 150))).toBeLessThan(Math.log(2));
    const decoded = (await decode(model, readings, options)).path;
    const hits = (lanes) => lanes.filter((lane, i) => lane === path[i].Lane).length;
    expect(hits(decoded.map(({ Lane }) => Lane))).toBeGreaterThan(hits(readings.map(({ SeenLane }) => SeenLane)));
  });

  it('follow a reading 30 deviations out, and a constant for a long time', async () => {
    const constant = dynamicNetwork({
      prior: { X: { gaussian: { mean: 0, deviation: 10 } } },
      variables: {
        X: { parents: ['X[t-1]'], gaussian: { coefficients: { 'X[t-1]': 1 }, deviation: 0 } },
        Z: { parents: ['X'], gaussian: { coefficients: { X: 1 }, deviation: 1 } },
      },
    });
    for (const [model, readings] of [
      [tracker(), [{ Z: 0 }, { Z: 80 }, { Z: 3 }]],
      [constant, readingsOf(constant, 300, 1, { Z: 1 })],
    ]) {
      for (const task of [filter, smooth]) {
        const result = await task(model, readings, { ...options, method: 'particles', samples: 4096 });
        expect(result.warnings).toEqual([]);
        expectHonest(result, await task(model, readings));
      }
    }
  });

  it('draw the continuous variables of a model that has too many to hold', async () => {
    const names = Array.from({ length: 17 }, (_, i) => `X${i}`);
    const each = (spec) => Object.fromEntries(names.map((name) => [name, spec(`${name}[t-1]`)]));
    const model = dynamicNetwork({
      prior: each(() => ({ gaussian: { mean: 0, deviation: 1 } })),
      variables: {
        ...each((past) => ({ parents: [past], gaussian: { coefficients: { [past]: 0.8 }, deviation: 0.6 } })),
        Z: { parents: ['X0', 'X16'], gaussian: { coefficients: { X0: 1, X16: -2 }, deviation: 2 } },
      },
    });
    const readings = readingsOf(model, 5, 1, { Z: 1, X3: 0.5 });
    for (const task of [filter, smooth])
      expectHonest(await task(model, readings, { ...options, method: 'particles' }), await task(model, readings));
  });

  it('say so when an outlier drowns the other readings', async () => {
    const { warnings } = await filter(example('highway'), [{ SeenSpeed: 1e6, SeenLane: 'left' }], options);
    expect(warnings[0]).toMatch(/at t = 1 the readings are too unlikely/);
  });

  it('grow in number to meet a tolerance', async () => {
    const wanted = { method: 'particles', backend: 'cpu', seed: 1, tolerance: 0.001 };
    const { diagnostics, samples } = await filter(example('umbrella'), [{}, { Umbrella: false }], wanted);
    expect(diagnostics.converged).toBe(true);
    expect(diagnostics.largestError).toBeLessThan(0.001);
    expect(samples).toBeGreaterThan(2 ** 17);
  });
});
