/** Importance sampling: draws from weighted mini-buckets, which approximate the posterior, and weighs by the rest. */
import { ForwardSampler } from '../forward/sampler.ts';
import type { Sampler, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { bestProposal, type TestedProposal } from './proposals.ts';

class ImportanceSampler extends ForwardSampler {
  constructor(
    setup: SamplingSetup,
    private readonly proposal: TestedProposal,
  ) {
    super('importance', setup, proposal.plan);
  }

  override snapshot(): SamplerSnapshot {
    return { ...super.snapshot(), diagnostics: { proposalCap: this.proposal.cap } };
  }
}

/** @param proposal the result of `bestProposal`, if the caller has it already */
export async function importanceSampler(setup: SamplingSetup, proposal?: TestedProposal): Promise<Sampler> {
  return new ImportanceSampler(setup, proposal ?? (await bestProposal(setup)));
}
