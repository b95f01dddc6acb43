/**
 * Restores a picture under a fitted mixture: each patch takes its posterior mean, and overlapping ones are averaged.
 */
import type { DeviceBuffer } from '../../backends/backend.ts';
import { type PictureRows, sumOf } from '../device/image-device.ts';
import type { StoredPicture } from '../device/stored-picture.ts';
import { deviationOf } from '../noise/model.ts';
import { roundingVariance, type Scene, SHADES_PER_LEVEL } from '../scene.ts';
import { COMPONENTS, noiseMarginOf, type PatchMixture } from './mixture.ts';

/**
 * The offsets of 16 tilings of the picture by patches, which together put a corner on every fourth pixel. Each four
 * in a row are spread evenly too, and every second row and column of corners is staggered.
 */
export const TILINGS = Array.from({ length: 16 }, (_, i): [number, number] => {
  const [fine, coarse] = [(i >> 2) % 4, i % 4];
  const [x, y] = [4 * (coarse % 2) + 2 * (fine % 2), 4 * (coarse >> 1) + 2 * (fine >> 1)];
  return [x + ((y >> 1) % 2), y + ((x >> 1) % 2)];
});

/** The sums over overlapping patches are kept for about this many words at a time. */
const BAND_WORDS = { cpu: 2 ** 24, gpu: 2 ** 26 };

export interface PatchPass {
  /** The picture to read. If it has holes, only those are restored. */
  readonly scene: Scene;
  /** The picture to paint, which is not the scene's, and the map of its uncertainty. */
  readonly target: StoredPicture;
  readonly map?: StoredPicture;
  readonly tilings: typeof TILINGS;
  /** The variance of the noise in the whitened patches. */
  readonly scored: number;
  readonly onProgress: (fraction: number) => void;
}

type BandBuffers = Record<'variances' | 'totals' | 'energies', DeviceBuffer>;

/** The patches of a tiling that reach into so many pixels, at most. */
function patchesOver(pixels: number): number {
  return Math.ceil((pixels + 7) / 8);
}

async function restoreBand(
  mixture: PatchMixture,
  pass: PatchPass,
  buffers: BandBuffers,
  band: PictureRows,
): Promise<void> {
  const { scene, target, map, scored } = pass;
  const { device } = scene;
  const { top, rows } = band;
  const across = patchesOver(device.width);
  await device.run({ shaders: ['images/patches/clear.wgsl'], buffers, cost: 0.5 }, buffers.totals.words);
  for (const [tiling, [x, y]] of pass.tilings.entries()) {
    const [left, upper] = [x === 0 ? 0 : x - 8, top + (y === 0 ? 0 : y - 8)];
    const patches = across * Math.ceil((top + rows - upper) / 8);
    const call = mixture.onPatches(scene, {
      shaders: ['images/patches/score.wgsl', 'images/patches/band.wgsl', 'images/patches/restore.wgsl'],
      buffers,
      params: { top, rows, left, upper, across, scored },
      constants: { MAPS: Number(map !== undefined) },
      cost: 2 * mixture.patchCost,
    });
    await device.run(call, patches);
    pass.onProgress((top + (rows * (tiling + 1)) / pass.tilings.length) / device.height);
  }
  for (const [MAPS, picture] of [target, map].entries()) {
    const call = mixture.onBlocks(scene, {
      shaders: ['images/noise/clipping.wgsl', 'images/patches/band.wgsl', 'images/patches/average.wgsl'],
      buffers,
      params: { deviation: scene.holes ? 0 : deviationOf(mixture.noise), rounding: roundingVariance(scene) },
      constants: { MAPS, SHADES_PER_LEVEL },
      cost: 20,
    });
    if (picture) await device.paint(picture, call, band);
  }
}

/** Returns minus the log density of the whitened patches, for one tiling on average. */
export async function restorePatches(mixture: PatchMixture, pass: PatchPass): Promise<number> {
  const { scene, map, tilings } = pass;
  const { device, picture } = scene;
  const { backend, width, height } = device;
  const rowWords = width * (1 + picture.colours * (map ? 2 : 1));
  const fitting = Math.min(BAND_WORDS[backend.kind], backend.bufferWords) / rowWords;
  const rows = Math.min(height, 8 * Math.max(1, Math.floor(fitting / 8)));
  const buffers = {
    variances: backend.buffer(COMPONENTS * mixture.noise.spectrum.length),
    totals: backend.buffer(rows * rowWords),
    energies: backend.buffer(patchesOver(width) * patchesOver(rows)),
  };
  await device.run(
    mixture.onPatches(scene, {
      shaders: ['images/patches/variances.wgsl'],
      buffers,
      params: { margin: noiseMarginOf(mixture.noise) },
      cost: 3e4,
    }),
    COMPONENTS,
  );
  for (let top = 0; top < height; top += rows) {
    await restoreBand(mixture, pass, buffers, { top, rows: Math.min(rows, height - top) });
  }
  backend.free(buffers.variances);
  backend.free(buffers.totals);
  return sumOf(await device.take(buffers.energies)) / tilings.length;
}
