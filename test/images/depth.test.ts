/** Pictures of more than 8 bits, and the types of the arrays that come back. */
import { describe, expect, it } from 'vitest';
import { denoise, psnr } from '../../src/images/index.ts';
import { randomNormal, seededRandom } from '../../src/math/random.ts';
import { backends } from '../backends.ts';
import { blobs, flipped } from '../lattice/truth.ts';
import { noisy } from './noise.ts';
import { rmsError, stillLife } from './scenes.ts';

const base = stillLife(63, 49);

/** The picture with its levels moved and scaled, and with noise of so many levels. */
function deep(type, from, step, deviation = 0, picture = base) {
  const random = seededRandom(1);
  return {
    ...picture,
    data: type.from(picture.data, (level) => from + step * (level + deviation * randomNormal(random))),
  };
}

describe.each(['patches', 'pairwise'])('under the prior %s', (prior) => {
  const options = { prior, backend: 'cpu', seed: 1, sweeps: prior === 'pairwise' ? 40 : undefined };

  it.each([
    [Uint16Array, 1000, 1],
    [Int16Array, -20_000, 150],
    [Float32Array, -2e-15, 1e-17],
    [Int32Array, -3e8, 1e6],
  ])('restores %o from %d in steps of %d at its own range', async (type, from, step) => {
    const clean = deep(type, from, step);
    const result = await denoise(deep(type, from, step, 8), { ...options, clean, uncertainty: true });
    expect(result.picture.data).toBeInstanceOf(type);
    expect(result.parameters.noise / step).toBeCloseTo(8, -0.5);
    expect(rmsError(result.picture, clean) / step).toBeLessThan(5);
    expect(result.psnr).toBeCloseTo(psnr(result.picture, clean), 2);
    expect(rmsError(result.uncertainty, deep(type, 0, 0)) / 8 / rmsError(result.picture, clean)).toBeCloseTo(1.2, 0);
  });

  it('keeps faint detail beside a very bright object', async () => {
    const bright = (picture) => ({
      ...picture,
      data: picture.data.map((level, i) => (i % 63 < 9 && i < 600 ? level + 60_000 : level)),
    });
    const clean = bright(deep(Uint16Array, 500, 1));
    const { picture } = await denoise(bright(deep(Uint16Array, 500, 1, 5)), options);
    expect(rmsError(picture, clean, (i) => i > 1200)).toBeLessThan(prior === 'patches' ? 3 : 5.5);
  });

  it('fills in samples that are not finite, and says so', async () => {
    const clean = deep(Float32Array, 0, 0.01);
    const picture = { ...clean, data: clean.data.with(70, Number.NaN).with(71, Infinity).with(900, -3.4e38) };
    const result = await denoise(picture, options);
    expect(result.warnings).toEqual([expect.stringContaining('3 in all')]);
    expect(rmsError(result.picture, clean)).toBeLessThan(0.01);
  });
});

describe.each(backends)('on the %s', (backend) => {
  it.each([
    [Uint16Array, 7, 200],
    [Int8Array, -100, 0.5],
    [Float32Array, -1.5, 0.01],
  ])('a picture of %o with two values is binary, and keeps them', async (type, from, step) => {
    const bits = flipped(blobs(41, 30), 0.05);
    const [plain, other] = await Promise.all(
      [bits, deep(type, from, step, 0, bits)].map((each) => denoise(each, { method: 'icm', backend })),
    );
    expect(other.picture.data).toEqual(deep(type, from, step, 0, plain.picture).data);
  });
});

it('gives back what an ImageData takes, and reads an array at any offset', async () => {
  const { data } = noisy(stillLife(21, 15, 4), 10);
  const shifted = new Uint8ClampedArray(data.length + 1).subarray(1);
  shifted.set(data);
  const [plain, clamped] = await Promise.all(
    [data, shifted].map((each) => denoise({ width: 21, height: 15, data: each }, { seed: 1 })),
  );
  expect(clamped.picture.data).toStrictEqual(Uint8ClampedArray.from(plain.picture.data));
});
