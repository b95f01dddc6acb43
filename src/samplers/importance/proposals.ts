/** The search for a proposal. Pilot runs decide from counts, never from the clock, so a seed fixes the choice. */
import type { Backend } from '../../backends/backend.ts';
import { miniBucketWork } from '../../factors/mini-buckets.ts';
import {
  type ForwardPlan,
  likelihoodWeighting,
  miniBucketProposal,
  type Proposal,
  tallyPlan,
} from '../../plan/forward.ts';
import type { Centres } from '../../plan/frame.ts';
import type { Subject } from '../../plan/prepare.ts';
import { readLedger } from '../../statistics/estimates.ts';
import { effectiveSamples } from '../../statistics/sums.ts';
import { POOR_SHARE } from '../../statistics/weights.ts';
import { planCost, STREAMS } from '../forward/block-runner.ts';
import { ForwardSampler } from '../forward/sampler.ts';
import type { Settings } from '../sampler.ts';
import type { Possible } from '../tally-layout.ts';

/** Costs are in nanoseconds of one CPU core, roughly. One unit of the exact engines' work takes about this many. */
export const EXACT_UNIT = 2;
const CAPS = [2 ** 8, 2 ** 12, 2 ** 15, 2 ** 18, 2 ** 20, 2 ** 22];
const MOST_ENTRIES = 6e7;
/** Turning an entry of a mini-bucket into a kernel's table. */
const ENTRY_COST = 25;
const PILOT_COST = 5e7;
/** A pilot with fewer effective samples than this says only that its proposal is poor. */
const TELLING = 20;
/** A poor proposal usually turns out worse than its pilot, by about this much. */
const DISTRUST = 5;

export interface Candidate {
  readonly plan: ForwardPlan;
  /** The cap on the mini-buckets' tables; 0 for likelihood weighting. */
  readonly cap: number;
  /** What the run is expected to cost. */
  readonly cost: number;
  /** The pilot's log of the mean weight. A proposal that misses much of the posterior falls short in it. */
  readonly logEvidence: number;
}

export interface Search {
  readonly subject: Subject;
  readonly possible: Possible;
  readonly settings: Settings;
  backend(): Promise<Backend>;
  /** Ends the search early, with the best so far. */
  interrupted(): boolean;
}

export async function pilot(search: Search, plan: ForwardPlan): Promise<ForwardSampler> {
  const samples = Math.round(Math.max(256, Math.min(2 ** 15, PILOT_COST / planCost(plan))));
  const settings = { ...search.settings, samples, shard: { index: 0, count: 1 } };
  const sampler = new ForwardSampler('importance', search.subject, plan, search.possible, settings, {}, STREAMS.pilot);
  await sampler.attach(await search.backend());
  while (!sampler.finished) await sampler.advance(samples, 0);
  await sampler.settle();
  sampler.detach();
  return sampler;
}

/** The effective samples that the settings ask for. */
function effectiveWanted({ tolerance, samples, timeLimit }: Settings, subject: Subject): number {
  const variance = subject.problem.targets.some((v) => subject.problem.model.variables[v].states.length === 0)
    ? 1
    : 0.25;
  return tolerance > 0 ? variance / tolerance ** 2 : Math.min(samples, 1e5 * timeLimit);
}

async function tryOut(search: Search, proposal: Proposal, cap: number, exact = false): Promise<Candidate> {
  const plan = tallyPlan(search.subject, proposal);
  const perfect = planCost(plan) * effectiveWanted(search.settings, search.subject);
  if (exact) return { plan, cap, cost: perfect, logEvidence: plan.logScale };
  const { sums } = (await pilot(search, plan)).harvest();
  const effective = effectiveSamples(sums);
  const unsure = effective < TELLING ? (TELLING / Math.max(effective, 0.5)) ** 2 : 1;
  const doubt = unsure * (effective < POOR_SHARE * sums.samples ? DISTRUST : 1);
  const logEvidence = plan.logScale + sums.logUnit + Math.log(sums.weight / sums.samples);
  return { plan, cap, cost: (perfect * doubt * sums.samples) / Math.max(effective, 0.5), logEvidence };
}

function isBetter(candidate: Candidate, best: Candidate): boolean {
  if (Math.abs(candidate.logEvidence - best.logEvidence) > 2) return candidate.logEvidence > best.logEvidence;
  // Between close costs the finer proposal wins, since its weights hide less.
  return candidate.cost < 2 * best.cost;
}

/**
 * Grows the cap while building the next proposal would cost less than running the best so far.
 * @param rival the cost of answering some other way; the search stops before it spends that much
 */
export async function bestProposal(search: Search, rival = Infinity): Promise<Candidate> {
  const { subject, settings } = search;
  const reduced = subject.reduced();
  const budget = Math.min(rival / 2, (settings.timeLimit * 1e9) / 3);
  let best: Candidate | undefined;
  for (const [i, cap] of CAPS.entries()) {
    const { work, entries, exact } = miniBucketWork(reduced, cap);
    const building = EXACT_UNIT * work + ENTRY_COST * entries;
    if (best && (entries > MOST_ENTRIES || building > Math.min(budget, best.cost) || search.interrupted())) break;
    // A rough proposal is not worth a pilot when the next is cheap too.
    const next = exact || i + 1 === CAPS.length ? undefined : miniBucketWork(reduced, CAPS[i + 1]);
    if (next && EXACT_UNIT * next.work + ENTRY_COST * next.entries < Math.min(budget, PILOT_COST)) continue;
    const candidate = await tryOut(search, miniBucketProposal(subject, cap), cap, exact && subject.hybrid.length === 0);
    if (!best || exact || isBetter(candidate, best)) best = candidate;
    if (exact) return best;
  }
  if (!subject.network) return best as Candidate;
  const plain = await tryOut(search, likelihoodWeighting(subject), 0);
  return isBetter(best as Candidate, plain) ? (best as Candidate) : plain;
}

/** Where continuous targets lie that are too far from their prior means for float32 to resolve their spread. */
export async function distantCentres(search: Search): Promise<Centres> {
  const { subject } = search;
  const sampler = await pilot(search, tallyPlan(subject, likelihoodWeighting(subject)));
  const { sums } = sampler.harvest();
  const centres = new Map<number, number>();
  if (sums.weight === 0) return centres;
  readLedger(sampler.ledger, sums).readings.forEach(({ values: [mean, variance] }, i) => {
    const { possible, centre } = sampler.ledger.entries[i];
    if (possible.length === 0 && (mean - centre) ** 2 > 100 * variance) centres.set(subject.problem.targets[i], mean);
  });
  return centres;
}
