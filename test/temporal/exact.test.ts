import { describe, expect, it } from 'vitest';
import { decode, dynamicNetwork, example, filter, hiddenMarkov, predict, smooth } from '../../src/index.ts';
import { oscillator, pathMass, randomDynamic, readingsOf, tracker, unrolledStep } from './models.ts';

function expectSame(step, truth) {
  for (const [name, states] of Object.entries(truth.marginals))
    for (const [state, p] of Object.entries(states)) expect(step.marginals[name][state]).toBeCloseTo(p, 9);
  for (const [name, { mean, variance }] of Object.entries(truth.moments)) {
    expect(step.moments[name].mean).toBeCloseTo(mean, 8);
    expect(step.moments[name].variance).toBeCloseTo(variance, 8);
  }
}

async function expectUnrolled(model, readings) {
  const options = { method: 'exact', targets: model.variables.map(({ name }) => name) };
  const [filtered, smoothed] = [await filter(model, readings, options), await smooth(model, readings, options)];
  for (let t = 1; t <= readings.length; t++) {
    const truth = await unrolledStep(model, readings, t);
    expectSame(smoothed.steps[t - 1], truth);
    expectSame(filtered.steps[t - 1], await unrolledStep(model, readings.slice(0, t), t));
    for (const { logEvidence } of [filtered, smoothed]) expect(logEvidence).toBeCloseTo(truth.logEvidence, 8);
  }
  const { steps } = await predict(model, readings, { ...options, steps: 2 });
  expectSame(steps[1], await unrolledStep(model, readings, readings.length + 2));
}

describe('against the unrolled network', () => {
  it.each([1, 2, 3])('agrees on random models of order %i', async (lags) => {
    for (let seed = 1; seed <= 12; seed++) {
      const model = randomDynamic(100 * lags + seed, lags);
      const readings = readingsOf(model, seed % 4 === 0 ? 2 : 4, seed, { Y: 0.8, Z: 0.7, B: 0.15 });
      await expectUnrolled(model, readings);
      const { mass, best } = pathMass(model, readings, (await decode(model, readings, { method: 'exact' })).path);
      expect(mass / best).toBeCloseTo(1, 9);
    }
  });

  it('agrees on a hidden Markov model with Gaussian readings', async () => {
    const row = (k) => [0, 1, 2, 3, 4].map((j) => (j === k ? 0.6 : j === (k + 1) % 5 ? 0.25 : 0.05));
    const states = [...'abcde'];
    const emission = Object.fromEntries(states.map((state, k) => [state, { mean: k, deviation: 1 + k / 4 }]));
    const transition = Object.fromEntries(states.map((state, k) => [state, row(k)]));
    const model = hiddenMarkov({ states, prior: row(0), transition, emission });
    const readings = readingsOf(model, 6, 1, { Observation: 0.8 });
    await expectUnrolled(model, readings);
    const { mass, best } = pathMass(model, readings, (await decode(model, readings)).path);
    expect(mass / best).toBeCloseTo(1, 9);
  });

  it.each([tracker(), tracker({ jitter: 0 }), oscillator])('agrees on the linear Gaussian $name', async (model) => {
    const readings = readingsOf(model, 8, 3, { Z: 0.8, X: 0.2 });
    await expectUnrolled(model, readings);
    const { steps } = await smooth(model, readings);
    expect((await decode(model, readings)).path.map(({ X }) => X)).toEqual(steps.map(({ moments }) => moments.X.mean));
  });
});

describe('long series', () => {
  it('takes a million steps of umbrella without underflow', async () => {
    const seen = { columns: { Umbrella: new Uint8Array(1e6) } };
    // The fixed point of the filter under constant umbrellas, by its own recurrence.
    let [rain, likelihood] = [0.7, 0];
    for (let i = 0; i < 100; i++) {
      const predicted = 0.3 + 0.4 * rain;
      likelihood = 0.9 * predicted + 0.2 * (1 - predicted);
      rain = (0.9 * predicted) / likelihood;
    }
    const model = example('umbrella');
    const [filtered, smoothed] = [await filter(model, seen), await smooth(model, seen)];
    expect(filtered.sheet.values.at(-2)).toBeCloseTo(rain, 12);
    expect(filtered.logEvidence / 1e6).toBeCloseTo(Math.log(likelihood), 5);
    expect(smoothed.sheet.values[1e6]).toBeCloseTo(
      (await smooth(model, Array(99).fill({ Umbrella: true }))).sheet.values[100],
      12,
    );
    expect((await decode(model, seen)).columns.Rain.every((state) => state === 0)).toBe(true);
  });

  it.each([3, 4, 6])('gives a matrix of %i states the answers of the general loops, across blocks', async (size) => {
    const states = [...'abcdef'].slice(0, size);
    const byState = (rowOf) => Object.fromEntries(states.map((state, k) => [state, rowOf(k)]));
    const row = (k) => states.map((_, j) => (j === k ? 0.85 - 0.05 * size : j === (k + 1) % size ? 0.25 : 0.05));
    const variables = {
      S: { states, parents: ['S[t-1]'], table: byState(row) },
      Y: { parents: ['S'], gaussian: byState((k) => ({ mean: k, deviation: 1 })) },
    };
    const prior = { S: { table: row(0) } };
    const plain = dynamicNetwork({ prior, variables });
    // A second state, which bears on nothing, makes a step more than one matrix.
    const idle = { parents: ['Idle[t-1]'], table: { true: 0.9, false: 0.4 } };
    const wider = dynamicNetwork({
      prior: { ...prior, Idle: { table: 0.5 } },
      variables: { ...variables, Idle: idle },
    });
    const readings = readingsOf(plain, 700, 1, { Y: 1, S: 0.02 });
    for (const task of [filter, smooth]) {
      const [fast, general] = [await task(plain, readings), await task(wider, readings, { targets: ['S'] })];
      expect(Math.max(...fast.sheet.values.map((p, i) => Math.abs(p - general.sheet.values[i])))).toBeLessThan(1e-12);
      expect(fast.logEvidence).toBeCloseTo(general.logEvidence, 8);
    }
    expect((await decode(plain, readings)).columns.S).toEqual((await decode(wider, readings)).columns.S);
  });

  it('recovers a fixed state that fell below the range of float64', async () => {
    const [transition, emission] = [
      { a: [1, 0], b: [0, 1] },
      { a: [0.9, 0.1], b: [0.1, 0.9] },
    ];
    const coin = hiddenMarkov({ states: ['a', 'b'], symbols: ['x', 'y'], prior: [0.5, 0.5], transition, emission });
    const seen = { columns: { Observation: new Uint8Array(2001).fill(1, 1000) } };
    expect((await filter(coin, seen)).steps[2000].marginals.State.b).toBeCloseTo(0.9, 9);
    expect((await smooth(coin, seen)).steps[999].marginals.State.b).toBeCloseTo(0.9, 9);
  });

  it.each([1, 2])('recovers a state that underflowed in a model of %i stages that only moves on', async (stages) => {
    const stay = (name) => ({ parents: [`${name}[t-1]`], table: { true: 1, false: 0.01 } });
    const model = dynamicNetwork({
      prior: { Worn: { table: 0 }, ...(stages > 1 && { Idle: { table: 0.5 } }) },
      variables: {
        Worn: stay('Worn'),
        ...(stages > 1 && { Idle: stay('Idle') }),
        Y: { parents: ['Worn'], gaussian: { true: { mean: 50, deviation: 1 }, false: { mean: 0, deviation: 1 } } },
      },
    });
    const readings = [0, 50, 0, 0, 50].map((Y) => ({ Y }));
    const worn = ({ steps }) => steps.map(({ marginals }) => Math.round(1e9 * marginals.Worn.true) / 1e9);
    expect(worn(await smooth(model, readings))).toEqual([0, 0, 0, 0, 1]);
    expect(worn(await filter(model, readings))[1]).toBe(1);
    const logNormal = -0.5 * Math.log(2 * Math.PI);
    const truth = 4 * Math.log(0.99) + Math.log(0.01) + 5 * logNormal - 50 ** 2 / 2;
    expect((await filter(model, readings)).logEvidence).toBeCloseTo(truth, 9);
  });
});
