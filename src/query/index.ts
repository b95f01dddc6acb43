/** The public part of questions to a static model. */
export type { CaseColumn } from '../cases/columns.ts';
export {
  type AnswerBatch,
  type ColumnAnswers,
  type ColumnOptions,
  queryBatches,
  queryColumns,
} from './case-columns.ts';
export { type CaseResult, type CasesOptions, type CasesProgress, queryCases } from './cases.ts';
export { EXPLAIN_METHODS, type ExplainOptions, type ExplainResult, explain } from './explain.ts';
export { METHODS, type Method, type RunOptions } from './options.ts';
export { estimates, type Progress, type QueryOptions, query } from './query.ts';
export type { Question } from './question.ts';
export type { Diagnostics, JointPosterior, QueryResult } from './result.ts';
export { SAMPLE_METHODS, type SampleBatch, type SampleOptions, sample } from './sample.ts';
export { merge } from './shards.ts';
