import { NoAnswerError } from '../../model/errors.ts';
import { likelihoodWeighting, tallyPlan } from '../../plan/forward.ts';
import { Station } from '../../runtime/context.ts';
import { type Reading, readLedger } from '../../statistics/estimates.ts';
import { diagnoseWeights } from '../../statistics/weights.ts';
import { ForwardSampler } from '../forward/sampler.ts';
import { bestProposal, pilot, type Search } from '../importance/proposals.ts';
import type { Harvest } from '../sampler.ts';

/** When the samples together weigh this many times what one at most can, no unseen one could matter. */
const SAFE_WEIGHT = 200;
/** The search for the second opinion's proposal works as if it had this long, in seconds. */
const OPINION_SECONDS = 1;

function passes({ sums, tail = [] }: Harvest): boolean {
  return sums.weight > 0 && diagnoseWeights(sums, tail).faults.length === 0;
}

/**
 * Likelihood weighting. A region that the prior makes rare and the evidence likely may get no sample at all, and then
 * the weights look healthy. So where the model leaves room for one, a mini-bucket proposal gives a second opinion.
 */
export class WeightingSampler extends ForwardSampler {
  private asked = false;
  private opinion?: readonly Reading[];

  constructor(private readonly search: Search) {
    const { subject, possible, settings } = search;
    super('likelihood-weighting', subject, tallyPlan(subject, likelihoodWeighting(subject)), possible, settings);
  }

  async review(): Promise<void> {
    const harvest = super.harvest();
    // The plan scales every table of weights to a largest entry of 1.
    const isSafe = Math.log(harvest.sums.weight) + harvest.sums.logUnit > Math.log(SAFE_WEIGHT);
    if (this.asked || isSafe || !(this.search.settings.shard.count > 1 || passes(harvest))) return;
    this.asked = true;
    this.opinion = await this.secondOpinion();
  }

  override harvest(): Harvest {
    return { ...super.harvest(), opinion: this.opinion };
  }

  private async secondOpinion(): Promise<readonly Reading[] | undefined> {
    const station = new Station({ backend: 'cpu', threads: 1 });
    try {
      const backend = await station.open(0);
      const settings = { ...this.search.settings, tolerance: 0.002, timeLimit: OPINION_SECONDS };
      const search = { ...this.search, settings, backend: async () => backend, interrupted: () => false };
      const sampler = await pilot(search, (await bestProposal(search)).plan);
      const harvest = sampler.harvest();
      return passes(harvest) ? readLedger(sampler.ledger, harvest.sums).readings : undefined;
    } catch (error) {
      // Some nodes cannot be written as the factors that a proposal needs.
      if (!(error instanceof NoAnswerError)) throw error;
    } finally {
      station.close();
    }
  }
}
