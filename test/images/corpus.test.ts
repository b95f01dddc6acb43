/** The quality of denoising on standard test images. */
import { describe, expect, it } from 'vitest';
import { readImage } from '../../src/cli/files/image.ts';
import { denoise } from '../../src/images/index.ts';
import { corpusPath, hasCorpus } from '../corpus.ts';
import { flipped, greyEnergy, noisy } from '../lattice/truth.ts';

const image = (name) => readImage(corpusPath(`images/${name}.png`));
const options = { backend: 'cpu', seed: 1 };

describe.skipIf(!hasCorpus)('the images of the corpus', () => {
  it('restores 99.7% of horse and 98% of text', async () => {
    const horse = await denoise(await image('horse-noisy'), { ...options, clean: await image('horse') });
    expect(horse.accuracy).toBeGreaterThan(0.997);
    const text = await image('text');
    const clean = { ...text, data: text.data.map((level) => (level >= 100 ? 255 : 0)) };
    expect((await denoise(flipped(clean, 0.1), { ...options, clean })).accuracy).toBeGreaterThan(0.98);
  });

  it.each([
    ['pairwise', 29.5],
    ['patches', 30.4],
  ])('restores camera under the prior %s to %d dB', async (prior, goal) => {
    const clean = await image('camera');
    expect((await denoise(noisy(clean, 20), { ...options, prior, clean })).psnr).toBeGreaterThan(goal);
  });

  it.each([
    ['house', { lambda: 5, power: 2 }, 37_620_000],
    ['penguin', { lambda: 25, power: 2, truncate: 200 }, 15_600_000],
  ])('anneals %s far below alpha-expansion', async (name, prior, goal) => {
    const [input, mask] = await Promise.all([image(`${name}-input`), image(`${name}-mask`)]);
    const { energy, picture } = await denoise(input, { ...options, ...prior, mask, method: 'anneal' });
    expect(energy).toBe(greyEnergy(picture.data, input, { ...prior, mask }));
    expect(energy).toBeLessThan(goal);
  });
});
