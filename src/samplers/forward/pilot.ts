/** Pilot runs. Their length is a count of samples and never a time, so a seed fixes whatever is decided from them. */
import { type ForwardPlan, likelihoodWeighting, tallyPlan } from '../../plan/forward.ts';
import type { PosteriorCentres } from '../../plan/standardise.ts';
import { STREAMS } from '../../runtime/seed.ts';
import { estimatesOf } from '../../statistics/estimates.ts';
import { type Sampler, type SamplingSetup, UNSHARDED } from '../sampler.ts';
import { ForwardSampler } from './sampler.ts';

/** About what a pilot costs, in nanoseconds of one CPU core. */
export const PILOT_COST = 5e7;

/** A sampler that has made a short run of the plan, on a random stream of its own. */
export async function runPilot(setup: SamplingSetup, plan: ForwardPlan): Promise<Sampler> {
  const samples = Math.round(Math.max(256, Math.min(2 ** 15, PILOT_COST / plan.cost)));
  const settings = { ...setup.settings, samples, shard: UNSHARDED };
  const sampler = new ForwardSampler('importance', { ...setup, settings }, plan, STREAMS.pilot);
  await sampler.attach(await setup.context.anyBackend());
  while (!sampler.finished) await sampler.advance(samples);
  await sampler.flush();
  sampler.detach();
  return sampler;
}

/** The posterior means of the continuous targets that are too far from their centres for float32 to resolve their spread. */
export async function distantCentres(setup: SamplingSetup): Promise<PosteriorCentres> {
  const { prepared } = setup;
  const pilot = await runPilot(setup, tallyPlan(prepared, likelihoodWeighting(prepared)));
  const { sums } = pilot.snapshot();
  const centres = new Map<number, number>();
  if (sums.weight === 0) return centres;
  estimatesOf(pilot.layout, sums).estimates.forEach(({ values: [mean, variance] }, i) => {
    const { possible, centre } = pilot.layout.entries[i];
    if (possible.length === 0 && (mean - centre) ** 2 > 100 * variance) centres.set(prepared.problem.targets[i], mean);
  });
  return centres;
}
