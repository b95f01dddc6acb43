/**
 * Whether a run can have missed part of the posterior. Healthy weights and agreeing chains say nothing of a mode that no
 * sample has visited, so an answer needs one of two things.
 *
 * - A bound. If no weight can exceed W, a region that N samples have all missed holds at most about 3 W / N of the
 *   evidence's probability, which is 3 W / Σw of the posterior.
 * - A witness: another method, with other blind spots, that gives the same answer.
 */
import type { Estimate } from './estimates.ts';
import type { PooledSums } from './sums.ts';

/** Shards store these members under the same names. */
export interface Witness {
  /** What messages call it. */
  readonly name: string;
  /** None, if it has too few effective samples to confirm an answer. Its log evidence may refute one all the same. */
  readonly estimates?: readonly Estimate[];
  /** None for an exact method. */
  readonly effectiveSampleSize?: number;
  readonly logEvidence?: number;
  readonly logEvidenceError?: number;
}

/** What a witness is compared with. */
export interface RunEstimates {
  readonly estimates: readonly Estimate[];
  readonly logEvidence: number | null;
  readonly logEvidenceError: number | null;
}

/** A difference in a probability, or in a mean in deviations, that is too small to matter. */
const IMMATERIAL = 0.005;
const IMMATERIAL_LOG_EVIDENCE = 0.02;
const ROUNDING = 1e-9;
/** So many standard errors are not chance, even among thousands of states. */
const SIGNIFICANT = 5;
/** A witness whose evidence is larger by so many standard errors has probably found something. */
const SUSPICIOUS = 3;
/** The most of the posterior that a bound may leave unseen, and the least that a run with small errors must rule out. */
const MAX_UNSEEN = 0.005;
const MIN_UNSEEN = 1e-4;

/** The samples of a bounded run together weigh at least so many times as much as any one can. */
export const BOUNDING_WEIGHT = 3 / MAX_UNSEEN;

export interface WeightBound {
  /** The share of the posterior that one sample of the largest possible weight would have. */
  readonly heaviestShare: number;
  /** How many times as many samples would make that share small beside the error. At 1 or less, the run is bounded. */
  readonly shortfall: number;
}

/** @param error the run's largest standard error, or its tolerance if that is larger */
export function boundOf(sums: PooledSums, logMaxWeight: number | undefined, error: number): WeightBound {
  const heaviestShare = Math.exp((logMaxWeight ?? Infinity) - sums.logUnit) / sums.weight;
  return { heaviestShare, shortfall: (3 * heaviestShare) / Math.min(MAX_UNSEEN, Math.max(3 * error, MIN_UNSEEN)) };
}

/** The same figure as a bound's `shortfall`, for a mean that an unseen state could move by `reach` times its share. */
export function meanShortfall({ heaviestShare }: WeightBound, { values, errors }: Estimate, reach = 0): number {
  return reach > 0 ? (heaviestShare * reach) / Math.max(errors[0], IMMATERIAL * Math.sqrt(values[1])) : 0;
}

/** By how much a witness's log evidence is above a run's; 0 where that is chance, or does not matter. */
export function evidenceGap(run: Omit<RunEstimates, 'estimates'>, witness: Witness, errors = SIGNIFICANT): number {
  if (run.logEvidence === null || witness.logEvidence === undefined) return 0;
  const gap = witness.logEvidence - run.logEvidence;
  const chance = errors * Math.hypot(run.logEvidenceError ?? 0, witness.logEvidenceError ?? 0);
  return Math.abs(gap) > Math.max(IMMATERIAL_LOG_EVIDENCE, chance) ? gap : 0;
}

function disagree(own: Estimate, other: Estimate, otherEffective = Infinity): boolean {
  const isMean = own.errors.length < own.values.length;
  const deviation = Math.sqrt(Math.min(own.values[1], other.values[1]));
  // A constant has no deviation, and may differ by its rounding.
  const material = isMean ? IMMATERIAL * deviation + ROUNDING * Math.abs(own.values[0]) : IMMATERIAL;
  return own.errors.some((error, k) => {
    // A witness that saw a state too seldom also takes its error to be too small.
    const variance = isMean ? own.values[1] : own.values[k] * (1 - own.values[k]);
    const otherError = Math.max(other.errors[k], Math.sqrt(variance / otherEffective));
    return Math.abs(own.values[k] - other.values[k]) > Math.max(material, SIGNIFICANT * Math.hypot(error, otherError));
  });
}

/**
 * A warning for the first witness that disagrees with the run, if one does.
 * @param nameOf the name of an entry of the estimates
 */
export function diagnoseWitnesses(
  run: RunEstimates,
  witnesses: readonly Witness[],
  nameOf: (entry: number) => string,
): string[] {
  for (const witness of witnesses) {
    const { name, estimates, effectiveSampleSize } = witness;
    const entry = estimates?.findIndex((other, i) => disagree(run.estimates[i], other, effectiveSampleSize)) ?? -1;
    const gap = evidenceGap(run, witness);
    // A poor estimate of the evidence is nearly always too small, so only a larger one is a sign of anything.
    if (entry < 0 && (estimates ? gap === 0 : gap <= 0)) continue;
    const subject = entry < 0 ? 'the probability of the evidence' : nameOf(entry);
    return [`${name} disagrees about ${subject}: these samples have missed part of the posterior`];
  }
  return [];
}

/**
 * Whether a witness hints at a part of the posterior that the run lacks. A few of its samples in such a part raise its own
 * errors so much that it cannot refute the run. So here it is given the errors that it would have if the run were right.
 */
export function castsDoubt(run: RunEstimates, witness: Witness): boolean {
  const { estimates = [], effectiveSampleSize = Infinity } = witness;
  const differs = (other: Estimate, i: number): boolean =>
    other.errors.length === other.values.length &&
    disagree(run.estimates[i], { ...other, errors: other.errors.map(() => 0) }, effectiveSampleSize);
  return evidenceGap(run, witness, SUSPICIOUS) > 0 || estimates.some(differs);
}
