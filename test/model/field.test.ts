import { expect, it } from 'vitest';
import { field, logProbability } from '../../src/model/index.ts';

const variables = { A: ['x', 'y'], B: ['p', 'q', 'r'] };

it('multiplies values and subtracts energies', () => {
  const factors = [
    { scope: ['B', 'A'], values: [1, 2, 3, 4, 5, 6] },
    { scope: ['A', 'B'], energies: { x: { q: 7, '*': 0 }, y: [1, 2, Infinity] } },
  ];
  const model = field({ variables, factors, logScale: 0.5 });
  expect(logProbability(model, { A: 'x', B: 'q' })).toBeCloseTo(Math.log(3) - 7 + 0.5, 13);
  expect(logProbability(model, { A: 'y', B: 'r' })).toBe(-Infinity);
});

it('keeps energies whose exponentials are out of range', () => {
  const model = field({ variables, factors: [{ scope: ['B'], energies: [-1e5, -1e5 + 3, -1e5 + 5000] }] });
  expect(logProbability(model, { A: 'x', B: 'q' })).toBeCloseTo(1e5 - 3, 9);
  expect(logProbability(model, { A: 'x', B: 'r' })).toBeCloseTo(1e5 - 5000, 9);
});

it.each([
  [{ scope: ['A', 'C'], values: [] }, 'factors[0].scope: no variable "C"'],
  [{ scope: ['A', 'A'], values: [] }, 'include A twice'],
  [{ scope: ['A'], values: [1, -1] }, 'factors[0].values[1]: expected a number of 0 or more'],
  [{ scope: ['A', 'B'], values: [1, 2, 3] }, 'has 3 entries and needs 6'],
  [{ scope: ['A'], energy: [1, 1] }, 'no key "energy"'],
])('refuses %j', (factor, message) => {
  expect(() => field({ variables, factors: [factor] })).toThrow(message);
});
