/** Denoising of black-and-white pictures, against enumeration. */
import { describe, expect, it } from 'vitest';
import { denoise, openDenoise } from '../../src/images/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { backends } from '../backends.ts';
import { errorBound } from '../error-bound.ts';
import { binaryEnergy, blobs, enumerate, flipped, noisy, pictureOf } from '../lattice/truth.ts';

const speckle = (width, height, seed) =>
  flipped(
    pictureOf(width, height, () => 0),
    0.5,
    seed,
  );

it.each([
  [1, 1, 0.3],
  [1, 4, 0],
  [5, 1, -0.2],
  [3, 3, 0],
  [3, 3, 0.15],
])('draws the whole distribution of a %d × %d grid with h = %d', async (width, height, h) => {
  const picture = speckle(width, height, 3);
  const couplings = { h, beta: 0.25, eta: 0.3 };
  const { states } = enumerate(width * height, [0, 255], (x) => binaryEnergy(x, picture, couplings));
  const run = await openDenoise(picture, { ...couplings, backend: 'cpu', seed: 1 });
  const draws = width * height > 5 ? 5000 : 1500;
  const counts = states.map(() => 0);
  for (let draw = 0; draw < draws; draw++) {
    await run.step(4);
    counts[(await run.picture('state')).data.reduce((code, level, i) => code + ((level & 1) << i), 0)]++;
  }
  await run.close();
  const terms = states.map(({ probability }) => draws * probability);
  const pearson = terms.reduce((sum, expected, i) => sum + (counts[i] - expected) ** 2 / expected, 0);
  // Rare states add to the statistic's variance.
  const variance = terms.reduce((sum, expected) => sum + 2 + 1 / expected, 0);
  expect(pearson).toBeLessThan(states.length + errorBound() * Math.sqrt(variance));
});

describe.each(backends)('binary denoising on the %s', (backend) => {
  it('gives the marginals of enumeration, as modes and as uncertainty', async () => {
    const picture = speckle(4, 3, 5);
    const couplings = { h: 0.1, beta: 0.3, eta: 0.6 };
    const exact = enumerate(12, [0, 255], (x) => binaryEnergy(x, picture, couplings));
    const sweeps = backend === 'cpu' ? 20_000 : 1500;
    const result = await denoise(picture, { ...couplings, sweeps, uncertainty: true, backend, seed: 2 });
    // The standard error of a probability of one half, if three sweeps are worth one sample.
    const error = 0.5 * Math.sqrt(3 / sweeps);
    for (let pixel = 0; pixel < 12; pixel++) {
      const minority = result.uncertainty.data[pixel] / 510;
      const white = result.picture.data[pixel] ? 1 - minority : minority;
      expect(Math.abs(white - exact.mean((x) => x[pixel] / 255))).toBeLessThan(errorBound(12) * error);
    }
  });

  it.each([0, 0.2])('keeps small probabilities, with h = %d', async (h) => {
    const white = pictureOf(1024, 512, () => 255);
    const run = await openDenoise(white, { h, beta: 0, eta: 3.5, backend, seed: 3 });
    await run.step(1);
    const black = (await run.picture('state')).data.filter((level) => level === 0).length;
    await run.close();
    const expected = white.data.length / (1 + Math.exp(2 * (3.5 - h)));
    expect(Math.abs(black - expected)).toBeLessThan(errorBound() * Math.sqrt(expected));
  });

  it.each([
    [1, 1],
    [1, 37],
    [2, 2],
    [63, 3],
    [64, 33],
    [65, 4],
    [129, 2],
    [513, 2],
  ])('descends to where no flip helps, at %d × %d', async (width, height) => {
    const picture = speckle(width, height, width);
    for (const h of [0, 0.25]) {
      const couplings = { h, beta: 1, eta: 1 };
      const result = await denoise(picture, { ...couplings, method: 'icm', backend });
      const x = result.picture.data;
      expect(result.energy).toBeCloseTo(binaryEnergy(x, picture, couplings), 8);
      const flips = Array.from(x, (level, i) => binaryEnergy(x.with(i, 255 - level), picture, couplings));
      expect(Math.min(...flips)).toBeGreaterThanOrEqual(result.energy - 1e-9);
    }
  });

  it('anneals to the lowest energy', async () => {
    const random = seededRandom(4);
    for (let trial = 0; trial < 4; trial++) {
      const picture = speckle(4, 3, trial);
      const couplings = { h: random() - 0.5, beta: random(), eta: 2 * random() };
      const { lowest } = enumerate(12, [0, 255], (x) => binaryEnergy(x, picture, couplings));
      const result = await denoise(picture, { ...couplings, method: 'anneal', sweeps: 300, backend, seed: trial });
      expect(result.energy).toBeCloseTo(lowest, 8);
    }
  });

  it('estimates its parameters, and gives one picture on any number of threads', async () => {
    const clean = blobs(301, 200);
    const options = { clean, sweeps: 50, seed: 5 };
    const result = await denoise(flipped(clean, 0.1), { ...options, backend });
    expect(result.parameters.flipRate).toBeCloseTo(0.1, 2);
    expect(result.accuracy).toBe(1 - clean.data.filter((level, i) => level !== result.picture.data[i]).length / 60_200);
    expect(result.accuracy).toBeGreaterThan(0.985);
    expect((await denoise(flipped(clean, 0.1), { ...options, backend, threads: 1 })).picture).toEqual(result.picture);
  });
});

it('keeps two colours and alpha', async () => {
  const colours = [
    [10, 20, 200],
    [250, 240, 30],
  ];
  const paint = (bits) =>
    pictureOf(40, 30, (x, y, channel) => (channel === 3 ? x + y : colours[bits.data[40 * y + x] & 1][channel]), 4);
  const bits = flipped(blobs(40, 30), 0.05);
  const [plain, coloured] = await Promise.all([bits, paint(bits)].map((each) => denoise(each, { seed: 1 })));
  expect(coloured.picture.data).toEqual(paint(plain.picture).data);
});

it.each([150, 185, 200])('keeps a large solid shape of tone %i on paper of 220', async (tone) => {
  const isInside = (x, y) => Math.hypot(x - 100, y - 70) < 50;
  const clean = pictureOf(200, 150, (x, y) => (isInside(x, y) ? 0 : 255));
  const scan = noisy(
    pictureOf(200, 150, (x, y) => (isInside(x, y) ? tone : 220)),
    4,
  );
  expect((await denoise(scan, { binary: true, clean, seed: 1 })).accuracy).toBeGreaterThan(0.99);
});

it('leaves a clean picture nearly alone, and treats a scan as binary on request', async () => {
  const clean = blobs(120, 90);
  expect((await denoise(clean, { clean, seed: 1 })).accuracy).toBeGreaterThan(0.9995);
  const scan = noisy({ ...clean, data: flipped(clean, 0.05).data.map((level) => (level ? 120 : 30)) }, 8);
  const result = await denoise(scan, { binary: true, clean, seed: 1 });
  expect(Math.abs(result.parameters.threshold - 75)).toBeLessThan(10);
  expect(result.accuracy).toBeGreaterThan(0.985);
  await expect(denoise(scan, { beta: 1 })).rejects.toThrow('beta is for binary images');
});
