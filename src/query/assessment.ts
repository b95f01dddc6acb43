/** From a sampler's sums to its estimates, its diagnostics, and the answer that a result reports. */
import { NoAnswerError } from '../model/errors.ts';
import type { SamplerSnapshot, Tolerances } from '../samplers/sampler.ts';
import {
  diagnoseTolerance,
  type Estimate,
  type Estimates,
  estimatesOf,
  type TallyLayout,
} from '../statistics/estimates.ts';
import { distributionOf } from '../statistics/quantile-sketch.ts';
import { effectiveSampleSize, logMeanWeight } from '../statistics/sums.ts';
import {
  boundOf,
  diagnoseWitnesses,
  meanShortfall,
  type RunEstimates,
  type WeightBound,
  type Witness,
} from '../statistics/support.ts';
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
  /** Whether all that the run lacks is a bound or a witness. */
  readonly needsWitness: boolean;
  readonly isRefuted: boolean;
  /** How many times as many samples would give it a bound. */
  readonly boundShortfall: number;
}

const UNSUPPORTED = 'these samples may have missed part of the posterior, and no other method has confirmed them';

function diagnoseEvidence({ logEvidenceError }: RunEstimates, relativeTolerance = Infinity): string[] {
  if (relativeTolerance === Infinity || (logEvidenceError ?? Infinity) <= relativeTolerance) return [];
  if (logEvidenceError === null) return ['the evidence has no density, so the relative tolerance cannot be met'];
  const error = logEvidenceError.toPrecision(2);
  return [`the relative error of the evidence's probability is ${error}, above the tolerance of ${relativeTolerance}`];
}

/** Under a bound, a state that was never seen may have the share of the heaviest sample that there could be. */
function boundedEstimates(
  layout: TallyLayout,
  { sums, logMaxWeight }: SamplerSnapshot,
  tolerance: number,
): Estimates & WeightBound {
  const plain = estimatesOf(layout, sums);
  const bound = boundOf(sums, logMaxWeight, Math.max(tolerance, plain.largestError));
  const hasUnseen = ({ values, errors }: Estimate): boolean => errors.some((error, k) => error > 0 && values[k] === 0);
  const shortfall = layout.entries.reduce(
    (most, { slot, reach }, i) =>
      Math.max(most, slot === undefined ? 0 : meanShortfall(bound, plain.estimates[i], reach)),
    bound.shortfall,
  );
  const isWidened = shortfall <= 1 && plain.estimates.some(hasUnseen);
  return { ...(isWidened ? estimatesOf(layout, sums, bound.heaviestShare) : plain), ...bound, shortfall };
}

/** Nothing, while no sample has any weight. A diagnostic that would only repeat an earlier failure is left out. */
export function assess(
  variables: ReportedVariables,
  layout: TallyLayout,
  snapshot: SamplerSnapshot,
  { tolerance, relativeTolerance }: Tolerances,
  witnesses: readonly Witness[] = [],
): Assessment | undefined {
  const { sums, tail } = snapshot;
  if (!(sums.weight > 0)) return undefined;
  const loosest = Math.max(tolerance, relativeTolerance ?? 0);
  const nameOf = (entry: number): string => variables.targets[entry]?.name ?? 'the joint posterior';
  const { estimates, largestError, unresolved, shortfall } = boundedEstimates(layout, snapshot, loosest);
  const run = { estimates, ...evidenceOf(snapshot) };
  const weights = tail && diagnoseWeights(sums, tail);
  const warnings = [...snapshot.warnings];
  // Under a bound the weights have no heavy tail, whatever the largest of them look like.
  const isBounded = shortfall <= 1;
  const refutations = isBounded ? [] : diagnoseWitnesses(run, witnesses, nameOf);
  if (!isBounded) {
    warnings.push(...(weights?.warnings ?? []));
    if ('proposalCap' in snapshot.diagnostics && warnings.length === 0) warnings.push(...diagnoseProposal(sums));
    warnings.push(...refutations);
  }
  if (unresolved.length > 0 && warnings.length === 0) {
    const beside = 'beside its distance from its prior mean or the size of its parents';
    warnings.push(`${nameOf(unresolved[0])} varies too little, ${beside}, for float32 to resolve`);
  }
  warnings.push(...diagnoseTolerance(largestError, tolerance), ...diagnoseEvidence(run, relativeTolerance));
  const needsWitness = warnings.length === 0 && !isBounded && !witnesses.some((each) => each.estimates);
  if (needsWitness) warnings.push(UNSUPPORTED);
  const converged = warnings.length === 0;
  const diagnostics = { converged, largestError, ...weights?.diagnostics, ...snapshot.diagnostics };
  return {
    variables,
    layout,
    snapshot,
    estimates,
    diagnostics,
    warnings,
    needsWitness,
    isRefuted: refutations.length > 0,
    boundShortfall: shortfall,
  };
}

export function noWeightError(samples?: number): NoAnswerError {
  const none = samples === undefined ? 'no sample' : `none of ${samples.toLocaleString('en')} samples`;
  const advice = 'The evidence is impossible, or too unlikely for this method: try the method importance or exact';
  return new NoAnswerError(`${none} had any weight. ${advice}`);
}

export function evidenceOf({ sums, logScale }: SamplerSnapshot): Pick<QueryAnswer, 'logEvidence' | 'logEvidenceError'> {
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
