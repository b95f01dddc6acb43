import { expect, test } from 'vitest';
import { exactCost, solveExact } from '../../src/exact/solve.ts';
import { ImpossibleEvidenceError } from '../../src/model/errors.ts';
import { resolveEvidence } from '../../src/model/evidence.ts';
import { example } from '../../src/model/spec/examples.ts';
import { intervene } from '../../src/model/transform.ts';
import { distance } from './brute-force.ts';
import { binaryNetwork, everything, table } from './models.ts';

const normal = (intercept, deviation, coefficients = [], weight = 1) => ({
  weight,
  intercept,
  coefficients,
  deviation,
});
const gaussian = (parents, inputs, rows) => ({ type: 'gaussian', parents, inputs, rows });
const density = (x, mean, variance) =>
  Math.exp(-((x - mean) ** 2) / (2 * variance)) / Math.sqrt(2 * Math.PI * variance);
const solve = (model, evidence = {}, method = 'exact') =>
  solveExact(everything(model, resolveEvidence(model, evidence)), method).posterior;
const harvest = example('harvest');

test.each(['exact', 'enumeration', 'elimination'])('%s has the closed form of harvest given its cost', (method) => {
  const { logEvidence, marginals, moments } = solve(harvest, { Cost: 5.5 }, method);
  const weights = [0.3 * density(5.5, 5, 2), 0.7 * density(5.5, 7, 1.25)];
  const share = weights[0] / (weights[0] + weights[1]);
  const means = [5 - 0.5 / 2, 5 + 1.5 / 1.25];
  const variance = share * 0.5 + (1 - share) * 0.2 + share * (1 - share) * (means[0] - means[1]) ** 2;
  expect(logEvidence).toBeCloseTo(Math.log(weights[0] + weights[1]), 12);
  expect(marginals.get(0)[0]).toBeCloseTo(share, 12);
  expect(marginals.get(3)[0]).toBeCloseTo(0.691462461274, 11);
  expect(moments.get(1).mean).toBeCloseTo(share * means[0] + (1 - share) * means[1], 12);
  expect(moments.get(1).variance).toBeCloseTo(variance, 12);
  expect(moments.get(2)).toMatchObject({ mean: 5.5, variance: 0, quantiles: { 0.5: 5.5 } });
});

test('quantiles and the histogram of a narrow normal far from zero', () => {
  const { variance, quantiles, histogram } = solve(
    binaryNetwork([gaussian([], [], [[normal(1e6, 0.01)]])]),
  ).moments.get(0);
  expect(variance).toBeCloseTo(1e-4, 15);
  expect(quantiles['0.975']).toBeCloseTo(1e6 + 0.01959964, 7);
  expect(distance(histogram.mass, histogram.mass.toReversed())).toBeLessThan(1e-6);
  expect(histogram.mass.reduce((a, b) => a + b)).toBeGreaterThan(0.998);
});

test('an observation picks between the components of a mixture', () => {
  const source = gaussian([], [], [[normal(-2, 1, [], 0.25), normal(3, 2, [], 0.75)]]);
  const { logEvidence, moments } = solve(binaryNetwork([source, gaussian([], [0], [[normal(0, 1, [1])]])]), { V1: 0 });
  const [left, right] = [0.25 * density(0, -2, 2), 0.75 * density(0, 3, 5)];
  expect(logEvidence).toBeCloseTo(Math.log(left + right), 12);
  expect(moments.get(0).mean).toBeCloseTo((-left + 0.6 * right) / (left + right), 12);
});

test('a deviation of 0 fixes its input, and a point mass outweighs any density', () => {
  const copies = binaryNetwork([
    gaussian([], [], [[normal(0, 1)]]),
    ...[2, 3].map((c) => gaussian([], [0], [[normal(0, 0, [c])]])),
  ]);
  expect(solve(copies, { V1: 1 }).moments.get(2)).toMatchObject({ mean: 1.5, variance: 0 });
  expect(solve(copies, { V1: 1, V2: 1.5 }).logEvidence).toBeCloseTo(Math.log(density(1, 0, 4)), 9);
  expect(() => solve(copies, { V1: 1, V2: 2 })).toThrow(ImpossibleEvidenceError);
  const spike = binaryNetwork([table([], [0.1, 0.9]), gaussian([0], [], [[normal(0, 0)], [normal(0, 1e-7)]])]);
  expect(solve(spike, { V1: 0 }).marginals.get(0)[0]).toBe(1);
  expect(solve(spike, { V1: 0 }).logEvidence).toBeCloseTo(Math.log(0.1), 9);
  expect(solve(spike, { V1: 1e-7 }).marginals.get(0)[0]).toBe(0);
});

test('a threshold on a hidden input and an interval are left to the samplers, but not a value that is set', () => {
  expect(exactCost(everything(harvest))).toBe(Infinity);
  expect(() => solve(harvest)).toThrow(/Buys depends on Cost.*--method likelihood-weighting/);
  expect(() => solve(harvest, { Cost: { low: 5 } })).toThrow(/interval/);
  const set = solve(intervene(harvest, resolveEvidence(harvest, { Cost: 6 })));
  expect([set.marginals.get(3)[0], set.moments.get(1).mean]).toEqual([0.5, 5]);
});
