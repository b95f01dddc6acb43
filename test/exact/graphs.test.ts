import { expect, test } from 'vitest';
import { moralise, reorder, treewidth } from '../../src/exact/index.ts';
import { example, markovBlanket, outlineOf, parameterCount, separated } from '../../src/model/index.ts';
import { randomField, randomNetwork } from '../random-models.ts';
import { assignments, bruteForce, sizesOf, weightOf } from './brute-force.ts';
import { binaryNetwork, gridField, noisyOr, table } from './models.ts';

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

test('treewidths of known graphs', () => {
  const causes = Array.from({ length: 200 }, () => table([], [0.5, 0.5]));
  const star = binaryNetwork([...causes, noisyOr([...causes.keys()], 0.5, 0)]);
  expect([burglary, gridField(2), gridField(12), star].map(treewidth)).toEqual([2, 2, 12, 200]);
});

test("the textbook's orders of burglary cost 13 and 31 parameters", () => {
  const cost = (names) => [outlineOf(reorder(burglary, names)).edges.length, parameterCount(reorder(burglary, names))];
  expect(cost(['MaryCalls', 'JohnCalls', 'Alarm', 'Burglary', 'Earthquake'])).toEqual([6, 13]);
  expect(cost(['MaryCalls', 'JohnCalls', 'Earthquake', 'Burglary', 'Alarm'])).toEqual([10, 31]);
  expect(() => reorder(burglary, ['Alarm'])).toThrow(/Burglary is missing/);
});

test('reordering and moralising keep the joint distribution', () => {
  for (let seed = 0; seed < 30; seed++) {
    const network = randomNetwork(seed, { variables: 5, compact: true });
    const others = [reorder(network, ['V0', 'V1', 'V2', 'V3', 'V4']), moralise(network)];
    for (const states of assignments([0, 1, 2, 3, 4], sizesOf(network))) {
      const truth = weightOf(network, new Map(), states);
      for (const other of others) expect(weightOf(other, new Map(), states)).toBeCloseTo(truth, 12);
    }
  }
});
