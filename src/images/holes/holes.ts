/** The pixels of a picture that are unknown: marking them, counting them, and their part of an uncertainty map. */
import { InputError } from '../../model/errors.ts';
import type { ImageDevice } from '../device/image-device.ts';
import { type StoredPicture, upload } from '../device/stored-picture.ts';
import type { SurveyedPicture } from '../device/survey.ts';
import type { CheckedPicture } from '../picture.ts';
import { onScene, type Scene, SHADES_PER_LEVEL } from '../scene.ts';

/** The pixels that have an unknown sample. */
export async function countHoles(device: ImageDevice, holes: StoredPicture): Promise<number> {
  return (await device.sums({ shaders: ['images/holes/count.wgsl'], pictures: { holes } }))[0];
}

/** Marks the pixels where the mask is black or the picture is not finite. Gives nothing if there are none. */
export async function markHoles(
  device: ImageDevice,
  { picture, notFinite }: SurveyedPicture,
  givenMask?: CheckedPicture,
): Promise<StoredPicture | undefined> {
  if (!givenMask && notFinite === 0) return undefined;
  const mask = givenMask && upload(device.backend, givenMask);
  const holes = await device.paint(device.blank({ type: Uint8Array, channels: 1, colours: 1 }), {
    shaders: ['images/holes/mark.wgsl'],
    pictures: { picture, mask: mask ?? picture },
    constants: { HAS_MASK: Number(mask !== undefined) },
  });
  device.free(mask);
  const count = await countHoles(device, holes);
  if (count === device.pixels) throw new InputError('the mask is 0 everywhere, so no pixel of the image is known');
  if (count > 0) return holes;
  device.free(holes);
  return undefined;
}

/**
 * @param restored the scene with its restored picture
 * @param mapGain the levels that one step of the map's deviations stands for
 */
export async function widenMapInHoles(restored: Scene, map: StoredPicture, mapGain: number): Promise<void> {
  if (!restored.holes) return;
  const call = { shaders: ['images/holes/doubt.wgsl'], params: { mapGain }, constants: { SHADES_PER_LEVEL } } as const;
  await restored.device.paint(map, onScene(restored, { ...call, cost: 100 }));
}
