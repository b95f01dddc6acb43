import { describe, expect, it } from 'vitest';
import { decode, dynamicNetwork, example, filter, hiddenMarkov, predict, smooth } from '../../src/index.ts';
import { checkpointSchedule, slotAfter } from '../../src/temporal/checkpoints.ts';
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

  it('gives a hidden Markov model the answers of the general method, across blocks of steps', async () => {
    const states = [...'abcdef'];
    const byState = (rowOf) => Object.fromEntries(states.map((state, k) => [state, rowOf(k)]));
    const row = (k) => states.map((_, j) => (j === k ? 0.55 : j === (k + 1) % 6 ? 0.25 : 0.05));
    const variables = {
      S: { states, parents: ['S[t-1]'], table: byState(row) },
      Y: { parents: ['S'], gaussian: byState((k) => ({ mean: k, deviation: 1 })) },
    };
    const prior = { S: { table: row(0) } };
    const plain = dynamicNetwork({ prior, variables });
    // A second state, which bears on nothing, takes the model off the path for chains.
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

  it.each([
    [1, 9],
    [10, 100],
    [100, 25],
    [1000, 40],
    [777, 3],
  ])('replays %i steps in about %i slots', (count, maxSlots) => {
    const { slots, segments } = checkpointSchedule(count, maxSlots);
    const times = [0];
    const visited = [];
    for (const segment of segments) {
      expect(times[segment.from]).toBe(segment.first);
      for (let i = 1; i <= segment.count; i++) times[slotAfter(segment, i)] = times[slotAfter(segment, i - 1)] + 1;
      if (segment.kept) visited.push(...times.slice(segment.from + 1, segment.from + segment.count + 1).reverse());
    }
    expect(visited).toEqual(Array.from({ length: count }, (_, i) => count - i));
    expect(times.length).toBeLessThanOrEqual(slots);
    expect(slots).toBeLessThanOrEqual(Math.max(maxSlots, 24));
  });
});
