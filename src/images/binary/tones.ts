/** How a picture on the device is taken as black and white: by its two colours, or by a threshold. */
import type { DeviceBuffer } from '../../backends/backend.ts';
import type { ImageDevice, KernelCall } from '../device/image-device.ts';
import type { SurveyedPicture } from '../device/survey.ts';
import { arrayTypeOf, type CheckedPicture, isFloat, limitsOf, type PixelArrayType } from '../picture.ts';

/** The samples of red, green and blue. */
export type Colour = readonly number[];

/** The paper's tone in square cells of `side` pixels. */
export interface PaperGrid {
  readonly side: number;
  readonly across: number;
  readonly down: number;
  readonly tones: DeviceBuffer;
}

/**
 * A pixel is black where the weighted sum of its levels, over the paper's tone if there is one, is below the threshold.
 */
export interface Tones {
  readonly input: SurveyedPicture;
  readonly weights: Colour;
  readonly threshold: number;
  readonly paper?: PaperGrid;
  /** The colours that black and white stand for. */
  readonly palette: readonly [Colour, Colour];
}

const LUMA = [77 / 256, 150 / 256, 29 / 256];

function weighted(weights: Colour, colour: Colour): number {
  return weights[0] * colour[0] + weights[1] * colour[1] + weights[2] * colour[2];
}

function blackAndWhite(type: PixelArrayType): [Colour, Colour] {
  const [black, white] = isFloat(type) ? [0, 1] : limitsOf(type);
  return [Array(3).fill(black), Array(3).fill(white)];
}

/** The picture by its colours, if it has just two, or is all black or all white. */
export function twoTonesOf(input: SurveyedPicture, { data, channels }: CheckedPicture): Tones | undefined {
  if (!input.twoPixels) return undefined;
  const colours = input.twoPixels.map((pixel) => [0, 1, 2].map((i) => data[pixel * channels + (channels < 3 ? 0 : i)]));
  let [dark, light]: Colour[] = colours.sort((a, b) => weighted(LUMA, a) - weighted(LUMA, b));
  if (`${dark}` === `${light}`) {
    [dark, light] = blackAndWhite(arrayTypeOf(data));
    if (![`${dark}`, `${light}`].includes(`${colours[0]}`)) return undefined;
  }
  // The plane halfway between the two colours.
  const { black, gain } = input.scale;
  const weights = light.map((sample, i) => (sample - dark[i]) * gain);
  const threshold = weighted(
    weights,
    dark.map((sample, i) => ((sample + light[i]) / 2 - black) * gain),
  );
  return { input, weights, threshold, palette: [dark, light] };
}

/** @param lowestWhite in the picture's own units */
export function thresholded(input: SurveyedPicture, lowestWhite: number): Tones {
  const { type } = input.picture;
  const threshold = (lowestWhite - (isFloat(type) ? 0 : 0.5) - input.scale.black) * input.scale.gain;
  return { input, weights: LUMA, threshold, palette: blackAndWhite(type) };
}

/** Gives a kernel the functions of tones.wgsl. */
export function onTones(
  { rowStep }: ImageDevice,
  { input, weights, threshold, paper }: Tones,
  call: KernelCall,
): KernelCall {
  const [red, green, blue] = weights;
  const { tones = input.picture.buffer, side = 1, across = 1, down = 1 } = paper ?? {};
  const band = { top: 0, stride: 0, colour: 0 };
  return {
    ...call,
    shaders: ['images/binary/tones.wgsl', ...call.shaders],
    pictures: { picture: input.picture },
    buffers: { paper: tones, ...call.buffers },
    params: { ...input.scale, red, green, blue, threshold, side, across, down, rowStep, ...band, ...call.params },
    constants: { LOCAL: Number(paper !== undefined), ...call.constants },
  };
}
