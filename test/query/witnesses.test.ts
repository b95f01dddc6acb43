/** No sampled answer converges without a bound or a witness: in a query, in a table of cases, and in shards. */
import { expect, test } from 'vitest';
import { field, merge, network, query, queryCases, readCases } from '../../src/index.ts';
import { expectWithinErrors } from '../error-bound.ts';

const options = { backend: 'cpu', threads: 1, seed: 1 };
const normal = (deviation, coefficients = {}) => ({
  parents: Object.keys(coefficients),
  gaussian: { deviation, coefficients },
});
const outcome = ({ diagnostics, warnings }) => [diagnostics.converged, ...warnings];
const refutedBy = (witness) => [false, expect.stringMatching(new RegExp(`^${witness}.* disagrees about`))];

/** The bell rings for a leak, or by itself as seldom. So a leak has probability 1/2, and no sample of the prior has one. */
const Leak = { table: 1e-8 };
const plain = network({ variables: { Leak, Bell: { parents: ['Leak'], table: { true: 1, false: 1e-8 } } } });
const throughLevel = network({
  variables: {
    Leak,
    Level: { parents: ['Leak'], gaussian: [60, 0].map((mean) => ({ mean, deviation: 0.01 })) },
    Bell: { parents: ['Level'], logit: { intercept: Math.log(1e-8), coefficients: { Level: 1 } } },
  },
});
const ringing = { ...options, evidence: { Bell: true }, targets: ['Leak'], samples: 5e4 };

test.each([
  ['an exact method', plain],
  ['importance sampling', throughLevel],
])('%s refutes likelihood weighting that has healthy weights', async (witness, model) => {
  const blind = await query(model, { ...ringing, method: 'likelihood-weighting' });
  expect(blind.diagnostics.effectiveSampleSize).toBeGreaterThan(4e4);
  expect(outcome(blind)).toEqual(refutedBy(witness));
  const sighted = await query(model, { ...ringing, method: 'importance' });
  expect(outcome(sighted)).toEqual([true]);
  expectWithinErrors([[sighted.marginals.Leak.true, 0.5, sighted.standardErrors.Leak.true]]);
});

test('each row of a table has its own bound or witness', async () => {
  const cases = await readCases(plain, 'Bell\ntrue\nfalse\n');
  const rows = [];
  const each = { ...options, targets: ['Leak'], samples: 5e4, method: 'likelihood-weighting' };
  for await (const batch of queryCases(plain, cases, each)) rows.push(...batch);
  expect(rows.map(({ result }) => outcome(result))).toEqual([refutedBy('an exact method'), [true]]);
});

test('shards carry their witnesses into the merged result', async () => {
  const merged = async (method) => {
    const parts = [0, 1].map((index) => query(throughLevel, { ...ringing, method, shard: { index, count: 2 } }));
    return merge(JSON.parse(JSON.stringify(await Promise.all(parts))));
  };
  expect(outcome(await merged('likelihood-weighting'))).toEqual(refutedBy('importance sampling'));
  expect(outcome(await merged('importance'))).toEqual([true]);
});

test('a shard that is stopped gives what it has, with a witness', async () => {
  const run = (index) => {
    const stop = new AbortController();
    const onProgress = ({ estimate }) => estimate.diagnostics.converged && stop.abort();
    const shard = { index, count: 2 };
    return query(throughLevel, {
      ...ringing,
      method: 'importance',
      samples: 1e15,
      shard,
      onProgress,
      signal: stop.signal,
    });
  };
  const merged = merge([await run(0), await run(1)]);
  expect(outcome(merged)).toEqual([true, expect.stringMatching(/^2 of 2 shards stopped early/)]);
  expectWithinErrors([[merged.marginals.Leak.true, 0.5, merged.standardErrors.Leak.true]]);
});

test('auto lets the witness take over when a rare state moves a mean far', async () => {
  const mixture = [1e-8, 1 - 1e-8].map((weight, k) => ({ weight, mean: k === 0 ? 1e10 : 0, deviation: 1 }));
  const variables = { Loss: { mixture }, Noticed: { parents: ['Loss'], probit: { coefficients: { Loss: 1 } } } };
  const result = await query(network({ variables }), { ...options, tolerance: 0.01 });
  expect([result.method, ...outcome(result)]).toEqual(['importance', true]);
  expectWithinErrors([[result.moments.Loss.mean, 100, result.moments.Loss.standardError]]);
});

test('samples that nothing can confirm do not converge', async () => {
  // A deviation of 0 rules the chains out, and the sum has too many terms to be fitted.
  const names = Array.from({ length: 420 }, (_, i) => `X${i}`);
  const variables = {
    ...Object.fromEntries(names.map((name) => [name, normal(1)])),
    Sum: normal(0, Object.fromEntries(names.map((name) => [name, 1]))),
    High: { parents: ['Sum'], probit: { intercept: -107, coefficients: { Sum: 1 } } },
    Bell: { parents: ['High'], table: { true: 1, false: 1e-7 } },
  };
  const result = await query(network({ variables }), { ...ringing, targets: ['High'], samples: 2000 });
  expect(outcome(result)).toEqual([false, expect.stringMatching(/no other method has confirmed/)]);
});

test('belief propagation confirms Gibbs on a field that is too wide for an exact method', async () => {
  const side = 16;
  const energies = [0, 1, 2].flatMap((a) => [0, 1, 2].map((b) => (a === b ? 0 : 0.6)));
  const name = (i) => `S${i % side ** 2}`;
  const sites = Array.from({ length: side ** 2 }, (_, i) => i);
  const factors = sites.flatMap((i) => [1, side].map((step) => ({ scope: [name(i), name(i + step)], energies })));
  const model = field({ variables: Object.fromEntries(sites.map((i) => [name(i), ['a', 'b', 'c']])), factors });
  const { shard } = await query(model, {
    ...options,
    method: 'gibbs',
    targets: ['S0'],
    samples: 4096,
    shard: { index: 0, count: 1 },
  });
  expect(shard.witnesses.map((witness) => witness.name)).toEqual(['belief propagation']);
});
