/** The options and the progress that `fit` and `learn` share. */
import type { RunContext } from '../runtime/context.ts';
import { JOB_OPTIONS, type JobOptions, type JobProgress, type OptionChecks, option } from '../runtime/options.ts';

export interface LearningProgress extends JobProgress {
  readonly stage: 'reading' | 'searching' | 'fitting';
  /** Rows read, restarts made in all searches, or iterations of EM. */
  readonly done: number;
  /** The limit of `done`, which is unknown while reading. */
  readonly total?: number;
}

export type LearningContext = RunContext<LearningProgress>;

export interface LearningOptions extends JobOptions<LearningProgress> {
  /** What messages call the data. */
  readonly name?: string;
  /** The column that holds the log of each row's weight. The one that `sample` writes is found without this, unless it is false. */
  readonly logWeights?: string | false;
  /** EM ends when an iteration gains no more log likelihood than this for each row. Default 1e-6. */
  readonly tolerance?: number;
  /** Default 1,000. */
  readonly maxIterations?: number;
  /** The draws for each group of missing cells that exact inference cannot handle. */
  readonly samples?: number;
}

export const LEARNING_OPTIONS: OptionChecks<LearningOptions> = {
  name: option.text,
  logWeights: option.that('the name of a column, or false', (value) => value === false || typeof value === 'string'),
  tolerance: option.number('the tolerance', 0),
  maxIterations: option.integer('the most iterations', 1),
  samples: option.integer('the number of samples', 1, 1e6),
  ...JOB_OPTIONS,
};
