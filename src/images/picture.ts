/** Pictures on the host: checking them, taking them as black and white, and comparing them. */
import type { Thresholded } from '../lattice/ising/spin-bits.ts';
import { type Bitmap, checkPictureSize, type Raster } from '../lattice/raster.ts';
import { InputError } from '../model/errors.ts';

/** A picture taken as black and white, with the colours that those stand for (red in the lowest byte). */
export interface TwoTone extends Thresholded {
  readonly palette: readonly [number, number];
}

const WHITE = 0xffffff;

/** Checks a picture, which must have the size of `like` if that is given. */
export function rasterOf(name: string, picture: Bitmap, like?: Bitmap): Raster {
  const { width, height, data } = picture ?? {};
  checkPictureSize(name, width, height);
  if (like && (width !== like.width || height !== like.height)) {
    throw new InputError(`${name} is ${width} × ${height}, but the image is ${like.width} × ${like.height}`);
  }
  const channels = data?.length / (width * height);
  if (!ArrayBuffer.isView(data) || data.byteLength !== data.length || ![1, 2, 3, 4].includes(channels)) {
    throw new InputError(`${name} needs a Uint8Array with 1 to 4 bytes for each of its ${width} × ${height} pixels`);
  }
  return { width, height, channels, data: new Uint8Array(data.buffer, data.byteOffset, data.length) };
}

function colourAt({ data, channels }: Raster, pixel: number): number {
  const at = pixel * channels;
  return channels < 3 ? data[at] * 0x010101 : data[at] | (data[at + 1] << 8) | (data[at + 2] << 16);
}

function luma(colour: number): number {
  return (77 * (colour & 255) + 150 * ((colour >> 8) & 255) + 29 * (colour >> 16) + 128) >> 8;
}

/** A byte for each pixel, made from its colour. */
function mapColours(raster: Raster, tone: (colour: number) => number): Uint8Array {
  const tones = new Uint8Array(raster.width * raster.height);
  for (let pixel = 0; pixel < tones.length; pixel++) tones[pixel] = tone(colourAt(raster, pixel));
  return tones;
}

/** 1 where a mask says that a pixel is missing, which is where it is black. */
export function missingOf(mask: Raster): Uint8Array {
  return mapColours(mask, (colour) => Number(colour === 0));
}

/** Whether red, green and blue differ anywhere. */
export function isColour({ data, channels }: Raster): boolean {
  for (let at = 0; channels >= 3 && at < data.length; at += channels) {
    if (data[at] !== data[at + 1] || data[at] !== data[at + 2]) return true;
  }
  return false;
}

/** Whether any byte is neither of two values. It does not branch on the bytes, since noise defeats prediction. */
function hasThirdValue(bytes: Uint8Array, first: number, second: number): boolean {
  let others = 0;
  for (let at = 0; at < bytes.length; at++) others |= (bytes[at] - first) * (bytes[at] - second);
  return others !== 0;
}

/** The picture's colours, darker first, if it has just two, or is all black or all white. */
function paletteOf(raster: Raster): [number, number] | undefined {
  const { data, width, height } = raster;
  const first = colourAt(raster, 0);
  let pixel = 0;
  while (pixel < width * height && colourAt(raster, pixel) === first) pixel++;
  if (pixel === width * height) return first === 0 || first === WHITE ? [0, WHITE] : undefined;
  const second = colourAt(raster, pixel);
  if (raster.channels === 1) {
    for (; pixel < data.length; pixel += 4096) {
      if (hasThirdValue(data.subarray(pixel, pixel + 4096), first & 255, second & 255)) return undefined;
    }
  }
  for (; pixel < width * height; pixel++) {
    const colour = colourAt(raster, pixel);
    if (Math.min(colour ^ first, colour ^ second) !== 0) return undefined;
  }
  return luma(first) <= luma(second) ? [first, second] : [second, first];
}

/** The picture as black and white, if it has two colours. */
export function twoToneOf(raster: Raster): TwoTone | undefined {
  const palette = paletteOf(raster);
  if (!palette) return undefined;
  if (raster.channels === 1) return { tones: raster.data, threshold: palette[1] & 255, palette };
  return { tones: mapColours(raster, (colour) => Number(colour !== palette[0])), threshold: 1, palette };
}

/** The threshold with the most variance between its two classes (Otsu 1979); the middle one of several that tie. */
function otsuThreshold(tones: Uint8Array): number {
  const counts = new Float64Array(256);
  for (let pixel = 0; pixel < tones.length; pixel++) counts[tones[pixel]]++;
  const total = counts.reduce((sum, count, level) => sum + count * level, 0);
  let [below, sum, maxVariance, first, last] = [0, 0, 0, 128, 128];
  for (let level = 1; level < 256; level++) {
    below += counts[level - 1];
    sum += counts[level - 1] * (level - 1);
    const above = tones.length - below;
    const variance = below * above * (sum / below - (total - sum) / above) ** 2;
    if (variance > maxVariance) [maxVariance, first] = [variance, level];
    if (variance === maxVariance) last = level;
  }
  return (first + last) >> 1;
}

/** Any picture as black and white. The default threshold is Otsu's. */
export function thresholded(raster: Raster, threshold?: number): TwoTone {
  const tones = raster.channels === 1 ? raster.data : mapColours(raster, luma);
  return { tones, threshold: threshold ?? otsuThreshold(tones), palette: [0, WHITE] };
}

/** A picture with the alpha of `original`, in the palette's dark colour where `tones` is 0 and else its light one. */
export function withPalette(original: Raster, tones: Uint8Array, palette: TwoTone['palette']): Raster {
  const { channels } = original;
  const data = new Uint8Array(original.data);
  for (let channel = 0; channel < (channels < 3 ? 1 : 3); channel++) {
    const shades = Uint8Array.from(palette, (colour) => colour >> (8 * channel));
    for (let pixel = 0; pixel < tones.length; pixel++) data[pixel * channels + channel] = shades[tones[pixel] & 1];
  }
  return { ...original, data };
}

/** The peak signal-to-noise ratio in decibels, without alpha. It is infinite for equal pictures. */
export function psnr(picture: Bitmap, clean: Bitmap): number {
  const a = rasterOf('the image', picture);
  const b = rasterOf('the clean image', clean, a);
  let squares = 0;
  for (let pixel = 0; pixel < a.width * a.height; pixel++) {
    const x = colourAt(a, pixel);
    const y = colourAt(b, pixel);
    for (let shift = 0; shift < 24; shift += 8) {
      const gap = ((x >> shift) & 255) - ((y >> shift) & 255);
      squares += gap * gap;
    }
  }
  return 10 * Math.log10((255 ** 2 * 3 * a.width * a.height) / squares);
}
