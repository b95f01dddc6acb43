/**
 * The comparison of a run with its witness: a small filter that looks harder for what is rare. Groups that agree may
 * all have missed the same explanation of the readings. A filter that holds it predicts the readings better, so its
 * log evidence draws ahead. One that falls behind says nothing, since a small filter is expected to.
 */

import { largest } from '../../math/log-space.ts';
import { RunningMoments } from '../../math/moments.ts';

/** The evidence of a group is unbiased, so by Markov's inequality it leads the truth by this much once in e^12 times. */
const DECISIVE_LEAD = 12;
/** A smaller lead counts if every group has it, by so many deviations of a group's noise and a little more. */
const DEVIATIONS = 4;
const MIN_LEAD = 0.05;
/**
 * So much of a lead, or of a lag, is forgotten at each step, so that the noise of a long series hides nothing. No more
 * than this many nats are, since a large lag may be won back.
 */
const FORGETTING = 0.01;

function sampleVarianceOf(logs: Float64Array): number {
  const moments = new RunningMoments();
  for (const log of logs) if (log > -Infinity) moments.add(log);
  return moments.weight > 1 ? moments.sampleVariance : 0;
}

export class EvidenceComparison {
  /** The first time at which the witness showed that the run had missed something. */
  missedAt?: number;
  /** By how much the log evidence of each of the witness's groups exceeds the run's. */
  private leads?: Float64Array;
  /** The variance that chance gives a lead. */
  private variance = 0;

  /**
   * Takes in the log likelihoods of one step's readings.
   * @param pooled by the whole run
   * @param ofRun by each of its groups
   */
  add(time: number, pooled: number, ofRun: Float64Array, ofWitness: Float64Array): void {
    this.leads = ofWitness.map((log, g) => {
      const lead = this.leads?.[g] ?? 0;
      return lead - FORGETTING * Math.max(-1, Math.min(1, lead)) + log - pooled;
    });
    this.variance = (1 - FORGETTING) * this.variance + sampleVarianceOf(ofRun) + sampleVarianceOf(ofWitness);
    // Float32 rounds the log likelihood of a far outlier coarsely.
    const rounding = 1e-5 * Math.abs(pooled);
    this.variance += rounding ** 2;
    const needed = MIN_LEAD + DEVIATIONS * Math.sqrt(this.variance);
    if (largest(this.leads) > DECISIVE_LEAD + rounding || this.leads.every((lead) => lead > needed))
      this.missedAt ??= time;
  }
}
