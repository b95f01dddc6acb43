/** The options of denoising and their checks, and the parameters and measures that it reports. */
import type { GridModel } from '../lattice/run.ts';
import { GRID_METHOD_OPTIONS, type GridMethod, type GridMethodOptions } from '../lattice/schedule.ts';
import type { SweepProgress } from '../lattice/stepper.ts';
import { checkNumber } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import {
  checkOptions,
  JOB_OPTIONS,
  type JobOptions,
  type OptionChecks,
  option,
  type SeededOptions,
} from '../runtime/options.ts';
import type { NoiseReport } from './noise/estimate.ts';
import type { CheckedPicture, Picture } from './picture.ts';

const PRIORS = ['patches', 'pairwise'] as const;
export type ImagePrior = (typeof PRIORS)[number];

/** What can be changed while a picture is being denoised. Parameters that are not given are estimated. */
export interface DenoiseSettings extends GridMethodOptions {
  /** Binary: E = h Σ x − β Σ x x′ − η Σ x y, with white = +1. */
  readonly h?: number;
  readonly beta?: number;
  readonly eta?: number;
  /** Grey and colour: E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate). */
  readonly lambda?: number;
  /** λ for the colour differences; `lambda` is then for brightness. Alone, `lambda` is for red, green and blue. */
  readonly chroma?: number;
  readonly power?: 1 | 2;
  readonly truncate?: number | null;
  /** The deviation of the noise, in the units of the picture's samples. */
  readonly noise?: number;
}

export interface DenoiseSetup extends DenoiseSettings, SeededOptions {
  /** For grey and colour. The default is `patches`, unless a method or a setting other than `noise` is given. */
  readonly prior?: ImagePrior;
  /** False keeps the patch prior from replacing dead pixels, salt and pepper, and other impulses. */
  readonly impulses?: boolean;
  /** Black where the picture's pixels are missing. */
  readonly mask?: Picture;
  /** The picture without noise, to measure the result against. */
  readonly clean?: Picture;
  /** Treats the picture as black and white, or as grey, however many values it has. */
  readonly binary?: boolean;
  /** The lowest sample that is white; it implies `binary`. */
  readonly threshold?: number;
}

export interface DenoiseOptions extends DenoiseSetup, JobOptions<SweepProgress> {
  /** Also returns a map of how far the result may be from the truth. `anneal` and `icm` have none. */
  readonly uncertainty?: boolean;
}

/** The parameters of a field whose cliques are pairs of pixels, which can be stepped. */
export type FieldParameters = { readonly method: GridMethod; readonly temperature?: number } & (
  | {
      readonly kind: 'binary';
      readonly h: number;
      readonly beta: number;
      readonly eta: number;
      /** The estimated share of pixels that the noise flipped, if anything had to be estimated. */
      readonly flipRate?: number;
      /** The lowest sample that was taken as white. In uneven light it is the median, and has a range. */
      readonly threshold?: number;
      readonly thresholdRange?: readonly [number, number];
    }
  | {
      readonly kind: 'grey' | 'colour';
      readonly prior: 'pairwise';
      readonly lambda: number;
      readonly chroma?: number;
      readonly power: 1 | 2;
      readonly truncate: number | null;
      readonly noise: number;
    }
);

export interface PatchParameters extends NoiseReport {
  readonly kind: 'grey' | 'colour';
  readonly prior: 'patches';
  readonly method: 'em';
  /** The pixels in which an impulse was replaced. */
  readonly impulses?: number;
}

export type DenoiseParameters = FieldParameters | PatchParameters;

export interface DenoiseMeasures {
  readonly energy: number;
  /** Given the clean picture: the share of binary pixels that are right, or else the PSNR in decibels. */
  readonly accuracy?: number;
  readonly psnr?: number;
}

export type DenoiseModel = GridModel<FieldParameters, DenoiseSettings, DenoiseMeasures>;

/** What every way of restoring a picture gives. */
export interface Restoration extends DenoiseMeasures {
  /** With the channels, the alpha and the depth of the noisy picture. */
  readonly picture: CheckedPicture;
  readonly uncertainty?: CheckedPicture;
  readonly parameters: DenoiseParameters;
  /** Under the patch prior, these are the rounds of EM and the patches that were scored. */
  readonly sweeps: number;
  readonly updates: number;
}

const SETTINGS_OPTIONS: OptionChecks<DenoiseSettings> = {
  ...GRID_METHOD_OPTIONS,
  h: option.number('h', -1e6, 1e6),
  beta: option.number('beta', 0, 1e6),
  eta: option.number('eta', 0, 1e6),
  lambda: option.number('lambda', 0, 1e6),
  chroma: option.number('chroma', 0, 1e6),
  power: option.integer('power', 1, 2),
  truncate: (value: number | null) => checkNumber('truncate', value ?? undefined, 0),
  noise: option.number('the noise', 0, 1e30),
};

export const DENOISE_OPTIONS: OptionChecks<DenoiseOptions> = {
  ...SETTINGS_OPTIONS,
  prior: option.choice('prior', PRIORS),
  impulses: option.boolean,
  mask: option.checkedOnUse,
  clean: option.checkedOnUse,
  binary: option.boolean,
  threshold: option.number('the threshold', -1e30, 1e30),
  uncertainty: option.boolean,
  ...JOB_OPTIONS,
};

const BINARY_ONLY = ['h', 'beta', 'eta', 'threshold'] as const;
const GREY_ONLY = ['lambda', 'chroma', 'power', 'truncate', 'noise', 'mask', 'prior', 'impulses'] as const;
const PAIRWISE_ONLY = ['lambda', 'chroma', 'power', 'truncate', 'method', 'sweeps', 'temperature'] as const;

/** The name of an option that was given and is only for grey and colour pictures. */
function firstGreyOption(setup: DenoiseSetup): string | undefined {
  return GREY_ONLY.find((name) => setup[name] !== undefined);
}

/** Whether the options make the picture binary. If they do not say, its colours decide. */
export function declaredBinary(setup: DenoiseSetup): boolean | undefined {
  if (setup.binary !== undefined) return setup.binary;
  if (setup.threshold !== undefined) return true;
  return firstGreyOption(setup) === undefined ? undefined : false;
}

/** The prior of a grey or colour picture. Refuses an option that is for the other one. */
export function priorOf(setup: DenoiseSetup): ImagePrior {
  const forPairs = PAIRWISE_ONLY.find((name) => setup[name] !== undefined);
  const prior = setup.prior ?? (forPairs ? 'pairwise' : 'patches');
  if (prior === 'patches' && forPairs) throw new InputError(`${forPairs} is for the prior "pairwise", not "patches"`);
  if (prior === 'pairwise' && setup.impulses) throw new InputError('only the prior "patches" replaces impulses');
  return prior;
}

/** Refuses an option that is for the other kind of picture. */
export function checkKindOfOptions(setup: DenoiseSetup, binary: boolean): void {
  const forGrey = firstGreyOption(setup);
  const forBinary = BINARY_ONLY.find((name) => setup[name] !== undefined);
  if (binary && forGrey) {
    throw new InputError(`${forGrey} is for grey and colour images, and this one is taken as binary`);
  }
  if (binary || !forBinary) return;
  throw new InputError(
    forGrey
      ? `${forBinary} is for binary images and ${forGrey} for grey and colour ones; give only one kind`
      : `${forBinary} is for binary images, and this one is taken as grey or colour; the option "binary" makes it black and white`,
  );
}

/** Checks the argument of a run's `set`. */
export function checkChanges(changes: DenoiseSettings, binary: boolean): void {
  checkOptions('set', changes, SETTINGS_OPTIONS);
  checkKindOfOptions(changes, binary);
}

export function withoutUndefined<Members extends object>(members: Members): Members {
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as Members;
}
