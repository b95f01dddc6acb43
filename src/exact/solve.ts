/** Exact posteriors in float64: integrate out the continuous variables, then solve the discrete problem. */
import { ImpossibleEvidenceError, NoAnswerError } from '../model/errors.ts';
import type { Posterior, Problem } from '../model/problem.ts';
import { isContinuous } from '../model/types.ts';
import { type ExactMethod, planDiscrete } from './discrete.ts';
import { discretePart, isHybrid } from './hybrid.ts';
import { tooLargeError } from './tree-plans.ts';

export type { ExactMethod };

interface ProblemPlan {
  readonly method: ExactMethod;
  readonly cost: number;
  run(): Posterior;
}

/** About a quarter of an hour of one core. */
export const MAX_COST = 1e12;

function planProblem(problem: Problem, method: ExactMethod | 'exact'): ProblemPlan {
  const { model, joint } = problem;
  const part = model.kind === 'network' && isHybrid(model) ? discretePart(model, problem) : undefined;
  const weighted = part?.scopes.length ?? 0;
  const targets = problem.targets.filter((v) => !isContinuous(model.variables[v]));
  const scopes = [...(part?.scopes ?? []), ...targets.map((v) => [v]), ...(joint.length > 0 ? [joint] : [])];
  const [chosen, plan] = planDiscrete({ ...(part ?? problem), scopes, weighted }, method);
  const run = (): Posterior => {
    const integrated = part?.integrate();
    const { logEvidence, posteriors } = plan.run(integrated?.logWeights ?? []);
    const { moments = new Map(), logCorrection = 0 } = integrated?.mix(posteriors) ?? {};
    const marginals = new Map(targets.map((v, i) => [v, posteriors[weighted + i]]));
    const posterior = { logEvidence: logEvidence + logCorrection, marginals, moments };
    return joint.length > 0 ? { ...posterior, joint: posteriors.at(-1) } : posterior;
  };
  return { method: chosen, cost: plan.cost + (part?.cost ?? 0), run };
}

/** The plan that was last costed, since it is usually the next to run. */
let lastCosted: { readonly problem: Problem; readonly plan: ProblemPlan } | undefined;

/** The cost of a plan, or infinity if it is refused. Evidence that planning shows to be impossible costs nothing. */
export function costOf(plan: () => { readonly cost: number }): number {
  try {
    const { cost } = plan();
    return cost <= MAX_COST ? cost : Infinity;
  } catch (error) {
    if (error instanceof NoAnswerError) return error instanceof ImpossibleEvidenceError ? 0 : Infinity;
    throw error;
  }
}

/** The estimated multiply-adds of the method `exact`; infinite where it does not apply or does not fit. */
export function exactCost(problem: Problem): number {
  return costOf(() => {
    if (lastCosted?.problem !== problem) lastCosted = { problem, plan: planProblem(problem, 'exact') };
    return lastCosted.plan;
  });
}

export function solveExact(
  problem: Problem,
  method: ExactMethod | 'exact',
): { method: ExactMethod; posterior: Posterior } {
  const plan = method === 'exact' && lastCosted?.problem === problem ? lastCosted.plan : planProblem(problem, method);
  lastCosted = undefined;
  if (plan.cost > MAX_COST) throw tooLargeError();
  const posterior = plan.run();
  // The rows of a network sum to one, so without findings any other value is rounding.
  const certain = problem.model.kind === 'network' && problem.findings.size === 0;
  return { method: plan.method, posterior: certain ? { ...posterior, logEvidence: 0 } : posterior };
}
