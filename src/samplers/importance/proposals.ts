/**
 * The search for a proposal. Mini-buckets with larger tables fit the posterior better and take longer to build, so
 * their cap grows for as long as pilot runs say that it pays. Costs are in about nanoseconds of one CPU core.
 */
import { type MiniBucketWork, miniBucketWork } from '../../factors/mini-buckets.ts';
import { isContinuous } from '../../model/types.ts';
import {
  type ForwardPlan,
  likelihoodWeighting,
  miniBucketProposal,
  type Proposal,
  tallyPlan,
} from '../../plan/forward.ts';
import { effectiveSampleSize, logMeanWeight } from '../../statistics/sums.ts';
import { POOR_EFFICIENCY } from '../../statistics/weights.ts';
import { PILOT_COST, runPilot } from '../forward/pilot.ts';
import type { SamplingSetup } from '../sampler.ts';

/** The cost of one unit of the work that the exact engines and the mini-buckets count. */
export const EXACT_UNIT_COST = 2;
/** The cost of turning one entry of a mini-bucket into a kernel's table. */
const ENTRY_COST = 25;
const CAPS = [2 ** 8, 2 ** 12, 2 ** 15, 2 ** 18, 2 ** 20, 2 ** 22];
const MAX_ENTRIES = 6e7;
/** A pilot with fewer effective samples than this says only that its proposal is poor, and not how poor. */
const MIN_PILOT_EFFECTIVE = 20;
/** A poor proposal usually turns out worse than its pilot, by about this factor. */
const POOR_PROPOSAL_PENALTY = 5;

export interface TestedProposal {
  readonly plan: ForwardPlan;
  /** The cap on the mini-buckets' tables; 0 for likelihood weighting. */
  readonly cap: number;
  /** What the whole run is expected to cost. */
  readonly cost: number;
  /** The pilot's estimate. A proposal that misses much of the posterior falls short in it. */
  readonly logEvidence: number;
}

function buildingCost({ work, entries }: MiniBucketWork): number {
  return EXACT_UNIT_COST * work + ENTRY_COST * entries;
}

/** The effective samples that the settings ask for. */
function effectiveSamplesWanted({ settings, prepared: { problem } }: SamplingSetup): number {
  const { tolerance, samples, timeLimit } = settings;
  const largestVariance = problem.targets.some((v) => isContinuous(problem.model.variables[v])) ? 1 : 0.25;
  return tolerance > 0 ? largestVariance / tolerance ** 2 : Math.min(samples, 1e5 * timeLimit);
}

/** @param exact whether the proposal is the posterior itself, which needs no pilot */
async function testProposal(
  setup: SamplingSetup,
  proposal: Proposal,
  cap: number,
  exact = false,
): Promise<TestedProposal> {
  const plan = tallyPlan(setup.prepared, proposal);
  const costIfPerfect = plan.cost * effectiveSamplesWanted(setup);
  if (exact) return { plan, cap, cost: costIfPerfect, logEvidence: plan.logScale };
  const { sums } = (await runPilot(setup, plan)).snapshot();
  const effective = Math.max(effectiveSampleSize(sums), 0.5);
  const fewSamplesPenalty = Math.max(1, MIN_PILOT_EFFECTIVE / effective) ** 2;
  const penalty = fewSamplesPenalty * (effective < POOR_EFFICIENCY * sums.samples ? POOR_PROPOSAL_PENALTY : 1);
  const cost = (costIfPerfect * penalty * sums.samples) / effective;
  return { plan, cap, cost, logEvidence: plan.logScale + logMeanWeight(sums) };
}

/** When their costs are close the finer proposal wins, since its weights are less likely to hide a missed mode. */
function finerIsBetter(finer: TestedProposal, coarser: TestedProposal): boolean {
  if (Math.abs(finer.logEvidence - coarser.logEvidence) > 2) return finer.logEvidence > coarser.logEvidence;
  return finer.cost < 2 * coarser.cost;
}

/**
 * Grows the cap while building the next proposal would cost less than running the best so far.
 * @param alternativeCost the cost of answering some other way. No proposal is built that takes half of that.
 */
export async function bestProposal(setup: SamplingSetup, alternativeCost = Infinity): Promise<TestedProposal> {
  const { prepared, settings, context } = setup;
  const reduced = prepared.reduced();
  const budget = Math.min(alternativeCost / 2, (settings.timeLimit * 1e9) / 3);
  let best: TestedProposal | undefined;
  for (const [i, cap] of CAPS.entries()) {
    const work = miniBucketWork(reduced, cap);
    const interrupted = context.aborted || context.elapsed > context.timeLimit / 2;
    if (best && (interrupted || work.entries > MAX_ENTRIES || buildingCost(work) > Math.min(budget, best.cost))) break;
    // A rough proposal is not worth a pilot when the next is cheap too.
    const next = work.exact || i + 1 === CAPS.length ? undefined : miniBucketWork(reduced, CAPS[i + 1]);
    if (next && buildingCost(next) < Math.min(budget, PILOT_COST)) continue;
    const isPosterior = work.exact && prepared.hybrid.length === 0;
    const tested = await testProposal(setup, miniBucketProposal(prepared, cap), cap, isPosterior);
    if (work.exact) return tested;
    if (!best || finerIsBetter(tested, best)) best = tested;
  }
  const miniBuckets = best as TestedProposal;
  if (!prepared.network) return miniBuckets;
  const weighting = await testProposal(setup, likelihoodWeighting(prepared), 0);
  return finerIsBetter(miniBuckets, weighting) ? miniBuckets : weighting;
}
