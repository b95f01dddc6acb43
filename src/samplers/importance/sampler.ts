/** Importance sampling: draws from weighted mini-buckets, which approximate the posterior, and weighs by the rest. */
import { ForwardSampler } from '../forward/sampler.ts';
import type { Sampler, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { bestProposal, type TestedProposal } from './proposals.ts';

export class ImportanceSampler extends ForwardSampler {
  constructor(
    setup: SamplingSetup,
    readonly proposal: TestedProposal,
  ) {
    super('importance', setup, proposal.plan);
  }

  override snapshot(): SamplerSnapshot {
    return { ...super.snapshot(), diagnostics: { proposalCap: this.proposal.cap } };
  }
}

export async function importanceSampler(setup: SamplingSetup): Promise<Sampler> {
  return new ImportanceSampler(setup, await bestProposal(setup));
}
