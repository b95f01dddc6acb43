/** Likelihood weighting: draws the unobserved variables from their own nodes, and weighs by the evidence. */
import { likelihoodWeighting, tallyPlan } from '../../plan/forward.ts';
import { ForwardSampler } from '../forward/sampler.ts';
import type { Sampler, SamplingSetup } from '../sampler.ts';

export function weightingSampler(setup: SamplingSetup): Sampler {
  const { prepared } = setup;
  return new ForwardSampler('likelihood-weighting', setup, tallyPlan(prepared, likelihoodWeighting(prepared)));
}
