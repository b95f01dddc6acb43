/** Filling holes, and taking a scan as black and white. */
import { describe, expect, it } from 'vitest';
import { denoise } from '../../src/images/index.ts';
import { backends } from '../backends.ts';
import { pictureOf } from '../lattice/truth.ts';
import { noisy } from './noise.ts';
import { rmsError, stillLife } from './scenes.ts';

const options = { backend: 'cpu', seed: 1 };
const mask = pictureOf(72, 64, (x, y) => (x >= 28 && x < 42 && y >= 25 && y < 39 ? 0 : 255));

function holed(picture, level = 0) {
  const channels = picture.data.length / mask.data.length;
  return { ...picture, data: picture.data.map((known, i) => (mask.data[Math.floor(i / channels)] ? known : level)) };
}

const inHole = (i) => mask.data[i] === 0;

describe.each(backends)('holes on the %s', (backend) => {
  it('continue curved shading, and leave the known pixels as they are', async () => {
    // Its biharmonic is 0, so a thin-plate spline is exact.
    const dome = pictureOf(72, 64, (x, y) => Math.round(220 - ((x - 35) ** 2 + (y - 30) ** 2) / 14));
    const { picture } = await denoise(holed(dome), { mask, backend, seed: 1 });
    expect(holed(picture).data).toEqual(holed(dome).data);
    expect(rmsError(picture, dome, inHole)).toBeLessThan(0.8);
  });
});

it('continues a slanted edge, whatever the picture holds in the hole', async () => {
  const edge = pictureOf(
    72,
    64,
    (x, y, channel) => 50 + (120 + 20 * channel) * Math.max(0, Math.min(1, y - 0.6 * x - 10)),
    3,
  );
  const [black, white] = await Promise.all([0, 255].map((level) => denoise(holed(edge, level), { ...options, mask })));
  expect(white.picture).toEqual(black.picture);
  // Any filling that blurs the edge over the hole is off by more than 20 levels.
  expect(rmsError(black.picture, edge, (i) => inHole(Math.floor(i / 3)))).toBeLessThan(8);
});

it('removes the noise around a hole', async () => {
  const clean = stillLife(72, 64);
  const result = await denoise(holed(noisy(clean, 15)), { ...options, mask });
  expect(result.parameters.noise).toBeCloseTo(15, -0.4);
  expect(rmsError(result.picture, clean, (i) => !inHole(i))).toBeLessThan(5);
});

describe('a scan', () => {
  const [width, height] = [240, 160];
  const isInk = (x, y) => x > 60 && x < 200 && y % 14 < 8 && y > 20 && (x % 7 < 2 || (y % 14 === 3 && x % 21 < 9));
  const clean = pictureOf(width, height, (x, y) => (isInk(x, y) ? 0 : 255));
  const scanned = (light, ink, margin = 0) =>
    noisy(
      pictureOf(width, height, (x, y) => (x < margin ? 12 : light(x, y) * (isInk(x, y) ? ink : 1))),
      3,
    );
  const wrongOnPage = ({ data }, margin = 0) =>
    data.filter((level, i) => i % width >= margin && level !== clean.data[i]).length;

  it.each(backends)('in uneven light gets a local threshold on the %s, in its blank corners too', async (backend) => {
    const result = await denoise(
      scanned((x, y) => 235 - 0.5 * x - 0.3 * y, 0.4),
      { binary: true, sweeps: 20, backend, seed: 1 },
    );
    expect(wrongOnPage(result.picture)).toBeLessThan(20);
    expect(result.parameters.thresholdRange[1]).toBeGreaterThan(2 * result.parameters.thresholdRange[0]);
  });

  it('keeps faint writing beside a dark margin, which stays black', async () => {
    const { picture } = await denoise(
      scanned(() => 220, 0.7, 45),
      { ...options, binary: true },
    );
    expect(wrongOnPage(picture, 45)).toBeLessThan(20);
    expect(picture.data.filter((level, i) => i % width < 45 && level !== 0)).toHaveLength(0);
  });

  it('in even light gets one threshold, which gives the same result when it is given', async () => {
    const scan = scanned(() => 200, 0.5);
    const { picture, parameters } = await denoise(scan, { ...options, binary: true });
    expect(parameters.thresholdRange).toBeUndefined();
    expect((await denoise(scan, { ...options, threshold: parameters.threshold })).picture).toEqual(picture);
  });
});
