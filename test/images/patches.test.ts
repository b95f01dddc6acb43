/** The patch prior, and the noise that it finds in a picture. */
import { describe, expect, it } from 'vitest';
import { ImageDevice } from '../../src/images/device/image-device.ts';
import { denoise, openDenoise } from '../../src/images/index.ts';
import { restoreWithPatches } from '../../src/images/patches/patches.ts';
import { denoiseProblem, loadProblem } from '../../src/images/problem.ts';
import { randomNormal, seededRandom } from '../../src/math/random.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { backends } from '../backends.ts';
import { pictureOf } from '../lattice/truth.ts';
import { grainy, noisy, photonCount } from './noise.ts';
import { leaves, rmsError, stillLife } from './scenes.ts';

const options = { backend: 'cpu', seed: 1 };
const clean = stillLife(128, 96);

function spoilt(picture, change) {
  const random = seededRandom(3);
  return { ...picture, data: picture.data.map((level, i) => change(level, random, i)) };
}

describe.each(backends)('the patch prior on the %s', (backend) => {
  it.each(backend === 'cpu' ? [1, 3] : [3])(
    'finds white noise in %d channels, and removes most of it',
    async (channels) => {
      const truth = stillLife(61, 50, channels);
      const result = await denoise(noisy(truth, 20), { uncertainty: true, backend, seed: 1 });
      expect(result.parameters).toEqual({
        kind: channels === 1 ? 'grey' : 'colour',
        prior: 'patches',
        method: 'em',
        noise: expect.closeTo(20, -0.5),
      });
      expect(rmsError(result.picture, truth)).toBeLessThan(8);
      expect(
        rmsError(result.uncertainty, { data: truth.data.map(() => 0) }) / 8 / rmsError(result.picture, truth),
      ).toBeCloseTo(1, 0);
    },
  );
});

it('comes near the Wiener filter on a picture whose patches are Gaussian', async () => {
  // Every column has a random level, so the best estimate from one patch is the mean of its 8 pixels in that column.
  const random = seededRandom(2);
  const columns = Array.from({ length: 128 }, () => 128 + 25 * randomNormal(random));
  const stripes = pictureOf(128, 128, (x) => Math.round(columns[x]));
  const { picture } = await denoise(noisy(stripes, 16), { ...options, noise: 16 });
  const ofOnePatch = (1 / 25 ** 2 + 8 / 16 ** 2) ** -0.5;
  // Overlapping patches reach 15 pixels of a column in all.
  const ofAllPatches = (1 / 25 ** 2 + 15 / 16 ** 2) ** -0.5;
  expect(rmsError(picture, stripes)).toBeLessThan(ofOnePatch);
  expect(rmsError(picture, stripes)).toBeGreaterThan(ofAllPatches);
});

it('gives one result however the picture is cut into bands and shared among threads', async () => {
  const picture = noisy(stillLife(45, 70), 15);
  const whole = await denoise(picture, { ...options, uncertainty: true, threads: 2 });
  const context = new RunContext({ ...options, threads: 1 });
  const small = { ...(await context.anyBackend()), bufferWords: 45 * 3 * 16 };
  const problem = await loadProblem(new ImageDevice(small, picture, 1), denoiseProblem(picture, { uncertainty: true }));
  const cut = await context.closeAfter(() => restoreWithPatches(context, problem));
  expect([cut.picture, cut.uncertainty]).toEqual([whole.picture, whole.uncertainty]);
  expect(cut.energy / whole.energy).toBeCloseTo(1, 4);
});

it('finds grain, and gives the same result when it is told the deviation that it found', async () => {
  const picture = grainy(clean, 12);
  const result = await denoise(picture, options);
  // Noise that is blurred by [1 2 1] has the correlation 4 / 6.
  expect(result.parameters).toMatchObject({
    noise: expect.closeTo(12, -0.4),
    pixelCorrelation: expect.closeTo(2 / 3, 1),
  });
  expect(rmsError(result.picture, clean)).toBeLessThan(6);
  expect((await denoise(picture, { ...options, noise: result.parameters.noise })).picture).toEqual(result.picture);
});

it('removes grain that was enlarged to blocks of two pixels', async () => {
  const random = seededRandom(5);
  const truth = pictureOf(160, 128, (x, y) => (Math.hypot(x - 80, y - 64) < 40 ? 180 : 70 + Math.round(x / 4)));
  const { width, height, data } = truth;
  const grain = Array.from({ length: width * height }, () => 16 * randomNormal(random));
  const level = (x, y) =>
    Math.max(0, Math.min(255, Math.round(data[y * width + x] + grain[(y >> 1) * width + (x >> 1)])));
  const { picture } = await denoise(pictureOf(width, height, level), { ...options, noise: 16 });
  expect(rmsError(picture, truth)).toBeLessThan(9.5);
});

it('finds noise that is the same in all channels', async () => {
  const truth = stillLife(64, 64, 3);
  const shared = noisy(
    pictureOf(64, 64, () => 128),
    10,
  ).data;
  const result = await denoise(
    spoilt(truth, (level, _, i) => level + shared[Math.floor(i / 3)] - 128),
    options,
  );
  expect(result.parameters.channelCorrelation).toBeGreaterThan(0.85);
  expect(rmsError(result.picture, truth)).toBeLessThan(4);
});

it('finds the size of a photon, and keeps the mean of few', async () => {
  const dim = spoilt(clean, (level) => (level - 32) * 0.8);
  const { parameters, picture } = await denoise(
    spoilt(dim, (level, random) => 3 * photonCount(random, level / 3)),
    options,
  );
  expect(parameters.varianceSlope).toBeCloseTo(3, 0);
  const dark = [...dim.data.keys()].filter((i) => dim.data[i] < 10);
  expect(dark.reduce((sum, i) => sum + picture.data[i] - dim.data[i], 0) / dark.length).toBeCloseTo(0, -0.3);
  expect(rmsError(picture, dim)).toBeLessThan(4);
});

it('removes the bias of noise that was clipped', async () => {
  const halves = pictureOf(96, 64, (x) => (x < 48 ? 6 : 128));
  const { picture } = await denoise(noisy(halves, 25), options);
  const dark = picture.data.filter((_, i) => i % 96 < 40);
  // The noisy pixels have a mean of 13.3 there.
  expect(dark.reduce((sum, level) => sum + level, 0) / dark.length).toBeCloseTo(6, -0.5);
});

it.each([
  ['salt and pepper', 0.1, (random) => (random() < 0.5 ? 0 : 255), 2],
  ['random values', 0.03, (random) => 256 * random(), 4.5],
  ['dead pixels', 0.001, () => 0, 1.5],
])('replaces %s', async (_, rate, impulse, bound) => {
  const faint = noisy(clean, 2);
  const picture = spoilt(faint, (level, random) => (random() < rate ? impulse(random) : level));
  const result = await denoise(picture, options);
  const count = picture.data.filter((level, i) => level !== faint.data[i]).length;
  expect(result.parameters.impulses / count).toBeCloseTo(1, 0);
  expect(rmsError(result.picture, clean, (i) => Math.abs(faint.data[i] - faint.data[i - 1]) < 20)).toBeLessThan(bound);
  expect((await denoise(picture, { ...options, impulses: false, noise: 0 })).picture.data).toEqual(picture.data);
});

it('keeps stars, which a lens has spread', async () => {
  const sky = pictureOf(
    80,
    80,
    (x, y) => 20 + 200 * Math.exp(-(((x % 20) - 10) ** 2 + ((y % 20) - 10) ** 2) / (2 * 0.7 ** 2)),
  );
  const { parameters, picture } = await denoise(noisy(sky, 3), options);
  expect(parameters.impulses).toBeUndefined();
  expect(rmsError(picture, sky, (i) => sky.data[i] > 200)).toBeLessThan(6);
});

it.each([
  ['shading', clean],
  ['a steep ramp', pictureOf(40, 40, (x) => 6 * x)],
  ['many edges', leaves(110)],
  ['thin black lines', pictureOf(90, 70, (x, y) => (x % 11 === 3 || y % 7 === 2 ? 0 : 150 + x))],
])('leaves a clean picture of %s nearly alone', async (_, picture) => {
  expect(rmsError((await denoise(picture, options)).picture, picture)).toBeLessThan(0.6);
});

it.each([
  [1, 1],
  [1, 40],
  [7, 3],
  [300, 9],
])('restores a picture of %d × %d', async (width, height) => {
  const flat = pictureOf(width, height, () => 100);
  const picture = noisy(flat, 10);
  const result = await denoise(picture, { ...options, noise: 10 });
  expect(rmsError(result.picture, flat)).toBeLessThanOrEqual(rmsError(picture, flat));
});

it('reports progress, stops when it is aborted, and cannot be stepped', async () => {
  const controller = new AbortController();
  const onProgress = ({ fraction }) => fraction > 0.2 && controller.abort();
  await expect(denoise(noisy(clean, 9), { ...options, signal: controller.signal, onProgress })).rejects.toThrow(
    'abort',
  );
  await expect(openDenoise(clean, { prior: 'patches' })).rejects.toThrow('has no sweeps to step through');
});
