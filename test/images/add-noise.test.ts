/** The noise that `addNoise` adds, against the moments of its distribution. */
import { describe, expect, it } from 'vitest';
import { addNoise } from '../../src/images/index.ts';
import { backends } from '../backends.ts';
import { errorBound } from '../error-bound.ts';

const [width, height] = [101, 99];
const pixels = width * height;
const pictureOf = (colourAt) => ({
  width,
  height,
  data: Uint8Array.from(Array.from({ length: pixels }, (_, i) => colourAt(i)).flat()),
});
const meanOf = (term) => Array.from({ length: pixels - 1 }, (_, i) => term(i)).reduce((a, b) => a + b) / (pixels - 1);
const bound = errorBound(20) / Math.sqrt(pixels);

describe.each(backends)('addNoise on the %s', (backend) => {
  it('adds independent Gaussian noise to each colour, and leaves alpha', async () => {
    const colour = [100, 128, 150, 77];
    const { picture } = await addNoise(
      pictureOf(() => colour),
      { deviation: 20, backend, seed: 1 },
    );
    const z = (i, channel) => (picture.data[4 * i + channel] - colour[channel]) / 20;
    for (const c of [0, 1, 2]) {
      expect(Math.abs(meanOf((i) => z(i, c)))).toBeLessThan(bound);
      expect(Math.abs(meanOf((i) => z(i, c) ** 2) - 1)).toBeLessThan(Math.SQRT2 * bound);
      expect(Math.abs(meanOf((i) => z(i, c) * z(i + 1, c)))).toBeLessThan(bound);
      expect(Math.abs(meanOf((i) => z(i, c) * z(i, (c + 1) % 3)))).toBeLessThan(bound);
    }
    expect(meanOf((i) => z(i, 3) ** 2)).toBe(0);
  });

  it('makes a picture grey, or black and white, first', async () => {
    const stripes = pictureOf((i) => (i % 3 ? [200, 0, 0] : [0, 0, 200]));
    const grey = await addNoise(stripes, { deviation: 5, grey: true, backend, seed: 2 });
    expect([...grey.clean.data.subarray(0, 6)]).toEqual([23, 23, 23, 60, 60, 60]);
    expect(meanOf((i) => Math.abs(grey.picture.data[3 * i] - grey.picture.data[3 * i + 2]))).toBe(0);
    const { picture, clean } = await addNoise(stripes, { flipRate: 0.2, backend, seed: 3 });
    expect(clean.data).toEqual(pictureOf((i) => Array(3).fill(i % 3 ? 255 : 0)).data);
    expect(Math.abs(meanOf((i) => picture.data[3 * i] !== clean.data[3 * i]) - 0.2)).toBeLessThan(0.4 * bound);
  });
});

it('refuses a call that names no noise, or a deeper picture', async () => {
  await expect(
    addNoise(
      pictureOf(() => 0),
      {},
    ),
  ).rejects.toThrow('either a deviation or a flipRate');
  await expect(addNoise({ width, height, data: new Uint16Array(pixels) }, { deviation: 1 })).rejects.toThrow('8-bit');
});
