import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { example, merge, query } from '../../src/index.ts';
import { expectAgreement } from '../agreement.ts';
import { expectWithinErrors } from '../error-bound.ts';

const options = { evidence: { Buys: true }, samples: 300_001, seed: 11, backend: 'cpu' };

async function shards(method, count, changes = {}) {
  const run = (_, index) => query(example('harvest'), { ...options, method, shard: { index, count }, ...changes });
  return JSON.parse(JSON.stringify(await Promise.all(Array.from({ length: count }, run))));
}

test.each(['rejection', 'likelihood-weighting', 'importance'])('four shards of %s equal one run', async (method) => {
  const [merged, single] = [merge(await shards(method, 4)), await query(example('harvest'), { ...options, method })];
  const figures = ({ marginals, standardErrors, moments, logEvidence, samples }) => [
    marginals.Subsidy.true,
    standardErrors.Subsidy.true,
    moments.Cost.mean,
    moments.Cost.variance,
    logEvidence,
    samples,
  ];
  expect(figures(merged)).toEqual(figures(single).map((figure) => expect.closeTo(figure, 7)));
  expect(merged.moments.Cost.quantiles[0.5]).toBeCloseTo(single.moments.Cost.quantiles[0.5], 1);
});

test('shards of Gibbs chains are independent, and pool to the truth', async () => {
  const parts = await shards('gibbs', 3);
  const merged = merge(parts);
  expect(new Set(parts.map(({ marginals }) => marginals.Subsidy.true)).size).toBe(3);
  expect(merged).toMatchObject({ samples: options.samples, diagnostics: { converged: true } });
  expectWithinErrors([[merged.marginals.Subsidy.true, 0.54933815, merged.standardErrors.Subsidy.true]]);
});

test('a mismatch, a repeat and a damaged or foreign file are refused', async () => {
  const small = { samples: 1000 };
  const [first, second] = await shards('likelihood-weighting', 2, small);
  const [, otherSeed] = await shards('likelihood-weighting', 2, { ...small, seed: 12 });
  const [, otherEvidence] = await shards('likelihood-weighting', 2, { ...small, evidence: { Buys: false } });
  const otherModel = await query(example('harvest-logit'), {
    ...options,
    ...small,
    method: 'likelihood-weighting',
    shard: { index: 1, count: 2 },
  });
  expect(() => merge([first, otherSeed])).toThrow(/part 2 has another method, seed/);
  expect(() => merge([first, otherEvidence])).toThrow(/other evidence/);
  expect(() => merge([first, otherModel])).toThrow(/another model/);
  expect(() => merge([first, first])).toThrow(/both shard 0/);
  expect(() => merge([first, { ...second, shard: undefined }])).toThrow(/not a shard/);
  expect(() => merge([{ ...second, shard: { ...second.shard, version: 2 } }])).toThrow(/format 2/);
  expect(() => merge([{ ...second, shard: { ...second.shard, sums: {} } }])).toThrow(/damaged/);
});

test('stored shards of format 1 open', () => {
  const parts = [0, 1].map((i) =>
    JSON.parse(readFileSync(new URL(`stored/shard-v1-${i}.json`, import.meta.url), 'utf8')),
  );
  const truth = { marginals: { Rain: { true: 0.32038835, false: 0.67961165 } }, logEvidence: Math.log(0.2781) };
  expectAgreement(merge(parts), truth);
});

test('Gibbs shards with nothing to draw add nothing', async () => {
  expect(merge(await shards('gibbs', 4, { samples: 2 })).samples).toBe(2);
});
