/** `fit`: the parameters of a given structure, from the counts of complete data or else by EM. */
import { InputError, quoteSome } from '../model/errors.ts';
import { variableIndex } from '../model/evidence.ts';
import type { DynamicNetwork, Model, Network } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import type { JobDiagnostics, JobResult } from '../runtime/result.ts';
import type { Data, Dataset } from './data/dataset.ts';
import { familyDataOf, withNodes } from './data/families.ts';
import { withPlausiblePast } from './data/past.ts';
import { readDataset } from './data/read-dataset.ts';
import { type EmOptions, estimateParameters } from './em/em.ts';
import { gaussianWarnings, type Unseen, unseenOf, zeroWarnings } from './estimators/coverage.ts';
import { familyFitsOf } from './estimators/family-fit.ts';
import { LEARNING_OPTIONS, type LearningContext, type LearningOptions } from './options.ts';

export interface FitOptions extends LearningOptions {
  /** How many cases each row of the model's own distributions counts for. 0 gives maximum likelihood. */
  readonly priorWeight?: number;
  /** Variables that the data has no column for. */
  readonly hidden?: readonly string[];
  /** For a dynamic network, the column that tells several series apart. */
  readonly series?: string;
  /** With a hidden variable, the random starts that EM tries besides the model's own numbers. Default 8, or 2 if it samples. */
  readonly restarts?: number;
}

const FIT_OPTIONS: OptionChecks<FitOptions> = {
  priorWeight: option.number('the prior weight', 0, 1e15),
  hidden: option.names,
  series: option.text,
  restarts: option.integer('the number of restarts', 0, 1e4),
  ...LEARNING_OPTIONS,
};

/** The first two are those of `fit`, and the others of `learn`. */
type LearningMethod = 'complete-data' | 'em' | 'tabu-search' | 'structural-em';

/** `backend` and `adapter` say where sampled inference drew its samples. All else runs on the CPU. */
export interface FitResult<M = Network | DynamicNetwork> extends JobResult<LearningMethod> {
  readonly model: M;
  readonly rows: number;
  /** Of the observed cells under the fitted model, as a natural log. */
  readonly logLikelihood: number;
  /** How missing cells were handled. */
  readonly inference: 'none' | 'exact' | 'sampled';
  /** The log likelihood after each iteration of EM. With a `priorWeight`, it includes that of the pseudo-counts. */
  readonly history: readonly number[];
  readonly diagnostics: JobDiagnostics;
  readonly unseen: readonly Unseen[];
}

export async function fitDataset<M extends Network | DynamicNetwork>(
  model: M,
  dataset: Dataset,
  options: EmOptions,
  context: LearningContext,
): Promise<FitResult<M>> {
  const data = withPlausiblePast(familyDataOf(model, dataset));
  const fits = await familyFitsOf(data, options.priorWeight, context);
  const estimate = await estimateParameters(data, fits, options, context);
  const { nodes, logLikelihood, inference, history, failures, sampling } = estimate;
  const warnings = [
    ...data.warnings,
    ...gaussianWarnings(fits, estimate, options.priorWeight),
    ...zeroWarnings(fits, estimate),
  ];
  const named = new Set(options.hidden?.map((name) => variableIndex(model, name)));
  const empty = model.variables.filter((_, v) => data.families[v].child.hidden && !named.has(v));
  if (empty.length > 0) {
    warnings.push(`columns with no value are taken as hidden: ${quoteSome(empty.map(({ name }) => name))}`);
  }
  return {
    model: withNodes(model, nodes),
    rows: dataset.lines.length,
    logLikelihood,
    inference,
    history,
    diagnostics: { converged: failures.length === 0 },
    unseen: unseenOf(fits, estimate),
    ...context.result(inference === 'none' ? 'complete-data' : 'em'),
    ...sampling,
    warnings: [...warnings, ...failures, ...(sampling?.warnings ?? [])],
  };
}

export async function fitModel(model: Model, data: Data, options: FitOptions): Promise<FitResult> {
  checkOptions('fit', options, FIT_OPTIONS);
  if (model.kind === 'field') {
    throw new InputError(`${model.name} is a Markov field; fit takes a Bayesian or a dynamic network`);
  }
  if (options.series !== undefined && model.kind !== 'dynamic') {
    throw new InputError(`${model.name} is not dynamic, so its data has no series`);
  }
  if (typeof options.logWeights === 'string' && model.kind === 'dynamic') {
    throw new InputError(`${model.name} is dynamic, and the steps of a series have no weights`);
  }
  const context: LearningContext = new RunContext(options);
  const dataset = await readDataset(model, data, options, context);
  context.restartClock();
  return fitDataset(model, dataset, options, context);
}
