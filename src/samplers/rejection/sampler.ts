/** Rejection sampling: draws every variable from its own node, and keeps the samples that agree with the evidence. */
import { rejection, tallyPlan } from '../../plan/forward.ts';
import { ForwardSampler } from '../forward/sampler.ts';
import type { Sampler, SamplingSetup } from '../sampler.ts';

export function rejectionSampler(setup: SamplingSetup): Sampler {
  return new ForwardSampler('rejection', setup, tallyPlan(setup.prepared, rejection(setup.prepared)));
}
