import { expect, test } from 'vitest';
import {
  estimates,
  example,
  explain,
  InputError,
  merge,
  query,
  queryCases,
  readCases,
  sample,
} from '../../src/index.ts';

const model = example('sprinkler');
const drain = async (stream) => {
  for await (const _ of stream);
};
const calls = {
  query: (options) => query(model, options),
  estimates: (options) => drain(estimates(model, options)),
  queryCases: async (options) => drain(queryCases(model, await readCases(model, 'Rain\ntrue\n'), options)),
  explain: (options) => explain(model, options),
  sample: (options) => drain(sample(model, { samples: 100, ...options })),
};

test.each(Object.keys(calls))('%s refuses an option that it does not know, and suggests the nearest', async (name) => {
  const wrong = calls[name]({ Do: { Sprinkler: 'true' } });
  await expect(wrong).rejects.toThrow(InputError);
  await expect(wrong).rejects.toThrow(`${name} has no option "Do"; did you mean "do"?`);
  // The right name being there too does not excuse the wrong one.
  await expect(calls[name]({ seed: 1, sead: 2 })).rejects.toThrow(/did you mean "seed"/);
  await expect(calls[name]({ colour: 'red' })).rejects.toThrow(/no option "colour"; the choices are/);
});

test.each(Object.keys(calls))('%s takes the options of every job, and reports its progress', async (name) => {
  const fractions = [];
  const onProgress = ({ fraction }) => fractions.push(fraction);
  const method = name === 'explain' ? 'anneal' : 'likelihood-weighting';
  const { signal } = new AbortController();
  await calls[name]({ method, backend: 'cpu', threads: 1, seed: 1, signal, onProgress, evidence: undefined });
  expect(fractions.at(-1)).toBe(name === 'queryCases' ? 0 : 1);
});

test.each([
  ['explain', { samples: 10 }, /explain has no option "samples"/],
  ['sample', { joint: ['Rain'] }, /sample has no option "joint"/],
  ['queryCases', { shard: { index: 0, count: 2 } }, /queryCases has no option "shard"/],
  ['query', { tolerence: 0.1 }, /did you mean "tolerance"/],
  ['query', { constructor: 1 }, /no option "constructor"/],
  ['query', { targets: 'Rain' }, /targets must be a list of names/],
  ['query', { onProgress: true }, /onProgress must be a function/],
  ['query', { signal: new AbortController() }, /signal must be an AbortSignal/],
  ['query', { seed: -1 }, /the seed must be a whole number/],
  ['query', { backend: 'gup' }, /no backend "gup"/],
  ['query', { samples: 10, seed: 1, shard: { index: 0, total: 2 } }, /the number of shards must be/],
  ['query', null, /the options of query must be an object/],
])('%s refuses %o', (name, options, message) => expect(calls[name](options)).rejects.toThrow(message));

test('merge refuses an option that it does not know', () => {
  expect(() => merge([], { name: ['a'] })).toThrow(/did you mean "names"/);
});

test('a model must come from a builder', () => expect(query('burglary')).rejects.toThrow(/the model must come from/));
