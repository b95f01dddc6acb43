/**
 * Opponent colours: brightness, red against blue, and magenta against green. The axes are orthogonal, so noise stays
 * independent. Nearly all of a picture's detail is in the first, so the other two can be smoothed much harder.
 */
import type { Raster } from '../lattice/raster.ts';

/** Noise of deviation 1 in red, green and blue has this deviation in brightness, and about this in each difference. */
export const NOISE_SHARES = { brightness: 0.577, chroma: 0.66 };

export function toOpponent(raster: Raster): Raster {
  const { data: rgb, channels } = raster;
  const data = new Uint8Array(rgb);
  for (let at = 0; at < data.length; at += channels) {
    data[at] = (rgb[at] + rgb[at + 1] + rgb[at + 2] + 1) / 3;
    data[at + 1] = (rgb[at] - rgb[at + 2] + 256) >> 1;
    data[at + 2] = (rgb[at] - 2 * rgb[at + 1] + rgb[at + 2] + 513) >> 2;
  }
  return { ...raster, data };
}

/** Converts `restored` back in place, as `original` plus the change from `noisy`, so that rounding cancels. */
export function fromOpponent(restored: Raster, noisy: Raster, original: Raster): Raster {
  const { data, channels } = restored;
  const rgb = new Uint8ClampedArray(data.buffer, data.byteOffset, data.length);
  for (let at = 0; at < data.length; at += channels) {
    const brightness = data[at] - noisy.data[at];
    const red = data[at + 1] - noisy.data[at + 1];
    const magenta = ((data[at + 2] - noisy.data[at + 2]) * 2) / 3;
    rgb[at] = original.data[at] + brightness + red + magenta;
    rgb[at + 1] = original.data[at + 1] + brightness - 2 * magenta;
    rgb[at + 2] = original.data[at + 2] + brightness - red + magenta;
  }
  return restored;
}
