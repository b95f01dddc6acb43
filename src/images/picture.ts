/** Pictures on the host: their types, checking them, and comparing them. */
import { checkPictureSize } from '../lattice/raster.ts';
import { InputError } from '../model/errors.ts';

const PIXEL_ARRAYS = [
  Uint8Array,
  Uint8ClampedArray,
  Int8Array,
  Uint16Array,
  Int16Array,
  Uint32Array,
  Int32Array,
  Float32Array,
  Float64Array,
] as const;

/** The samples of a picture. The type of the array is the picture's depth. */
export type PixelData =
  | Uint8Array
  | Uint8ClampedArray
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | Float32Array
  | Float64Array;

export type PixelArrayType = (typeof PIXEL_ARRAYS)[number];

/** Pixels row by row, with a sample for each channel: grey, grey and alpha, RGB, or RGBA. An `ImageData` is one. */
export interface Picture<Data extends PixelData = PixelData> {
  readonly width: number;
  readonly height: number;
  readonly data: Data;
}

/** A picture that has been checked. */
export interface CheckedPicture<Data extends PixelData = PixelData> extends Picture<Data> {
  readonly channels: number;
}

const MAX_BYTES = 2 ** 30;

/** Goes by the array's tag, which also knows a `Buffer` and an array that was made in another frame. */
export function arrayTypeOf(data: PixelData): PixelArrayType {
  return PIXEL_ARRAYS.find(({ name }) => name === data?.[Symbol.toStringTag]) as PixelArrayType;
}

export function isFloat(type: PixelArrayType): boolean {
  return type === Float32Array || type === Float64Array;
}

export function isEightBit(type: PixelArrayType): boolean {
  return type === Uint8Array || type === Uint8ClampedArray;
}

/** The lowest and the highest sample that a type of whole numbers can hold. */
export function limitsOf(type: PixelArrayType): [number, number] {
  const values = 256 ** type.BYTES_PER_ELEMENT;
  return type.name.startsWith('Int') ? [-values / 2, values / 2 - 1] : [0, values - 1];
}

/** Checks a picture, which must have the size of `like` if that is given. */
export function checkedPicture(name: string, picture: Picture, like?: Picture): CheckedPicture {
  const { width, height, data } = picture ?? {};
  checkPictureSize(name, width, height);
  if (like && (width !== like.width || height !== like.height)) {
    throw new InputError(`${name} is ${width} × ${height}, but the image is ${like.width} × ${like.height}`);
  }
  const channels = data?.length / (width * height);
  if (!arrayTypeOf(data) || ![1, 2, 3, 4].includes(channels)) {
    throw new InputError(`${name} needs a typed array with 1 to 4 samples for each of its ${width} × ${height} pixels`);
  }
  if (data.byteLength > MAX_BYTES) {
    throw new InputError(`${name} is too large at ${Math.ceil(data.byteLength / 2 ** 20)} MB: the limit is 1024 MB`);
  }
  return { width, height, channels, data };
}

/** Checks the clean picture that `picture` is compared with. Samples of different depths have different scales. */
export function checkedClean(clean: Picture, picture: CheckedPicture): CheckedPicture {
  const checked = checkedPicture('the clean image', clean, picture);
  const [own, other] = [checked, picture].map(({ data }) => arrayTypeOf(data));
  if (own === other || [own, other].every(isEightBit) || [own, other].every(isFloat)) return checked;
  const [ownDepth, otherDepth] = [own, other].map(({ name }) => name.replace(/(Clamped)?Array/, '').toLowerCase());
  throw new InputError(`the clean image has ${ownDepth} samples and the image ${otherDepth}; give both at one depth`);
}

/**
 * The peak signal-to-noise ratio in decibels.
 * @param range from the clean picture's lowest sample to its highest, which is the peak unless it has 8 bits
 */
export function decibels(meanSquare: number, type: PixelArrayType, range: number): number {
  return meanSquare === 0 ? Infinity : 10 * Math.log10((isEightBit(type) ? 255 : range || 1) ** 2 / meanSquare);
}

/** The peak signal-to-noise ratio in decibels, without alpha. It is infinite for equal pictures. */
export function psnr(picture: Picture, clean: Picture): number {
  const a = checkedPicture('the image', picture);
  const b = checkedClean(clean, a);
  const [stepOfA, stepOfB] = [a, b].map(({ channels }) => Number(channels >= 3));
  let [squares, count, lowest, highest] = [0, 0, Infinity, -Infinity];
  for (let pixel = 0; pixel < a.width * a.height; pixel++) {
    for (let colour = 0; colour < 3; colour++) {
      const truth = b.data[pixel * b.channels + colour * stepOfB];
      const gap = a.data[pixel * a.channels + colour * stepOfA] - truth;
      if (!Number.isFinite(gap)) continue;
      squares += gap * gap;
      count++;
      lowest = Math.min(lowest, truth);
      highest = Math.max(highest, truth);
    }
  }
  return decibels(squares / count, arrayTypeOf(b.data), highest - lowest);
}
