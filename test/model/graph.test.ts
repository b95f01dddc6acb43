import { expect, test } from 'vitest';
import { example, markovBlanket, parameterCount, separated } from '../../src/model/index.ts';
import { bruteForce } from '../exact/brute-force.ts';
import { randomField, randomNetwork } from '../random-models.ts';

const burglary = example('burglary');

/** The largest departure of P(a, b | given) from a product, for binary variables. */
function dependence(model, a: number, b: number, given: number[]): number {
  const joint = bruteForce(model, new Map()).posterior([...given, a, b]);
  const blocks = Array.from({ length: joint.length / 4 }, (_, i) => joint.slice(4 * i, 4 * i + 4));
  return Math.max(...blocks.map(([p, q, r, s]) => Math.abs(p * s - q * r) / (p + q + r + s) ** 2));
}

test('separation holds exactly where the numbers are independent', () => {
  const verdicts = new Set();
  for (let seed = 0; seed < 200; seed++) {
    const model = (seed % 4 ? randomNetwork : randomField)(seed, {
      variables: 6,
      maxStates: 2,
      maxParents: 2,
      zeros: 0,
    });
    const given = [2, 3, 4].slice(0, (seed >> 2) % 4);
    const verdict = separated(
      model,
      'V0',
      'V1',
      given.map((v) => `V${v}`),
    );
    expect(dependence(model, 0, 1, given) < 1e-14).toBe(verdict);
    verdicts.add(verdict);
  }
  expect(verdicts.size).toBe(2);
});

test('blankets, in a network and through time', () => {
  expect(markovBlanket(burglary, 'Burglary')).toEqual(['Earthquake', 'Alarm']);
  expect(markovBlanket(example('umbrella'), 'Rain')).toEqual(['Rain[t-1]', 'Umbrella', 'Rain[t+1]']);
  expect(() => markovBlanket(burglary, 'Burglery')).toThrow(/did you mean "Burglary"/);
  expect(() => separated(burglary, 'Alarm', 'Burglary', 'Alarm')).toThrow(/both asked about and given/);
});

test('parameter counts', () => {
  expect(['burglary', 'fever', 'harvest', 'umbrella'].map((name) => parameterCount(example(name)))).toEqual([
    10, 6, 11, 5,
  ]);
});
