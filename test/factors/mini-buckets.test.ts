import { expect, test } from 'vitest';
import { loopyFixedPoint } from '../../src/factors/loopy-propagation.ts';
import { miniBuckets, miniBucketWork } from '../../src/factors/mini-buckets.ts';
import { possibleStates, reduceProblem } from '../../src/factors/reduce.ts';
import { ImpossibleEvidenceError } from '../../src/model/errors.ts';
import { assignments, bruteForce, indexOf } from '../exact/brute-force.ts';
import { binaryNetwork, diagnosisProblem, everything, gridField, observed, table } from '../exact/models.ts';
import { randomField, randomFindings, randomNetwork } from '../random-models.ts';

function* randomProblems() {
  for (let seed = 0; seed < 90; seed++) {
    const shape = { variables: 6, zeros: (seed % 4) / 8, compact: seed % 2 === 0 };
    const model = seed % 3 ? randomNetwork(seed, shape) : randomField(seed, shape);
    const findings = randomFindings(seed, model, 1 + (seed % 2), 0.4);
    const truth = bruteForce(model, findings);
    if (truth.total > 0) yield { problem: everything(model, findings), truth };
  }
}

test('the reduced factors sum to the probability of the evidence', () => {
  for (const { problem, truth } of randomProblems()) {
    const { factors, sizes, logScale, variables } = reduceProblem(problem);
    let total = 0;
    for (const states of assignments(variables, sizes)) {
      total += factors.reduce((all, { scope, values }) => all * values[indexOf(scope, sizes, states)], 1);
    }
    expect(logScale + Math.log(total)).toBeCloseTo(Math.log(truth.total), 10);
  }
});

test.each([2, 9, 2 ** 20])('with a cap of %i the mean weight is the probability of the evidence', (cap) => {
  let splits = 0;
  for (const { problem, truth } of randomProblems()) {
    const reduced = reduceProblem(problem);
    const { buckets, logScale, exact, entries } = miniBuckets(reduced, cap);
    expect(miniBucketWork(reduced, cap)).toMatchObject({ exact, entries });
    const drawn = new Set();
    for (const { variable, tables } of buckets) {
      drawn.add(variable);
      expect(tables.every(({ scope }) => scope.at(-1) === variable && scope.every((v) => drawn.has(v)))).toBe(true);
    }
    const tables = buckets.flatMap((bucket) => bucket.tables);
    let mean = 0;
    for (const states of assignments(reduced.variables, reduced.sizes)) {
      mean += tables.reduce((all, { scope, values }) => all * values[indexOf(scope, reduced.sizes, states)], 1);
    }
    expect(logScale + Math.log(mean)).toBeCloseTo(Math.log(truth.total), 10);
    if (!loopyFixedPoint(reduced)) expect(mean).toBeLessThan(1 + 1e-12);
    if (exact) expect(mean).toBeCloseTo(1, 12);
    else splits++;
  }
  expect(splits > 0).toBe(cap < 100);
});

test('2,000 observations do not underflow the proposal', () => {
  const sensors = Array.from({ length: 2000 }, () => table([0], [0.9, 0.1, 0.1, 0.9]));
  const findings = observed(sensors.map((_, i) => [i + 1, i < 1000 ? 0 : 1]));
  const reduced = reduceProblem({ model: binaryNetwork([table([], [0.3, 0.7]), ...sensors]), findings });
  const { logScale, buckets } = miniBuckets(reduced, 16);
  expect(logScale).toBeCloseTo(1000 * Math.log(0.09), 7);
  expect(buckets[0].tables[0].values[0]).toBeCloseTo(0.3, 9);
});

test('ten positive noisy-OR findings need tables of about twelve variables', () => {
  const reduced = reduceProblem(diagnosisProblem(150));
  expect(reduced.barren.length).toBeGreaterThanOrEqual(3890);
  expect(miniBucketWork(reduced, 2 ** 13).exact).toBe(true);
});

test('the order for a 20 by 20 grid has width 20', () => {
  expect(miniBucketWork(reduceProblem(everything(gridField(20))), 2 ** 21).exact).toBe(true);
});

test('arc consistency rules out some states, and none that is possible', () => {
  let ruledOut = 0;
  for (const { problem, truth } of randomProblems()) {
    possibleStates(problem).forEach((possible, v) => {
      const marginal = truth.posterior([v]);
      for (const [state, flag] of possible.entries()) if (!flag) expect(marginal[state]).toBeCloseTo(0, 14);
      if (!problem.findings.has(v)) ruledOut += possible.filter((flag) => !flag).length;
    });
  }
  expect(ruledOut).toBeGreaterThan(30);
});

test('arc consistency follows a chain of copies to a contradiction', () => {
  const model = binaryNetwork([table([], [0.5, 0.5]), ...[0, 1, 2].map((v) => table([v], [1, 0, 0, 1]))]);
  expect([...possibleStates({ model, findings: observed([[3, 1]]) })[0]]).toEqual([0, 1]);
  const findings = observed([
    [0, 0],
    [3, 1],
  ]);
  expect(() => possibleStates({ model, findings })).toThrow(ImpossibleEvidenceError);
});

test('a magnet with two modes is not left to belief propagation, and its proposal draws both', () => {
  const grid = gridField(4);
  const magnet = {
    ...grid,
    factors: grid.factors.map(({ scope }) => ({ scope, values: Float64Array.of(9, 1, 1, 9) })),
  };
  const reduced = reduceProblem(everything(magnet));
  expect(loopyFixedPoint(reduced)).toBeUndefined();
  const { buckets, exact, logScale } = miniBuckets(reduced, 8);
  const tables = buckets.flatMap((bucket) => bucket.tables);
  const at = (states: number[]) =>
    tables.reduce((all, { scope, values }) => all * values[indexOf(scope, reduced.sizes, states)], 1);
  expect(exact).toBe(false);
  for (const spin of [0, 1])
    expect(logScale + Math.log(at(new Array(16).fill(spin)))).toBeCloseTo(24 * Math.log(9), 10);
  expect(buckets[0].tables[0].values[0]).toBeCloseTo(buckets[0].tables[0].values[1], 10);
});

test('a weakly coupled grid gets weights near 1 from belief propagation', () => {
  const grid = gridField(4);
  const weak = {
    ...grid,
    factors: grid.factors.map(({ scope, values }) => ({ scope, values: values.map(Math.sqrt) })),
  };
  const { exact, logScale } = miniBuckets(reduceProblem(everything(weak)), 8);
  expect(exact).toBe(false);
  expect(logScale).toBeCloseTo(Math.log(bruteForce(weak, new Map()).total), 2);
});
