/** Finds the continuous targets that the evidence moves far from their prior means. */
import { miniBucketProposal, tallyPlan } from '../../plan/forward.ts';
import type { PosteriorCentres } from '../../plan/standardise.ts';
import { estimatesOf } from '../../statistics/estimates.ts';
import { runPilot } from '../forward/pilot.ts';
import type { SamplingSetup } from '../sampler.ts';

/** The pilot's proposal has tables of at most so many entries. */
const CAP = 2 ** 12;

/** The posterior means of the continuous targets that are too far from their centres for float32 to resolve their spread. */
export async function distantCentres(setup: SamplingSetup): Promise<PosteriorCentres> {
  const { prepared } = setup;
  const pilot = await runPilot(setup, tallyPlan(prepared, miniBucketProposal(prepared, CAP)));
  const { sums } = pilot.snapshot();
  const centres = new Map<number, number>();
  if (sums.weight === 0) return centres;
  estimatesOf(pilot.layout, sums).estimates.forEach(({ values: [mean, variance] }, i) => {
    const { possible, centre } = pilot.layout.entries[i];
    if (possible.length === 0 && (mean - centre) ** 2 > 100 * variance) centres.set(prepared.problem.targets[i], mean);
  });
  return centres;
}
