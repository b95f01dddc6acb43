/** Denoising of grey and colour pictures, against enumeration and dynamic programming. */
import { describe, expect, it } from 'vitest';
import { denoise, psnr } from '../../src/images/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { backends } from '../backends.ts';
import { errorBound } from '../error-bound.ts';
import { enumerate, greyEnergy, noisy, pictureOf, shapes } from '../lattice/truth.ts';

const PRIORS = [
  { lambda: 21, power: 1, truncate: null },
  { lambda: 30, power: 1, truncate: 25 },
  { lambda: 1.5, power: 2, truncate: null },
  { lambda: 4, power: 2, truncate: 300 },
];
const LEVELS = Array.from({ length: 256 }, (_, level) => level);

/** The lowest energy of one row, by dynamic programming. */
function lowestInRow({ data }, { lambda, power, truncate }) {
  let best = LEVELS.map(() => 0);
  for (const seen of data) {
    const before = best;
    const link = (a, b) => lambda * Math.min(Math.abs(a - b) ** power, truncate ?? Infinity);
    best = LEVELS.map((x) => (x - seen) ** 2 + Math.min(...LEVELS.map((last) => before[last] + link(x, last))));
  }
  return Math.min(...best);
}

describe.each(backends)('grey denoising on the %s', (backend) => {
  it.each(PRIORS)('descends to where no pixel has a better level, for %j', async (prior) => {
    const random = seededRandom(1);
    const picture = noisy(shapes(7, 5), 40);
    const mask = pictureOf(7, 5, () => (random() < 0.25 ? 0 : 254));
    const energyOf = (x) => greyEnergy(x, picture, { ...prior, mask });
    const { energy, picture: result } = await denoise(picture, { ...prior, mask, method: 'icm', backend });
    expect(energy).toBeCloseTo(energyOf(result.data), 6);
    const moves = Array.from(result.data, (_, i) =>
      Math.min(...LEVELS.map((level) => energyOf(result.data.with(i, level)))),
    );
    expect(Math.min(...moves)).toBe(energy);
  });

  it.each(PRIORS)('anneals a row to within 2% of the lowest energy, for %j', async (prior) => {
    const picture = noisy(
      pictureOf(21, 1, (x) => (x < 9 ? 60 : 180)),
      15,
    );
    const { energy } = await denoise(picture, { ...prior, method: 'anneal', sweeps: 400, backend, seed: 2 });
    expect(energy / lowestInRow(picture, prior)).toBeLessThan(1.02);
  });

  it.each([PRIORS[0], PRIORS[3]])('gives the posterior mean and deviation of enumeration, for %j', async (prior) => {
    const picture = { width: 1, height: 2, data: Uint8Array.of(3, 45) };
    const exact = enumerate(2, LEVELS, (x) => greyEnergy(x, picture, prior), 600);
    const sweeps = backend === 'cpu' ? 20_000 : 1000;
    const result = await denoise(picture, { ...prior, temperature: 600, sweeps, uncertainty: true, backend, seed: 3 });
    for (const pixel of [0, 1]) {
      const mean = exact.mean((x) => x[pixel]);
      const deviation = Math.sqrt(exact.mean((x) => (x[pixel] - mean) ** 2));
      // This takes eighteen sweeps to be worth one sample.
      const error = errorBound(4) * deviation * Math.sqrt(18 / sweeps);
      expect(Math.abs(result.picture.data[pixel] - mean)).toBeLessThan(0.5 + error);
      expect(Math.abs(result.uncertainty.data[pixel] / 8 - deviation)).toBeLessThan(error);
    }
  });

  it('estimates the noise, and removes most of it', async () => {
    const clean = shapes(131, 97);
    const result = await denoise(noisy(clean, 15), { clean, sweeps: 20, backend, seed: 4 });
    expect(Math.abs(result.parameters.noise - 15)).toBeLessThan(1);
    expect(result.psnr).toBeGreaterThan(psnr(noisy(clean, 15), clean) + 10);
  });
});

it('fills a hole from its surroundings, whatever the picture holds there', async () => {
  const clean = pictureOf(90, 70, (x) => 40 + 2 * x);
  const mask = pictureOf(90, 70, (x, y) => (x > 20 && x < 70 && y > 15 && y < 55 ? 0 : 1));
  const holed = (level) => ({ ...clean, data: clean.data.map((known, i) => (mask.data[i] ? known : level)) });
  const [black, white] = await Promise.all(
    [0, 255].map((level) => denoise(holed(level), { mask, clean, power: 2, lambda: 1, seed: 1 })),
  );
  expect(black.psnr).toBeGreaterThan(45);
  expect(white.picture).toEqual(black.picture);
});

it('sums one energy over red, green and blue when given λ, and does better in opponent colours', async () => {
  const clean = shapes(80, 60, 3);
  const picture = noisy(clean, 20);
  const plain = await denoise(picture, { ...PRIORS[0], clean, seed: 1 });
  const channel = ({ data }, c) => ({ width: 80, data: data.filter((_, i) => i % 3 === c) });
  const energies = [0, 1, 2].map((c) => greyEnergy(channel(plain.picture, c).data, channel(picture, c), PRIORS[0]));
  expect(plain.energy).toBe(energies[0] + energies[1] + energies[2]);
  const opponent = await denoise(picture, { prior: 'pairwise', clean, seed: 1 });
  expect(opponent.psnr).toBeGreaterThan(plain.psnr + 1);
  const { lambda, chroma } = opponent.parameters;
  expect((await denoise(picture, { lambda, chroma, seed: 1 })).picture).toEqual(opponent.picture);
});

it.each(['patches', 'pairwise'])('keeps alpha, and grey that is stored as RGBA, under the prior %s', async (prior) => {
  const grey = noisy(shapes(20, 11), 10);
  const asRgba = ({ data }) => pictureOf(20, 11, (x, y, channel) => (channel === 3 ? 9 * x : data[20 * y + x]), 4);
  const [plain, rgba] = await Promise.all([grey, asRgba(grey)].map((each) => denoise(each, { prior, seed: 1 })));
  expect(rgba.picture.data).toEqual(asRgba(plain.picture).data);
});

it.each(['gibbs', 'anneal', 'icm'])('leaves a single pixel as it is by %s', async (method) => {
  for (const data of [Uint8Array.of(77), Uint8Array.of(200, 3, 90)]) {
    const result = await denoise({ width: 1, height: 1, data }, { method, seed: 1 });
    expect(result).toMatchObject({ energy: 0, picture: { data } });
  }
});

it.each([
  [{ mask: shapes(3, 4) }, 'the mask is 3 × 4, but the image is 4 × 3'],
  [{ mask: pictureOf(4, 3, () => 0) }, 'no pixel of the image is known'],
  [{ lambda: -1 }, 'lambda must be'],
  [{ lambda: Number.NaN }, 'lambda must be'],
  [{ lamda: 1 }, 'denoise has no option "lamda"; did you mean "lambda"?'],
  [{ uncertainty: 'map.png' }, 'uncertainty must be true or false'],
  [{ power: 3 }, 'power must be'],
  [{ method: 'aneal' }, 'did you mean "anneal"'],
  [{ method: 'icm', uncertainty: true }, 'only the method gibbs'],
  [{ binary: true, lambda: 2 }, 'lambda is for grey'],
  [{ prior: 'patches', sweeps: 2 }, 'sweeps is for the prior "pairwise"'],
  [{ lambda: 2, impulses: true }, 'only the prior "patches" replaces impulses'],
  [{ threshold: 300 }, 'the threshold must be'],
  [
    { clean: { width: 4, height: 3, data: new Float32Array(12) } },
    'the clean image has float32 samples and the image uint8',
  ],
])('refuses %j', async (options, message) => {
  await expect(denoise(noisy(shapes(4, 3), 9), options)).rejects.toThrow(message);
});

it('refuses pixels that do not fit the size, and sizes past the limit', async () => {
  await expect(denoise({ width: 2, height: 2, data: new Uint8Array(5) })).rejects.toThrow('1 to 4 samples');
  await expect(denoise({ width: 2e4, height: 2e4, data: new Uint8Array(1) })).rejects.toThrow('the limit is');
});
