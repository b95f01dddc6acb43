/**
 * Sharpens filled holes under the patch prior, which continues edges where a spline blurs them. The patches that have
 * a hole are restored again and again, as if under ever weaker noise, while the known pixels stay as they are.
 */
import type { PictureSpectra } from '../noise/estimate.ts';
import { BLOCK_PIXELS, blockVariance, meanOf, radiusOf, whiteNoise } from '../noise/model.ts';
import { PatchMixture } from '../patches/mixture.ts';
import { restorePatches, TILINGS } from '../patches/restore.ts';
import { roundingVariance, type Scene } from '../scene.ts';

/**
 * The deviation of that noise in the first pass and in the last, and the one that the mixture is fitted under. Each
 * is in deviations of the fine detail in the picture's roughest parts, so a smooth picture keeps its spline.
 */
const DEVIATIONS = { first: 0.6, last: 0.13, fitted: 0.17 };
/** An even number, so that the last pass paints the scene's own picture. */
const PASSES = 16;
const TILINGS_PER_PASS = 4;

/**
 * Replaces the holes of the scene's picture, which must have been filled and be free of noise.
 */
export async function inpaint(
  scene: Scene,
  { total, rough }: PictureSpectra,
  onProgress: (fraction: number) => void,
): Promise<void> {
  const { device, picture } = scene;
  const fitted = DEVIATIONS.fitted * Math.sqrt(meanOf(rough.filter((_, i) => i < BLOCK_PIXELS && radiusOf(i) > 2)));
  // Rounding between the passes would outweigh a weaker noise.
  if (fitted ** 2 <= Math.max(4 * roundingVariance(scene), 1e-8)) return;
  const mixture = new PatchMixture(scene, whiteNoise(fitted, picture.colours), 0);
  await mixture.fit(blockVariance(total) / fitted ** 2, (fraction) => onProgress(fraction / 2));
  const pictures = [picture, await device.copy(picture)];
  for (let pass = 0; pass < PASSES; pass++) {
    const deviation = DEVIATIONS.first * (DEVIATIONS.last / DEVIATIONS.first) ** (pass / (PASSES - 1));
    const scored = (deviation / DEVIATIONS.fitted) ** 2;
    await device.runAll([await mixture.describe(scored)], 1e5);
    const first = (pass * TILINGS_PER_PASS) % TILINGS.length;
    await restorePatches(mixture, {
      scene: { ...scene, picture: pictures[pass % 2] },
      target: pictures[1 - (pass % 2)],
      tilings: TILINGS.slice(first, first + TILINGS_PER_PASS),
      scored,
      onProgress: (fraction) => onProgress(0.5 + (pass + fraction) / PASSES / 2),
    });
  }
  device.free(pictures[1]);
}
