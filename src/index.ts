/** The public API, for Node and for browsers. */
export { type BackendOptions, type Devices, devices } from './backends/open.ts';
export * from './drawing/index.ts';
export * from './exact/index.ts';
export * from './formats/index.ts';
export {
  type CaseBatch,
  type Cases,
  csvCell,
  csvLine,
  readCases,
  type TableForm,
  type TableOptions,
  type TableSource,
} from './formats/tables/cases.ts';
export * from './images/index.ts';
export * from './lattice/index.ts';
export * from './learning/index.ts';
export { DeviceError, ImpossibleEvidenceError, InputError, NoAnswerError } from './model/errors.ts';
export { type Evidence, type Observation, variableNamed } from './model/evidence.ts';
export * from './model/index.ts';
export type { Moments } from './model/problem.ts';
export type { DynamicNetwork, Field, Model, Network, Schema, StaticModel, Variable } from './model/types.ts';
export * from './query/index.ts';
export type { JobOptions, JobProgress } from './runtime/options.ts';
export type { JobDiagnostics, JobResult } from './runtime/result.ts';
export * from './temporal/index.ts';

// TypeScript 6 has WebGPU in its DOM library, and @webgpu/types conflicts with that. These names merge with either,
// and stand in where a user has neither.
declare global {
  interface GPUBuffer {}
  interface GPUCanvasContext {}
  interface GPUDevice {}
}
