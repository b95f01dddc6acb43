/** Reads and writes image files through sharp, which is loaded only when it is needed. */
import { stat } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { Readable } from 'node:stream';
import type { Metadata, Sharp } from 'sharp';
import { type CheckedPicture, checkPictureSize, InputError } from '../../index.ts';
import { warn } from '../terminal.ts';
import { fileError, readBytes, writeWhole } from './files.ts';
import { decodePgm, encodePgm, isNetpbm } from './image-pgm.ts';
import { depthOf, isGrey, isOpaque, pickChannels, rescaled, shownRange } from './image-samples.ts';
import { encodeTiff } from './image-tiff.ts';

/** A picture with what its file says about the meaning of its samples. */
export interface ImageFile extends CheckedPicture {
  /** An ICC colour profile. */
  readonly profile?: Uint8Array;
  /** In pixels to the inch. */
  readonly density?: number;
  /** Whether the first four channels are cyan, magenta, yellow and black. */
  readonly isCmyk?: boolean;
}

interface ImageFormat {
  readonly maxSide: number;
  /** What it can hold besides 8-bit grey. A grey profile needs a format that keeps grey as one channel. */
  readonly holds: readonly ('colour' | 'alpha' | '16-bit' | 'cmyk' | 'grey profile' | 'everything')[];
  /** TIFF and PGM have none, and are written without sharp. */
  readonly encoder?: (image: Sharp) => Sharp;
}

const JPEG: ImageFormat = {
  maxSide: 65500,
  holds: ['colour', 'cmyk', 'grey profile'],
  encoder: (image) => image.jpeg({ quality: 95, chromaSubsampling: '4:4:4' }),
};
const TIFF: ImageFormat = { maxSide: Infinity, holds: ['everything'] };
const FORMATS = new Map<string, ImageFormat>([
  [
    '.png',
    { maxSide: Infinity, holds: ['colour', 'alpha', '16-bit', 'grey profile'], encoder: (image) => image.png() },
  ],
  ['.jpg', JPEG],
  ['.jpeg', JPEG],
  [
    '.webp',
    { maxSide: 16383, holds: ['colour', 'alpha'], encoder: (image) => image.webp({ lossless: true, exact: true }) },
  ],
  ['.tif', TIFF],
  ['.tiff', TIFF],
  ['.pgm', { maxSide: Infinity, holds: [] }],
]);
const READABLE = ['png', 'jpeg', 'webp', 'tiff', 'gif', 'heif'];
/** The colour spaces whose samples are read as they are, and the arrays for sharp's depths. */
const SPACES = ['b-w', 'grey16', 'srgb', 'rgb', 'rgb16', 'scrgb', 'cmyk'];
const ARRAYS = {
  uchar: Uint8Array,
  char: Int8Array,
  ushort: Uint16Array,
  short: Int16Array,
  uint: Uint32Array,
  int: Int32Array,
  float: Float32Array,
};
/** What a file without a resolution is taken to have. */
const DEFAULT_DENSITY = 72;

async function loadSharp(): Promise<typeof import('sharp').default> {
  const { default: sharp } = await import('sharp');
  sharp.cache(false);
  return sharp;
}

/** Decodes the samples without changing their values, which sharp does unless it is told the file's own space. */
async function samplesOf(image: Sharp, { space, depth, channels }: Metadata): Promise<CheckedPicture> {
  // sharp drops the alpha of 'b-w', and clips 'grey16' at 0.
  const [isGreyAndAlpha, isSignedGrey] = [space === 'b-w' && channels === 2, space === 'grey16' && depth === 'short'];
  if (!isGreyAndAlpha) image.pipelineColourspace(space).toColourspace(space);
  if (isSignedGrey) image.linear(1, 2 ** 15);
  const { data: bytes, info } = await image
    .raw({ depth: isSignedGrey ? 'ushort' : depth })
    .toBuffer({ resolveWithObject: true });
  const type = ARRAYS[depth as keyof typeof ARRAYS];
  const data = new type(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / type.BYTES_PER_ELEMENT);
  if (isSignedGrey) for (let at = 0; at < data.length; at += channels) data[at] -= 2 ** 15;
  const picture = { width: info.width, height: info.height, channels: info.channels, data };
  return isGreyAndAlpha ? pickChannels(picture, [0, 3]) : picture;
}

/** An image file at its own depth, upright, with its alpha if it has one. */
export async function readImage(path: string): Promise<ImageFile> {
  const bytes = await readBytes(path);
  if (isNetpbm(bytes)) return decodePgm(path, bytes);
  if (bytes.length === 0) throw new InputError(`${path} is empty`);
  const sharp = await loadSharp();
  const refuse = (error: Error): never => {
    const cause = /samples out of range/.test(error.message)
      ? 'its samples have more than 32 bits; save it as 32-bit float'
      : error.message.split('\n')[0].replace(/^Input buffer (contains|has) |:\s*$/g, '');
    throw new InputError(`cannot read ${path} as a PNG, JPEG, WebP, TIFF or PGM image: ${cause}`);
  };
  // Samples are data here, so an embedded profile must not shift them.
  const image = sharp(bytes, { limitInputPixels: false, autoOrient: true, ignoreIcc: true });
  const metadata = await image.metadata().catch(refuse);
  const { width, height, channels, format, space, depth, icc: profile, density, pages = 1 } = metadata;
  if (!READABLE.includes(format)) refuse(new Error(`it is ${format}`));
  checkPictureSize(path, width, height);
  if (pages > 1) warn(`${path} has ${pages} pages or frames; only the first is read`);
  const isCmyk = space === 'cmyk';
  const maxChannels = isCmyk ? 5 : ['b-w', 'grey16'].includes(space) ? 2 : 4;
  if (channels > maxChannels || !(depth in ARRAYS))
    refuse(new Error(`it has ${channels} channels of type ${depth}, in the space ${space}`));
  if (SPACES.includes(space)) return { ...(await samplesOf(image, metadata).catch(refuse)), profile, density, isCmyk };
  warn(`${path} is in the colour space ${space}, and is converted to 16-bit sRGB`);
  return { ...(await samplesOf(image, { ...metadata, space: 'rgb16', depth: 'ushort' }).catch(refuse)), density };
}

/** Refuses, before any work is done, an output that could not be written. */
export async function checkOutput(path: string, { width, height }: CheckedPicture): Promise<ImageFormat> {
  const format = FORMATS.get(extname(path).toLowerCase());
  const known = [...FORMATS.keys()].join(', ');
  if (!format) throw new InputError(`cannot tell an image format from the name ${path}; end it in ${known}`);
  if (Math.max(width, height) > format.maxSide) {
    throw new InputError(`cannot write ${path}: that format allows ${format.maxSide} pixels on a side; use .png`);
  }
  await stat(dirname(path)).catch((error) => Promise.reject(fileError('write', path, error)));
  return format;
}

function coloursOf({ channels, isCmyk }: ImageFile): number {
  return isCmyk ? 4 : channels < 3 ? 1 : 3;
}

/** Grey that is stored as RGB is written as grey, unless a profile describes the three channels. */
function simplified(image: ImageFile): ImageFile {
  if (image.profile || coloursOf(image) !== 3 || !isGrey(image)) return image;
  return { ...image, ...pickChannels(image, image.channels === 3 ? [0] : [0, 3]) };
}

/** The image at the greatest depth that a format other than TIFF has for it. */
function atDepthFor(path: string, image: ImageFile, { holds }: ImageFormat): ImageFile {
  const type = holds.includes('16-bit') ? Uint16Array : Uint8Array;
  if (image.data instanceof Uint8Array || image.data instanceof type) return image;
  const range = shownRange(image, coloursOf(image));
  const converted = rescaled(image, coloursOf(image), type, range);
  const [black, white] = range.map((sample) => Number(sample.toPrecision(6)));
  const mapping = `black stands for ${black} and white for ${white} in its ${depthOf(converted.data)} ones`;
  warn(`${path} cannot hold ${depthOf(image.data)} samples, so ${mapping}; .tif keeps them`);
  return { ...image, ...converted };
}

/** Encodes by the name's extension; without loss, except for JPEG. What the format cannot hold is converted. */
export async function writeImage(path: string, given: ImageFile): Promise<void> {
  const format = await checkOutput(path, given);
  const { holds, encoder } = format;
  if (holds.includes('everything')) return writeWhole(path, Readable.from(await encodeTiff(simplified(given), true)));
  const image = atDepthFor(path, simplified(given), format);
  const { width, height, channels, data, profile, density = DEFAULT_DENSITY, isCmyk } = image;
  const colours = coloursOf(image);
  const keepsColours =
    colours === 1 ? !profile || holds.includes('grey profile') : holds.includes(isCmyk ? 'cmyk' : 'colour');
  const cannotHold = (what: string, fate: string, other: string): void =>
    warn(`${path} cannot hold ${what}, which is ${fate}; ${other} keeps it`);
  if (channels > colours && !holds.includes('alpha') && !isOpaque(image)) cannotHold('transparency', 'lost', '.png');
  if (colours > 1 && !holds.includes('colour')) cannotHold('colour', 'lost', isCmyk ? '.tif' : '.png');
  else if (!keepsColours) cannotHold(isCmyk ? 'CMYK' : "the image's profile", 'converted to sRGB', '.tif');
  if (!encoder && density !== DEFAULT_DENSITY) cannotHold('the resolution', 'lost', '.png');
  if (!encoder && channels === 1 && !profile) return writeWhole(path, encodePgm(width, height, data as Uint8Array));
  const sharp = await loadSharp();
  const isPlain = !profile && !isCmyk && density === DEFAULT_DENSITY && data instanceof Uint8Array;
  const output = isPlain
    ? sharp(data, { raw: { width, height, channels: channels as 1 | 2 | 3 | 4 }, limitInputPixels: false })
    : sharp(Buffer.concat(await encodeTiff({ ...image, density }, false)), { limitInputPixels: false });
  if (!holds.includes('alpha')) output.removeAlpha();
  if (!encoder) return writeWhole(path, encodePgm(width, height, await output.toColourspace('b-w').raw().toBuffer()));
  const [grey, rgb] = data instanceof Uint16Array ? ['grey16', 'rgb16'] : ['b-w', 'srgb'];
  if (isCmyk && keepsColours) output.pipelineColourspace('cmyk').toColourspace('cmyk');
  else output.toColourspace(colours === 1 ? grey : isCmyk ? 'srgb' : rgb);
  if (keepsColours) output.keepIccProfile();
  // JPEG and WebP have their resolution in EXIF.
  if (density !== DEFAULT_DENSITY) output.keepExif();
  return writeWhole(path, await encoder(output).toBuffer());
}
