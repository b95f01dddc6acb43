/** Pictures on the host, and the limits on their size. */
import { InputError } from '../model/errors.ts';

/** Pixels row by row, a byte for each channel: grey, grey and alpha, RGB, or RGBA. An `ImageData` is one. */
export interface Bitmap {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8Array | Uint8ClampedArray;
}

/** A picture that has been checked. */
export interface Raster extends Bitmap {
  readonly channels: number;
  readonly data: Uint8Array;
}

export const MAX_PIXELS = 16384 ** 2;
const MAX_SIDE = 2 ** 20;

/** Refuses a size that is not positive, or beyond the limits. */
export function checkPictureSize(name: string, width: number, height: number): void {
  if (![width, height].every((side) => Number.isInteger(side) && side >= 1)) {
    throw new InputError(`${name} needs a whole width and height of 1 or more, not ${width} × ${height}`);
  }
  if (width * height > MAX_PIXELS || Math.max(width, height) > MAX_SIDE) {
    const limit = `${MAX_PIXELS} pixels (16384 × 16384), and ${MAX_SIDE} on a side`;
    throw new InputError(`${name} is too large at ${width} × ${height}: the limit is ${limit}`);
  }
}
