/** Learning from data. The work is loaded on first use, so that other commands start without it. */
import type { Model, Schema } from '../model/types.ts';
import type { Data } from './data/dataset.ts';
import type { FitOptions, FitResult } from './fit.ts';
import type { LearnOptions, LearnResult } from './learn.ts';
import type { ScoreOptions, ScoreResult } from './scoring/score.ts';

export type { Unseen } from './estimators/coverage.ts';
export type { LearningProgress } from './options.ts';
export type { TargetScore } from './scoring/predictions.ts';
export type { Arc } from './structure/constraints.ts';
export type { Data, FitOptions, FitResult, LearnOptions, LearnResult, ScoreOptions, ScoreResult };

/** The model with its parameters estimated from data: one case a row, or for a dynamic network one time step. */
export async function fit<M extends Model>(model: M, data: Data, options: FitOptions = {}): Promise<FitResult<M>> {
  const { fitModel } = await import('./fit.ts');
  return (await fitModel(model, data, options)) as FitResult<M>;
}

/** A Bayesian network with a variable for each column, its arcs and parameters chosen to explain the data. */
export async function learn(data: Data, options: LearnOptions = {}): Promise<LearnResult> {
  const { learnNetwork } = await import('./learn.ts');
  return learnNetwork(data, options);
}

/** The log likelihood of the data under a model, and how well each target is predicted from the rest of its row. */
export async function score<S extends Schema>(
  model: Model<S>,
  data: Data,
  options: ScoreOptions<NoInfer<S>> = {},
): Promise<ScoreResult> {
  const { scoreModel } = await import('./scoring/score.ts');
  return scoreModel(model, data, options as ScoreOptions);
}
