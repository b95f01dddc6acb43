import { expect, test } from 'vitest';
import { moralise, reorder } from '../../src/exact/index.ts';
import { example, outlineOf, parameterCount } from '../../src/model/index.ts';
import { randomNetwork } from '../random-models.ts';
import { assignments, sizesOf, weightOf } from './brute-force.ts';

const burglary = example('burglary');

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
