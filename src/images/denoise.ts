/** `denoise` and `openDenoise`: restoring a binary, grey or colour picture with a Markov random field. */

import type { Backend } from '../backends/backend.ts';
import type { Bitmap } from '../lattice/raster.ts';
import { type GridRun, openRun } from '../lattice/run.ts';
import type { GridMethod } from '../lattice/schedule.ts';
import { type LatticeContext, openForGrid, Stepper } from '../lattice/stepper.ts';
import { InputError } from '../model/errors.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions } from '../runtime/options.ts';
import type { JobResult } from '../runtime/result.ts';
import { BinaryModel } from './binary/binary.ts';
import { ImageDevice } from './device/image-device.ts';
import {
  DENOISE_OPTIONS,
  type DenoiseMeasures,
  type DenoiseModel,
  type DenoiseOptions,
  type DenoiseSettings,
  type FieldParameters,
  priorOf,
  type Restoration,
  withoutUndefined,
} from './options.ts';
import { PairwiseField } from './pairwise/field.ts';
import { GreyModel, restorePairwise } from './pairwise/grey.ts';
import type { CheckedPicture, Picture, PixelData } from './picture.ts';
import { type DenoiseProblem, denoiseProblem, type LoadedProblem, loadProblem, sizeOf } from './problem.ts';

/** A `Buffer` comes back as a plain `Uint8Array`, and any other array as its own type. */
type RestoredData<Data> = Data extends Uint8Array ? Uint8Array : Data;

export interface DenoiseResult<Data extends PixelData = Uint8Array> extends Restoration, JobResult<GridMethod | 'em'> {
  readonly picture: CheckedPicture<Extract<RestoredData<Data>, PixelData>>;
  readonly uncertainty?: CheckedPicture<Data extends Uint8Array | Uint8ClampedArray ? Uint8Array : PixelData>;
}

export type DenoiseRun = GridRun<FieldParameters, DenoiseSettings, DenoiseMeasures>;

/** The model of a run that is stepped. */
export async function modelOf(backend: Backend, problem: DenoiseProblem, seed: number): Promise<DenoiseModel> {
  const loaded = await loadProblem(new ImageDevice(backend, problem.picture, seed), problem);
  return loaded.isBinary ? BinaryModel.open(loaded) : new GreyModel(loaded, await PairwiseField.open(loaded));
}

/** A noisy picture to restore step by step under the pairwise prior, and to draw meanwhile. */
export async function openDenoise(picture: Bitmap, options: DenoiseOptions = {}): Promise<DenoiseRun> {
  checkOptions('openDenoise', options, DENOISE_OPTIONS);
  if (options.prior === 'patches')
    throw new InputError('the prior "patches" has no sweeps to step through; use denoise');
  const context = new RunContext(options);
  const problem = denoiseProblem(picture, options);
  await openForGrid(context, sizeOf({ ...problem, options: { sweeps: 1, ...options } }).words);
  return openRun(context, options, (backend) => modelOf(backend, problem, context.seed));
}

async function restoreBinary(context: LatticeContext, problem: LoadedProblem): Promise<Restoration> {
  const model = await BinaryModel.open(problem);
  await model.start();
  const stepper = new Stepper(context, model, model.schedule);
  await stepper.finish();
  const { sweeps, averaged } = stepper;
  return {
    parameters: model.parameters,
    ...(await model.measure(averaged)),
    sweeps,
    updates: sweeps * problem.device.pixels,
    uncertainty: problem.options.uncertainty ? await model.uncertainty(averaged) : undefined,
    picture: await model.picture('estimate', averaged),
  };
}

/** The patch prior has much code, which a browser fetches only when it is needed. */
async function restoreWithPatches(context: LatticeContext, problem: LoadedProblem): Promise<Restoration> {
  return (await import('./patches/patches.ts')).restoreWithPatches(context, problem);
}

/** Restores the picture on a new backend of the context. */
async function restore(context: LatticeContext, given: DenoiseProblem): Promise<Restoration & JobResult> {
  const { words, coreSeconds, shape } = sizeOf(given);
  const backend = await openForGrid(context, words, coreSeconds, shape);
  const problem = await loadProblem(new ImageDevice(backend, given.picture, context.seed, context), given);
  const underPrior = { patches: restoreWithPatches, pairwise: restorePairwise };
  const restoration = await (problem.isBinary ? restoreBinary : underPrior[priorOf(given.options)])(context, problem);
  const { notFinite } = problem.input;
  const treated = problem.isBinary ? 'taken as 0' : 'filled in as holes';
  const warnings =
    notFinite > 0 ? [`the pixels that are not finite numbers, ${notFinite} in all, were ${treated}`] : [];
  return { ...restoration, ...context.result(restoration.parameters.method, warnings) };
}

/** Restores a binary, grey or colour picture. One with two values is binary. */
export async function denoise<Data extends PixelData>(
  picture: Picture<Data>,
  options: DenoiseOptions = {},
): Promise<DenoiseResult<Data>> {
  checkOptions('denoise', options, DENOISE_OPTIONS);
  const { method = 'gibbs', uncertainty = false } = options;
  if (uncertainty && method !== 'gibbs') {
    throw new InputError(`only the method gibbs gives an uncertainty map, not ${method}`);
  }
  const context = new RunContext(options);
  const problem = denoiseProblem(picture, options);
  const result = await context.closeAfter(() => context.withCpuFallback(() => restore(context, problem)));
  return withoutUndefined(result) as DenoiseResult<Data>;
}
