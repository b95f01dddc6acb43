/** The exact solution of the square lattice, against published values. */
import { expect, it } from 'vitest';
import { onsager } from '../../src/lattice/index.ts';

it.each([
  [0.01, -2, 1],
  [2, -1.74556458, 0.91131938],
  [2 / Math.asinh(1) + 1e-12, -Math.SQRT2, 0],
  [3, -0.81730959, 0],
  // The first term of the series for high temperatures.
  [1e4, -2e-4, 0],
])('at temperature %d', (temperature, energy, magnetisation) => {
  expect(onsager(temperature)).toEqual({
    energy: expect.closeTo(energy, 7),
    magnetisation: expect.closeTo(magnetisation, 7),
  });
});
