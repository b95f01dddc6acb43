/**
 * The search for a proposal. Mini-buckets with larger tables fit the posterior better and take longer to build, so
 * their cap grows for as long as pilot runs say that it pays. Likelihood weighting and an adapted proposal compete with
 * them. Costs are in about nanoseconds of one CPU core.
 */
import { type MiniBucketWork, miniBucketWork } from '../../factors/mini-buckets.ts';
import { isContinuous } from '../../model/types.ts';
import {
  type ForwardPlan,
  likelihoodWeighting,
  miniBucketMaker,
  type ProposalMaker,
  tallyPlan,
} from '../../plan/forward.ts';
import type { PreparedProblem } from '../../plan/prepare.ts';
import {
  type Approximation,
  approximationOf,
  FITTING_BUDGETS,
  mayHideModes,
} from '../../plan/proposals/approximation.ts';
import { joinedShares } from '../../plan/proposals/draws.ts';
import { hybridGroups } from '../../plan/proposals/gaussian-groups.ts';
import { effectiveSampleSize, logMeanWeight, type PooledSums } from '../../statistics/sums.ts';
import { BOUNDING_WEIGHT } from '../../statistics/support.ts';
import { POOR_EFFICIENCY } from '../../statistics/weights.ts';
import { PILOT_COST, runPilot } from '../forward/pilot.ts';
import type { SamplingSetup } from '../sampler.ts';
import { ADAPTATION_COST, adaptProposal } from './adaptation.ts';

/** The cost of one unit of the work that the exact engines and the mini-buckets count. */
export const EXACT_UNIT_COST = 2;
/** What it is worth to have an answer that rests on a bound or on exact sums: about what a witness would cost. */
export const BOUND_WORTH = 4e8;
/** The cost of turning one entry of a mini-bucket into a kernel's table. */
const ENTRY_COST = 25;
const CAPS = [2 ** 8, 2 ** 12, 2 ** 15, 2 ** 18, 2 ** 20, 2 ** 22];
const MAX_ENTRIES = 6e7;
/** A pilot with fewer effective samples than this says only that its proposal is poor, and not how poor. */
const MIN_PILOT_EFFECTIVE = 20;
/** A poor proposal usually turns out worse than its pilot, by about this factor. */
const POOR_PROPOSAL_PENALTY = 5;
/** A proposal that is unlikely to win is built only if it costs this many times less than the best does to run. */
const LONG_SHOT = 10;
/** A proposal that may hide a mode must be so many times cheaper to win. */
const BLIND_PENALTY = 20;
/** Unsplit mini-buckets that need fewer samples than this for an effective one have no need of a competitor. */
const COMPLETE_SAMPLES_PER_EFFECTIVE = 4;

interface CandidateProposal {
  readonly make: ProposalMaker;
  /** The cap on the mini-buckets' tables; 0 for a proposal that follows the network's own graph. */
  readonly cap: number;
  /** Whether it passes over nodes that can hide a mode even from its flattened form. */
  readonly isBlind: boolean;
}

export interface TestedProposal extends CandidateProposal {
  readonly plan: ForwardPlan;
  /** How many of its draws leave a choice. */
  readonly choices: number;
  /** What the whole run is expected to cost, and whether it will have a bound by then. */
  readonly cost: number;
  readonly isBounded: boolean;
  /** Whether the pilot had enough effective samples for that cost to mean much. */
  readonly isSound: boolean;
  /** The pilot's estimate. A proposal that misses much of the posterior falls short in it. */
  readonly logEvidence: number;
  readonly logEvidenceError: number;
  /** For a proposal that follows the network's graph: the best mini-buckets, whose blind spots are others. */
  readonly rival?: TestedProposal;
}

function buildingCost({ work, entries }: MiniBucketWork): number {
  return EXACT_UNIT_COST * work + ENTRY_COST * entries;
}

/** The effective samples that the settings ask for. */
export function effectiveSamplesWanted({ settings, prepared: { problem } }: SamplingSetup): number {
  const { tolerance, relativeTolerance, samples, timeLimit } = settings;
  const isMean = problem.targets.some((v) => isContinuous(problem.model.variables[v]));
  const largestVariance = isMean ? 1 : problem.targets.length + problem.joint.length > 0 ? 0.25 : 0;
  const wanted = Math.max(tolerance > 0 ? largestVariance / tolerance ** 2 : 0, (relativeTolerance ?? Infinity) ** -2);
  return wanted > 0 ? wanted : Math.min(samples, 1e5 * timeLimit);
}

/** What a run of a plan says of its cost and of the evidence. */
export function figuresOf(
  setup: SamplingSetup,
  plan: ForwardPlan,
  sums: PooledSums,
): Pick<TestedProposal, 'cost' | 'logEvidence' | 'logEvidenceError'> {
  const effective = Math.max(effectiveSampleSize(sums), 0.5);
  const cost = (plan.cost * effectiveSamplesWanted(setup) * sums.samples) / effective;
  return { cost, logEvidence: plan.logScale + logMeanWeight(sums), logEvidenceError: effective ** -0.5 };
}

/** @param isPosterior whether the proposal is the posterior itself, which needs no pilot */
async function testProposal(
  setup: SamplingSetup,
  candidate: CandidateProposal,
  isPosterior = false,
): Promise<TestedProposal> {
  const proposal = candidate.make();
  const plan = tallyPlan(setup.prepared, proposal);
  const wanted = effectiveSamplesWanted(setup);
  const untested = { ...candidate, plan, choices: proposal.draws.choices, cost: plan.cost * wanted };
  if (isPosterior)
    return { ...untested, isBounded: true, isSound: true, logEvidence: plan.logScale, logEvidenceError: 0 };
  // Rare evidence leaves few samples of the network's own graph any weight, however even those weights are.
  const goal = candidate.cap === 0 ? { effective: MIN_PILOT_EFFECTIVE, work: 4 * PILOT_COST } : undefined;
  const { sums } = (await runPilot(setup, plan, goal)).snapshot();
  const effective = Math.max(effectiveSampleSize(sums), 0.5);
  const samples = (wanted * sums.samples) / effective;
  const isBounded = samples * Math.exp(logMeanWeight(sums) - (plan.logMaxWeight ?? Infinity)) > BOUNDING_WEIGHT;
  const fewSamplesPenalty = Math.max(1, MIN_PILOT_EFFECTIVE / effective) ** 2;
  const isPoor = effective < POOR_EFFICIENCY * sums.samples && !isBounded;
  const penalty = fewSamplesPenalty * (isPoor ? POOR_PROPOSAL_PENALTY : 1);
  const figures = figuresOf(setup, plan, sums);
  return { ...untested, ...figures, cost: penalty * figures.cost, isBounded, isSound: fewSamplesPenalty === 1 };
}

/**
 * A proposal that finds clearly more of the evidence's probability wins. Otherwise a bound counts, and then mini-buckets
 * with larger tables, since their weights are less likely to hide a missed mode.
 */
function isBetter(one: TestedProposal, other: TestedProposal): boolean {
  const gap = one.logEvidence - other.logEvidence;
  const isUnsafe = (each: TestedProposal): boolean => each.isBlind && !each.isBounded;
  if (Math.abs(gap) > Math.min(2, 4 * Math.hypot(one.logEvidenceError, other.logEvidenceError))) return gap > 0;
  const priceOf = (each: TestedProposal, rival: TestedProposal): number =>
    (each.cost + (each.isBounded ? 0 : BOUND_WORTH / 2)) *
    (each.cap >= rival.cap ? 1 : each.cap === 0 && !each.isBounded ? 4 : 2) *
    (isUnsafe(each) ? BLIND_PENALTY : 1);
  return priceOf(one, other) < priceOf(other, one);
}

/**
 * Whether a proposal on the network's own graph may miss a mode even when it is flattened. Flattening moves a few parents
 * of a wide sum at a time, and a mode may need many of them to move.
 */
function passesOverModes(prepared: PreparedProblem): boolean {
  return approximationOf(prepared).standIns.size > 0 || mayHideModes(prepared, prepared.hybrid);
}

/** The best proposal so far, and the ways to look for a better one. */
export class ProposalSearch {
  private best?: TestedProposal;
  private bestMiniBuckets?: TestedProposal;
  /** Whether mini-buckets were built with no bucket split and no node left out, so that nothing is left to improve. */
  private isComplete = false;
  private approximation: Approximation;
  private nextCap = 0;
  private triedWeighting = false;
  private triedAdapting = false;
  private readonly budget: number;

  /** @param alternativeCost the cost of answering some other way. No proposal is built that takes half of that. */
  constructor(
    private readonly setup: SamplingSetup,
    alternativeCost = Infinity,
  ) {
    this.approximation = approximationOf(setup.prepared);
    this.budget = Math.min(alternativeCost / 2, (setup.settings.timeLimit * 1e9) / 3);
  }

  /** Tries the proposals that are quick to build. */
  async quickly(): Promise<TestedProposal> {
    const { prepared } = this.setup;
    await this.growCap(ADAPTATION_COST / 3);
    const isCheap = this.best?.isSound && this.best.cost < 2 * PILOT_COST && this.approximation.ungrouped.length === 0;
    if (prepared.network && !this.isComplete && !isCheap && !this.triedWeighting) {
      this.triedWeighting = true;
      await this.consider(this.onOwnGraph((how) => likelihoodWeighting(prepared, how)));
    }
    return this.best as TestedProposal;
  }

  /** Tries whatever costs less to build than the best so far does to run. */
  async thoroughly(): Promise<TestedProposal> {
    const { prepared } = this.setup;
    const { logEvidence } = await this.quickly();
    if (this.approximation.ungrouped.length > 0 && this.pays(FITTING_BUDGETS[1] / 2) && this.largerFitCovers()) {
      [this.approximation, this.nextCap] = [approximationOf(prepared, FITTING_BUDGETS[1]), 0];
      await this.growCap(ADAPTATION_COST / 3);
    }
    if (prepared.network && !this.triedAdapting && this.pays(ADAPTATION_COST) && !this.cheapExactCap(ADAPTATION_COST)) {
      this.triedAdapting = true;
      const make = await adaptProposal(this.setup, logEvidence);
      if (make) await this.consider(this.onOwnGraph(make));
    }
    await this.growCap(Infinity);
    const cap = this.best?.isBounded ? undefined : this.cheapExactCap(BOUND_WORTH);
    if (cap) await this.tryCap(cap, true);
    return this.best as TestedProposal;
  }

  private get isInterrupted(): boolean {
    const { context } = this.setup;
    return this.isComplete || context.aborted || context.elapsed > context.timeLimit / 2;
  }

  private pays(cost: number): boolean {
    return !this.isInterrupted && cost <= Math.min(this.budget, this.best?.cost ?? Infinity);
  }

  /** Whether the larger budget for fitting would take in more of the hybrid nodes, and most of them. */
  private largerFitCovers(): boolean {
    const { prepared } = this.setup;
    const grouped = hybridGroups(prepared, FITTING_BUDGETS[1]).flatMap(({ members }) => members);
    const ungrouped = prepared.hybrid.length - grouped.length;
    return ungrouped < this.approximation.ungrouped.length && ungrouped < grouped.length / 2;
  }

  /** The cap of mini-buckets that have yet to be tried, split no bucket, and cost no more than this. */
  private cheapExactCap(cost: number): number | undefined {
    if (this.isInterrupted || this.nextCap === CAPS.length) return undefined;
    const cap = CAPS[CAPS.length - 1];
    const work = miniBucketWork(this.approximation.reduced, cap);
    return work.exact && buildingCost(work) <= Math.min(cost, this.budget) ? cap : undefined;
  }

  private async growCap(maxCost: number): Promise<void> {
    const { reduced } = this.approximation;
    while (this.nextCap < CAPS.length) {
      const work = miniBucketWork(reduced, CAPS[this.nextCap]);
      const cost = buildingCost(work);
      // Where the network's own graph has beaten the smaller tables, larger ones are less likely to win.
      const price = this.best?.cap === 0 && this.best.isSound && !work.exact ? LONG_SHOT * cost : cost;
      if (this.best && (work.entries > MAX_ENTRIES || cost > maxCost || !this.pays(price))) return;
      const [cap, nextCap] = CAPS.slice(this.nextCap++);
      // A rough proposal is not worth a pilot when the next costs little more.
      const next = work.exact || !nextCap ? Infinity : buildingCost(miniBucketWork(reduced, nextCap));
      if (next > Math.min(this.budget, Math.max(PILOT_COST, this.best ? 0 : 1.5 * cost)))
        await this.tryCap(cap, work.exact);
    }
  }

  private async tryCap(cap: number, isExact: boolean): Promise<void> {
    const { approximation, setup } = this;
    const { groups, ungrouped, standIns } = approximation;
    const candidate = {
      make: miniBucketMaker(setup.prepared, approximation, cap),
      cap,
      isBlind: mayHideModes(setup.prepared, ungrouped),
    };
    if (isExact) this.nextCap = CAPS.length;
    if (!isExact || ungrouped.length > 0) return this.consider(candidate);
    const isPosterior = standIns.size === 0 && groups.every(({ thresholds }) => thresholds.length === 0);
    const tested = await testProposal(setup, candidate, isPosterior);
    // A rounded sum can be too rough, and a product of many fits can have uneven weights.
    this.isComplete =
      isPosterior || tested.cost < tested.plan.cost * effectiveSamplesWanted(setup) * COMPLETE_SAMPLES_PER_EFFECTIVE;
    if (this.isComplete) this.best = tested;
    else this.keep(tested);
  }

  private async consider(candidate: CandidateProposal): Promise<void> {
    this.keep(await testProposal(this.setup, candidate));
  }

  private keep(tested: TestedProposal): void {
    const { best, bestMiniBuckets } = this;
    if (tested.cap > 0 && (!bestMiniBuckets || isBetter(tested, bestMiniBuckets))) this.bestMiniBuckets = tested;
    const winner = !best || isBetter(tested, best) ? tested : best;
    this.best = winner.cap === 0 ? { ...winner, rival: this.bestMiniBuckets } : winner;
  }

  private onOwnGraph(make: ProposalMaker): CandidateProposal {
    return { make, cap: 0, isBlind: passesOverModes(this.setup.prepared) };
  }
}

/** The same proposal, with each draw flat with this probability. It keeps the figures of the original's pilot. */
export function flattened({ prepared }: SamplingSetup, proposal: TestedProposal, share: number): TestedProposal {
  const make: ProposalMaker = (more) => proposal.make({ flatShare: joinedShares(share, more?.flatShare) });
  return { ...proposal, make, plan: tallyPlan(prepared, make()), rival: undefined };
}

/**
 * A flattened proposal that has found a missed mode, or in its place an adapted one that finds the mode too and costs less.
 * @param found with the log evidence of the run that found the mode
 */
export async function adaptedIfBetter(setup: SamplingSetup, found: TestedProposal): Promise<TestedProposal> {
  const { prepared } = setup;
  if (!prepared.network || found.cost < ADAPTATION_COST || passesOverModes(prepared)) return found;
  const make = await adaptProposal(setup, found.logEvidence);
  const adapted = make && (await testProposal(setup, { make, cap: 0, isBlind: false }));
  const chance = 3 * Math.hypot(found.logEvidenceError, adapted?.logEvidenceError ?? 0);
  return adapted?.isSound && adapted.logEvidence > found.logEvidence - chance && adapted.cost < found.cost
    ? adapted
    : found;
}

export function bestProposal(setup: SamplingSetup): Promise<TestedProposal> {
  return new ProposalSearch(setup).thoroughly();
}
