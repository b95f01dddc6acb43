import type { BackendOptions } from '../backends/backend.ts';
import type { GridModel } from '../lattice/run.ts';
import { GRID_METHODS, type GridMethod, MAX_SWEEPS } from '../lattice/stepper.ts';
import { checkChoice, checkInteger, checkNumber } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import type { Bitmap } from './picture.ts';

export interface MethodOptions {
  /**
   * `gibbs` (the default) averages samples, `anneal` seeks the lowest energy, and `icm` descends to a local minimum.
   */
  readonly method?: GridMethod;
  /** For `gibbs` and `anneal`. The default depends on the size of the grid. */
  readonly sweeps?: number;
  /** What `gibbs` samples at, and where `anneal` starts to cool. */
  readonly temperature?: number;
}

/** What can be changed while a picture is being denoised. Parameters that are not given are estimated. */
export interface DenoiseSettings extends MethodOptions {
  /** Binary: E = h Σ x − β Σ x x′ − η Σ x y, with white = +1. */
  readonly h?: number;
  readonly beta?: number;
  readonly eta?: number;
  /** Grey and colour: E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate). */
  readonly lambda?: number;
  /**
   * λ for two colour differences; `lambda` is then for brightness. Given alone, `lambda` is for red, green and blue.
   */
  readonly chroma?: number;
  readonly power?: 1 | 2;
  readonly truncate?: number | null;
  /** The deviation of the noise in levels, from which λ follows. */
  readonly noise?: number;
}

export interface DenoiseSetup extends DenoiseSettings, BackendOptions {
  /** Black where the picture's pixels are missing. */
  readonly mask?: Bitmap;
  /** The picture without noise, to measure the result against. */
  readonly clean?: Bitmap;
  /** Treats the picture as black and white, or as grey, however many values it has. */
  readonly binary?: boolean;
  /** The lowest level that is white; it implies `binary`. */
  readonly threshold?: number;
  readonly seed?: number;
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

const BINARY_NAMES = ['h', 'beta', 'eta', 'threshold'] as const;
export const GREY_NAMES = ['lambda', 'chroma', 'power', 'truncate', 'noise', 'mask'] as const;

export function checkMethod({ method, sweeps, temperature }: MethodOptions): void {
  checkChoice('method', method, GRID_METHODS);
  checkInteger('sweeps', sweeps, 1, MAX_SWEEPS);
  checkNumber('the temperature', temperature, 0, 1e9);
}

export function checkSettings(settings: DenoiseSetup, binary: boolean): void {
  checkMethod(settings);
  checkNumber('h', settings.h, -1e6, 1e6);
  for (const name of ['beta', 'eta', 'lambda', 'chroma'] as const) checkNumber(name, settings[name], 0, 1e6);
  checkInteger('power', settings.power, 1, 2);
  checkNumber('truncate', settings.truncate ?? undefined, 0);
  checkNumber('the noise', settings.noise, 0, 255);
  checkInteger('the threshold', settings.threshold, 1, 255);
  const misplaced = (binary ? GREY_NAMES : BINARY_NAMES).find((name) => settings[name] !== undefined);
  if (misplaced === undefined) return;
  if (binary) throw new InputError(`${misplaced} is for grey and colour images, and this one is taken as binary`);
  const rival = GREY_NAMES.find((name) => settings[name] !== undefined);
  throw new InputError(
    rival === undefined
      ? `${misplaced} is for binary images, and this one is taken as grey or colour; the option "binary" makes it black and white`
      : `${misplaced} is for binary images and ${rival} for grey and colour ones; give only one kind`,
  );
}
