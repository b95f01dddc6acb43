import { expect, test } from 'vitest';
import { castsDoubt, diagnoseWitnesses } from '../../src/statistics/support.ts';

const twoStates = (p, error) => [{ values: [p, 1 - p], errors: [error, error] }];
const run = { estimates: twoStates(0.0004, 0.0006), logEvidence: -19.39, logEvidenceError: 0.019 };
const witness = { name: 'a witness', effectiveSampleSize: 900, logEvidence: -19.38, logEvidenceError: 0.033 };

test.each([
  ['a few heavy samples of a state that the run finds rare', { estimates: twoStates(0.014, 0.007) }, true],
  ['more evidence, by three standard errors', { estimates: run.estimates, logEvidence: -19.27 }, true],
  ['a difference that its few samples explain', { estimates: twoStates(0.002, 0.0015) }, false],
])('a rough witness with %s', (_, figures, doubts) => {
  const rough = { ...witness, ...figures };
  expect(diagnoseWitnesses(run, [rough], String)).toEqual([]);
  expect(castsDoubt(run, rough)).toBe(doubts);
});
