export type { SeriesDiagnostics } from './engine.ts';
export { SERIES_METHODS, type SeriesOptions } from './options.ts';
export { type DecodeResult, type Path, pathAt, type SeriesResult, type SeriesSummary } from './results.ts';
export type { Observations } from './series.ts';
export { type Sheet, type StepMoments, stepAt, type TimeStep } from './sheet.ts';
export { type Simulation, simulate } from './simulate.ts';
export { decode, filter, filterStream, predict, smooth } from './tasks.ts';
