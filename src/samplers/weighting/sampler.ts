/**
 * Likelihood weighting: draws the unobserved variables from their own nodes, and weighs by the evidence.
 *
 * A region that the prior makes rare and the evidence makes likely may get no sample at all, and then the weights look
 * healthy. So where the model leaves room for such a region, a short run of importance sampling gives a second opinion.
 */
import { NoAnswerError } from '../../model/errors.ts';
import { likelihoodWeighting, tallyPlan } from '../../plan/forward.ts';
import { RunContext } from '../../runtime/context.ts';
import { type Estimate, estimatesOf } from '../../statistics/estimates.ts';
import { diagnoseWeights } from '../../statistics/weights.ts';
import { runPilot } from '../forward/pilot.ts';
import { ForwardSampler } from '../forward/sampler.ts';
import { bestProposal } from '../importance/proposals.ts';
import { DEFAULT_TOLERANCE, type Sampler, type SamplerSnapshot, type SamplingSetup } from '../sampler.ts';

/** When the samples together weigh this many times as much as any one can, no unseen sample could matter. */
const SAFE_TOTAL_WEIGHT = 200;
/** The search for the second opinion's proposal plans as if it had this long. */
const SECOND_OPINION_SECONDS = 1;

function hasHealthyWeights({ sums, tail = [] }: SamplerSnapshot): boolean {
  return sums.weight > 0 && diagnoseWeights(sums, tail).warnings.length === 0;
}

/** Nothing, if importance sampling cannot give a sound estimate either. */
async function secondOpinionOf(original: SamplingSetup): Promise<readonly Estimate[] | undefined> {
  const context = new RunContext({ backend: 'cpu', threads: 1, seed: original.context.seed });
  const settings = { ...original.settings, tolerance: DEFAULT_TOLERANCE, timeLimit: SECOND_OPINION_SECONDS };
  const setup = { ...original, settings, context };
  try {
    const pilot = await runPilot(setup, (await bestProposal(setup)).plan);
    const snapshot = pilot.snapshot();
    return hasHealthyWeights(snapshot) ? estimatesOf(pilot.layout, snapshot.sums).estimates : undefined;
  } catch (error) {
    // Some nodes cannot be written as the factors that a proposal needs.
    if (!(error instanceof NoAnswerError)) throw error;
  } finally {
    context.close();
  }
}

class WeightingSampler extends ForwardSampler {
  private crossChecked = false;
  private secondOpinion?: readonly Estimate[];

  async crossCheck(): Promise<void> {
    const snapshot = super.snapshot();
    // The plan scales every table of weights to a largest entry of 1, so no sample weighs more than 1.
    const isSafe = Math.log(snapshot.sums.weight) + snapshot.sums.logUnit > Math.log(SAFE_TOTAL_WEIGHT);
    // A run whose weights fail is flagged anyway. A shard's weights may fail alone, and pass once they are merged.
    const mayPass = this.setup.settings.shard.count > 1 || hasHealthyWeights(snapshot);
    if (this.crossChecked || isSafe || !mayPass) return;
    this.crossChecked = true;
    this.secondOpinion = await secondOpinionOf(this.setup);
  }

  override snapshot(): SamplerSnapshot {
    return { ...super.snapshot(), secondOpinion: this.secondOpinion };
  }
}

export function weightingSampler(setup: SamplingSetup): Sampler {
  const { prepared } = setup;
  return new WeightingSampler('likelihood-weighting', setup, tallyPlan(prepared, likelihoodWeighting(prepared)));
}
