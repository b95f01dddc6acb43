/** A picture in a buffer of the device, in the layout of its typed array, and the shader that reads it there. */
import type { Backend, DeviceBuffer, Program, ShaderText } from '../../backends/backend.ts';
import { shaderText } from '../../backends/link.ts';
import {
  arrayTypeOf,
  type CheckedPicture,
  isFloat,
  limitsOf,
  type PixelArrayType,
  type PixelData,
} from '../picture.ts';

export interface PixelFormat {
  /** Of 8 or 16 bits, or `Float32Array`. */
  readonly type: PixelArrayType;
  readonly channels: number;
  /** The channels that kernels read: 1 or 3. It is 1 for grey that is stored as RGB. */
  readonly colours: number;
}

export interface StoredPicture extends PixelFormat {
  readonly buffer: DeviceBuffer;
}

/** paint.wgsl writes this many pixels at once, since they fill whole words in every format. */
export const PIXELS_PER_PAINT = 4;

export function wordsPerPaint({ type, channels }: PixelFormat): number {
  return channels * type.BYTES_PER_ELEMENT;
}

/** A picture of zeros. */
export function blankPicture(backend: Backend, pixels: number, format: PixelFormat): StoredPicture {
  const { type, channels, colours } = format;
  return {
    type,
    channels,
    colours,
    buffer: backend.buffer(Math.ceil(pixels / PIXELS_PER_PAINT) * wordsPerPaint(format)),
  };
}

/** WGSL has no 64-bit numbers, and its floats do not hold every 32-bit integer. Such samples go up as float32. */
function isNarrowed(type: PixelArrayType): boolean {
  return type.BYTES_PER_ELEMENT >= 4 && type !== Float32Array;
}

export function upload(backend: Backend, { width, height, channels, data }: CheckedPicture): StoredPicture {
  const samples = isNarrowed(arrayTypeOf(data)) ? new Float32Array(data) : data;
  const format = { type: arrayTypeOf(samples), channels, colours: channels < 3 ? 1 : 3 };
  const picture = blankPicture(backend, width * height, format);
  const given = new Uint8Array(samples.buffer, samples.byteOffset, samples.byteLength);
  const bytes = given.byteOffset % 4 === 0 ? given : given.slice();
  const wholeWords = bytes.length >> 2;
  backend.write(picture.buffer, new Uint32Array(bytes.buffer, bytes.byteOffset, wholeWords));
  if (bytes.length % 4 === 0) return picture;
  const lastWord = new Uint8Array(4);
  lastWord.set(bytes.subarray(4 * wholeWords));
  backend.write(picture.buffer, new Uint32Array(lastWord.buffer), wholeWords);
  return picture;
}

export async function download(backend: Backend, picture: StoredPicture, pixels: number): Promise<PixelData> {
  return new picture.type(await backend.read(picture.buffer), 0, pixels * picture.channels);
}

/** Gives restored samples the type of the `original` ones. Those that the device did not change keep every digit. */
export function atDepthOf(original: PixelData, restored: PixelData): PixelData {
  const type = arrayTypeOf(original);
  if (!isNarrowed(type)) return restored;
  const [lowest, highest] = limitsOf(type);
  return original.map((sample, i) => {
    if (restored[i] === Math.fround(sample)) return sample;
    return isFloat(type) ? restored[i] : Math.max(lowest, Math.min(highest, Math.round(restored[i])));
  });
}

/** The constants that tell a shader the format of the picture `name`. */
export function formatConstants(name: string, { type, channels, colours }: PixelFormat): Program['constants'] {
  const prefix = name.toUpperCase();
  return {
    [`${prefix}_BYTES`]: type.BYTES_PER_ELEMENT,
    [`${prefix}_SIGNED`]: Number(limitsOf(type)[0] < 0),
    [`${prefix}_CHANNELS`]: channels,
    [`${prefix}_COLOURS`]: colours,
  };
}

/** picture.wgsl for a picture of another name, since WGSL cannot pass a buffer to a function. */
export function readerOf(name: string): ShaderText {
  const text = shaderText('images/device/picture.wgsl');
  return { ...text, source: text.source.replaceAll('picture', name).replaceAll('PICTURE', name.toUpperCase()) };
}
