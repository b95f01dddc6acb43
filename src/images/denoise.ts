import type { Backend } from '../backends/backend.ts';
import { openForGrid, runForGrid } from '../lattice/lattice.ts';
import { type GridRun, given, type Origin, startRun } from '../lattice/run.ts';
import type { GridMethod, Progress } from '../lattice/stepper.ts';
import { InputError } from '../model/errors.ts';
import { chooseSeed } from '../runtime/seed.ts';
import { type BinarySubject, binaryModel } from './binary.ts';
import { errorMap } from './error-map.ts';
import { type GreySubject, greyModel, greySubject } from './grey.ts';
import { fromOpponent } from './opponent.ts';
import { type Bitmap, missingOf, psnr, type Raster, rasterOf, thresholded, twoToneOf } from './picture.ts';
import {
  checkSettings,
  type DenoiseMeasures,
  type DenoiseParameters,
  type DenoiseSettings,
  type DenoiseSetup,
  GREY_NAMES,
} from './settings.ts';

export interface DenoiseOptions extends DenoiseSetup, Progress {
  /** Also returns a map of how far the result of `gibbs` may be from the truth. */
  readonly uncertainty?: boolean;
}

export interface DenoiseResult extends DenoiseMeasures, Origin {
  /** With the channels and the alpha of the noisy picture. */
  readonly picture: Raster;
  readonly uncertainty?: Raster;
  readonly method: GridMethod;
  readonly parameters: DenoiseParameters;
  readonly sweeps: number;
  readonly updates: number;
  readonly warnings: readonly string[];
  readonly seconds: number;
}

export type DenoiseRun = GridRun<DenoiseParameters, DenoiseSettings, DenoiseMeasures>;

type Subject = BinarySubject | GreySubject;

/** Past this many pixels, `denoise` keeps only one channel of a colour picture on the device at a time. */
const CHANNELS_TOGETHER = 2 ** 24;

/** Checks a call, and decides what kind of picture it has. */
export function subjectOf(picture: Bitmap, setup: DenoiseSetup, spread: boolean): Subject {
  const raster = rasterOf('the image', picture);
  const clean = setup.clean && rasterOf('the clean image', setup.clean, raster);
  const mask = setup.mask && rasterOf('the mask', setup.mask, raster);
  const forced = setup.binary ?? (setup.threshold === undefined ? undefined : true);
  const wantsGrey = forced === undefined ? GREY_NAMES.some((name) => setup[name] !== undefined) : !forced;
  const twoTone = wantsGrey || setup.threshold !== undefined ? undefined : twoToneOf(raster);
  checkSettings(setup, forced ?? twoTone !== undefined);
  if (twoTone) return { raster, twoTone, clean };
  if (forced) {
    const parted = thresholded(raster, setup.threshold);
    return { raster, twoTone: parted, threshold: parted.threshold, clean };
  }
  const missing = mask && missingOf(mask);
  if (missing?.includes(0) === false)
    throw new InputError('the mask is 0 everywhere, so no pixel of the image is known');
  return greySubject(raster, setup, { missing, spread, clean });
}

function wordsOf(subject: Subject): number {
  return subject.raster.width * subject.raster.height * ('twoTone' in subject ? 1 / 32 : subject.channels.length);
}

export function runOn(backend: Backend, subject: Subject, setup: DenoiseSetup, seed: number): Promise<DenoiseRun> {
  return startRun(backend, seed, () =>
    'twoTone' in subject ? binaryModel(backend, subject, setup, seed) : greyModel(backend, subject, setup, seed),
  );
}

/** A noisy picture to restore step by step, and to draw meanwhile. */
export async function openDenoise(picture: Bitmap, setup: DenoiseSetup = {}): Promise<DenoiseRun> {
  const subject = subjectOf(picture, setup, true);
  const seed = chooseSeed(setup.seed);
  return runOn(await openForGrid(setup, wordsOf(subject)), subject, setup, seed);
}

async function restore(
  subject: Subject,
  options: DenoiseOptions,
  seed: number,
): Promise<Omit<DenoiseResult, 'seconds'>> {
  const words = wordsOf(subject);
  const work = words * (options.sweeps ?? 50) * ('twoTone' in subject ? 15e-9 : 5e-9);
  return runForGrid(options, words, work, async (backend) => {
    const run = await runOn(backend, subject, options, seed);
    await run.finish(options);
    const { parameters, sweeps, updates } = run;
    const uncertainty = options.uncertainty ? await run.picture('uncertainty') : undefined;
    const measures = await run.measure();
    const picture = await run.picture();
    return given({
      picture,
      uncertainty,
      method: parameters.method,
      parameters,
      ...measures,
      sweeps,
      updates,
      ...run.origin,
    });
  });
}

/** The channels are independent, so this gives the very picture that `restore` would, in a third of the memory. */
export async function restoreByChannel(
  subject: GreySubject,
  options: DenoiseOptions,
  seed: number,
): Promise<Omit<DenoiseResult, 'seconds'>> {
  const { raster, original, clean } = subject;
  const sampled = options.uncertainty && options.temperature !== undefined;
  let map: Uint8Array | undefined = sampled ? new Uint8Array(3 * raster.width * raster.height) : undefined;
  const warnings: string[] = [];
  let result = { picture: raster, energy: 0, sweeps: 0, updates: 0 } as Omit<DenoiseResult, 'seconds'>;
  for (const channel of subject.channels) {
    const onProgress: Progress['onProgress'] = ({ fraction, sweeps }) =>
      options.onProgress?.({ fraction: (channel + fraction) / 3, sweeps });
    const part = await restore(
      { ...subject, raster: result.picture, channels: [channel], original: undefined, clean: undefined },
      { ...options, onProgress, uncertainty: sampled, backend: warnings.length > 0 ? 'cpu' : options.backend },
      seed,
    );
    warnings.push(...part.warnings);
    part.uncertainty?.data.forEach((value, pixel) => {
      (map as Uint8Array)[3 * pixel + channel] = value;
    });
    const sweeps = Math.max(result.sweeps, part.sweeps);
    result = { ...part, energy: result.energy + part.energy, sweeps, updates: result.updates + part.updates };
  }
  if (options.uncertainty) map ??= errorMap(result.picture, subject, options.noise);
  if (original) fromOpponent(result.picture, raster, original);
  return given({
    ...result,
    warnings,
    uncertainty: map && { ...raster, channels: 3, data: map },
    psnr: clean && psnr(result.picture, clean),
  });
}

/** Restores a binary, grey or colour picture. One with two values is binary. */
export async function denoise(picture: Bitmap, options: DenoiseOptions = {}): Promise<DenoiseResult> {
  const started = performance.now();
  const subject = subjectOf(picture, options, options.uncertainty === true && options.temperature !== undefined);
  if (options.uncertainty && (options.method ?? 'gibbs') !== 'gibbs') {
    throw new InputError(`only the method gibbs gives an uncertainty map, not ${options.method}`);
  }
  const seed = chooseSeed(options.seed);
  const apart = 'kind' in subject && subject.kind === 'colour' && picture.width * picture.height > CHANNELS_TOGETHER;
  const result = await (apart ? restoreByChannel(subject, options, seed) : restore(subject, options, seed));
  return { ...result, seconds: (performance.now() - started) / 1000 };
}
