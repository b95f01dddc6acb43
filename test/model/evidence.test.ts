import { expect, it } from 'vitest';
import { resolveEvidence } from '../../src/model/evidence.ts';
import { example } from '../../src/model/index.ts';

const harvest = example('harvest');

it.each([
  [{ Cost: { low: 1, hihg: 2 } }, 'there is no key "hihg"; the choices are "low", "high"'],
  [{ Cost: { low: 1, hig: 2 } }, 'there is no key "hig"; did you mean "high"?'],
  [{ Buys: { likelyhood: { true: 1, false: 2 } } }, 'there is no key "likelyhood"; did you mean "likelihood"?'],
  [{ Buys: { not: ['true'], likelyhood: { true: 1, false: 2 } } }, 'did you mean "likelihood"?'],
  [{ Buys: { likelihood: { true: 1, false: 2 }, no: ['true'] } }, 'did you mean "not"?'],
])('refuses the misspelt observation %j', (evidence, message) => {
  expect(() => resolveEvidence(harvest, evidence)).toThrow(message);
});

it('turns each form of observation into a finding', () => {
  const evidence = { Subsidy: { not: ['true'] }, Harvest: '4.5', Cost: { low: 1 }, Buys: true };
  expect([...resolveEvidence(harvest, evidence).values()]).toEqual([
    { type: 'likelihood', weights: [0, 1] },
    { type: 'value', value: 4.5 },
    { type: 'interval', low: 1, high: Infinity },
    { type: 'state', state: 0 },
  ]);
});
