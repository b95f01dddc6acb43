/** Estimates the parameters of all families: at once from complete data, and otherwise by EM from one start or more. */
import { seededRandom } from '../../math/random.ts';
import { totalWeight } from '../data/dataset.ts';
import type { FamilyData } from '../data/families.ts';
import { type FamilyFit, fitComplete, logLikelihoodOf } from '../estimators/family-fit.ts';
import type { FitOptions } from '../fit.ts';
import type { LearningContext } from '../options.ts';
import { EmRun, type EmSettings, isSampled, type ParameterEstimate, planEStep } from './em-run.ts';
import { findMissingComponents } from './missing-components.ts';
import { MIN_KERNEL_TOLERANCE, RowEStep } from './rows.ts';
import { hiddenGroupsOf, restart, restartIterations } from './starts.ts';

export interface EmOptions extends FitOptions {
  /** The fraction of the whole job that is done when EM starts. */
  readonly startFraction?: number;
}

/** Sampled inference gets fewer, since each of its iterations costs as much as hundreds of exact ones. */
const DEFAULT_RESTARTS = { exact: 8, sampled: 2 };

/** If no missing cell matters, one M-step is the answer. */
function fitCompleteData(fits: readonly FamilyFit[]): ParameterEstimate {
  const nodes = fits.map(fitComplete);
  const logLikelihood = logLikelihoodOf(fits, nodes, 'complete');
  const statistics = fits.map((fit) => fit.complete);
  return { nodes, logLikelihood, statistics, history: [], inference: 'none', failures: [] };
}

export async function estimateParameters(
  data: FamilyData,
  fits: readonly FamilyFit[],
  options: EmOptions,
  context: LearningContext,
): Promise<ParameterEstimate> {
  const { tolerance = 1e-6, maxIterations = 1000, startFraction = 0 } = options;
  // Several groups of hidden variables are restarted one at a time, each on its own components.
  const takesRows = tolerance >= MIN_KERNEL_TOLERANCE && hiddenGroupsOf(fits, options.restarts ?? 1).length < 2;
  const byRows = takesRows ? RowEStep.of(data, context) : undefined;
  const components = byRows ? [] : await findMissingComponents(data, context);
  if (!byRows && components.length === 0) return fitCompleteData(fits);
  const random = seededRandom(context.seed);
  let done = 0;
  const settings: EmSettings = {
    dataName: data.name,
    rows: data.lines.length,
    fits,
    options,
    minGain: tolerance * totalWeight(data),
    maxIterations,
    random,
    context,
    onIteration() {
      done++;
      context.report({ stage: 'fitting', done, total, fraction: startFraction + ((1 - startFraction) * done) / total });
    },
  };
  const plan = { ...planEStep(components, settings), byRows };
  const groups = hiddenGroupsOf(fits, options.restarts ?? DEFAULT_RESTARTS[isSampled(plan) ? 'sampled' : 'exact']);
  const total = maxIterations + restartIterations(groups, maxIterations);
  const start = fits.map((fit) =>
    fit.fixed ? fit.family.node : fit.estimator.initialise(fitComplete(fit), random, false),
  );
  const own = new EmRun(settings, plan, start);
  return context.closeAfter(async () => {
    await own.advanceTo(maxIterations);
    const { estimate } = await restart({ settings, components, plan }, groups, own);
    const { backend, adapter, warnings } = context.result('em');
    return byRows ? { ...estimate, sampling: { backend, adapter, warnings } } : estimate;
  });
}
