import { expect, it } from 'vitest';
import { readModel } from '../../../src/formats/index.ts';
import { bnlearnJson } from './samples.ts';

it('tells a variance from a deviation, and reorders the configurations', async () => {
  const [a, b, x, y] = (await readModel(bnlearnJson, 'a.json')).nodes;
  expect([...a.probabilities, ...b.probabilities]).toEqual([0.25, 0.75, 1, 0, 0, 0, 0, 1]);
  expect([x.rows[0][0].deviation, y.rows[0][0].deviation]).toEqual([3, 9]);
  expect(y.rows.map(([{ intercept }]) => intercept)).toEqual([0, 2, 4, 1, 3, 5]);
});

it.each([
  ['"variance":[9]', '"variance":-9', 'a.json: cpds.X.variance: expected a number of 0 or more'],
  ['"X":[1,', '"Z":[1,', 'cpds.Y.coefficients: "Z" is no continuous parent'],
  ['"sd":[9,', '"sd":[', 'cpds.Y.sd: has 5 numbers and needs 6'],
])('refuses %s changed to %s', (from, to, message) =>
  expect(readModel(bnlearnJson.replace(from, to), 'a.json')).rejects.toThrow(message),
);
