/** One step's summaries of the groups of particles, as the device wrote them, pooled in float64. */

import { largest } from '../../math/log-space.ts';
import { MASS, MASSES, MOMENTS } from '../../plan/particles/layouts.ts';
import type { SummaryLayout } from '../../plan/particles/summary.ts';
import { addGroup, emptySums, type PooledSums } from '../../statistics/sums.ts';
import type { ParticleCounts } from './counts.ts';

export interface StepSums {
  readonly time: number;
  /**
   * Each statistic has the number of its word in a summary. That of a MASS's `logUnit` is its weight, and that of a
   * MOMENTS' `between` is the mean square of the particles' means.
   */
  readonly sums: PooledSums;
  readonly wordOf: SummaryLayout['wordOf'];
  /** For each group, the log of its particles' mean weight, which estimates the likelihood of the step's readings. */
  readonly logLikelihoods: Float64Array;
}

function logMassAt(row: Float32Array, at: number): number {
  return row[at + MASS.offsets.logUnit] + Math.log(row[at + MASS.offsets.weight]);
}

export function logLikelihoodsOf(row: Float32Array, { params }: SummaryLayout, counts: ParticleCounts): Float64Array {
  const logSize = Math.log(counts.particles / counts.groups);
  const totalAt = (g: number): number => g * params.summaryWords + MASSES.offsets.total * MASS.words;
  return Float64Array.from({ length: counts.groups }, (_, g) => logMassAt(row, totalAt(g)) - logSize);
}

/** @param lostGroups those to leave out. On the device they go on, with impossible particles. */
export function poolStep(
  row: Float32Array,
  layout: SummaryLayout,
  counts: ParticleCounts,
  time: number,
  lostGroups: ReadonlySet<number>,
): StepSums {
  const { summaryWords, masses } = layout.params;
  const logLikelihoods = logLikelihoodsOf(row, layout, counts);
  for (const g of lostGroups) logLikelihoods[g] = -Infinity;
  const logUnit = largest(logLikelihoods) + Math.log(counts.particles / counts.groups);
  const sums = { ...emptySums(summaryWords), samples: counts.particles, groups: counts.groups, logUnit };
  const { mean, between, within } = MOMENTS.offsets;
  const group = new Float64Array(summaryWords);
  for (const [g, logLikelihood] of logLikelihoods.entries()) {
    if (logLikelihood === -Infinity) continue;
    const summary = row.subarray(g * summaryWords);
    for (let at = 0; at < masses * MASS.words; at += MASS.words) {
      group[at + MASS.offsets.logUnit] = Math.exp(logMassAt(summary, at) - logUnit);
    }
    const weight = group[MASSES.offsets.total * MASS.words + MASS.offsets.logUnit];
    for (let at = masses * MASS.words; at < summaryWords; at += MOMENTS.words) {
      group[at + mean] = weight * summary[at + mean];
      group[at + between] = weight * (summary[at + between] + summary[at + mean] ** 2);
      group[at + within] = weight * summary[at + within];
    }
    const squaresAt = MASSES.offsets.squares * MASS.words;
    group[squaresAt + MASS.offsets.logUnit] = 0;
    sums.sampleSquares += Math.exp(logMassAt(summary, squaresAt) - 2 * logUnit);
    addGroup(sums, [], group, 0, weight, 1);
  }
  return { time, sums, wordOf: layout.wordOf, logLikelihoods };
}
