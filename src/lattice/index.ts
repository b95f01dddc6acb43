/** The public part of lattices: the Ising model, Potts segmentation, and runs that can be stepped and drawn. */
export type { View, Viewport } from './draw.ts';
export { type IsingPoint, type IsingResult, type IsingRun, type IsingScan, ising, openIsing } from './ising/ising.ts';
export type { IsingMeasures, IsingParameters } from './ising/ising-model.ts';
export type { IsingOptions, IsingScanOptions, IsingSetup } from './ising/ising-options.ts';
export { onsager } from './ising/onsager.ts';
export type { Lattice } from './lattice.ts';
export { type PottsGrid, type Segmentation, type SegmentOptions, segment } from './potts/segment.ts';
export { type Bitmap, checkPictureSize, type Raster } from './raster.ts';
export type { GridRun } from './run.ts';
export { describeLattice, drawScan } from './scan/draw-scan.ts';
export type { IsingFigures } from './scan/figures.ts';
export type { GridMethod } from './schedule.ts';
