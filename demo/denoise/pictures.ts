/** Pictures on their way in and out: drawn or decoded, given noise, and saved. */
import { type Bitmap, checkPictureSize, InputError, type Raster } from '../../src/index.ts';
import { landscape, lettering } from './scenes.ts';

export type Kind = 'binary' | 'grey' | 'colour';

export interface Picture extends Bitmap {
  readonly kind: Kind;
  /** Three bytes a pixel for colour, else one. */
  readonly data: Uint8Array;
}

/** Pictures pass through a canvas this many rows at a time, since browsers limit its area. */
const STRIP = 512;

function rgbOf(width: number, height: number, paint: (context: OffscreenCanvasRenderingContext2D) => void): Picture {
  const data = new Uint8Array(3 * width * height);
  const canvas = new OffscreenCanvas(width, Math.min(STRIP, height));
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  for (let top = 0, to = 0; top < height; top += STRIP) {
    context.setTransform(1, 0, 0, 1, 0, -top);
    context.fillStyle = '#fff';
    context.fillRect(0, 0, width, height);
    paint(context);
    const strip = context.getImageData(0, 0, width, Math.min(STRIP, height - top)).data;
    for (let from = 0; from < strip.length; from += 4) {
      data[to++] = strip[from];
      data[to++] = strip[from + 1];
      data[to++] = strip[from + 2];
    }
  }
  return { kind: 'colour', width, height, data };
}

/** The simplest kind that holds the picture as it is. */
function kindOf({ data }: Picture): Kind {
  let [second, binary, grey] = [-1, true, true];
  const first = data[0] | (data[1] << 8) | (data[2] << 16);
  for (let at = 0; at < data.length && (binary || grey); at += 3) {
    const colour = data[at] | (data[at + 1] << 8) | (data[at + 2] << 16);
    if (colour !== first && second < 0) second = colour;
    binary &&= colour === first || colour === second;
    grey &&= colour === data[at] * 0x010101;
  }
  return binary && second >= 0 ? 'binary' : grey ? 'grey' : 'colour';
}

/** Converts a colour picture to a simpler kind. */
function convertedTo(picture: Picture, kind: Kind): Picture {
  if (kind === 'colour') return picture;
  const rgb = picture.data;
  const data = new Uint8Array(rgb.length / 3);
  let [darkest, lightest] = [255, 0];
  for (let i = 0; i < data.length; i++) {
    data[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
    darkest = Math.min(darkest, data[i]);
    lightest = Math.max(lightest, data[i]);
  }
  const threshold = darkest < lightest ? (darkest + lightest) / 2 : 128;
  if (kind === 'binary') for (let i = 0; i < data.length; i++) data[i] = data[i] > threshold ? 255 : 0;
  return { ...picture, kind, data };
}

export function generated(kind: Kind, size: number): Picture {
  const picture = rgbOf(size, size, (context) => {
    context.scale(size / 1000, size / 1000);
    (kind === 'binary' ? lettering : landscape)(context);
  });
  return convertedTo(picture, kind);
}

export async function decoded(file: File, kind?: Kind): Promise<Picture> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new InputError(`${file.name}: this browser cannot read it as a picture; try PNG, JPEG or WebP`);
  });
  try {
    checkPictureSize(file.name, bitmap.width, bitmap.height);
    const picture = rgbOf(bitmap.width, bitmap.height, (context) => context.drawImage(bitmap, 0, 0));
    return convertedTo(picture, kind ?? kindOf(picture));
  } finally {
    bitmap.close();
  }
}

/** @param amount the percentage of binary pixels to flip, or else the deviation of Gaussian noise in levels */
export function withNoise(picture: Picture, amount: number): Picture {
  const gaussian = (): number => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  const flip = (i: number): number => (i < 655.36 * amount ? 255 : 0);
  const binary = picture.kind === 'binary';
  const noise = Int16Array.from({ length: 65536 }, (_, i) => (binary ? flip(i) : Math.round(amount * gaussian())));
  const picks = new Uint16Array(32768);
  const clean = picture.data;
  const noisy = new Uint8ClampedArray(clean.length);
  for (let at = 0; at < clean.length; at++) {
    if (at % picks.length === 0) crypto.getRandomValues(picks);
    const change = noise[picks[at % picks.length]];
    noisy[at] = binary ? clean[at] ^ change : clean[at] + change;
  }
  return { ...picture, data: new Uint8Array(noisy.buffer) };
}

export function pngOf({ width, height, channels, data }: Raster): Promise<Blob> {
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  const step = channels === 1 ? 0 : 1;
  for (let top = 0, from = 0; top < height; top += STRIP) {
    const strip = new ImageData(width, Math.min(STRIP, height - top));
    const rgba = strip.data.fill(255);
    for (let to = 0; to < rgba.length; to += 4, from += channels) {
      for (let channel = 0; channel < 3; channel++) rgba[to + channel] = data[from + step * channel];
    }
    context.putImageData(strip, 0, top);
  }
  return canvas.convertToBlob({ type: 'image/png' });
}
