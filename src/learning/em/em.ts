/**
 * Expectation-maximisation. The E-step finds the expected sufficient statistics of the missing cells under the present
 * parameters, and the M-step fits each family to those, its complete cases and its pseudo-counts.
 */
import { seededRandom } from '../../math/random.ts';
import { NoAnswerError } from '../../model/errors.ts';
import type { Node } from '../../model/types.ts';
import { totalWeight } from '../data/dataset.ts';
import type { FamilyData } from '../data/families.ts';
import type { SufficientStatistics } from '../estimators/estimator.ts';
import { type FamilyFit, fitComplete } from '../estimators/family-fit.ts';
import type { FitOptions, FitResult } from '../fit.ts';
import type { LearningContext } from '../options.ts';
import { DiscreteEStep, isTractableDiscrete } from './discrete.ts';
import { type EStep, startEStep } from './e-step.ts';
import { expectGaussian, isTractableGaussian } from './gaussian.ts';
import { findMissingComponents, type MissingComponent } from './missing-components.ts';
import { ComponentSampler, expectSampled, type SamplingReport } from './sampled.ts';

export interface EmOptions extends FitOptions {
  /** The fraction of the whole job that is done when EM starts. */
  readonly startFraction?: number;
}

export interface ParameterEstimate extends Pick<FitResult, 'logLikelihood' | 'inference' | 'history'> {
  readonly nodes: readonly Node[];
  /** For each family, its real cases, counted or expected. */
  readonly statistics: readonly SufficientStatistics[];
  /** A warning for each diagnostic that failed. */
  readonly failures: readonly string[];
  readonly sampling?: SamplingReport;
}

/** A sampled component with fewer effective samples is degenerate. */
const MIN_EFFECTIVE_SAMPLES = 5;
const MAX_DEGENERATE_FRACTION = 0.1;
/** Samples are drawn again after 1, 3, 7, 15... iterations. Up to this one, their proposal is too rough to stop on. */
const LAST_ROUGH_ITERATION = 3;

/** The missing components, by the method of their E-step. */
interface EStepPlan {
  readonly discrete: readonly MissingComponent[];
  readonly gaussian: readonly MissingComponent[];
  readonly sampler: ComponentSampler;
}

function planEStep(components: readonly MissingComponent[], fits: readonly FamilyFit[], options: EmOptions): EStepPlan {
  const [discrete, gaussian, sampled]: MissingComponent[][] = [[], [], []];
  for (const component of components) {
    if (isTractableDiscrete(component)) discrete.push(component);
    else if (isTractableGaussian(component, fits)) gaussian.push(component);
    else sampled.push(component);
  }
  return { discrete, gaussian, sampler: new ComponentSampler(sampled, options) };
}

/** Returns the log likelihood of the components, and the fraction of the sampled ones that are degenerate. */
async function runEStep(
  step: EStep,
  { discrete, gaussian, sampler }: EStepPlan,
  dataName: string,
  context: LearningContext,
): Promise<{ logLikelihood: number; degenerateFraction: number }> {
  let logLikelihood = 0;
  const add = ({ line, weight }: MissingComponent, log: number, problem: string): void => {
    if (!Number.isFinite(log)) throw new NoAnswerError(`${dataName}:${line}: ${problem}`);
    logLikelihood += weight * log;
  };
  const discreteStep = new DiscreteEStep(step);
  for (const components of [discrete, gaussian]) {
    for (let i = 0; i < components.length; i++) {
      const log = components === discrete ? discreteStep.expect(components[i]) : expectGaussian(step, components[i]);
      add(components[i], log, 'the model gives this row probability 0');
      // Most components are so small that reading the clock for each would show.
      if (i % 64 === 0 && context.pauseIsDue) await context.pause();
    }
  }
  discreteStep.finish();
  let degenerate = 0;
  for (const draws of sampler.draws) {
    const { logProbability, effectiveSampleSize } = expectSampled(step, draws);
    add(draws.component, logProbability, 'no sample of the missing cells has any weight; try more samples');
    if (effectiveSampleSize < MIN_EFFECTIVE_SAMPLES) degenerate++;
    if (context.pauseIsDue) await context.pause();
  }
  return { logLikelihood, degenerateFraction: degenerate / Math.max(1, sampler.draws.length) };
}

function diagnoseDegeneracy(degenerateFraction: number): string[] {
  if (degenerateFraction <= MAX_DEGENERATE_FRACTION) return [];
  const groups = `${Math.round(100 * degenerateFraction)}% of the sampled groups of missing cells`;
  return [`for ${groups}, a few samples hold all the weight; try more samples`];
}

function logLikelihoodOf(fits: readonly FamilyFit[], nodes: readonly Node[], of: 'complete' | 'pseudoCounts'): number {
  return fits.reduce((sum, fit, f) => sum + (fit.fixed ? 0 : fit.estimator.logLikelihood(nodes[f], fit[of])), 0);
}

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
  const plan = planEStep(components, fits, options);
  const { tolerance = 1e-6, maxIterations = 1000, startFraction = 0 } = options;
  const minGain = tolerance * totalWeight(data);
  // The user's prior is part of the objective. The weak default one is not.
  const hasUserPrior = options.priorWeight !== undefined;
  const inference = plan.sampler.draws.length > 0 ? 'sampled' : 'exact';
  const random = seededRandom(context.seed);
  const history: number[] = [];
  let nodes = fits.map((fit) => (fit.fixed ? fit.family.node : fit.estimator.initialise(fitComplete(fit), random)));
  let latest: ParameterEstimate | undefined;
  for (let iteration = 0; ; iteration++) {
    const step = startEStep(fits, nodes);
    const redraws = inference === 'sampled' && Number.isInteger(Math.log2(iteration + 1));
    if (redraws) await plan.sampler.redraw(step, Math.floor(random() * 2 ** 32));
    const missing = await runEStep(step, plan, data.name, context);
    const logLikelihood = missing.logLikelihood + logLikelihoodOf(fits, nodes, 'complete');
    const objective = logLikelihood + (hasUserPrior ? logLikelihoodOf(fits, nodes, 'pseudoCounts') : 0);
    const statistics = fits.map(({ complete }, f) => complete.plus(step[f].expected));
    // The start is not the result of an M-step, so it is neither listed nor returned.
    if (iteration > 0) {
      const comparable = latest && !redraws && (inference === 'exact' || iteration > LAST_ROUGH_ITERATION);
      const gain = comparable ? objective - history[history.length - 1] : Infinity;
      // Close to the maximum, the default prior's pull can outweigh what is left to gain.
      if (latest && gain < 0 && !hasUserPrior) return latest;
      history.push(objective);
      const failures = diagnoseDegeneracy(missing.degenerateFraction);
      latest = { nodes, logLikelihood, statistics, history, inference, failures, sampling: plan.sampler.report };
      const fraction = startFraction + ((1 - startFraction) * iteration) / maxIterations;
      context.report({ stage: 'fitting', done: iteration, total: maxIterations, fraction });
      await context.pause();
      if (gain <= minGain) return latest;
      if (iteration === maxIterations) {
        const unfinished = `EM had not converged after ${iteration} iteration${iteration === 1 ? '' : 's'}`;
        return { ...latest, failures: [unfinished, ...failures] };
      }
    }
    nodes = fits.map(({ estimator, pseudoCounts, fixed }, f) =>
      fixed ? nodes[f] : estimator.maximise(nodes[f], pseudoCounts.plus(statistics[f]), true),
    );
  }
}
