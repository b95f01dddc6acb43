/** `denoise` and `openDenoise`: restoring a binary, grey or colour picture with a pairwise Markov random field. */

import type { Backend } from '../backends/backend.ts';
import type { Bitmap, Raster } from '../lattice/raster.ts';
import { GridRun, openRun } from '../lattice/run.ts';
import type { GridMethod } from '../lattice/schedule.ts';
import { type LatticeContext, openForGrid, type SweepProgress } from '../lattice/stepper.ts';
import { InputError } from '../model/errors.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions } from '../runtime/options.ts';
import type { JobResult } from '../runtime/result.ts';
import { BinaryModel, type BinaryProblem } from './binary.ts';
import { errorMap } from './error-map.ts';
import { GreyModel, type GreyProblem, greyProblem } from './grey.ts';
import { fromOpponent } from './opponent.ts';
import {
  checkKindOfOptions,
  DENOISE_OPTIONS,
  type DenoiseMeasures,
  type DenoiseModel,
  type DenoiseOptions,
  type DenoiseParameters,
  type DenoiseSettings,
  firstGreyOption,
  withoutUndefined,
} from './options.ts';
import { missingOf, psnr, rasterOf, thresholded, twoToneOf } from './picture.ts';

interface Restoration extends DenoiseMeasures {
  /** With the channels and the alpha of the noisy picture. */
  readonly picture: Raster;
  readonly uncertainty?: Raster;
  readonly parameters: DenoiseParameters;
  readonly sweeps: number;
  readonly updates: number;
}

export interface DenoiseResult extends Restoration, JobResult<GridMethod> {}

export type DenoiseRun = GridRun<DenoiseParameters, DenoiseSettings, DenoiseMeasures>;

type DenoiseProblem = BinaryProblem | GreyProblem;

/** Past this many pixels, `denoise` keeps only one channel of a colour picture on the device at a time. */
const MAX_PIXELS_WITH_ALL_CHANNELS = 2 ** 24;

/** Checks the pictures of a call, and decides whether it is binary, grey or colour. */
export function denoiseProblem(picture: Bitmap, options: DenoiseOptions, keepsSquares: boolean): DenoiseProblem {
  const raster = rasterOf('the image', picture);
  const clean = options.clean && rasterOf('the clean image', options.clean, raster);
  const mask = options.mask && rasterOf('the mask', options.mask, raster);
  const binary = options.binary ?? (options.threshold === undefined ? undefined : true);
  const wantsGrey = binary === undefined ? firstGreyOption(options) !== undefined : !binary;
  const twoTone = wantsGrey || options.threshold !== undefined ? undefined : twoToneOf(raster);
  checkKindOfOptions(options, binary ?? twoTone !== undefined);
  if (twoTone) return { kind: 'binary', raster, twoTone, clean };
  if (binary) {
    const converted = thresholded(raster, options.threshold);
    return { kind: 'binary', raster, twoTone: converted, threshold: converted.threshold, clean };
  }
  const missing = mask && missingOf(mask);
  if (missing?.includes(0) === false)
    throw new InputError('the mask is 0 everywhere, so no pixel of the image is known');
  return greyProblem(raster, options, { missing, keepsSquares, clean });
}

/** The words of the state on the device. */
function wordsOf(problem: DenoiseProblem): number {
  return problem.raster.width * problem.raster.height * (problem.kind === 'binary' ? 1 / 32 : problem.channels.length);
}

export function modelOf(
  backend: Backend,
  problem: DenoiseProblem,
  settings: DenoiseSettings,
  seed: number,
): DenoiseModel {
  if (problem.kind === 'binary') return new BinaryModel(backend, problem, settings, seed);
  return new GreyModel(backend, problem, settings, seed);
}

/** A noisy picture to restore step by step, and to draw meanwhile. */
export async function openDenoise(picture: Bitmap, options: DenoiseOptions = {}): Promise<DenoiseRun> {
  checkOptions('openDenoise', options, DENOISE_OPTIONS);
  const context = new RunContext(options);
  const problem = denoiseProblem(picture, options, true);
  const backend = await openForGrid(context, wordsOf(problem));
  return openRun(context, options, () => modelOf(backend, problem, options, context.seed));
}

/** Runs the whole schedule on a new backend of the context. If the device fails, it starts over on the CPU. */
function restore(context: LatticeContext, problem: DenoiseProblem, options: DenoiseOptions): Promise<Restoration> {
  const words = wordsOf(problem);
  const coreSeconds = words * (options.sweeps ?? 50) * (problem.kind === 'binary' ? 15e-9 : 5e-9);
  return context.withCpuFallback(async () => {
    const model = modelOf(await openForGrid(context, words, coreSeconds), problem, options, context.seed);
    await model.start();
    const run = new GridRun(context, model, options);
    await run.finish();
    const { parameters, sweeps, updates } = run;
    const uncertainty = options.uncertainty ? await run.picture('uncertainty') : undefined;
    const measures = await run.measure();
    return { picture: await run.picture(), uncertainty, parameters, ...measures, sweeps, updates };
  });
}

/** The channels are independent, so this gives the same result as `restore` in a third of the device's memory. */
export async function restoreByChannel(
  context: LatticeContext,
  problem: GreyProblem,
  options: DenoiseOptions,
): Promise<Restoration> {
  const { raster, original, clean, keepsSquares } = problem;
  let map: Uint8Array | undefined = keepsSquares ? new Uint8Array(3 * raster.width * raster.height) : undefined;
  let result = { picture: raster, energy: 0, sweeps: 0, updates: 0 } as Restoration;
  for (const channel of problem.channels) {
    const onProgress = ({ fraction, sweeps }: SweepProgress): void =>
      options.onProgress?.({ fraction: (channel + fraction) / 3, sweeps });
    const part = await restore(
      context,
      { ...problem, raster: result.picture, channels: [channel], original: undefined, clean: undefined },
      { ...options, onProgress, uncertainty: keepsSquares },
    );
    part.uncertainty?.data.forEach((value, pixel) => {
      (map as Uint8Array)[3 * pixel + channel] = value;
    });
    const sweeps = Math.max(result.sweeps, part.sweeps);
    result = { ...part, energy: result.energy + part.energy, sweeps, updates: result.updates + part.updates };
  }
  if (options.uncertainty) map ??= errorMap(result.picture, problem, options.noise);
  if (original) fromOpponent(result.picture, raster, original);
  const uncertainty = map && { ...raster, channels: 3, data: map };
  return { ...result, uncertainty, psnr: clean && psnr(result.picture, clean) };
}

/** Restores a binary, grey or colour picture. One with two values is binary. */
export async function denoise(picture: Bitmap, options: DenoiseOptions = {}): Promise<DenoiseResult> {
  checkOptions('denoise', options, DENOISE_OPTIONS);
  const { method = 'gibbs', uncertainty = false, temperature } = options;
  if (uncertainty && method !== 'gibbs') {
    throw new InputError(`only the method gibbs gives an uncertainty map, not ${method}`);
  }
  const context = new RunContext(options);
  const problem = denoiseProblem(picture, options, uncertainty && temperature !== undefined);
  const byChannel = problem.kind === 'colour' && picture.width * picture.height > MAX_PIXELS_WITH_ALL_CHANNELS;
  return context.closeAfter(async () => {
    const restored = await (byChannel
      ? restoreByChannel(context, problem, options)
      : restore(context, problem, options));
    return withoutUndefined({ ...restored, ...context.result(method) });
  });
}
