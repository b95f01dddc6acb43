/** Estimates from independent groups of particles, their errors from the spread between groups, and the verdict. */
import { largest } from '../../math/log-space.ts';
import { RunningMoments } from '../../math/moments.ts';
import type { DynamicNetwork } from '../../model/types.ts';
import { GROUPS, MASS, MOMENTS } from '../../plan/particles/layouts.ts';
import { diagnoseTolerance } from '../../statistics/estimates.ts';
import { effectiveSampleSize, logMeanWeight, varianceBetween, weightedMean } from '../../statistics/sums.ts';
import type { EngineSummary } from '../engine.ts';
import type { ParticleCounts } from './counts.ts';
import type { StepSums } from './step-sums.ts';
import { EvidenceComparison } from './witness.ts';

/** Below this many effective particles, a group has so few that its bias is not covered by the errors. */
export const MIN_EFFECTIVE = 5 * GROUPS;
/**
 * Readings that keep pulling the state into a tail leave every step looking healthy, while a few lineages decide the
 * answer. The groups' evidence over the last steps shows it. Past this variance of its log, the groups are too few to
 * include the lucky ones. At each step, so much of the earlier evidence is forgotten.
 */
const MAX_RECENT_VARIANCE = 0.7;
const FORGETTING = 0.02;
/** A standardised variance below this is that of a variable with no spread. */
const MIN_VARIANCE = 1e-20;
/** Float32 resolves a deviation that is at least this share of the distance from the centre. */
const RESOLUTION = 3e-6;
/** What float32 may add to the error of a number over the operations of a step, as a share of its size. */
const ROUNDING = 3e-7;
/** Below this log weight, float32 rounding hides the differences between particles. */
const MIN_LOG_WEIGHT = -2e4;

/** A variable's place in a row of a sheet. */
export interface StepEstimate {
  readonly values: Float64Array;
  readonly errors: Float64Array;
}

/**
 * A standard error. A group's own estimate is biased by about a deviation over its effective size, which pooling does
 * not shrink, so that is added.
 */
function errorOf(squaredError: number, variance: number): number {
  return Math.sqrt(squaredError * (1 + GROUPS ** 2 * Math.min(1 / MIN_EFFECTIVE, squaredError / variance)));
}

/** Reads the steps of one run, and keeps the worst of what it saw, in the targets or in any other variable. */
export class ParticleDiagnostics {
  /** The groups that a reading has left with no weight. */
  readonly lostGroups = new Set<number>();
  readonly witness = new EvidenceComparison();
  /** Of each group: after the latest step, and after the latest step with a reading. */
  private readonly logEvidenceSoFar = new Float64Array(GROUPS);
  private readonly groupLogEvidence = new Float64Array(GROUPS);
  private readonly recentLogEvidence = new Float64Array(GROUPS);
  private logEvidenceRounding = 0;
  /** The most that rounding has moved a mean, in deviations. Later steps inherit it, and in smoothing earlier ones too. */
  private meanRounding = 0;
  private largestError = 0;
  /** The smallest effective sample size, by the weights or by the spread between groups. */
  private worst = { effective: Infinity, time: 0, cause: '' };
  /** The same by the filter's weights alone. */
  private minEffectiveByWeights = Infinity;
  private firstLossTime?: number;
  private drownedTime?: number;
  private resolutionWarning?: string;

  constructor(
    private readonly model: DynamicNetwork,
    private readonly counts: ParticleCounts,
  ) {}

  /**
   * Takes in the weights of the next step of the filter.
   * @param ofWitness the log likelihood of the step's readings by each of the witness's groups
   */
  addWeights({ time, sums, logLikelihoods }: StepSums, ofWitness: Float64Array, hasReading: boolean): void {
    const pooled = logMeanWeight(sums);
    const recent = new RunningMoments();
    for (const [g, logLikelihood] of logLikelihoods.entries()) {
      if (logLikelihood === -Infinity) {
        this.firstLossTime ??= time;
        this.lostGroups.add(g);
      }
      // The evidence of a lost group goes on as the average. The run has failed by then.
      const counted = logLikelihood === -Infinity ? pooled : logLikelihood;
      this.logEvidenceSoFar[g] += counted;
      this.recentLogEvidence[g] = (1 - FORGETTING) * this.recentLogEvidence[g] + counted - pooled;
      recent.add(this.recentLogEvidence[g]);
    }
    if (hasReading) {
      this.groupLogEvidence.set(this.logEvidenceSoFar);
      this.logEvidenceRounding += ROUNDING * (Math.log(this.counts.particles) + Math.abs(pooled));
    }
    this.witness.add(time, pooled, logLikelihoods, ofWitness);
    if (pooled < MIN_LOG_WEIGHT) this.drownedTime ??= time;
    // Many particles of one ancestor may weigh alike, so the groups' weights are asked too.
    const bySpread = GROUPS / Math.max(0, (GROUPS * sums.weightSquares) / sums.weight ** 2 - 1);
    const effective = Math.min(effectiveSampleSize(sums), bySpread);
    this.minEffectiveByWeights = Math.min(this.minEffectiveByWeights, effective);
    this.noteEffectiveSize(effective, time, 'the readings leave');
    const byEvidence = (MIN_EFFECTIVE * MAX_RECENT_VARIANCE) / recent.sampleVariance;
    this.noteEffectiveSize(byEvidence, time, 'the evidence of the last steps rests on');
  }

  /**
   * @param reported whether the estimate is in the result, so that the tolerance applies to it
   * @param ofPaths whether it comes from paths simulated backwards
   */
  probabilities({ time, sums, wordOf }: StepSums, v: number, reported: boolean, ofPaths: boolean): StepEstimate {
    const { name, states } = this.model.variables[v];
    const statistics = states.map((_, k) => (wordOf.get(v) as number) + k * MASS.words + MASS.offsets.logUnit);
    const shares = statistics.map((each) => weightedMean(sums, each));
    const total = shares.reduce((a, b) => a + b);
    const values = Float64Array.from(shares, (share) => share / total);
    const squaredErrors = statistics.map((each) => varianceBetween(sums, each));
    const byWeights = effectiveSampleSize(sums);
    const totalVariance = values.reduce((sum, p) => sum + p * (1 - p), 1 / byWeights);
    const bySpread = totalVariance / squaredErrors.reduce((a, b) => a + b);
    const effective = Math.min(byWeights, bySpread);
    // Paths follow only lineages that the filter drew. One that it missed may weigh as a particle at its worst step.
    const missed = ofPaths ? 1 / this.minEffectiveByWeights : 0;
    // No error is smaller than that of independent particles. A state that no particle holds may still have the weight
    // of about one. The estimate of one that n independent particles hold is skewed, so its error is taken as the
    // weight of 2 + √n of them, rather than of √n.
    const errors = values.map((p, k) => {
      const variance = Math.max(p * (1 - p), 1 / effective);
      const squaredError = Math.max(squaredErrors[k], variance / effective);
      return errorOf(squaredError, variance) + (2 * squaredErrors[k]) / variance + missed;
    });
    this.noteEffectiveSize(bySpread, time, `${name} rests on`);
    if (reported) this.largestError = Math.max(this.largestError, largest(errors));
    return { values, errors };
  }

  /** The variable is centre + scale · what the kernel summarised. */
  moments({ time, sums, wordOf }: StepSums, v: number, reported: boolean, centre: number, scale: number): StepEstimate {
    const { name } = this.model.variables[v];
    const statistic = (member: keyof typeof MOMENTS.offsets): number =>
      (wordOf.get(v) as number) + MOMENTS.offsets[member];
    const mean = weightedMean(sums, statistic('mean'));
    const bySpread = varianceBetween(sums, statistic('mean'));
    const between = Math.max(0, weightedMean(sums, statistic('between')) - mean ** 2);
    const variance = between + weightedMean(sums, statistic('within'));
    const effective = effectiveSampleSize(sums);
    const resolved = variance > Math.max(MIN_VARIANCE, (RESOLUTION * mean) ** 2);
    // A mode that no particle holds may still have the weight of about one, and lie a few deviations away.
    const unseen = (3 * Math.sqrt(variance)) / effective;
    const sampling = resolved ? errorOf(Math.max(bySpread, between / effective), variance) : Math.sqrt(bySpread);
    const rounding = ROUNDING * Math.abs(mean);
    if (resolved) this.meanRounding = Math.max(this.meanRounding, rounding / Math.sqrt(variance));
    const error = sampling + unseen + Math.max(rounding, this.meanRounding * Math.sqrt(variance));
    if (resolved) {
      this.noteEffectiveSize(variance / bySpread, time, `${name} rests on`);
      if (reported) this.largestError = Math.max(this.largestError, error / Math.sqrt(variance));
    } else if (this.isUncertain(v)) {
      this.resolutionWarning ??= `at t = ${time} the particles do not resolve the variance of ${name}`;
    }
    const values = Float64Array.of(centre + scale * mean, scale ** 2 * variance);
    return { values, errors: Float64Array.of(scale * error, 0) };
  }

  summary(tolerance: number): EngineSummary {
    const { largestError, groupLogEvidence } = this;
    const { particles } = this.counts;
    // Each group's evidence is unbiased and close to log-normal, so its log falls short by half its variance.
    const logs = new RunningMoments();
    for (const log of groupLogEvidence) logs.add(log);
    const variance = logs.sampleVariance;
    const warnings = [...this.diagnose(), ...diagnoseTolerance(largestError, tolerance)];
    const effective = Math.min(this.worst.effective, particles);
    return {
      samples: particles,
      logEvidence: Math.min(logs.mean + variance / 2, largest(groupLogEvidence)),
      logEvidenceError: Math.sqrt(variance / GROUPS + variance ** 2 / (2 * (GROUPS - 1))) + this.logEvidenceRounding,
      diagnostics: { converged: warnings.length === 0, largestError, effectiveSampleSize: effective, groups: GROUPS },
      warnings,
    };
  }

  private diagnose(): string[] {
    const { effective, time, cause } = this.worst;
    const { missedAt } = this.witness;
    const advice = 'Use more samples, or check the readings against the model';
    if (this.drownedTime !== undefined) {
      return [`at t = ${this.drownedTime} the readings are too unlikely for float32 to weigh the particles`];
    }
    if (effective < MIN_EFFECTIVE) {
      const left = `${cause} about ${Math.round(effective)} effective particles of ${this.counts.particles}`;
      return [`the particles degenerated: at t = ${time} ${left}. ${advice}`];
    }
    if (this.firstLossTime !== undefined) {
      return [`the particles degenerated: at t = ${this.firstLossTime} a group lost all of them. ${advice}`];
    }
    if (missedAt !== undefined) {
      const found = 'a second filter, which looks harder for rare states, explains the readings better';
      return [`the particles missed something: by t = ${missedAt} ${found}. ${advice}`];
    }
    return this.resolutionWarning === undefined ? [] : [this.resolutionWarning];
  }

  private noteEffectiveSize(effective: number, time: number, cause: string): void {
    if (effective < this.worst.effective) this.worst = { effective, time, cause };
  }

  /** Whether a continuous variable has noise of its own, and no child that could give its value away. */
  private isUncertain(v: number): boolean {
    const { transition } = this.model;
    return transition.every(
      (node, u) =>
        node.type !== 'gaussian' ||
        (u !== v && node.inputs.every((id) => id % transition.length !== v)) ||
        node.rows.flat().every(({ deviation }) => deviation > 0),
    );
  }
}
