/** Fitted deviations beside distant groups, outliers, rounding and exact relations. */
import { expect, test } from 'vitest';
import { fit as fitTo, learn } from '../../src/learning/index.ts';
import { randomNormal, seededRandom } from '../../src/math/random.ts';
import { dynamicNetwork, network } from '../../src/model/index.ts';
import { expectWithinErrors } from '../error-bound.ts';

const ROWS = 300;
const standard = { gaussian: { deviation: 1 } };
const line = network({ variables: { X: standard, Y: { parents: ['X'], ...standard } } });
const mixtureOf = (weights) =>
  network({ variables: { X: { mixture: weights.map((weight, mean) => ({ weight, mean, deviation: 1 })) } } });

function draw(row) {
  const random = seededRandom(5);
  return Array.from({ length: ROWS }, (_, i) => row(i, () => randomNormal(random), random));
}

/** A fitted deviation whose truth is 1, with its standard error. */
const nearOne = ({ deviation, weight }) => [deviation, 1, Math.sqrt(0.5 / (ROWS * weight))];

test.each([
  ['distant groups', (i) => [0, 12, 3e8][i % 3], 3],
  ['a fill value', (i) => (i === 40 ? 1e30 : 12 * (i % 2)), 2],
])('a mixture keeps its deviations beside %s', async (_, meanOf, groups) => {
  const data = draw((i, normal) => ({ X: meanOf(i) + normal() }));
  const { model, warnings } = await fitTo(mixtureOf([0.3, 0.3, 0.4]), data);
  expectWithinErrors(model.nodes[0].rows[0].slice(0, groups).map(nearOne));
  expect(warnings).toEqual([]);
});

test('a component of weight 0 keeps it', async () => {
  const { model } = await fitTo(
    mixtureOf([0.5, 0, 0.5]),
    draw((i, normal) => ({ X: 100 * (i % 3) + normal() })),
  );
  expect(model.nodes[0].rows[0][1].weight).toBe(0);
});

test.each([
  ['a wide input', (_, normal) => 1e10 * normal()],
  ['an outlier', (i, normal) => (i === 9 ? 1e11 : normal())],
])('a regression keeps its noise beside %s', async (_, inputOf) => {
  const data = draw((i, normal) => {
    const X = inputOf(i, normal);
    return { X: i % 10 === 4 ? null : X, Y: 3 * X + normal() };
  });
  expectWithinErrors([nearOne((await fitTo(line, data)).model.nodes[1].rows[0][0])]);
});

test("an outlier does not flatten a logit's slope", async () => {
  const model = network({ variables: { X: standard, Y: { parents: ['X'], logit: {} } } });
  const data = draw((_, normal, random) => {
    const X = normal();
    return { X, Y: random() < 1 / (1 + Math.exp(-2 * X)) };
  });
  const slopeOf = async (rows) => (await fitTo(model, rows)).model.nodes[1].rows[0].coefficients[0];
  expect(await slopeOf([...data, { X: 1e7, Y: true }])).toBeCloseTo(await slopeOf(data), 1);
});

test('learn sees an arc within groups that lie far apart', async () => {
  const data = draw((i, normal) => {
    const X = normal();
    return { G: `g${i % 2}`, X, Y: 1e9 * (i % 2) + X + normal() };
  });
  expect((await learn(data, { seed: 1 })).arcs.map(String)).toEqual(['G,Y', 'X,Y']);
});

test('a component on equal values is as wide as their rounding, and a plain Gaussian has its own deviation', async () => {
  const spiked = draw((i, normal) => ({ X: i % 2 ? 0 : 5 * Math.round(20 + 3 * normal()) }));
  const [spike] = (await fitTo(mixtureOf([0.5, 0.5]), spiked)).model.nodes[0].rows[0];
  expect(spike.deviation).toBeCloseTo(5 / Math.sqrt(12), 9);
  const steady = await fitTo(
    network({ variables: { X: standard } }),
    draw((i) => ({ X: i % 100 ? 20 : 21 })),
  );
  expect(steady.model.nodes[0].rows[0][0].deviation).toBeCloseTo(Math.sqrt(0.01 * 0.99), 9);
});

test('an exact sum with missing cells is found', async () => {
  const model = network({ variables: { A: standard, B: standard, C: { parents: ['A', 'B'], ...standard } } });
  const data = draw((_, normal, random) => {
    const [A, B] = [normal(), normal()];
    return Object.fromEntries(Object.entries({ A, B, C: A + B }).filter(() => random() > 0.3));
  });
  const [[{ coefficients, deviation }]] = (await fitTo(model, data)).model.nodes[2].rows;
  expect([...coefficients, deviation]).toEqual([1, 1, 0].map((value) => expect.closeTo(value, 4)));
});

test('a placeholder for the time before a series does not decide its transition', async () => {
  const model = dynamicNetwork({ prior: { X: standard }, variables: { X: { parents: ['X[t-1]'], ...standard } } });
  let x = 0;
  const data = draw((_, normal) => {
    x = 0.7 * x + normal();
    return { X: 5000 + x };
  });
  const { model: fitted, warnings } = await fitTo(model, data);
  const [[step]] = fitted.transition[0].rows;
  expectWithinErrors([[step.coefficients[0], 0.7, Math.sqrt(0.51 / ROWS)], nearOne(step)]);
  expect(warnings).toEqual([expect.stringMatching(/prior .* is moved/)]);
});
