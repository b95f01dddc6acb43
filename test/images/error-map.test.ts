/** The uncertainty map of a grey or colour picture, against the true errors. */
import { describe, expect, it } from 'vitest';
import { denoise } from '../../src/images/index.ts';
import { enumerate, greyEnergy, noisy, pictureOf, shapes } from '../lattice/truth.ts';
import { leaves } from './scenes.ts';

/** Each pixel's error and its deviation on the map. */
async function errorsOf(clean, deviation, options) {
  const { picture, uncertainty } = await denoise(noisy(clean, deviation), { ...options, uncertainty: true, seed: 1 });
  return Array.from(clean.data, (level, i) => ({
    error: Math.abs(picture.data[i] - level),
    deviation: uncertainty.data[i] / 8,
  }));
}

const squares = (pixels, key) => pixels.reduce((sum, pixel) => sum + pixel[key] ** 2, 0);

function expectCalibrated(pixels, factor = 1.5) {
  expect(pixels.filter(({ error, deviation }) => error <= 2 * deviation).length / pixels.length).toBeGreaterThan(0.9);
  expect(Math.abs(Math.log(squares(pixels, 'deviation') / squares(pixels, 'error')) / 2)).toBeLessThan(
    Math.log(factor),
  );
}

const PICTURES = { drawing: shapes(131, 97), grey: leaves(110, 1), colour: leaves(110, 3) };

describe.each(['patches', 'pairwise'])('under the prior %s', (prior) => {
  const options = prior === 'patches' ? {} : { sweeps: 40 };

  it.each(Object.keys(PICTURES))('maps the true error of a %s picture, and is wider where that is', async (name) => {
    const pixels = (await errorsOf(PICTURES[name], 20, options)).sort((a, b) => a.deviation - b.deviation);
    const [narrow, wide] = [pixels.slice(0, pixels.length >> 1), pixels.slice(pixels.length >> 1)];
    // The map allows for faint texture under the noise, which the flat parts of a drawing do not have.
    expectCalibrated(pixels, name === 'drawing' ? 2.5 : 1.5);
    expect(squares(wide, 'error')).toBeGreaterThan(1.5 * squares(narrow, 'error'));
  });

  it('is less sure inside holes', async () => {
    const mask = pictureOf(110, 110, (x, y) => (x % 20 < 6 && y % 20 < 6 ? 0 : 255));
    const pixels = await errorsOf(PICTURES.grey, 10, { ...options, mask });
    expectCalibrated(pixels.filter((_, i) => mask.data[i] === 0));
  });

  it('leaves the restored picture as it is without a map', async () => {
    const run = (uncertainty) => denoise(noisy(shapes(50, 40), 20), { ...options, uncertainty, seed: 1 });
    expect((await run(true)).picture).toEqual((await run(false)).picture);
  });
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
