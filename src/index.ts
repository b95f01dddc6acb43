export type { BackendOptions } from './backends/backend.ts';
export {
  type CaseBatch,
  type Cases,
  caseFindings,
  csvCell,
  csvLine,
  readCases,
  type TableOptions,
  type TableSource,
} from './formats/cases.ts';
export { DeviceError, ImpossibleEvidenceError, InputError, NoAnswerError } from './model/errors.ts';
export type { Evidence, Observation } from './model/evidence.ts';
export type { Moments } from './model/problem.ts';
export type { DynamicNetwork, Field, Model, Network, Schema, StaticModel, Variable } from './model/types.ts';
export * from './formats/index.ts';
export * from './model/index.ts';
