/** The pictures of a call: checked on the host, and then sent to a device and looked at there. */
import type { JobShape } from '../backends/choice.ts';
import { type Tones, twoTonesOf } from './binary/tones.ts';
import type { ImageDevice } from './device/image-device.ts';
import { atDepthOf, type StoredPicture, upload } from './device/stored-picture.ts';
import { type SurveyedPicture, survey } from './device/survey.ts';
import { checkKindOfOptions, type DenoiseOptions, declaredBinary, priorOf } from './options.ts';
import { type CheckedPicture, checkedClean, checkedPicture, type Picture } from './picture.ts';

export interface DenoiseProblem {
  readonly picture: CheckedPicture;
  readonly clean?: CheckedPicture;
  readonly mask?: CheckedPicture;
  readonly options: DenoiseOptions;
}

export interface LoadedProblem extends DenoiseProblem {
  readonly device: ImageDevice;
  readonly input: SurveyedPicture;
  readonly truth?: SurveyedPicture;
  readonly isBinary: boolean;
  /** If it is binary because it has two colours. */
  readonly twoTones?: Tones;
}

export function denoiseProblem(given: Picture, options: DenoiseOptions): DenoiseProblem {
  const picture = checkedPicture('the image', given);
  const clean = options.clean && checkedClean(options.clean, picture);
  const mask = options.mask && checkedPicture('the mask', options.mask, picture);
  const binary = declaredBinary(options);
  if (binary !== undefined) checkKindOfOptions(options, binary);
  return { picture, clean, mask, options };
}

/** Uploads the pictures, and decides whether the noisy one is binary. */
export async function loadProblem(device: ImageDevice, problem: DenoiseProblem): Promise<LoadedProblem> {
  const { picture, clean, options } = problem;
  const input = await survey(device, upload(device.backend, picture), 'the image');
  const truth = clean && (await survey(device, upload(device.backend, clean), 'the clean image'));
  const binary = declaredBinary(options);
  const twoTones = binary === false || options.threshold !== undefined ? undefined : twoTonesOf(input, picture);
  const isBinary = binary ?? twoTones !== undefined;
  checkKindOfOptions(options, isBinary);
  return { ...problem, device, input, truth, isBinary, twoTones };
}

/** Brings a restored picture to the host, at the depth of the noisy one, and frees it. */
export async function takeRestored(
  { device, picture }: LoadedProblem,
  restored: StoredPicture,
): Promise<CheckedPicture> {
  return { ...picture, data: atDepthOf(picture.data, await device.takeSamples(restored)) };
}

export async function takeMap(device: ImageDevice, map: StoredPicture): Promise<CheckedPicture> {
  return { width: device.width, height: device.height, channels: map.channels, data: await device.takeSamples(map) };
}

/**
 * The backend is chosen before the picture has been looked at, so a few pixels tell whether it is likely to be binary.
 */
function seemsBinary({ picture: { data, channels, width, height }, options }: DenoiseProblem): boolean {
  const pixelAt = (i: number): number => Math.floor(((i * Math.SQRT2) % 1) * width * height);
  return (
    declaredBinary(options) ?? new Set(Array.from({ length: 256 }, (_, i) => data[pixelAt(i) * channels])).size <= 2
  );
}

/** About how large the job is: the words of its state, the seconds that it takes one core, and its shape on a GPU. */
export function sizeOf(problem: DenoiseProblem): { words: number; coreSeconds: number; shape: JobShape } {
  const { picture, options } = problem;
  const samples = picture.width * picture.height * (picture.channels < 3 ? 1 : 3);
  const bytes = 2 * picture.data.byteLength;
  const sweeps = options.sweeps ?? 50;
  if (seemsBinary(problem)) {
    const words = (picture.width * picture.height) / 32;
    return {
      words,
      coreSeconds: 15e-9 * words * sweeps + 5e-9 * samples,
      shape: { bytes, kernels: 9, dispatches: 4 * sweeps },
    };
  }
  if (priorOf(options) === 'pairwise') {
    return {
      words: samples,
      coreSeconds: 5e-9 * samples * sweeps,
      shape: { bytes, kernels: 10, dispatches: 2 * sweeps },
    };
  }
  // Even a small picture keeps several threads busy with its patches.
  return {
    words: 16 * samples,
    coreSeconds: 2e-6 * samples + Math.min(1.5, 3e-6 * samples),
    shape: { bytes, kernels: 12, dispatches: 1500 },
  };
}
