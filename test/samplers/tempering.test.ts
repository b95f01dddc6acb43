import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { field, ImpossibleEvidenceError, network, query } from '../../src/index.ts';
import { evidenceOf, expectAgreement } from '../agreement.ts';
import { backends } from '../backends.ts';
import { randomFindings, randomNetwork, seededRandom } from '../random-models.ts';

/** The errors come from 32 populations or more. */
const bound = { groups: 32 };
const binary = (names) => Object.fromEntries(names.map((name) => [name, ['a', 'b']]));

describe.each(backends)('tempering on the %s', (backend) => {
  const options = { method: 'tempering', backend, samples: 2e5, seed: 1 };

  async function expectExact(model, evidence, more = {}) {
    const truth = await query(model, { evidence, method: 'exact' });
    const result = await query(model, { ...options, evidence, ...more });
    expect(result).toMatchObject({ method: 'tempering', backend, samples: 2e5, diagnostics: { converged: true } });
    expectAgreement(result, truth, bound);
  }

  test('shares the probability rightly between modes that no chain can cross', async () => {
    // Every pair of 12 spins is tightly coupled, and a weak field favours one of the two ordered states.
    const names = Array.from({ length: 12 }, (_, i) => `S${i}`);
    const pairs = names.flatMap((a, i) => names.slice(0, i).map((b) => ({ scope: [a, b], energies: [0, 3, 3, 0] })));
    const fields = names.map((name) => ({ scope: [name], energies: [0, 0.07] }));
    await expectExact(field({ variables: binary(names), factors: [...pairs, ...fields] }), {}, { blockEntries: 1 });
  });

  test('finds a cause of probability 1e-9 behind a hidden reading, beside a sharp sensor that may be broken', async () => {
    const model = network({
      variables: {
        Leak: { table: 1e-9 },
        Level: { parents: ['Leak'], gaussian: { true: { mean: 13, deviation: 1 }, false: { mean: 0, deviation: 1 } } },
        Works: { table: 1 - 1e-7 },
        Gauge: {
          parents: ['Works', 'Level'],
          gaussian: { true: { deviation: 0.01, coefficients: { Level: 1 } }, false: { mean: 0, deviation: 100 } },
        },
      },
    });
    await expectExact(model, { Gauge: 12.5 });
  });

  test.skipIf(backend === 'gpu')('agrees with enumeration on random networks with zeros', () =>
    fc.assert(
      fc.asyncProperty(fc.nat(), fc.boolean(), async (seed, compact) => {
        const model = randomNetwork(seed, { variables: 7, minStates: 1, maxStates: 4, zeros: 0.2, compact });
        const evidence = evidenceOf(model, randomFindings(seed, model, 3, 0.3));
        const truth = await query(model, { evidence, method: 'enumeration' }).catch((error) => error);
        fc.pre(!(truth instanceof ImpossibleEvidenceError));
        expectAgreement(await query(model, { ...options, evidence, seed }), truth, bound);
      }),
      { seed: 1, numRuns: 8, endOnFailure: true },
    ),
  );
});

test('tempering gives the same result on any number of threads', async () => {
  const names = Array.from({ length: 30 }, (_, i) => `S${i}`);
  const factors = names.map((name, i) => ({ scope: [name, names[(i + 7) % 30]], energies: [0, 2, 1, i / 30] }));
  const run = (threads) =>
    query(field({ variables: binary(names), factors }), {
      method: 'tempering',
      backend: 'cpu',
      samples: 3e5,
      seed: 4,
      threads,
    });
  expect({ ...(await run(3)), seconds: 0 }).toEqual({ ...(await run(1)), seconds: 0 });
});

test('a run that has no time for all its levels says so', async () => {
  const model = field({ variables: binary(['A', 'B']), factors: [{ scope: ['A', 'B'], energies: [0, 30, 30, 1] }] });
  const { diagnostics, warnings } = await query(model, { method: 'tempering', timeLimit: 0, seed: 1 });
  expect(diagnostics.converged).toBe(false);
  expect(warnings.join()).toMatch(/no time to pass through all the levels/);
});

test('Gibbs finds its starts by tempering where no proposal finds a solution of the constraints', async () => {
  // A colouring of a dense graph, whose edges all join vertices that differ in a hidden colouring.
  const random = seededRandom(3);
  const names = Array.from({ length: 150 }, (_, i) => `V${i}`);
  const differ = [0, 1, 1, 1, 0, 1, 1, 1, 0];
  const edges = names.flatMap((a, i) =>
    names.slice(0, i).flatMap((b, j) => ((i - j) % 3 !== 0 && random() < 0.09 ? [[a, b]] : [])),
  );
  const model = field({
    variables: Object.fromEntries(names.map((name) => [name, ['red', 'green', 'blue']])),
    factors: edges.map((scope) => ({ scope, values: differ })),
  });
  const [joint] = edges;
  const result = await query(model, {
    method: 'gibbs',
    joint,
    targets: joint,
    samples: 1,
    timeLimit: 600,
    backend: 'cpu',
    seed: 1,
  });
  expect(result.joint.rows.map(({ probability }, k) => probability * (1 - differ[k]))).toEqual(Array(9).fill(0));
});
