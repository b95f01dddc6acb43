/** The public part of lattices: the Ising model, Potts segmentation, and runs that can be stepped and drawn. */
export type { View, Viewport } from './draw.ts';
export {
  type IsingOptions,
  type IsingResult,
  type IsingRun,
  type IsingSetup,
  ising,
  openIsing,
} from './ising/ising.ts';
export type { IsingMeasures, IsingParameters } from './ising/ising-model.ts';
export type { Lattice } from './lattice.ts';
export { type PottsGrid, type Segmentation, type SegmentOptions, segment } from './potts/segment.ts';
export { type Bitmap, checkPictureSize, type Raster } from './raster.ts';
export type { GridRun } from './run.ts';
export type { GridMethod } from './schedule.ts';
