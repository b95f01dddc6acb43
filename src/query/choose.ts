import { exactCost, solveExact } from '../exact/solve.ts';
import { possibleStates } from '../factors/reduce.ts';
import { NoAnswerError } from '../model/errors.ts';
import type { Problem } from '../model/problem.ts';
import { isContinuous } from '../model/types.ts';
import { rejection, tallyPlan } from '../plan/forward.ts';
import { subjectOf } from '../plan/prepare.ts';
import { ForwardSampler } from '../samplers/forward/sampler.ts';
import { GibbsSampler } from '../samplers/gibbs/sampler.ts';
import {
  bestProposal,
  type Candidate,
  distantCentres,
  EXACT_UNIT,
  type Search,
} from '../samplers/importance/proposals.ts';
import type { Sampler, SamplerMethod } from '../samplers/sampler.ts';
import { WeightingSampler } from '../samplers/weighting/sampler.ts';
import { EXACT_METHODS, type Method } from './options.ts';

/** An exact answer that costs less than this, in nanoseconds, is not worth weighing against sampling. */
const CHEAP = 3e8;
/** `auto` turns to Gibbs when the best proposal would take longer than this many time limits, or this many seconds. */
const HOPELESS = 2;
const HOPELESS_SECONDS = 120;

export type Tools = Omit<Search, 'subject' | 'possible'>;

async function searchOf(problem: Problem, tools: Tools): Promise<Search> {
  const search = { ...tools, subject: subjectOf(problem), possible: possibleStates(problem) };
  const continuous = problem.findings.size > 0 && problem.targets.some((v) => isContinuous(problem.model.variables[v]));
  const centres = continuous ? await distantCentres(search) : undefined;
  return centres?.size ? { ...search, subject: subjectOf(problem, centres) } : search;
}

function importance({ subject, possible, settings }: Search, { plan, cap }: Candidate): Sampler {
  return new ForwardSampler('importance', subject, plan, possible, settings, { proposalCap: cap });
}

function plain(search: Search, method: 'rejection' | 'likelihood-weighting'): Sampler {
  if (method === 'likelihood-weighting') return new WeightingSampler(search);
  const { subject, possible, settings } = search;
  return new ForwardSampler(method, subject, tallyPlan(subject, rejection(subject)), possible, settings);
}

async function samplerFor(problem: Problem, method: SamplerMethod, tools: Tools): Promise<Sampler> {
  const search = await searchOf(problem, tools);
  if (method === 'gibbs') return new GibbsSampler(search.subject, search.possible, search.settings);
  return method === 'importance' ? importance(search, await bestProposal(search)) : plain(search, method);
}

export type Solved = ReturnType<typeof solveExact>;

/** Nothing, if the job turns out too large for its method, or beyond it. Impossible evidence is an error all the same. */
function unlessTooLarge<T>(job: () => T): T | undefined {
  try {
    return job();
  } catch (error) {
    if (error?.constructor !== NoAnswerError) throw error;
  }
}

async function cheapest(problem: Problem, tools: Tools, exactAllowed: boolean): Promise<Sampler | Solved> {
  const { timeLimit } = tools.settings;
  const exact = exactAllowed ? EXACT_UNIT * exactCost(problem) : Infinity;
  // The cost of a large elimination is extrapolated, so the engine may yet refuse.
  const exactly = (): Solved | Promise<Sampler | Solved> =>
    unlessTooLarge(() => solveExact(problem, 'exact')) ?? cheapest(problem, tools, false);
  if (exact <= CHEAP) return exactly();
  const search = await searchOf(problem, tools);
  const { subject } = search;
  // A sum over many parents can have too many values to be written as factors.
  const isPrior = subject.network && problem.findings.size === 0;
  if (isPrior || !unlessTooLarge(subject.reduced)) return plain(search, 'likelihood-weighting');
  const best = await bestProposal(search, exact);
  if (exact <= best.cost && exact <= 1e9 * timeLimit) return exactly();
  const hopeless = best.cost > 1e9 * Math.min(HOPELESS * timeLimit, HOPELESS_SECONDS);
  const gibbs = hopeless
    ? unlessTooLarge(() => new GibbsSampler(subject, search.possible, search.settings))
    : undefined;
  return gibbs ?? importance(search, best);
}

/** The exact answer, or the sampler that is to find one. `auto` takes the cheapest way, but for a shard it samples. */
export async function begin(
  problem: Problem,
  method: Method,
  tools: Tools,
  sharded: boolean,
): Promise<Sampler | Solved> {
  if (method === 'auto') return cheapest(problem, tools, !sharded);
  const exact = EXACT_METHODS.find((each) => each === method);
  return exact ? solveExact(problem, exact) : samplerFor(problem, method as SamplerMethod, tools);
}
