import { describe, expect, test } from 'vitest';
import { exactCost, solveExact } from '../../src/exact/solve.ts';
import { treewidthAtLeast } from '../../src/exact/treewidth.ts';
import { ImpossibleEvidenceError } from '../../src/model/errors.ts';
import { intervene } from '../../src/model/transform.ts';
import { randomField, randomFindings, randomNetwork } from '../random-models.ts';
import { bruteForce, distance } from './brute-force.ts';
import { binaryNetwork, diagnosisProblem, everything, gridField, noisyOr, observed, table } from './models.ts';

const methods = ['exact', 'enumeration', 'elimination', 'junction-tree'] as const;

describe.each(methods)('%s', (method) => {
  test('agrees with brute force on random networks and fields', () => {
    let impossible = 0;
    for (let seed = 0; seed < 150; seed++) {
      const shape = { variables: 6, minStates: seed % 5 ? 2 : 1, zeros: (seed % 4) / 8, compact: seed % 2 === 0 };
      const model = seed % 3 ? randomNetwork(seed, shape) : randomField(seed, shape);
      const findings = randomFindings(seed, model, seed % 4, 0.3);
      const problem = { ...everything(model, findings), joint: seed % 7 < 3 ? [4, 0, 2] : [] };
      const truth = bruteForce(model, findings);
      if (truth.total === 0) {
        impossible++;
        expect(() => solveExact(problem, method)).toThrow(ImpossibleEvidenceError);
        continue;
      }
      const { posterior } = solveExact(problem, method);
      expect(posterior.logEvidence).toBeCloseTo(Math.log(truth.total), 10);
      for (const v of problem.targets)
        expect(distance(posterior.marginals.get(v), truth.posterior([v]))).toBeLessThan(1e-12);
      if (problem.joint.length) expect(distance(posterior.joint, truth.posterior(problem.joint))).toBeLessThan(1e-12);
    }
    expect(impossible).toBeGreaterThan(3);
  });

  test('does not underflow when 1,000 observations pull one way and 1,000 the other', () => {
    const sensors = Array.from({ length: 2000 }, () => table([0], [0.9, 0.1, 0.1, 0.9]));
    const model = binaryNetwork([table([], [0.3, 0.7]), ...sensors]);
    const findings = observed(sensors.map((_, i) => [i + 1, i < 1000 ? 0 : 1]));
    const { posterior } = solveExact({ model, findings, targets: [0], joint: [] }, method);
    expect(posterior.marginals.get(0)?.[0]).toBeCloseTo(0.3, 9);
    expect(posterior.logEvidence).toBeCloseTo(1000 * Math.log(0.09), 7);
  });

  test('refuses a wide grid and names a sampler', () => {
    expect(() => solveExact(everything(gridField(45)), method)).toThrow(/--method importance/);
  });
});

test('messages keep odds that float64 cannot hold', () => {
  const copy = (parent: number) => table([parent], [1, 0, 0, 1]);
  const sensors = Array.from({ length: 2000 }, (_, i) => table([i < 1000 ? 0 : 2], [0.9, 0.1, 0.1, 0.9]));
  const model = binaryNetwork([table([], [0.3, 0.7]), copy(0), copy(1), ...sensors]);
  const findings = observed(sensors.map((_, i) => [i + 3, i < 1000 ? 0 : 1]));
  const { posterior } = solveExact({ model, findings, targets: [0, 1, 2], joint: [] }, 'exact');
  for (const marginal of posterior.marginals.values()) expect(marginal[0]).toBeCloseTo(0.3, 9);
});

test('a junction tree with large cliques agrees with enumeration', () => {
  const problem = everything(randomField(3, { variables: 17, maxStates: 2, maxParents: 5, zeros: 0.02 }));
  const [tree, truth] = (['junction-tree', 'enumeration'] as const).map(
    (method) => solveExact(problem, method).posterior,
  );
  expect(tree.logEvidence).toBeCloseTo(truth.logEvidence, 10);
  for (const [v, marginal] of truth.marginals) expect(distance(tree.marginals.get(v), marginal)).toBeLessThan(1e-11);
});

test('a noisy-OR with 200 parents has its closed form', () => {
  const causes = Array.from({ length: 200 }, () => table([], [0.99, 0.01]));
  const model = binaryNetwork([...causes, noisyOr([...causes.keys()], 0.5, 0.1)]);
  const { posterior } = solveExact(everything(model, observed([[200, 1]])), 'exact');
  const present = 1 - 0.9 * 0.995 ** 200;
  expect(posterior.logEvidence).toBeCloseTo(Math.log(present), 12);
  expect(posterior.marginals.get(7)?.[1]).toBeCloseTo((0.01 * (1 - 0.9 * 0.5 * 0.995 ** 199)) / present, 12);
});

test('the parity of 200 parents is cheap', () => {
  const parents = Array.from({ length: 200 }, (_, i) => i);
  const rule = { operator: 'xor', combine: 'sum', scores: parents.map(() => [0, 1]), cuts: parents.map((i) => i + 1) };
  const xor = { type: 'deterministic', parents, inputs: [], ...rule, outcomes: [...parents, 200].map((n) => n % 2) };
  const problem = everything(binaryNetwork([...parents.map(() => table([], [0.99, 0.01])), xor]));
  expect(exactCost(problem)).toBeLessThan(1e6);
  expect(solveExact(problem, 'exact').posterior.marginals.get(200)?.[1]).toBeCloseTo((1 - 0.98 ** 200) / 2, 12);
});

test('barren children that marry all their parents do not make the problem wide', () => {
  const roots = Array.from({ length: 45 }, () => table([], [0.5, 0.5]));
  const pairs = roots.flatMap((_, a) => roots.slice(0, a).map((_, b) => table([a, b], [1, 0, 1, 0, 1, 0, 0.2, 0.8])));
  const { method, posterior } = solveExact(everything(binaryNetwork([...roots, ...pairs])), 'exact');
  expect(method).toBe('elimination');
  expect(posterior.marginals.get(500)?.[1]).toBeCloseTo(0.2, 12);
});

test('a chain of 30,000 variables reaches its stationary distribution', () => {
  const steps = Array.from({ length: 29_999 }, (_, v) => table([v], [0.9, 0.1, 0.3, 0.7]));
  const { posterior } = solveExact(everything(binaryNetwork([table([], [0, 1]), ...steps])), 'exact');
  expect(posterior.marginals.get(29_999)?.[0]).toBeCloseTo(0.75, 10);
});

test('an intervention moves the children and leaves the parents', () => {
  const chain = binaryNetwork([table([], [0.3, 0.7]), table([0], [0.9, 0.1, 0.2, 0.8]), table([1], [0.6, 0.4, 0, 1])]);
  const { marginals } = solveExact(everything(intervene(chain, observed([[1, 0]]))), 'exact').posterior;
  expect(
    distance(
      [0, 1, 2].map((v) => marginals.get(v)[0]),
      [0.3, 1, 0.6],
    ),
  ).toBeLessThan(1e-14);
});

test('thousands of unobserved findings force a wide tree, and the diseases alone are exact', () => {
  const problem = diagnosisProblem(8);
  const { model, findings } = problem;
  expect(treewidthAtLeast(model, findings, model.order, 33)).toBe(true);
  expect(treewidthAtLeast(model, findings, model.order.slice(0, 710), 1)).toBe(false);
  expect(exactCost({ ...problem, targets: model.order.slice(0, 600) })).toBeLessThan(1e7);
});
