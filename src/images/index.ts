export type { View, Viewport } from '../lattice/draw.ts';
export {
  type IsingMeasures,
  type IsingOptions,
  type IsingParameters,
  type IsingResult,
  type IsingRun,
  type IsingSetup,
  ising,
  openIsing,
} from '../lattice/ising/ising.ts';
export type { Lattice } from '../lattice/lattice.ts';
export { type PottsGrid, type Segmentation, type SegmentOptions, segment } from '../lattice/potts/potts.ts';
export type { GridRun } from '../lattice/run.ts';
export type { GridMethod } from '../lattice/stepper.ts';
export { type DenoiseOptions, type DenoiseResult, type DenoiseRun, denoise, openDenoise } from './denoise.ts';
export { type Bitmap, checkPictureSize, psnr, type Raster } from './picture.ts';
export type { DenoiseMeasures, DenoiseParameters, DenoiseSettings, DenoiseSetup } from './settings.ts';
