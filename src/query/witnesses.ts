/**
 * Looks for a witness to a sampled answer that has no bound. In order: an exact method if one is cheap, belief propagation
 * for chains on a field, importance sampling from a flattened proposal, and tempering. The effort is counted in work, so
 * a seed fixes the outcome. Costs are in about nanoseconds of one CPU core.
 */
import { exactCost, solveExact } from '../exact/solve.ts';
import { loopyFixedPoint } from '../factors/loopy-propagation.ts';
import type { Problem } from '../model/problem.ts';
import { ignoreRefusal, unlessRefused } from '../model/refusal.ts';
import { isWeaklyCoupled } from '../pairwise/problem.ts';
import { type PreparedProblem, prepareProblem } from '../plan/prepare.ts';
import { isLogConcave } from '../plan/proposals/approximation.ts';
import { flatShareOf } from '../plan/proposals/draws.ts';
import { STREAMS } from '../runtime/seed.ts';
import { runChainPilot, runPilot } from '../samplers/forward/pilot.ts';
import {
  bestProposal,
  EXACT_UNIT_COST,
  figuresOf,
  flattened,
  type TestedProposal,
} from '../samplers/importance/proposals.ts';
import type { Sampler, SamplerMethod, SamplerSnapshot, SamplingSetup } from '../samplers/sampler.ts';
import { TemperingSampler } from '../samplers/tempering/sampler.ts';
import { type Estimate, estimatesOf } from '../statistics/estimates.ts';
import { effectiveSampleSize } from '../statistics/sums.ts';
import { castsDoubt, diagnoseWitnesses, evidenceGap, type Witness } from '../statistics/support.ts';
import { diagnoseWeights } from '../statistics/weights.ts';
import { type Assessment, evidenceOf } from './assessment.ts';

/** The case that a run answers. */
export interface WitnessedCase {
  readonly problem: Problem;
  /** It is called only if no exact method is cheap. */
  setUp(): SamplingSetup | Promise<SamplingSetup>;
  readonly method: SamplerMethod;
  /** Of one sample of the run. A witness may cost a part of what the run has. */
  readonly cost: number;
  /** The run's own, if it was searched for. */
  readonly proposal?: TestedProposal;
}

/** A witness's method, or the proposal that it drew from. */
export type WitnessSource =
  'exact' | 'tempering' | { readonly prepared: PreparedProblem; readonly proposal: TestedProposal };

const MIN_WORK = 2e8;
const MAX_WORK = 4e9;
const WORK_SHARE = 0.25;
/** Tempering is the last resort, and may cost so many times as much. */
const TEMPERING_WORK = 25;
/** A search that found no witness is made again when the run has grown by this factor. */
const RETRY_GROWTH = 4;
/** The search for a witness's proposal plans for a run with these tolerances, and at least this time limit. */
const PLANNED_FOR = { tolerance: 0.004, relativeTolerance: 0.01 };
const MIN_PLANNED_SECONDS = 5;
const MAX_PROPAGATION_ROUND_WORK = 5e7;
/** Beliefs that are this near to a run's marginals are those of the same mode. */
const BELIEF_ERROR = 0.05;
/** How many of a sample's draws are flat, on average. The second is tried if the first leaves too few effective samples. */
const FLAT_DRAWS = [6, 1.5];
/** A witness runs until it has the first number of effective samples, and confirms nothing with less than the second. */
const WEIGHTED_EFFECTIVE = { wanted: 20_000, least: 200 };
const TEMPERED_EFFECTIVE = { wanted: 400, least: 50 };

function exactWitness(problem: Problem, budget: number): Witness | undefined {
  if (EXACT_UNIT_COST * exactCost(problem) > budget) return undefined;
  const posterior = unlessRefused(() => solveExact(problem, 'exact').posterior);
  if (!posterior) return undefined;
  const certain = (values: ArrayLike<number> = []): Estimate => ({
    values: Array.from(values),
    errors: Array(values.length).fill(0),
  });
  const estimates = problem.targets.map((v) => {
    const moments = posterior.moments.get(v);
    return moments ? { values: [moments.mean, moments.variance], errors: [0] } : certain(posterior.marginals.get(v));
  });
  if (posterior.joint) estimates.push(certain(posterior.joint));
  return { name: 'an exact method', estimates, logEvidence: posterior.logEvidence ?? undefined };
}

function isSound({ sums, tail, warnings }: SamplerSnapshot, minEffective: number): boolean {
  if (warnings.length > 0 || effectiveSampleSize(sums) < minEffective) return false;
  return !tail || diagnoseWeights(sums, tail).warnings.length === 0;
}

/** @param minEffective with fewer effective samples it confirms nothing */
function sampledWitness(name: string, sampler: Sampler, minEffective: number): Witness {
  const snapshot = sampler.snapshot();
  const { sums } = snapshot;
  if (sums.weight === 0) return { name };
  const { logEvidence, logEvidenceError } = evidenceOf(snapshot);
  return {
    name,
    estimates: isSound(snapshot, minEffective) ? estimatesOf(sampler.layout, sums).estimates : undefined,
    effectiveSampleSize: effectiveSampleSize(sums),
    logEvidence: logEvidence ?? undefined,
    logEvidenceError: logEvidenceError ?? undefined,
  };
}

/**
 * In a field with no zeros, a second mode shows as a second fixed point of belief propagation, which starts from ordered
 * states too. Its beliefs are only rough, so they can confirm a run's mode and never refute it.
 */
function propagationAgrees({ prepared }: SamplingSetup, run: readonly Estimate[]): boolean {
  const { model, findings, targets } = prepared.problem;
  if (model.kind !== 'field' || model.factors.some(({ values }) => values.includes(0))) return false;
  const beliefs = loopyFixedPoint(prepared.reduced(), MAX_PROPAGATION_ROUND_WORK)?.beliefs;
  if (!beliefs) return false;
  const isNear = (v: number, i: number): boolean =>
    findings.get(v)?.type === 'state' || run[i].values.every((p, k) => Math.abs(p - beliefs[v][k]) <= BELIEF_ERROR);
  return targets.every(isNear);
}

/**
 * Only what bears on the evidence is flattened. So where a rare state could move a continuous target that does not, the
 * target gets a finding that every value meets.
 */
function withSwitchedTargets(setup: SamplingSetup, { layout }: Assessment): SamplingSetup {
  const { problem, barren, standardisation } = setup.prepared;
  const isBarren = new Set(barren);
  const switched = problem.targets.filter((v, i) => layout.entries[i].reach && isBarren.has(v));
  if (switched.length === 0) return setup;
  const findings = new Map(problem.findings);
  for (const v of switched) findings.set(v, { type: 'interval', low: -Infinity, high: Infinity });
  return { ...setup, prepared: { ...prepareProblem({ ...problem, findings }), standardisation } };
}

/** The witnesses of one run. Any of them may refute its answer, and one with a list of estimates confirms it. */
export class WitnessSearch {
  witnesses: Witness[] = [];
  /** That of the last witness, which can take the place of a run that it refutes. */
  source?: WitnessSource;
  private searchedAt = 0;

  constructor(private readonly witnessed: WitnessedCase) {}

  /**
   * Searches, unless a search has failed lately. Returns whether it did.
   * @param isUrgent whether the time limit has passed, so that the search must be short
   */
  async search(run: Assessment, isUrgent = false): Promise<boolean> {
    const { samples } = run.snapshot.sums;
    if (samples < RETRY_GROWTH * this.searchedAt) return false;
    const work = isUrgent ? 0 : WORK_SHARE * samples * this.witnessed.cost;
    this.witnesses = [];
    await this.find(run, Math.min(MAX_WORK, Math.max(MIN_WORK, work)));
    this.searchedAt = samples;
    return true;
  }

  private async find(run: Assessment, budget: number): Promise<unknown> {
    const { problem, setUp, method } = this.witnessed;
    if (method === 'gibbs' && isWeaklyCoupled(problem)) return this.confirm('the weakness of the couplings');
    if (run.snapshot.startsAtExtremes) return this.confirm('chains from the two extreme states');
    const exact = exactWitness(problem, 2 * budget);
    if (exact) return this.add(run, exact, 'exact');
    const original = await setUp();
    const settings = { ...original.settings, ...PLANNED_FOR, timeLimit: Math.max(MIN_PLANNED_SECONDS, 1e-8 * budget) };
    const setup = { ...original, settings };
    // The proposal of a weighted run may come from belief propagation, which is then no witness to it.
    const runsChains = method === 'gibbs' || method === 'tempering';
    if (runsChains && propagationAgrees(setup, run.estimates)) return this.confirm('belief propagation');
    if (await this.askImportance(setup, run, budget).catch(ignoreRefusal)) return;
    if (runsChains && isLogConcave(setup.prepared)) return this.confirm('the shape of the posterior');
    // Its populations are independent runs from a flat distribution, which are witnesses to each other.
    if (method === 'tempering') return this.confirm('tempering');
    return this.askTempering(setup, run, TEMPERING_WORK * budget).catch(ignoreRefusal);
  }

  private confirm(name: string): void {
    this.witnesses.push({ name, estimates: [] });
  }

  /** Returns whether the witness settles the matter. */
  private add(run: Assessment, witness: Witness, source: WitnessSource): boolean {
    const gap = evidenceGap(evidenceOf(run.snapshot), witness);
    // A sampler that finds less of the evidence's probability than the run has missed something itself.
    if (gap < 0 && source !== 'exact') return false;
    const own = { estimates: run.estimates, ...evidenceOf(run.snapshot) };
    // One that neither agrees nor refutes confirms nothing, and is asked again, with more work, when the run has grown.
    const isUndecided = castsDoubt(own, witness) && diagnoseWitnesses(own, [witness], String).length === 0;
    this.witnesses.push(isUndecided ? { ...witness, estimates: undefined } : witness);
    this.source = source;
    return witness.estimates !== undefined || gap > 0;
  }

  private async askImportance(original: SamplingSetup, run: Assessment, work: number): Promise<boolean> {
    const setup = withSwitchedTargets(original, run);
    const own = setup === original ? this.witnessed.proposal : undefined;
    const best = own ?? (await bestProposal(setup));
    const goal = { effective: WEIGHTED_EFFECTIVE.wanted, work, stream: STREAMS.witness };
    const { rival } = best;
    for (const proposal of rival && (rival.isSound || best.isBlind) ? [rival, best] : [best]) {
      const least = proposal.isBlind ? Infinity : WEIGHTED_EFFECTIVE.least;
      for (const share of new Set(FLAT_DRAWS.map((count) => flatShareOf(count, proposal.choices)))) {
        const flat = flattened(setup, proposal, share);
        const sampler = await runPilot(setup, flat.plan, goal);
        const witness = sampledWitness('importance sampling from a flattened proposal', sampler, least);
        const tested = { ...flat, ...figuresOf(setup, flat.plan, sampler.snapshot().sums) };
        if (this.add(run, witness, { prepared: setup.prepared, proposal: tested })) return true;
      }
    }
    return false;
  }

  private async askTempering(setup: SamplingSetup, run: Assessment, work: number): Promise<void> {
    if (setup.context.secondsLeft <= 0) return;
    const isEnough = (snapshot: SamplerSnapshot): boolean => isSound(snapshot, TEMPERED_EFFECTIVE.wanted);
    const sampler = await runChainPilot(setup, TemperingSampler, isEnough, work);
    this.add(run, sampledWitness('tempering', sampler, TEMPERED_EFFECTIVE.least), 'tempering');
  }
}
