import { expect, test } from 'vitest';
import { treewidth } from '../../src/exact/index.ts';
import { example } from '../../src/model/index.ts';
import { binaryNetwork, gridField, noisyOr, table } from './models.ts';

const burglary = example('burglary');

test('treewidths of known graphs', () => {
  const causes = Array.from({ length: 200 }, () => table([], [0.5, 0.5]));
  const star = binaryNetwork([...causes, noisyOr([...causes.keys()], 0.5, 0)]);
  expect([burglary, gridField(2), gridField(12), star].map(treewidth)).toEqual([2, 2, 12, 200]);
});
