/** Starts the method that was asked for, and makes the choice of `auto`. Costs are in about nanoseconds of a CPU core. */
import { exactCost, solveExact } from '../exact/solve.ts';
import { loopyFixedPoint } from '../factors/loopy-propagation.ts';
import { possibleStates } from '../factors/reduce.ts';
import type { Problem } from '../model/problem.ts';
import { ignoreRefusal, unlessRefused } from '../model/refusal.ts';
import { isContinuous } from '../model/types.ts';
import { prepareProblem, recentred } from '../plan/prepare.ts';
import type { RunContext } from '../runtime/context.ts';
import { runChainPilot } from '../samplers/forward/pilot.ts';
import { GibbsSampler } from '../samplers/gibbs/sampler.ts';
import { distantCentres } from '../samplers/importance/centres.ts';
import {
  adaptedIfBetter,
  BOUND_WORTH,
  EXACT_UNIT_COST,
  ProposalSearch,
  type TestedProposal,
} from '../samplers/importance/proposals.ts';
import { ImportanceSampler, importanceSampler } from '../samplers/importance/sampler.ts';
import { rejectionSampler } from '../samplers/rejection/sampler.ts';

import type { Sampler, SamplerMethod, SamplerSettings, SamplerSnapshot, SamplingSetup } from '../samplers/sampler.ts';
import { TemperingSampler } from '../samplers/tempering/sampler.ts';

import { weightingSampler } from '../samplers/weighting/sampler.ts';
import { isExactMethod, type Method } from './options.ts';
import type { WitnessSource } from './witnesses.ts';

const SAMPLERS: Record<SamplerMethod, (setup: SamplingSetup) => Sampler | Promise<Sampler>> = {
  rejection: rejectionSampler,
  'likelihood-weighting': weightingSampler,
  importance: importanceSampler,
  gibbs: (setup) => new GibbsSampler(setup),
  tempering: (setup) => new TemperingSampler(setup),
};

/** An exact answer that costs less than this is not worth weighing against sampling. */
const CHEAP_EXACT_COST = 3e8;
/** `auto` turns to chains when the best proposal would take longer than so many time limits, or so many seconds. */
const MAX_IMPORTANCE_TIME_LIMITS = 2;
const MAX_IMPORTANCE_SECONDS = 120;
/** Below this cost it is not worth trying whether Gibbs would be faster. */
const SLOW_COST = 5e9;
const MAX_GIBBS_PILOT_COST = 1e10;
const MAX_GIBBS_PILOT_SWEEPS = 256;
/** In variables. */
const LARGE_FIELD = 2000;

type ExactSolution = ReturnType<typeof solveExact>;

/** A sampler that is ready to run. */
export interface StartedSampler {
  readonly setup: SamplingSetup;
  readonly sampler: Sampler;
}

/** Continuous targets that the evidence moves far from their prior means are centred where a pilot run finds them. */
export async function setUpSampling(
  problem: Problem,
  settings: SamplerSettings,
  context: RunContext,
): Promise<SamplingSetup> {
  const setup = { prepared: prepareProblem(problem), possible: possibleStates(problem), settings, context };
  const mayMove = problem.findings.size > 0 && problem.targets.some((v) => isContinuous(problem.model.variables[v]));
  const centres = mayMove ? await distantCentres(setup).catch(ignoreRefusal) : undefined;
  return centres?.size ? { ...setup, prepared: recentred(setup.prepared, centres) } : setup;
}

/** Whether Gibbs gets through its warm-up for a small part of what another method would cost. */
async function gibbsMixes(setup: SamplingSetup, otherCost: number): Promise<boolean> {
  const { settings, context } = setup;
  if (settings.relativeTolerance) return false;
  const work = Math.min(otherCost / 10, MAX_GIBBS_PILOT_COST);
  const mixes = ({ warnings }: SamplerSnapshot): boolean => warnings.length === 0;
  const isDecided = (snapshot: SamplerSnapshot): boolean =>
    mixes(snapshot) || snapshot.diagnostics.warmUpSweeps > MAX_GIBBS_PILOT_SWEEPS;
  const pilot = await runChainPilot(setup, GibbsSampler, isDecided, work, context.timeLimit / 2).catch(ignoreRefusal);
  // With no time left to find out, Gibbs has a better chance than any slower method.
  return pilot !== undefined && (mixes(pilot.snapshot()) || context.elapsed > context.timeLimit / 2);
}

/**
 * The weights of any proposal grow more uneven with a field's size, and a sweep of Gibbs only grows longer. A small field
 * must also have the one mode that lets belief propagation be the witness.
 */
async function gibbsSuitsField(setup: SamplingSetup, otherCost: number): Promise<boolean> {
  const { prepared } = setup;
  if (prepared.network || otherCost < SLOW_COST) return false;
  const reduced = prepared.reduced();
  return (reduced.variables.length >= LARGE_FIELD || !!loopyFixedPoint(reduced)) && gibbsMixes(setup, otherCost);
}

/** Where one proposal will not do: Gibbs if it mixes, and otherwise tempering, unless the proposal is slow but sound. */
async function chainSampler(setup: SamplingSetup, proposal: TestedProposal): Promise<Sampler | undefined> {
  const { settings } = setup;
  const isBlind = proposal.isBlind && !proposal.isBounded && (proposal.rival?.isBlind ?? true);
  const isTooSlow =
    proposal.cost > 1e9 * Math.min(MAX_IMPORTANCE_TIME_LIMITS * settings.timeLimit, MAX_IMPORTANCE_SECONDS);
  if (!isBlind && !isTooSlow) return undefined;
  if (await gibbsMixes(setup, isBlind ? Infinity : proposal.cost)) return new GibbsSampler(setup);
  return isBlind || !proposal.isSound ? unlessRefused(() => new TemperingSampler(setup)) : undefined;
}

/** Starts the method of a witness that has refuted the first choice. */
export async function takeOver(setup: SamplingSetup, source: WitnessSource): Promise<StartedSampler | ExactSolution> {
  if (source === 'exact') return solveExact(setup.prepared.problem, source);
  if (source === 'tempering') return { setup, sampler: new TemperingSampler(setup) };
  const own = { ...setup, prepared: source.prepared };
  return { setup: own, sampler: new ImportanceSampler(own, await adaptedIfBetter(own, source.proposal)) };
}

async function cheapestMethod(
  problem: Problem,
  settings: SamplerSettings,
  context: RunContext,
  exactAllowed: boolean,
): Promise<StartedSampler | ExactSolution> {
  const { timeLimit, relativeTolerance } = settings;
  const exact = exactAllowed ? EXACT_UNIT_COST * exactCost(problem) : Infinity;
  // The cost of a large elimination is extrapolated, so the engine may yet refuse.
  const solveExactly = (): ExactSolution | Promise<StartedSampler | ExactSolution> =>
    unlessRefused(() => solveExact(problem, 'exact')) ?? cheapestMethod(problem, settings, context, false);
  const fitsInTime = exact <= 1e9 * timeLimit;
  if (exact <= CHEAP_EXACT_COST || (relativeTolerance && fitsInTime && exact <= SLOW_COST)) return solveExactly();

  const setup = await setUpSampling(problem, settings, context);
  if (setup.prepared.network && problem.findings.size === 0) return { setup, sampler: weightingSampler(setup) };
  const search = new ProposalSearch(setup, exact);
  const first = await search.quickly().catch(ignoreRefusal);
  // A sum over very many parents can have too many values to be written as factors even when it is rounded.
  if (!first) return { setup, sampler: weightingSampler(setup) };
  if (await gibbsSuitsField(setup, Math.min(exact, first.cost))) return { setup, sampler: new GibbsSampler(setup) };
  const proposal = await search.thoroughly();
  if (fitsInTime && exact <= proposal.cost + (proposal.isBounded ? 0 : BOUND_WORTH)) return solveExactly();
  return { setup, sampler: (await chainSampler(setup, proposal)) ?? new ImportanceSampler(setup, proposal) };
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
): Promise<StartedSampler | ExactSolution> {
  if (method === 'auto') return cheapestMethod(problem, settings, context, !sharded);
  if (isExactMethod(method)) return solveExact(problem, method);
  const setup = await setUpSampling(problem, settings, context);
  return { setup, sampler: await SAMPLERS[method](setup) };
}
