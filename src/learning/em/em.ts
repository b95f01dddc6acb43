/** Estimates the parameters of all families: at once from complete data, and otherwise by EM from one start or more. */
import { seededRandom } from '../../math/random.ts';
import { totalWeight } from '../data/dataset.ts';
import type { FamilyData } from '../data/families.ts';
import { type FamilyFit, fitComplete, logLikelihoodOf } from '../estimators/family-fit.ts';
import type { FitOptions } from '../fit.ts';
import type { LearningContext } from '../options.ts';
import { EmRun, type EmSettings, isSampled, type ParameterEstimate, planEStep } from './em-run.ts';
import { findMissingComponents } from './missing-components.ts';
import { bestStart, randomStart, relabel, someComponents, trialIterations } from './starts.ts';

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
  const components = await findMissingComponents(data, context);
  if (components.length === 0) return fitCompleteData(fits);
  const { tolerance = 1e-6, maxIterations = 1000, startFraction = 0 } = options;
  const random = seededRandom(context.seed);
  let done = 0;
  const settings: EmSettings = {
    dataName: data.name,
    fits,
    options,
    minGain: tolerance * totalWeight(data),
    maxIterations,
    hasUserPrior: options.priorWeight !== undefined,
    random,
    context,
    onIteration() {
      const total = maxIterations + (restarts > 0 ? trialIterations(restarts) + maxIterations : 0);
      done++;
      context.report({ stage: 'fitting', done, total, fraction: startFraction + ((1 - startFraction) * done) / total });
    },
  };
  const plan = planEStep(components, settings);
  const hiddenParents = fits.flatMap(({ family }) => family.variables.slice(0, -1).filter(({ hidden }) => hidden));
  const restarts =
    hiddenParents.length > 0 ? (options.restarts ?? DEFAULT_RESTARTS[isSampled(plan) ? 'sampled' : 'exact']) : 0;
  const start = fits.map((fit) =>
    fit.fixed ? fit.family.node : fit.estimator.initialise(fitComplete(fit), random, false),
  );
  const own = new EmRun(settings, plan, start);
  await own.advanceTo(maxIterations);
  if (restarts === 0) return own.estimate;

  const some = someComponents(components);
  const trialPlan = some === components ? plan : planEStep(some, settings);
  const trials = Array.from(
    { length: restarts },
    () => new EmRun(settings, trialPlan, randomStart(fits, own.start, random)),
  );
  const found = await bestStart(trials);
  // A parameter that the trials had no case for must not start at 0.
  const revived = fits.map(({ estimator, fixed }, f) =>
    fixed ? found[f] : (estimator.zeros?.revive(found[f], own.start[f]) ?? found[f]),
  );
  const other = new EmRun(
    settings,
    plan,
    settings.hasUserPrior && options.priorWeight !== 0 ? revived : relabel(fits, revived),
  );
  // The model's own start keeps the meaning of the hidden variables, so another must be clearly better. That takes
  // more where the likelihood is only estimated, or where no relabelling can restore a continuous variable's scale.
  const isClose = !isSampled(plan) && hiddenParents.some(({ states }) => states.length > 0);
  const toBeat = own.objective + (isClose ? 1 : 1 + Math.log(data.lines.length));
  await other.advanceTo(maxIterations, toBeat);
  return (other.objective > toBeat ? other : own).estimate;
}
