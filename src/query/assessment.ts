/** From a sampler's sums to its estimates, its diagnostics, and the answer that a result reports. */
import { NoAnswerError } from '../model/errors.ts';
import type { SamplerSnapshot } from '../samplers/sampler.ts';
import { diagnoseTolerance, disagree, type Estimate, estimatesOf, type TallyLayout } from '../statistics/estimates.ts';
import { distributionOf } from '../statistics/quantile-sketch.ts';
import { effectiveSampleSize, logMeanWeight } from '../statistics/sums.ts';
import { diagnoseProposal, diagnoseWeights } from '../statistics/weights.ts';
import {
  type Diagnostics,
  namedAnswers,
  type QueryAnswer,
  type ReportedVariables,
  type TargetAnswer,
} from './result.ts';

/** The points from which a continuous target's quantiles and histogram are read. */
export const QUANTILE_POINTS = 1000;

/** The estimates from a snapshot, and whether they can be trusted. */
export interface Assessment {
  readonly variables: ReportedVariables;
  readonly layout: TallyLayout;
  readonly snapshot: SamplerSnapshot;
  readonly estimates: readonly Estimate[];
  readonly diagnostics: Diagnostics & { readonly largestError: number };
  readonly warnings: readonly string[];
}

/** Nothing, while no sample has any weight. A diagnostic that would only repeat an earlier failure is left out. */
export function assess(
  variables: ReportedVariables,
  layout: TallyLayout,
  snapshot: SamplerSnapshot,
  tolerance: number,
): Assessment | undefined {
  const { sums, tail, secondOpinion } = snapshot;
  if (!(sums.weight > 0)) return undefined;
  const nameOf = (entry: number): string => variables.targets[entry]?.name ?? 'the joint posterior';
  const { estimates, largestError, unresolved } = estimatesOf(layout, sums);
  const weights = tail && diagnoseWeights(sums, tail);
  const warnings = [...snapshot.warnings, ...(weights?.warnings ?? [])];
  const { proposalCap } = snapshot.diagnostics;
  if (proposalCap !== undefined && warnings.length === 0) warnings.push(...diagnoseProposal(sums, proposalCap));
  const disputed = secondOpinion?.findIndex((other, i) => disagree(estimates[i], other)) ?? -1;
  if (disputed >= 0) {
    const conclusion = 'these samples have missed part of the posterior';
    warnings.push(`a short run of importance sampling disagrees about ${nameOf(disputed)}: ${conclusion}`);
  }
  if (unresolved.length > 0 && warnings.length === 0) {
    const beside = 'beside its distance from its prior mean or the size of its parents';
    warnings.push(`${nameOf(unresolved[0])} varies too little, ${beside}, for float32 to resolve`);
  }
  warnings.push(...diagnoseTolerance(largestError, tolerance));
  const converged = warnings.length === 0;
  const diagnostics = { converged, largestError, ...weights?.diagnostics, ...snapshot.diagnostics };
  return { variables, layout, snapshot, estimates, diagnostics, warnings };
}

export function noWeightError(samples?: number): NoAnswerError {
  const none = samples === undefined ? 'no sample' : `none of ${samples.toLocaleString('en')} samples`;
  const advice = 'The evidence is impossible, or too unlikely for this method: try the method importance or exact';
  return new NoAnswerError(`${none} had any weight. ${advice}`);
}

function evidenceOf({ sums, logScale }: SamplerSnapshot): Pick<QueryAnswer, 'logEvidence' | 'logEvidenceError'> {
  if (logScale === undefined) return { logEvidence: null, logEvidenceError: null };
  const relativeVariance = Math.max(0, 1 / effectiveSampleSize(sums) - 1 / sums.samples);
  return { logEvidence: logScale + logMeanWeight(sums), logEvidenceError: Math.sqrt(relativeVariance) };
}

export function sampledAnswer(assessment: Assessment): QueryAnswer {
  const { variables, layout, snapshot, estimates, diagnostics, warnings } = assessment;
  const { columns } = snapshot.sketch.data(QUANTILE_POINTS);
  let column = 0;
  const answers = layout.entries.map(({ slot, possible, centre, scale }, i): TargetAnswer => {
    if (possible.length > 0) return estimates[i];
    const [mean, variance] = estimates[i].values;
    const points = slot === undefined ? [] : columns[column++].map((x) => centre + scale * x);
    const distribution = distributionOf(variance > 0 && points.length > 0 ? points : [mean]);
    return { mean, variance, standardError: estimates[i].errors[0], ...distribution };
  });
  const { samples } = snapshot.sums;
  return { samples, ...evidenceOf(snapshot), ...namedAnswers(variables, answers), diagnostics, warnings };
}
