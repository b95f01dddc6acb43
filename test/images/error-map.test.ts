/** The uncertainty map of a grey or colour picture, against the true errors. */
import { expect, it } from 'vitest';
import { denoise } from '../../src/images/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { enumerate, greyEnergy, noisy, pictureOf, shapes } from '../lattice/truth.ts';

/** Discs of every size that hide one another, which have much the statistics of a photograph. */
function leaves(side, channels) {
  const random = seededRandom(7);
  const discs = Array.from({ length: 500 }, () => ({
    x: side * random(),
    y: side * random(),
    radius: 2.5 / Math.sqrt(random() + 0.005),
    levels: Array(3)
      .fill(50 + 120 * random())
      .map((level) => level + 30 * random()),
  }));
  const top = (x, y) => discs.find((disc) => (disc.x - x) ** 2 + (disc.y - y) ** 2 < disc.radius ** 2);
  return pictureOf(side, side, (x, y, channel) => top(x, y)?.levels[channel] ?? 128, channels);
}

/** Each pixel's error and its deviation on the map. */
async function errorsOf(clean, deviation, options) {
  const { picture, uncertainty } = await denoise(noisy(clean, deviation), { ...options, uncertainty: true, seed: 1 });
  return Array.from(clean.data, (level, i) => ({
    error: Math.abs(picture.data[i] - level),
    deviation: uncertainty.data[i] / 8,
  }));
}

function expectCalibrated(pixels) {
  expect(pixels.filter(({ error, deviation }) => error <= 2 * deviation).length / pixels.length).toBeGreaterThan(0.9);
  const squares = (key) => pixels.reduce((sum, pixel) => sum + pixel[key] ** 2, 0);
  expect(Math.abs(Math.log(squares('deviation') / squares('error')) / 2)).toBeLessThan(Math.log(1.5));
}

const PICTURES = { drawing: shapes(131, 97), grey: leaves(110, 1), colour: leaves(110, 3) };

it.each(Object.keys(PICTURES))(
  'maps the true error of a %s picture, where it is small and where large',
  async (name) => {
    for (const noise of [10, 25]) {
      const pixels = (await errorsOf(PICTURES[name], noise, { sweeps: 40 })).sort((a, b) => a.deviation - b.deviation);
      // The map allows for faint texture under the noise, which the flat parts of a drawing do not have.
      expectCalibrated(name === 'drawing' ? pixels : pixels.slice(0, pixels.length >> 1));
      expectCalibrated(pixels.slice(pixels.length >> 1));
    }
  },
);

it('is less sure inside holes', async () => {
  const mask = pictureOf(110, 110, (x, y) => (x % 20 < 6 && y % 20 < 6 ? 0 : 255));
  const pixels = await errorsOf(PICTURES.grey, 10, { mask, sweeps: 100 });
  expectCalibrated(pixels.filter((_, i) => mask.data[i] === 0));
});

it('leaves the restored picture as it is without a map', async () => {
  const run = (uncertainty) => denoise(noisy(PICTURES.drawing, 20), { uncertainty, sweeps: 20, seed: 1 });
  expect((await run(true)).picture).toEqual((await run(false)).picture);
});

it.each([
  { lambda: 21, power: 1, truncate: null },
  { lambda: 4, power: 2, truncate: 300 },
])('gives the posterior mean at the temperature that it reports, for %j', async (prior) => {
  const picture = { width: 2, height: 1, data: Uint8Array.of(1, 16) };
  const { parameters, picture: result } = await denoise(picture, { ...prior, sweeps: 20_000, backend: 'cpu', seed: 1 });
  const levels = Array.from({ length: 256 }, (_, level) => level);
  const exact = enumerate(2, levels, (x) => greyEnergy(x, picture, prior), parameters.temperature);
  expect(parameters).toMatchObject(prior);
  for (const pixel of [0, 1]) expect(Math.abs(result.data[pixel] - exact.mean((x) => x[pixel]))).toBeLessThan(0.8);
});
