import erfc from '@stdlib/math-base-special-erfc';
import { expect, it } from 'vitest';
import { logNormalCdf, normalCdf } from '../../src/math/normal.ts';
import { conditional, logDensity } from '../../src/model/density.ts';
import { example, logProbability, network, probability } from '../../src/model/index.ts';
import { everyNode } from './specs.ts';

const model = network(everyNode);
const index = (name) => model.variables.findIndex((variable) => variable.name === name);
const normal = (x, mean, sd) => Math.exp(-0.5 * ((x - mean) / sd) ** 2) / (sd * Math.sqrt(2 * Math.PI));
const valuesOf = (given) =>
  model.variables.map(({ name, states }) => (states.length ? states.indexOf(given[name]) : given[name]));
const rowOf = (name, given) => [...conditional(model.variables, model.nodes[index(name)], valuesOf(given))];
const near = (values) => values.map((value) => expect.closeTo(value, 13));

it('has the normal distribution function to 12 digits, far into the tail', () => {
  for (let x = -37; x < 9; x += 0.0625) expect(normalCdf(x) / (erfc(-x / Math.SQRT2) / 2)).toBeCloseTo(1, 12);
  expect(logNormalCdf(-1000)).toBeCloseTo(-5e5 - Math.log(1000 * Math.sqrt(2 * Math.PI)) - 1e-6, 8);
});

it('gives the textbook joint probability', () => {
  const assignment = { Burglary: false, Earthquake: 'false', Alarm: true, JohnCalls: true, MaryCalls: 'true' };
  expect(probability(example('burglary'), assignment)).toBeCloseTo(0.999 * 0.998 * 0.001 * 0.9 * 0.7, 16);
  expect(() => probability(example('burglary'), { Alarm: true })).toThrow('needs one value for Burglary');
  expect(() => probability(example('umbrella'), {})).toThrow('unroll');
});

it('multiplies densities and probabilities in a hybrid network', () => {
  const expected = 0.3 * normal(4, 5, 1) * normal(7, 6, 1) * 0.15865525393145707;
  expect(logProbability(example('harvest'), { Subsidy: true, Harvest: 4, Cost: 7, Buys: true })).toBeCloseTo(
    Math.log(expected),
    12,
  );
});

it('combines noisy causes', () => {
  const absent = 0.99 * 0.5 * 0.2 * 0.9;
  expect(rowOf('Or', { A: 'true', Pump: 'broken', Level: 'mid' })).toEqual(near([absent, 1 - absent]));
  const [none, notSevere] = [0.9 * 0.5 * 0.4, 0.99 * 0.8];
  expect(rowOf('Max', { A: 'true', Level: 'high' })).toEqual(near([1 - notSevere, none, notSevere - none]));
  const rare = network({ variables: { E: { noisyOr: { causes: {}, leak: 1e-30 } } } });
  expect(probability(rare, { E: true }) / 1e-30).toBeCloseTo(1, 12);
});

it('gives probit and logit to the true state, and softmax to all', () => {
  expect(rowOf('Probit', { X: 1.5 })).toEqual(near([0.8413447460685429, 0.15865525393145707]));
  expect(rowOf('Logit', { A: 'false', Y: 1 })[0]).toBeCloseTo(1 / (1 + Math.exp(-2)), 14);
  const total = 1 + Math.E + Math.E ** 4;
  expect(rowOf('Soft', { X: 2 })).toEqual(near([1 / total, Math.E / total, Math.E ** 4 / total]));
  expect(rowOf('Soft', { X: 1e4 })).toEqual([0, 0, 1]);
  expect(logDensity(model.variables, model.nodes[index('Logit')], valuesOf({ A: 'false', Y: -1000 }), 0)).toBe(-2000);
});

it('sums a mixture, and counts a point mass as a probability', () => {
  const density = (B) => Math.exp(logDensity(model.variables, model.nodes[index('Y')], valuesOf({ X: 2, B }), 1));
  expect(density('yes')).toBeCloseTo(0.25 * normal(1, 3, 0.5) + 0.75 * normal(1, -4, 3), 14);
  expect(density('no')).toBeCloseTo(normal(1, 0, 1), 14);
  const point = network({ variables: { X: { gaussian: { mean: 2, deviation: 0 } } } });
  expect([2, 2.1].map((X) => probability(point, { X }))).toEqual([1, 0]);
});
