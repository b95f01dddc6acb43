/** `addNoise`: a noisy copy of a picture, made on the device, to try denoising on. */
import type { Bitmap, Raster } from '../lattice/raster.ts';
import { type LatticeContext, openForGrid } from '../lattice/stepper.ts';
import { InputError } from '../model/errors.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, type OptionChecks, option, SEEDED_OPTIONS, type SeededOptions } from '../runtime/options.ts';
import { STREAMS, seedParams } from '../runtime/seed.ts';
import { thresholded, twoTonesOf } from './binary/tones.ts';
import { ImageDevice } from './device/image-device.ts';
import { upload } from './device/stored-picture.ts';
import { survey } from './device/survey.ts';
import { arrayTypeOf, type CheckedPicture, checkedPicture, isEightBit } from './picture.ts';

export interface AddNoiseOptions extends SeededOptions {
  /** Of Gaussian noise in each sample, in levels. */
  readonly deviation?: number;
  /** Makes the picture grey first. One that is grey already stays so without this. */
  readonly grey?: boolean;
  /** Makes the picture black and white, and flips this share of its pixels. */
  readonly flipRate?: number;
}

/** Both pictures have the channels and the alpha of the one that was given. */
export interface NoisyCopy {
  readonly picture: Raster;
  /** Without the noise, but grey or black and white as `picture` is. */
  readonly clean: Raster;
  readonly seed: number;
}

const ADD_NOISE_OPTIONS: OptionChecks<AddNoiseOptions> = {
  deviation: option.number('the deviation', 0, 1e6),
  grey: option.boolean,
  flipRate: option.number('the flip rate', 0, 1),
  ...SEEDED_OPTIONS,
};

/** About how many nanoseconds a pixel takes a CPU core. */
const PIXEL_COST = 40;

async function noisyCopy(context: LatticeContext, given: CheckedPicture, options: AddNoiseOptions): Promise<NoisyCopy> {
  const { deviation = 0, flipRate, grey = false } = options;
  const pixels = given.width * given.height;
  const backend = await openForGrid(context, pixels, 1e-9 * PIXEL_COST * pixels, {
    bytes: 2 * given.data.length,
    kernels: 3,
  });
  const device = new ImageDevice(backend, given, context.seed, context);
  const input = await survey(device, upload(backend, given), 'the image');
  const isBinary = flipRate !== undefined;
  const tones = (isBinary && twoTonesOf(input, given)) || thresholded(input, (input.lowest + input.highest + 1) / 2);
  const [red, green, blue] = tones.weights;
  const isConverted = isBinary || (grey && input.picture.colours === 3);
  const target = { ...input.picture, colours: isConverted ? 1 : input.picture.colours };
  const paintWith = async (amount: number): Promise<Raster> => {
    const params = { red, green, blue, threshold: tones.threshold, amount, ...seedParams(context.seed) };
    const painted = await device.paint(await device.copy(target), {
      shaders: ['math/random.wgsl', 'math/normal.wgsl', 'images/add-noise.wgsl'],
      pictures: { picture: input.picture },
      params,
      constants: { BINARY: Number(isBinary), STREAM: STREAMS.addedNoise },
      cost: PIXEL_COST,
    });
    return { ...given, data: new Uint8Array((await device.takeSamples(painted)).buffer, 0, given.data.length) };
  };
  const clean = isConverted ? await paintWith(0) : (given as Raster);
  return { picture: await paintWith(flipRate ?? deviation), clean, seed: context.seed };
}

/** Adds Gaussian noise to an 8-bit picture, or flips pixels of it. */
export async function addNoise(picture: Bitmap, options: AddNoiseOptions): Promise<NoisyCopy> {
  checkOptions('addNoise', options, ADD_NOISE_OPTIONS);
  if ((options.deviation === undefined) === (options.flipRate === undefined)) {
    throw new InputError('addNoise needs either a deviation or a flipRate');
  }
  const given = checkedPicture('the image', picture);
  if (!isEightBit(arrayTypeOf(given.data))) throw new InputError('addNoise takes a picture of 8-bit samples');
  const context: LatticeContext = new RunContext(options);
  return context.closeAfter(() => context.withCpuFallback(() => noisyCopy(context, given, options)));
}
