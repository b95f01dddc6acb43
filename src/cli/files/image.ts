/** Reads and writes image files through sharp, which is loaded only when it is needed. */
import { stat } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import type { Sharp } from 'sharp';
import { checkPictureSize, InputError, type Raster } from '../../index.ts';
import { warn } from '../terminal.ts';
import { fileError, readBytes, writeWhole } from './files.ts';
import { decodePgm, encodePgm, isNetpbm } from './image-pgm.ts';

interface ImageFormat {
  readonly maxSide: number;
  readonly alpha: boolean;
  /** PGM has none: its pixels are written as they are. */
  readonly encoder?: (image: Sharp) => Sharp;
}

const JPEG: ImageFormat = {
  maxSide: 65500,
  alpha: false,
  encoder: (image) => image.jpeg({ quality: 95, chromaSubsampling: '4:4:4' }),
};
const TIFF: ImageFormat = {
  maxSide: Infinity,
  alpha: true,
  encoder: (image) => image.tiff({ compression: 'deflate' }),
};
const FORMATS = new Map<string, ImageFormat>([
  ['.png', { maxSide: Infinity, alpha: true, encoder: (image) => image.png() }],
  ['.jpg', JPEG],
  ['.jpeg', JPEG],
  ['.webp', { maxSide: 16383, alpha: true, encoder: (image) => image.webp({ lossless: true, exact: true }) }],
  ['.tif', TIFF],
  ['.tiff', TIFF],
  ['.pgm', { maxSide: Infinity, alpha: false }],
]);
const READABLE = ['png', 'jpeg', 'webp', 'tiff', 'gif', 'heif'];

async function loadSharp(): Promise<typeof import('sharp').default> {
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  return sharp;
}

/** An image file as 8-bit grey or RGB, upright, with its alpha if it has one. */
export async function readImage(path: string): Promise<Raster> {
  const bytes = await readBytes(path);
  if (isNetpbm(bytes)) return decodePgm(path, bytes);
  if (bytes.length === 0) throw new InputError(`${path} is empty`);
  const sharp = await loadSharp();
  const refuse = (error: Error): never => {
    const cause = error.message.split('\n')[0].replace(/^Input buffer (contains|has) |:\s*$/g, '');
    throw new InputError(`cannot read ${path} as a PNG, JPEG, WebP, TIFF or PGM image: ${cause}`);
  };
  // Levels are data here, so an embedded profile must not shift them.
  const image = sharp(bytes, { limitInputPixels: false, autoOrient: true, ignoreIcc: true });
  const { width, height, channels, format, pages = 1 } = await image.metadata().catch(refuse);
  if (!READABLE.includes(format)) refuse(new Error(`it is ${format}`));
  checkPictureSize(path, width, height);
  if (pages > 1) warn(`${path} has ${pages} pages or frames; only the first is read`);
  if (channels === 1) image.toColourspace('b-w');
  const { data, info } = await image.raw().toBuffer({ resolveWithObject: true }).catch(refuse);
  return { width: info.width, height: info.height, channels: info.channels, data };
}

/** Refuses, before any work is done, an output that could not be written. */
export async function checkOutput(path: string, { width, height }: Raster): Promise<ImageFormat> {
  const format = FORMATS.get(extname(path).toLowerCase());
  const known = [...FORMATS.keys()].join(', ');
  if (!format) throw new InputError(`cannot tell an image format from the name ${path}; end it in ${known}`);
  if (Math.max(width, height) > format.maxSide) {
    throw new InputError(`cannot write ${path}: that format allows ${format.maxSide} pixels on a side; use .png`);
  }
  await stat(dirname(path)).catch((error) => Promise.reject(fileError('write', path, error)));
  return format;
}

/** Whether every pixel has equal red, green and blue, and whether all are opaque. */
function inspectPixels({ data, channels }: Raster): { grey: boolean; opaque: boolean } {
  let [tint, alpha] = [0, 255];
  for (let at = 0; channels > 1 && at < data.length; at += channels) {
    if (channels >= 3) tint |= (data[at] ^ data[at + 1]) | (data[at] ^ data[at + 2]);
    if (channels !== 3) alpha &= data[at + channels - 1];
  }
  return { grey: tint === 0, opaque: alpha === 255 };
}

/** Encodes by the name's extension; without loss, except for JPEG. */
export async function writeImage(path: string, picture: Raster): Promise<void> {
  const { alpha, encoder } = await checkOutput(path, picture);
  const { width, height, channels, data } = picture;
  const { grey, opaque } = inspectPixels(picture);
  if (!opaque && !alpha) warn(`${path} cannot hold transparency, which is lost; .png keeps it`);
  if (!grey && !encoder) warn(`${path} cannot hold colour, which is lost; .png keeps it`);
  if (!encoder && channels === 1) return writeWhole(path, encodePgm(width, height, data));
  const sharp = await loadSharp();
  const image = sharp(data, { raw: { width, height, channels: channels as 1 | 2 | 3 | 4 }, limitInputPixels: false });
  if (!alpha) image.removeAlpha();
  if (grey || !encoder) image.toColourspace('b-w');
  if (encoder) return writeWhole(path, await encoder(image).toBuffer());
  return writeWhole(path, encodePgm(width, height, await image.raw().toBuffer()));
}
