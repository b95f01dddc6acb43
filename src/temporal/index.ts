/** The public API of dynamic networks. */
export { SERIES_METHODS, type SeriesOptions, type SeriesProgress } from './options.ts';
export type { Observations } from './readings.ts';
export {
  type DecodeResult,
  type Path,
  pathAt,
  type SeriesDiagnostics,
  type SeriesResult,
  type SeriesSummary,
} from './results.ts';
export { type Sheet, type StepMoments, stepAt, type TimeStep } from './sheet.ts';
export { type Simulation, simulate } from './simulate.ts';
export { decode, filter, filterStream, predict, smooth } from './tasks.ts';
