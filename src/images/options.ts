/** The options of denoising and their checks, and the parameters and measures that it reports. */
import type { Bitmap } from '../lattice/raster.ts';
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
  /** The deviation of the noise in levels, from which λ follows. */
  readonly noise?: number;
}

export interface DenoiseSetup extends DenoiseSettings, SeededOptions {
  /** Black where the picture's pixels are missing. */
  readonly mask?: Bitmap;
  /** The picture without noise, to measure the result against. */
  readonly clean?: Bitmap;
  /** Treats the picture as black and white, or as grey, however many values it has. */
  readonly binary?: boolean;
  /** The lowest level that is white; it implies `binary`. */
  readonly threshold?: number;
}

export interface DenoiseOptions extends DenoiseSetup, JobOptions<SweepProgress> {
  /** Also returns a map of how far the result of `gibbs` may be from the truth. */
  readonly uncertainty?: boolean;
}

export type DenoiseParameters = { readonly method: GridMethod; readonly temperature?: number } & (
  | {
      readonly kind: 'binary';
      readonly h: number;
      readonly beta: number;
      readonly eta: number;
      /** The estimated share of pixels that the noise flipped, if anything had to be estimated. */
      readonly flipRate?: number;
      readonly threshold?: number;
    }
  | {
      readonly kind: 'grey' | 'colour';
      readonly lambda: number;
      readonly chroma?: number;
      readonly power: 1 | 2;
      readonly truncate: number | null;
      readonly noise: number;
    }
);

export interface DenoiseMeasures {
  readonly energy: number;
  /** Given the clean picture: the share of binary pixels that are right, or else the PSNR in decibels. */
  readonly accuracy?: number;
  readonly psnr?: number;
}

export type DenoiseModel = GridModel<DenoiseParameters, DenoiseSettings, DenoiseMeasures>;

const SETTINGS_OPTIONS: OptionChecks<DenoiseSettings> = {
  ...GRID_METHOD_OPTIONS,
  h: option.number('h', -1e6, 1e6),
  beta: option.number('beta', 0, 1e6),
  eta: option.number('eta', 0, 1e6),
  lambda: option.number('lambda', 0, 1e6),
  chroma: option.number('chroma', 0, 1e6),
  power: option.integer('power', 1, 2),
  truncate: (value: number | null) => checkNumber('truncate', value ?? undefined, 0),
  noise: option.number('the noise', 0, 255),
};

export const DENOISE_OPTIONS: OptionChecks<DenoiseOptions> = {
  ...SETTINGS_OPTIONS,
  mask: option.checkedOnUse,
  clean: option.checkedOnUse,
  binary: option.boolean,
  threshold: option.integer('the threshold', 1, 255),
  uncertainty: option.boolean,
  ...JOB_OPTIONS,
};

const BINARY_ONLY = ['h', 'beta', 'eta', 'threshold'] as const;
const GREY_ONLY = ['lambda', 'chroma', 'power', 'truncate', 'noise', 'mask'] as const;

/** The name of an option that was given and is only for grey and colour pictures. */
export function firstGreyOption(setup: DenoiseSetup): string | undefined {
  return GREY_ONLY.find((name) => setup[name] !== undefined);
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
