import { NoAnswerError } from '../model/errors.ts';
import { type Ledger, type Readings, readLedger } from '../statistics/ledger.ts';
import { shapeOf } from '../statistics/sketch.ts';
import { effectiveSamples } from '../statistics/sums.ts';
import { diagnoseWeights } from '../statistics/weights.ts';
import { type Answer, type Diagnostics, type Names, namedAnswers, type Outcome } from './result.ts';
import type { Harvest } from './sampler.ts';

/** The points from which a continuous target's quantiles and histogram are read. */
export const SHAPE_POINTS = 1000;

/** A harvest, read and judged. */
export interface Verdict extends Readings {
  readonly harvest: Harvest;
  readonly diagnostics: Diagnostics;
  readonly warnings: readonly string[];
}

/** Nothing, while no sample has any weight. */
export function judge(names: Names, ledger: Ledger, harvest: Harvest, tolerance: number): Verdict | undefined {
  const { sums, tail } = harvest;
  if (!(sums.weight > 0)) return undefined;
  const readings = readLedger(ledger, sums);
  const weights = tail && diagnoseWeights(sums, tail);
  const warnings = [...harvest.faults, ...(weights?.faults ?? [])];
  if (warnings.length === 0) {
    for (const entry of readings.unresolved.slice(0, 1)) {
      warnings.push(
        `${names.targets[entry].name} lies too far from its prior mean for float32 to resolve its variance`,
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
