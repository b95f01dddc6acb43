/** Starts the method that was asked for, and makes the choice of `auto`. Costs are in about nanoseconds of a CPU core. */
import { exactCost, solveExact } from '../exact/solve.ts';
import { possibleStates } from '../factors/reduce.ts';
import { NoAnswerError } from '../model/errors.ts';
import type { Problem } from '../model/problem.ts';
import { isContinuous } from '../model/types.ts';
import { prepareProblem } from '../plan/prepare.ts';
import type { RunContext } from '../runtime/context.ts';
import { distantCentres } from '../samplers/forward/pilot.ts';
import { GibbsSampler } from '../samplers/gibbs/sampler.ts';
import { bestProposal, EXACT_UNIT_COST } from '../samplers/importance/proposals.ts';
import { importanceSampler } from '../samplers/importance/sampler.ts';
import { rejectionSampler } from '../samplers/rejection/sampler.ts';
import type { Sampler, SamplerMethod, SamplerSettings, SamplingSetup } from '../samplers/sampler.ts';
import { TemperingSampler } from '../samplers/tempering/sampler.ts';
import { weightingSampler } from '../samplers/weighting/sampler.ts';
import { isExactMethod, type Method } from './options.ts';

const SAMPLERS: Record<SamplerMethod, (setup: SamplingSetup) => Sampler | Promise<Sampler>> = {
  rejection: rejectionSampler,
  'likelihood-weighting': weightingSampler,
  importance: importanceSampler,
  gibbs: (setup) => new GibbsSampler(setup),
  tempering: (setup) => new TemperingSampler(setup),
};

/** An exact answer that costs less than this is not worth weighing against sampling. */
const CHEAP_EXACT_COST = 3e8;
/** `auto` turns to Gibbs when the best proposal would take longer than so many time limits, or so many seconds. */
const MAX_IMPORTANCE_TIME_LIMITS = 2;
const MAX_IMPORTANCE_SECONDS = 120;

type ExactSolution = ReturnType<typeof solveExact>;

/** Continuous targets that the evidence moves far from their prior means are centred where a pilot run finds them. */
async function setUpSampling(problem: Problem, settings: SamplerSettings, context: RunContext): Promise<SamplingSetup> {
  const setup = { prepared: prepareProblem(problem), possible: possibleStates(problem), settings, context };
  const mayMove = problem.findings.size > 0 && problem.targets.some((v) => isContinuous(problem.model.variables[v]));
  const centres = mayMove ? await distantCentres(setup) : undefined;
  return centres?.size ? { ...setup, prepared: prepareProblem(problem, centres) } : setup;
}

/** Nothing, if the method refuses the problem. Impossible evidence and a failed device are errors all the same. */
function unlessRefused<Value>(attempt: () => Value): Value | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error?.constructor !== NoAnswerError) throw error;
  }
}

async function cheapestMethod(
  problem: Problem,
  settings: SamplerSettings,
  context: RunContext,
  exactAllowed: boolean,
): Promise<Sampler | ExactSolution> {
  const { timeLimit } = settings;
  const exact = exactAllowed ? EXACT_UNIT_COST * exactCost(problem) : Infinity;
  // The cost of a large elimination is extrapolated, so the engine may yet refuse.
  const solveExactly = (): ExactSolution | Promise<Sampler | ExactSolution> =>
    unlessRefused(() => solveExact(problem, 'exact')) ?? cheapestMethod(problem, settings, context, false);
  if (exact <= CHEAP_EXACT_COST) return solveExactly();

  const setup = await setUpSampling(problem, settings, context);
  const isPrior = setup.prepared.network && problem.findings.size === 0;
  // A sum over many parents can have too many values to be written as the factors that the other samplers need.
  if (isPrior || !unlessRefused(setup.prepared.reduced)) return weightingSampler(setup);
  const proposal = await bestProposal(setup, exact);
  if (exact <= proposal.cost && exact <= 1e9 * timeLimit) return solveExactly();
  const isTooSlow = proposal.cost > 1e9 * Math.min(MAX_IMPORTANCE_TIME_LIMITS * timeLimit, MAX_IMPORTANCE_SECONDS);
  const gibbs = isTooSlow ? unlessRefused(() => new GibbsSampler(setup)) : undefined;
  return gibbs ?? importanceSampler(setup, proposal);
}

/**
 * The exact answer, or the sampler that is to find one.
 * @param sharded whether this is one shard of a run, for which `auto` must sample
 */
export async function startMethod(
  problem: Problem,
  method: Method,
  settings: SamplerSettings,
  context: RunContext,
  sharded: boolean,
): Promise<Sampler | ExactSolution> {
  if (method === 'auto') return cheapestMethod(problem, settings, context, !sharded);
  if (isExactMethod(method)) return solveExact(problem, method);
  return SAMPLERS[method](await setUpSampling(problem, settings, context));
}
