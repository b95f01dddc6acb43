/** Finds impulses: samples that have nothing to do with the picture, such as dead pixels, or salt and pepper. */
import { recordLayout } from '../../backends/layout.ts';
import type { StoredPicture } from '../device/stored-picture.ts';
import { countHoles } from '../holes/holes.ts';
import { onScene, roundingVariance, type Scene } from '../scene.ts';

/** The rules of mark-impulses.wgsl. Where isolated impulses are frequent, they may also touch, and be less far off. */
const RULE = recordLayout('RULE', ['saltAndPepper', 'isolated', 'stuck', 'frequent']);
/** The shares of samples from which salt and pepper, or isolated impulses, are more than an accident. */
const MIN_SALT_AND_PEPPER = 5e-4;
const MIN_FREQUENT = 1e-3;
/** So many isolated impulses show that the camera has stuck pixels. */
const MIN_STUCK = 4;
/** A picture that is narrower has too few neighbours to tell. */
const MIN_SIDE = 5;

export interface Impulses {
  /** 1 for each sample that is one. */
  readonly marks: StoredPicture;
  readonly pixels: number;
}

export async function findImpulses(scene: Scene): Promise<Impulses | undefined> {
  const { device, picture, scale } = scene;
  const { width, height, rowStep } = device;
  if (Math.min(width, height) < MIN_SIDE) return undefined;
  const shared = 'images/noise/impulses.wgsl';
  const params = { rowStep, minSpread: Math.max(4 * Math.sqrt(roundingVariance(scene)), 1e-6 * scale.white, 1e-20) };
  const [logSpreads, farEnds, farOthers, inLines] = await device.sums(
    onScene(scene, { shaders: [shared, 'images/noise/count-impulses.wgsl'], params, cost: 100 / rowStep }),
  );
  const counted = width * Math.ceil(height / rowStep);
  // Wide Gaussian noise also puts samples far off, but not only at the ends. Lines and letters do, but side by side.
  const isSaltAndPepper = farEnds > 4 * farOthers + MIN_SALT_AND_PEPPER * counted + 2 && inLines < 0.4 * farEnds;
  const marks = device.blank({ type: Uint8Array, channels: picture.colours, colours: picture.colours });
  const mark = async (rule: number): Promise<number> => {
    const shaders = [shared, 'images/noise/mark-impulses.wgsl'] as const;
    const params = { rule, spread: Math.exp(logSpreads / counted) };
    await device.paint(
      marks,
      onScene(scene, { shaders, params, constants: RULE.constants, cost: 20 * picture.colours }),
    );
    return countHoles(device, marks);
  };
  let pixels = await mark(isSaltAndPepper ? RULE.offsets.saltAndPepper : RULE.offsets.isolated);
  if (!isSaltAndPepper && pixels >= MIN_STUCK) {
    const isFrequent = pixels > MIN_STUCK + MIN_FREQUENT * device.pixels * picture.colours;
    pixels = await mark(isFrequent ? RULE.offsets.frequent : RULE.offsets.stuck);
  }
  if (pixels > 0) return { marks, pixels };
  device.free(marks);
  return undefined;
}
