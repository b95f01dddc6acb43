/** A first look at a picture on the device: its range, and whether it is binary, grey or colour. Also its score. */
import { recordLayout } from '../../backends/layout.ts';
import { InputError } from '../../model/errors.ts';
import { decibels, isEightBit, isFloat } from '../picture.ts';
import { type ImageDevice, sumOf } from './image-device.ts';
import type { StoredPicture } from './stored-picture.ts';

/** What an invocation of survey.wgsl found. `first` and `last` are the lowest and the highest key of a colour. */
const SURVEY = recordLayout('SURVEY', [
  'lowest',
  'highest',
  'tinted',
  'notFinite',
  'between',
  'first',
  'last',
  'firstPixel',
  'lastPixel',
]);
const PIXEL_MARK = 2 ** 30;

/**
 * Kernels work in levels, which are (sample − black) × gain and run from 0 to `white`. An 8-bit sample is its own
 * level. Any other picture has its range spread over 0 to 255, except that whole numbers are never stretched.
 */
export type LevelScale = {
  readonly black: number;
  readonly gain: number;
  readonly white: number;
};

export interface SurveyedPicture {
  /** Its `colours` is 1 if red, green and blue are equal everywhere. */
  readonly picture: StoredPicture;
  readonly scale: LevelScale;
  readonly lowest: number;
  readonly highest: number;
  /** The pixels with a sample that is infinite or not a number. */
  readonly notFinite: number;
  /** A pixel of each colour, if the picture has just two. If it has just one, both are the same pixel. */
  readonly twoPixels?: readonly [number, number];
}

function scaleOf({ type }: StoredPicture, lowest: number, highest: number): LevelScale {
  if (isEightBit(type)) return { black: 0, gain: 1, white: 255 };
  const range = highest - lowest;
  const gain = range === 0 || (!isFloat(type) && range <= 255) ? 1 : 255 / range;
  return { black: lowest, gain, white: range * gain };
}

export async function survey(device: ImageDevice, picture: StoredPicture, name: string): Promise<SurveyedPicture> {
  const call = { shaders: ['images/device/survey.wgsl'], pictures: { picture } } as const;
  const parts = await device.walk({ ...call, constants: { ...SURVEY.constants, PIXEL_MARK } }, SURVEY.words);
  const part = (member: keyof typeof SURVEY.offsets): Float32Array => parts[SURVEY.offsets[member]];
  const notFinite = isFloat(picture.type) ? sumOf(part('notFinite')) : 0;
  if (notFinite === device.pixels) throw new InputError(`${name} has no pixel that is a finite number`);
  const [lowest, highest] = [Math.min(...part('lowest')), Math.max(...part('highest'))];
  const [first, last] = [Math.min(...part('first')), Math.max(...part('last'))];
  const isInside = (key: number): boolean => key > first && key < last;
  const hasThird = sumOf(part('between')) > 0 || part('first').some(isInside) || part('last').some(isInside);
  const pixelOf = (end: 'first' | 'last', key: number): number => {
    const { buffer, byteOffset } = part(`${end}Pixel`);
    return new Uint32Array(buffer, byteOffset)[part(end).indexOf(key)] - PIXEL_MARK;
  };
  return {
    picture: { ...picture, colours: sumOf(part('tinted')) > 0 ? picture.colours : 1 },
    scale: scaleOf(picture, lowest, highest),
    lowest,
    highest,
    notFinite,
    twoPixels: hasThird || notFinite > 0 ? undefined : [pixelOf('first', first), pixelOf('last', last)],
  };
}

/** The peak signal-to-noise ratio of a picture on the device, as `psnr` gives it on the host. */
export async function psnrOn(device: ImageDevice, picture: StoredPicture, clean: SurveyedPicture): Promise<number> {
  const { gain } = clean.scale;
  const pictures = { picture, clean: clean.picture };
  const [squares, count] = await device.sums({ shaders: ['images/device/errors.wgsl'], pictures, params: { gain } });
  return decibels(squares / count / gain ** 2, clean.picture.type, clean.highest - clean.lowest);
}
