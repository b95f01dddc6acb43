/** Each diagnostic fires on a model that is made to deserve it, and stays quiet on a milder form of the same model. */
import { expect, test } from 'vitest';
import { network, query } from '../../src/index.ts';
import { diagnoseProposal } from '../../src/statistics/weights.ts';

const options = { backend: 'cpu', seed: 1 };
const normal = (deviation, parent?) => ({
  parents: parent ? [parent] : [],
  gaussian: { deviation, coefficients: parent ? { [parent]: 1 } : {} },
});

function expectFailure({ diagnostics, warnings }, message) {
  expect(warnings).toEqual([expect.stringMatching(message)]);
  expect(diagnostics.converged).toBe(false);
}

function expectPass({ diagnostics, warnings }) {
  expect({ warnings, converged: diagnostics.converged }).toEqual({ warnings: [], converged: true });
}

/** So many copies of a hidden variable H with a child S, and the evidence that every S is true. */
function pairs(count, hidden, child) {
  const names = Array.from({ length: count }, (_, i) => [`H${i}`, `S${i}`]);
  const nodes = names.flatMap(([h, s]) => [
    [h, hidden],
    [s, { parents: [h], ...child(h) }],
  ]);
  const evidence = Object.fromEntries(names.map(([, s]) => [s, 'true']));
  return { model: network({ variables: Object.fromEntries(nodes) }), evidence };
}

test('a few heavy weights fail by their Pareto k, although there are enough effective samples', async () => {
  const states = Array.from({ length: 240 }, (_, i) => `${i}`);
  const masses = states.map((_, i) => 2 ** (-i / 10));
  const total = masses.reduce((a, b) => a + b);
  const model = network({ variables: { K: { states, table: masses.map((mass) => mass / total) } } });
  // A state's likelihood is its probability to the power of −shape, so the weights have a Pareto tail of that shape.
  const run = (shape, seed) => {
    const likelihood = Object.fromEntries(states.map((state, i) => [state, masses[i] ** -shape]));
    return query(model, {
      ...options,
      seed,
      evidence: { K: { likelihood } },
      method: 'likelihood-weighting',
      samples: 1e7,
    });
  };
  // The estimate of the shape is itself off by about 0.1, so it is enough that most seeds show it.
  const heavy = await Promise.all([1, 2, 3, 4, 5].map((seed) => run(0.9, seed)));
  const flagged = heavy.filter(({ warnings }) => /Pareto k is/.test(warnings[0]));
  expect(flagged.length).toBeGreaterThan(heavy.length / 2);
  for (const { diagnostics } of flagged) {
    expect(diagnostics.converged).toBe(false);
    expect(diagnostics.paretoK).toBeGreaterThan(0.7);
    expect(diagnostics.effectiveSampleSize).toBeGreaterThan(100);
  }
  expectPass(await run(0.2, 1));
});

test('a poor proposal fails until it has many effective samples', () => {
  const sums = (effective, samples) => ({ weight: effective, sampleSquares: effective, samples });
  expect(diagnoseProposal(sums(2000, 2e5))).toEqual([expect.stringMatching(/no proposal fits well/)]);
  expect([sums(2000, 2e4), sums(4e4, 4e6)].flatMap(diagnoseProposal)).toEqual([]);
});

test('chains that agree about the target fail while they are stuck elsewhere', async () => {
  // X and Z move only a little in a sweep, from near 0 towards 200. The noise in T hides where each chain started.
  const run = (gap) => {
    const variables = { X: normal(1), Z: normal(gap, 'X'), Y: normal(1, 'Z'), T: normal(30, 'X') };
    return query(network({ variables }), {
      ...options,
      evidence: { Y: 400 },
      targets: ['T'],
      method: 'gibbs',
      samples: 4e6,
    });
  };
  const slow = await run(0.005);
  expectFailure(slow, /disagree about [XZ]|[XZ] is still drifting/);
  expectPass(await run(1));
});

test('a run that stops during the warm-up fails', async () => {
  const { model, evidence } = pairs(1000, { table: 0.5 }, () => ({ table: { true: 0.6, false: 0.4 } }));
  const run = (limit) => query(model, { ...options, evidence, method: 'gibbs', tolerance: 0, ...limit });
  expectFailure(await run({ timeLimit: 0 }), /have not finished their warm-up/);
  expectPass(await run({ samples: 4096 }));
});

test('chains that all sit in one state, and cannot leave it, fail', async () => {
  // The posterior of A is one half. Every start has A false, and the reading of X then holds it there.
  const X = { parents: ['A'], gaussian: [100, 0].map((mean) => ({ mean, deviation: 1 })) };
  // With so many parents, the reading is too costly for the proposal of the starts to take in.
  const idle = Object.fromEntries(Array.from({ length: 400 }, (_, i) => [`N${i}`, normal(1)]));
  const Y = { ...normal(4.5, 'X'), parents: ['X', ...Object.keys(idle)] };
  const model = network({ variables: { A: { table: 1e-60 }, X, ...idle, Y } });
  const result = await query(model, {
    ...options,
    evidence: { Y: 79.36 },
    targets: ['A'],
    method: 'gibbs',
    samples: 1e4,
  });
  expectFailure(result, /no chain can move A/);
});
