/** Segmentation of a small Potts grid, against enumeration. */
import { describe, expect, it } from 'vitest';
import { segment } from '../../src/lattice/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { backends } from '../backends.ts';
import { errorBound } from '../error-bound.ts';
import { enumerate, gridEnergy } from './truth.ts';

const random = seededRandom(1);
const costs = Array.from({ length: 27 }, (_, i) => (i === 13 ? Infinity : 1e7 + 2 * random()));
const grid = { width: 3, height: 3, labels: 3, costs, beta: 0.7 };
const energyOf = (x) =>
  gridEnergy(
    3,
    x,
    (i, label) => costs[3 * i + label],
    (a, b) => (a === b ? 0 : 0.7),
  );
const exact = enumerate(9, [0, 1, 2], energyOf);

describe.each(backends)('Potts grids on the %s', (backend) => {
  it('gives the marginals of enumeration, and never a forbidden label', async () => {
    const sweeps = backend === 'cpu' ? 20_000 : 1500;
    const { marginals, labels } = await segment(grid, { sweeps, backend, seed: 1 });
    // The standard error of a probability of one half, if 2.5 sweeps are worth one sample.
    const error = 0.5 * Math.sqrt(2.5 / sweeps);
    for (let i = 0; i < 27; i++) {
      const pixel = Math.floor(i / 3);
      expect(Math.abs(marginals[i] - exact.mean((x) => Number(x[pixel] === i % 3)))).toBeLessThan(
        errorBound(27) * error,
      );
      expect(marginals[3 * pixel + labels[pixel]]).toBeGreaterThanOrEqual(marginals[i]);
    }
    expect(marginals[13]).toBe(0);
  });

  it('anneals to the lowest energy from most seeds', async () => {
    // Annealing may freeze in the second valley, so no one seed is sure to.
    const runs = Array.from({ length: 15 }, (_, seed) => segment(grid, { method: 'anneal', backend, seed }));
    const gaps = (await Promise.all(runs)).map(({ energy }) => energy - exact.lowest).sort((a, b) => a - b);
    expect(gaps[0]).toBeCloseTo(0, 5);
    expect(gaps[7]).toBeCloseTo(0, 5);
  });

  it('descends to where no pixel has a better label', async () => {
    const { energy, labels } = await segment(grid, { method: 'icm', backend });
    const moves = costs.map((_, i) => energyOf(labels.with(Math.floor(i / 3), i % 3)));
    expect(Math.min(...moves)).toBeCloseTo(energy, 5);
  });
});

it.each([
  [{ costs: costs.slice(1) }, 'need 27 costs, not 26'],
  [{ costs: costs.with(16, Number.NaN) }, 'label 1 at (2, 1)'],
  [{ costs: costs.with(12, Infinity).with(14, Infinity) }, 'every label is forbidden at (1, 1)'],
  [{ beta: undefined }, 'beta must be'],
])('refuses a bad grid (%#)', async (change, message) => {
  await expect(segment({ ...grid, ...change })).rejects.toThrow(message);
});

it('refuses a misspelt option', async () => {
  await expect(segment(grid, { sweps: 10 })).rejects.toThrow('segment has no option "sweps"; did you mean "sweeps"?');
});
