export { type DenoiseOptions, type DenoiseResult, type DenoiseRun, denoise, openDenoise } from './denoise.ts';
export type { View, Viewport } from './draw.ts';
export {
  type IsingMeasures,
  type IsingOptions,
  type IsingParameters,
  type IsingResult,
  type IsingRun,
  type IsingSetup,
  ising,
  openIsing,
} from './ising.ts';
export type { Lattice } from './lattice.ts';
export { type Bitmap, checkPictureSize, psnr, type Raster } from './picture.ts';
export { type PottsGrid, type Segmentation, type SegmentOptions, segment } from './potts.ts';
export type { GridRun } from './run.ts';
export type { DenoiseMeasures, DenoiseParameters, DenoiseSettings, DenoiseSetup } from './settings.ts';
export type { GridMethod } from './stepper.ts';
