import { NoAnswerError } from '../model/errors.ts';
import type { Harvest } from '../samplers/sampler.ts';
import { type Ledger, type Reading, type Readings, readLedger } from '../statistics/estimates.ts';
import { shapeOf } from '../statistics/sketch.ts';
import { effectiveSamples } from '../statistics/sums.ts';
import { diagnoseProposal, diagnoseWeights } from '../statistics/weights.ts';
import { type Answer, type Diagnostics, type Names, namedAnswers, type Outcome } from './result.ts';

/** The points from which a continuous target's quantiles and histogram are read. */
export const SHAPE_POINTS = 1000;

/** A harvest, read and judged. */
export interface Verdict extends Readings {
  readonly harvest: Harvest;
  readonly diagnostics: Diagnostics;
  readonly warnings: readonly string[];
}

/** Whether two independent estimates differ by more than chance allows, and by enough to matter. */
function differ(one: Reading, other: Reading): boolean {
  const isMean = one.errors.length < one.values.length;
  const matters = 0.005 * (isMean ? Math.sqrt(other.values[1]) : 1);
  return one.errors.some(
    (error, k) =>
      Math.abs(one.values[k] - other.values[k]) > Math.max(matters, 4.5 * Math.hypot(error, other.errors[k])),
  );
}

/** Nothing, while no sample has any weight. */
export function judge(names: Names, ledger: Ledger, harvest: Harvest, tolerance: number): Verdict | undefined {
  const { sums, tail } = harvest;
  if (!(sums.weight > 0)) return undefined;
  const readings = readLedger(ledger, sums);
  const weights = tail && diagnoseWeights(sums, tail);
  const warnings = [...harvest.faults, ...(weights?.faults ?? [])];
  const { proposalCap } = harvest.figures;
  if (proposalCap !== undefined && warnings.length === 0) warnings.push(...diagnoseProposal(sums, proposalCap));
  const disputed = harvest.opinion?.findIndex((other, i) => differ(readings.readings[i], other)) ?? -1;
  if (disputed >= 0) {
    const name = names.targets[disputed]?.name ?? 'the joint posterior';
    warnings.push(
      `a short run of importance sampling disagrees about ${name}: these samples have missed part of the posterior`,
    );
  }
  if (warnings.length === 0) {
    for (const entry of readings.unresolved.slice(0, 1)) {
      warnings.push(
        `${names.targets[entry].name} varies too little, beside its distance from its prior mean or the size of its parents, for float32 to resolve`,
      );
    }
  }
  const { largestError } = readings;
  if (tolerance > 0 && !(largestError <= tolerance)) {
    warnings.push(`the largest standard error is ${largestError.toPrecision(2)}, above the tolerance of ${tolerance}`);
  }
  const diagnostics = { converged: warnings.length === 0, largestError, ...weights?.figures, ...harvest.figures };
  return { ...readings, harvest, diagnostics, warnings };
}

export function noWeight(samples?: number): NoAnswerError {
  const none = samples === undefined ? 'no sample' : `none of ${samples.toLocaleString('en')} samples`;
  const advice = 'The evidence is impossible, or too unlikely for this method: try the method importance or exact';
  return new NoAnswerError(`${none} had any weight. ${advice}`);
}

export function sampledOutcome(names: Names, ledger: Ledger, verdict: Verdict): Outcome {
  const { harvest, readings, diagnostics, warnings } = verdict;
  const { sums, sketch, logScale } = harvest;
  const { columns } = sketch.data(SHAPE_POINTS);
  let column = 0;
  const answers = ledger.entries.map(({ slot, possible, centre, scale }, i): Answer => {
    if (possible.length > 0) return readings[i];
    const [mean, variance] = readings[i].values;
    const points = slot === undefined ? [] : columns[column++].map((x) => centre + scale * x);
    const shape = shapeOf(variance > 0 && points.length > 0 ? points : [mean]);
    return { mean, variance, standardError: readings[i].errors[0], ...shape };
  });
  const evidence =
    logScale === undefined
      ? { logEvidence: null, logEvidenceError: null }
      : {
          logEvidence: logScale + sums.logUnit + Math.log(sums.weight / sums.samples),
          logEvidenceError: Math.sqrt(Math.max(0, 1 / effectiveSamples(sums) - 1 / sums.samples)),
        };
  return { samples: sums.samples, ...evidence, ...namedAnswers(names, answers), diagnostics, warnings };
}
