import { expect, test } from 'vitest';
import { discretise } from '../../src/exact/discretise.ts';
import { solveExact } from '../../src/exact/solve.ts';
import { resolveEvidence } from '../../src/model/evidence.ts';
import { example } from '../../src/model/index.ts';
import { distance } from './brute-force.ts';
import { everything } from './models.ts';

const solve = (model, evidence = {}) =>
  solveExact(everything(model, resolveEvidence(model, evidence)), 'exact').posterior;
const harvest = example('harvest');

test.each([
  ['harvest', 'mass', 0.39218935, 0.54933815],
  ['harvest', 'width', 0.39218935, 0.54933815],
  ['harvest-logit', 'mass', 0.38585327, 0.56451162],
])('%s discretised by %s keeps its answers', (name, by, buys, subsidy) => {
  const model = discretise(example(name), { bins: 24, by });
  expect(solve(model).marginals.get(3)[0]).toBeCloseTo(buys, 3);
  expect(solve(model, { Buys: true }).marginals.get(0)[0]).toBeCloseTo(subsidy, 2);
});

test('bins have equal mass or equal width, and are named by their edges', () => {
  const model = discretise(harvest, { bins: 4 });
  expect(model.variables[1].states).toEqual(['<4.326', '4.326..5', '5..5.674', '>=5.674']);
  expect(distance(solve(model).marginals.get(2), [0.25, 0.25, 0.25, 0.25])).toBeLessThan(1e-3);
  expect(discretise(harvest, { bins: 4, by: 'width' }).variables[1].states[1]).toBe('3.455..5');
  expect(() => discretise(harvest, { bins: 1 })).toThrow(/bins must be/);
});

test('discretise refuses a misspelt option', () => {
  expect(() => discretise(harvest, { bin: 4 })).toThrow('discretise has no option "bin"; did you mean "bins"?');
  expect(() => discretise(harvest, { by: 'widht' })).toThrow('no way to place bins "widht"');
});
