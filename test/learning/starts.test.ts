/** EM's further starts with hidden variables, and the search's pairs of arcs. */
import { describe, expect, test } from 'vitest';
import { fit as fitTo, learn } from '../../src/learning/index.ts';
import { randomBelow, randomNormal, seededRandom } from '../../src/math/random.ts';
import { dynamicNetwork, network } from '../../src/model/index.ts';
import { blank, simulate } from './simulate.ts';

describe('hidden variables', () => {
  test.each([1, 2, 3])('a chain whose states look alike at first is told apart, with seed %i', async (seed) => {
    const truth = dynamicNetwork({
      prior: { S: { table: 0.5 } },
      variables: {
        S: { parents: ['S[t-1]'], table: { true: 0.95, false: 0.05 } },
        Y: { parents: ['S'], table: { true: 0.85, false: 0.15 } },
      },
    });
    const data = simulate(truth, 200, { hidden: ['S'] });
    const fromTruth = await fitTo(truth, data, { hidden: ['S'], restarts: 0 });
    const { logLikelihood } = await fitTo(blank(truth), data, { hidden: ['S'], seed });
    expect(logLikelihood).toBeGreaterThan(fromTruth.logLikelihood - 1);
  });

  test('each of several leaves its local maximum', async () => {
    const states = ['low', 'middle', 'high'];
    const block = (name) => ({
      [name]: { states, table: [0.3, 0.3, 0.4] },
      [`${name}Reading`]: {
        parents: [name],
        gaussian: Object.fromEntries(
          states.map((state, k) => [state, { mean: [-1, 1, 150][k], deviation: [1, 1, 50][k] }]),
        ),
      },
    });
    const model = network({ variables: { ...block('U'), ...block('V') } });
    const random = seededRandom(3);
    const reading = (k) => 100 * (k % 3) + randomNormal(random);
    const data = Array.from({ length: 60 }, (_, i) => ({ UReading: reading(i), VReading: reading(i >> 2) }));
    const groupsOf = async (restarts) => {
      const { nodes } = (await fitTo(model, data, { hidden: ['U', 'V'], seed: 1, tolerance: 1e-3, restarts })).model;
      return [nodes[1], nodes[3]].map(({ rows }) =>
        rows.map(([{ intercept }]) => Math.abs(Math.round(intercept / 10))).sort(),
      );
    };
    expect((await groupsOf(0))[0]).not.toEqual([0, 10, 20]);
    expect(await groupsOf()).toEqual([0, 1].map(() => [0, 10, 20]));
  });

  test('the states that a random start finds get the names of those that they resemble', async () => {
    const states = ['low', 'middle', 'high'];
    const gaussian = Object.fromEntries(states.map((state, k) => [state, { mean: 1000 + k, deviation: 0.01 }]));
    const model = network({ variables: { H: { states, table: [0.3, 0.3, 0.4] }, X: { parents: ['H'], gaussian } } });
    const data = Array.from({ length: 60 }, (_, i) => ({ X: 100 * (i % 3) + (Math.floor(i / 3) % 2 ? 1 : -1) }));
    for (const seed of [1, 2, 3]) {
      const { rows } = (await fitTo(model, data, { hidden: ['H'], seed })).model.nodes[1];
      expect(rows.map(([{ intercept }]) => intercept)).toEqual([0, 100, 200].map((mean) => expect.closeTo(mean, 6)));
    }
  });
});

describe('a parity', () => {
  /** Whether two of the three are the parents of the third. */
  const joins = (arcs, triple) =>
    triple.some((child) => arcs.filter(([from, to]) => to === child && triple.includes(from)).length === 2);

  test.each([
    [2, 0, 0],
    [2, 25, 0.15],
    [3, 8, 0.1],
    [5, 4, 0],
  ])('of %i states is found among %i other columns, with noise %d', async (states, others, noise) => {
    const random = seededRandom(states + others);
    const state = () => `s${randomBelow(random, states)}`;
    const data = Array.from({ length: 800 }, () => {
      const [A, B] = [state(), state()];
      const C = random() < noise ? state() : `s${(Number(A[1]) + Number(B[1])) % states}`;
      return { A, ...Object.fromEntries(Array.from({ length: others }, (_, j) => [`N${j}`, state()])), B, C };
    });
    expect(joins((await learn(data, { seed: 1 })).arcs, ['A', 'B', 'C'])).toBe(true);
  });

  test('may set a mean, and obeys the constraints', async () => {
    const random = seededRandom(2);
    const data = Array.from({ length: 200 }, (_, i) => ({
      A: i & 1,
      B: (i >> 1) & 1,
      Y: 3 * ((i ^ (i >> 1)) & 1) + randomNormal(random),
    }));
    expect((await learn(data, { seed: 1 })).arcs.map(String)).toEqual(['A,Y', 'B,Y']);
    expect((await learn(data, { seed: 1, forbidden: [['A', 'Y']] })).arcs).toEqual([]);
    expect((await learn(data, { seed: 1, maxParents: 1 })).arcs).toEqual([]);
  });
});
