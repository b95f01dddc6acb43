/** A grey or colour picture on the device, with what the steps of restoring it need to know of it. */
import type { ImageDevice, KernelCall } from './device/image-device.ts';
import type { PixelFormat, StoredPicture } from './device/stored-picture.ts';
import type { LevelScale } from './device/survey.ts';
import { isEightBit, isFloat } from './picture.ts';

export interface Scene {
  readonly device: ImageDevice;
  readonly picture: StoredPicture;
  readonly scale: LevelScale;
  /** 1 for each sample that is unknown, and else 0. It has one channel if whole pixels are unknown. */
  readonly holes?: StoredPicture;
}

/** An uncertainty map shows a deviation of one step of the picture's samples as this many. */
export const SHADES_PER_LEVEL = 8;

/** A map has the picture's depth, and no alpha. */
export function mapFormat({ type, colours }: PixelFormat): PixelFormat {
  return { type: isEightBit(type) ? Uint8Array : type, channels: colours, colours };
}

/** Rounds an estimate to three digits, so that the value reported is exactly the one used. Adding 0 turns −0 to 0. */
export function rounded(value: number): number {
  return Number(value.toPrecision(3)) + 0;
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

/** The variance, in levels, that rounding to a sample adds. */
export function roundingVariance({ picture, scale }: Scene): number {
  return isFloat(picture.type) ? 0 : scale.gain ** 2 / 12;
}

/** Gives a kernel the scene's `picture`, its scale as parameters, and `holesOf`. */
export function onScene({ picture, scale, holes }: Scene, call: KernelCall): KernelCall {
  return {
    ...call,
    shaders: ['images/holes/holes.wgsl', ...call.shaders],
    pictures: { picture, holes: holes ?? picture, ...call.pictures },
    params: { ...scale, ...call.params },
    constants: { HAS_HOLES: Number(holes !== undefined), ...call.constants },
  };
}
