import { expect, test } from 'vitest';
import { mostProbable, mostProbableCost } from '../../src/exact/most-probable.ts';
import { ImpossibleEvidenceError } from '../../src/model/errors.ts';
import { example } from '../../src/model/spec/examples.ts';
import { randomField, randomFindings, randomNetwork } from '../random-models.ts';
import { bruteForce, weightOf } from './brute-force.ts';
import { everything, gridField } from './models.ts';

test('no assignment of a random model is more probable', () => {
  for (let seed = 0; seed < 120; seed++) {
    const shape = { variables: 6, minStates: seed % 5 ? 2 : 1, zeros: (seed % 4) / 8, compact: seed % 2 === 0 };
    const model = seed % 3 ? randomNetwork(seed, shape) : randomField(seed, shape);
    const findings = randomFindings(seed, model, seed % 4, 0.3);
    const { best } = bruteForce(model, findings);
    if (best === 0) {
      expect(() => mostProbable({ model, findings })).toThrow(ImpossibleEvidenceError);
      continue;
    }
    const { states, logProbability } = mostProbable({ model, findings });
    expect(logProbability).toBeCloseTo(Math.log(best), 10);
    expect(Math.log(weightOf(model, findings, [...states.values()]))).toBeCloseTo(Math.log(best), 10);
  }
});

test('the assignment read from large cliques has the weight that is reported', () => {
  const model = gridField(12);
  const { states, logProbability } = mostProbable(everything(model));
  expect(Math.log(weightOf(model, new Map(), [...states.values()]))).toBeCloseTo(logProbability, 8);
});

test('wide and continuous models have no exact explanation', () => {
  expect(mostProbableCost(everything(gridField(45)))).toBe(Infinity);
  expect(() => mostProbable(everything(example('harvest')))).toThrow(/Harvest is continuous/);
});
