/**
 * Expectation-maximisation from one start. The E-step finds the expected sufficient statistics of the missing cells
 * under the present parameters, and the M-step fits each family to those, its complete cases and its pseudo-counts.
 */
import type { Random } from '../../math/random.ts';
import { NoAnswerError } from '../../model/errors.ts';
import type { Node } from '../../model/types.ts';
import type { SufficientStatistics } from '../estimators/estimator.ts';
import { type FamilyFit, logLikelihoodOf } from '../estimators/family-fit.ts';
import type { FitOptions, FitResult } from '../fit.ts';
import type { LearningContext } from '../options.ts';
import { DiscreteEStep, isTractableDiscrete } from './discrete.ts';
import { type EStep, startEStep } from './e-step.ts';
import { expectGaussian, isTractableGaussian } from './gaussian.ts';
import type { MissingComponent } from './missing-components.ts';
import type { RowEStep } from './rows.ts';
import { ComponentSampler, expectSampled, type SamplingReport } from './sampled.ts';

export interface ParameterEstimate extends Pick<FitResult, 'logLikelihood' | 'inference' | 'history'> {
  readonly nodes: readonly Node[];
  /** For each family, its real cases, counted or expected. */
  readonly statistics: readonly SufficientStatistics[];
  /** A warning for each diagnostic that failed. */
  readonly failures: readonly string[];
  readonly sampling?: SamplingReport;
}

/** The missing components, by the method of their E-step. */
export interface EStepPlan {
  readonly discrete: readonly MissingComponent[];
  readonly gaussian: readonly MissingComponent[];
  readonly sampler: ComponentSampler;
  /** Whole rows, in place of any components. */
  readonly byRows?: RowEStep;
}

/** What the runs from all starts share. */
export interface EmSettings {
  readonly dataName: string;
  readonly rows: number;
  readonly fits: readonly FamilyFit[];
  readonly options: FitOptions;
  /** An iteration that gains no more than this is the last. */
  readonly minGain: number;
  readonly maxIterations: number;
  readonly random: Random;
  readonly context: LearningContext;
  onIteration(): void;
}

interface EStepOutcome {
  /** Of the components that are possible. */
  readonly logLikelihood: number;
  /** The share of the sampled components in which a few samples hold all the weight. */
  readonly degenerateFraction: number;
  readonly impossible: readonly MissingComponent[];
}

/** A sampled component with fewer effective samples is degenerate. */
const MIN_EFFECTIVE_SAMPLES = 5;
const MAX_DEGENERATE_FRACTION = 0.1;
/** Samples are drawn again after 1, 3, 7, 15... iterations. Up to this one, their proposal is too rough to stop on. */
const LAST_ROUGH_ITERATION = 3;

export function planEStep(components: readonly MissingComponent[], { fits, options }: EmSettings): EStepPlan {
  const [discrete, gaussian, sampled]: MissingComponent[][] = [[], [], []];
  for (const component of components) {
    if (isTractableDiscrete(component)) discrete.push(component);
    else if (isTractableGaussian(component, fits)) gaussian.push(component);
    else sampled.push(component);
  }
  return { discrete, gaussian, sampler: new ComponentSampler(sampled, options) };
}

export function isSampled({ sampler }: EStepPlan): boolean {
  return sampler.draws.length > 0;
}

async function runEStep(step: EStep, plan: EStepPlan, redraws: boolean, settings: EmSettings): Promise<EStepOutcome> {
  const { random, context } = settings;
  const { discrete, gaussian, sampler, byRows } = plan;
  if (byRows) {
    const { logLikelihood, rest } = await byRows.expect(step);
    const outcome = await runEStep(step, planEStep(rest, settings), true, settings);
    return { ...outcome, logLikelihood: logLikelihood + outcome.logLikelihood };
  }
  if (redraws && isSampled(plan)) await sampler.redraw(step, Math.floor(random() * 2 ** 32));
  let logLikelihood = 0;
  const impossible: MissingComponent[] = [];
  const add = (component: MissingComponent, log: number): void => {
    if (Number.isFinite(log)) logLikelihood += component.weight * log;
    else impossible.push(component);
  };
  const discreteStep = new DiscreteEStep(step);
  for (const components of [discrete, gaussian]) {
    for (let i = 0; i < components.length; i++) {
      add(
        components[i],
        components === discrete ? discreteStep.expect(components[i]) : expectGaussian(step, components[i]),
      );
      // Most components are so small that reading the clock for each would show.
      if (i % 64 === 0 && context.pauseIsDue) await context.pause();
    }
  }
  discreteStep.finish();
  let degenerate = 0;
  for (const draws of sampler.draws) {
    const { logProbability, effectiveSampleSize } = expectSampled(step, draws);
    add(draws.component, logProbability);
    if (effectiveSampleSize < MIN_EFFECTIVE_SAMPLES) degenerate++;
    if (context.pauseIsDue) await context.pause();
  }
  return { logLikelihood, degenerateFraction: degenerate / Math.max(1, sampler.draws.length), impossible };
}

/**
 * The nodes without the zeros that make these components impossible. Each zero is made a tiny probability, so that the
 * likeliest explanations of a component use as few of them as they can. Those that they do use are given up.
 */
async function admitComponents(
  nodes: readonly Node[],
  impossible: readonly MissingComponent[],
  settings: EmSettings,
): Promise<Node[]> {
  const { fits } = settings;
  const softened = fits.map(({ estimator, fixed }, f) =>
    fixed ? nodes[f] : (estimator.zeros?.soften(nodes[f]) ?? nodes[f]),
  );
  const step = startEStep(fits, softened);
  const once = impossible.map((component) => ({ ...component, weight: 1 }));
  await runEStep(step, planEStep(once, settings), true, settings);
  return fits.map(({ estimator, fixed }, f) =>
    fixed ? nodes[f] : (estimator.zeros?.admit(nodes[f], step[f].expected) ?? nodes[f]),
  );
}

function diagnoseDegeneracy(degenerateFraction: number): string[] {
  if (degenerateFraction <= MAX_DEGENERATE_FRACTION) return [];
  const groups = `${Math.round(100 * degenerateFraction)}% of the sampled groups of missing cells`;
  return [`for ${groups}, a few samples hold all the weight; try more samples`];
}

export class EmRun {
  /** The objective after each iteration. */
  private readonly history: number[] = [];
  private latest?: ParameterEstimate;
  private ended = false;

  /** @param start it loses those of its zeros that the data contradicts */
  constructor(
    private readonly settings: EmSettings,
    private readonly plan: EStepPlan,
    public start: readonly Node[],
  ) {}

  /** What the iterations so far have reached. */
  get estimate(): ParameterEstimate {
    const latest = this.latest as ParameterEstimate;
    const count = this.history.length;
    const unfinished = `EM had not converged after ${count} iteration${count === 1 ? '' : 's'}`;
    return this.ended ? latest : { ...latest, failures: [unfinished, ...latest.failures] };
  }

  get objective(): number {
    return this.history.at(-1) ?? -Infinity;
  }

  /**
   * Iterates until it converges or has made this many iterations.
   * @param toBeat it also stops if all the iterations that are left would not reach this objective, at its present gain
   */
  async advanceTo(iterations: number, toBeat = -Infinity): Promise<void> {
    const { plan, history, settings } = this;
    const { fits, minGain, options, context } = settings;
    // The user's prior is part of the objective. The weak default one is not.
    const hasUserPrior = options.priorWeight !== undefined;
    const inference = isSampled(plan) ? 'sampled' : 'exact';
    const [first, last] = [history.length + 1, Math.min(iterations, settings.maxIterations)];
    for (let iteration = first; iteration <= last && !this.ended; iteration++) {
      // The start is not the result of an M-step, so it is neither listed nor returned.
      const before = this.latest ?? (await this.expectAtStart());
      const nodes = fits.map(({ estimator, pseudoCounts, fixed }, f) =>
        fixed ? before.nodes[f] : estimator.maximise(before.nodes[f], pseudoCounts.plus(before.statistics[f]), true),
      );
      // Since this run's last iteration, another run may have drawn the samples.
      const redraws = inference === 'sampled' && (iteration === first || Number.isInteger(Math.log2(iteration + 1)));
      const { statistics, ...missing } = await this.expect(nodes, redraws);
      this.refuseImpossible(missing);
      const logLikelihood = missing.logLikelihood + logLikelihoodOf(fits, nodes, 'complete');
      const objective = logLikelihood + (hasUserPrior ? logLikelihoodOf(fits, nodes, 'pseudoCounts') : 0);
      const comparable = iteration > 1 && !redraws && (inference === 'exact' || iteration > LAST_ROUGH_ITERATION);
      const gain = comparable ? objective - this.objective : Infinity;
      this.ended = gain <= minGain;
      // Close to the maximum, the default prior's pull can outweigh what is left to gain.
      if (gain < 0 && !hasUserPrior) return;
      history.push(objective);
      const failures = diagnoseDegeneracy(missing.degenerateFraction);
      this.latest = { nodes, logLikelihood, statistics, history, inference, failures, sampling: plan.sampler.report };
      settings.onIteration();
      await context.pause();
      if (objective + gain * (last - iteration) < toBeat) return;
    }
  }

  private async expect(
    nodes: readonly Node[],
    redraws: boolean,
  ): Promise<EStepOutcome & Pick<ParameterEstimate, 'statistics'>> {
    const { fits } = this.settings;
    const step = startEStep(fits, nodes);
    const outcome = await runEStep(step, this.plan, redraws, this.settings);
    return { ...outcome, statistics: fits.map(({ complete }, f) => complete.plus(step[f].expected)) };
  }

  private async expectAtStart(): Promise<Pick<ParameterEstimate, 'nodes' | 'statistics'>> {
    let outcome = await this.expect(this.start, true);
    if (outcome.impossible.length > 0) {
      this.start = await admitComponents(this.start, outcome.impossible, this.settings);
      outcome = await this.expect(this.start, true);
    }
    this.refuseImpossible(outcome);
    return { nodes: this.start, statistics: outcome.statistics };
  }

  private refuseImpossible({ impossible: [component] }: EStepOutcome): void {
    if (!component) return;
    const problem = this.plan.sampler.draws.some((draws) => draws.component === component)
      ? 'no sample of the missing cells has any weight; try more samples'
      : 'the model gives this row probability 0';
    throw new NoAnswerError(`${this.settings.dataName}:${component.line}: ${problem}`);
  }
}
