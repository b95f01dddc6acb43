/** Estimates from independent groups of particles, their errors from the spread between groups, and the verdict. */
import { largest } from '../../math/log-space.ts';
import { RunningMoments } from '../../math/moments.ts';
import type { DynamicNetwork } from '../../model/types.ts';
import type { ParticlePlan } from '../../plan/particles.ts';
import { IMPOSSIBLE_BELOW, WEIGHTS } from '../../plan/steps/layouts.ts';
import { diagnoseTolerance, VARIANCE_RESOLUTION } from '../../statistics/estimates.ts';
import {
  addGroup,
  effectiveSampleSize,
  emptySums,
  type PooledSums,
  varianceBetween,
  weightedMean,
} from '../../statistics/sums.ts';
import type { EngineSummary } from '../engine.ts';
import { GROUPS, type ParticleCounts } from './particle-kernels.ts';

/** Below this many effective particles, a group has so few that its bias is not covered by the errors. */
export const MIN_EFFECTIVE = 5 * GROUPS;
/** A standardised variance below this is that of a variable with no spread. */
const MIN_VARIANCE = 1e-20;
/** Below this log weight, float32 rounding hides the differences between particles. */
const MIN_LOG_WEIGHT = -2e4;

/** The sums of one step. */
export interface StepSums {
  readonly time: number;
  readonly sums: PooledSums;
  readonly groupWeights: Float64Array;
  /** The first slot of each tallied variable, and the statistic of each discrete one's last state. */
  readonly slotOf: ReadonlyMap<number, number>;
  readonly lastStateOf: ReadonlyMap<number, number>;
  /** False for paths simulated backwards. */
  readonly weighted: boolean;
}

/** A variable's place in a row of a sheet. */
export interface StepEstimate {
  readonly values: Float64Array;
  readonly errors: Float64Array;
}

/**
 * A standard error, no smaller than that of independent particles. A group's own estimate is biased by about a deviation over its
 * effective size, which pooling does not shrink, so that is added.
 */
function errorOf(squaredError: number, variance: number, effective: number): number {
  const spread = Math.max(squaredError, variance / effective);
  return Math.sqrt(spread * (1 + GROUPS ** 2 * Math.min(1 / MIN_EFFECTIVE, spread / variance)));
}

/** Reads the steps of one run, and keeps the worst of what it saw. */
export class ParticleDiagnostics {
  /** The groups that a reading has left with no weight. On the device they go on, with impossible particles. */
  private readonly lostGroups = new Set<number>();
  private readonly groupLogEvidence = new Float64Array(GROUPS);
  private largestError = 0;
  /** The smallest effective sample size, by the weights or by the spread between groups. */
  private worst = { effective: Infinity, time: 0, cause: '' };
  /** The same by the filter's weights alone. */
  private minEffectiveByWeights = Infinity;
  private firstLossTime?: number;
  private resolutionWarning?: string;

  constructor(
    private readonly model: DynamicNetwork,
    private readonly counts: ParticleCounts,
  ) {}

  /**
   * Pools the sums of a step's blocks, in one unit. A lost group has no weight.
   * @param weighted whether each block's slots are followed by a WEIGHTS record
   */
  pool(blockSums: Float32Array, { slots, slotOf }: ParticlePlan, time: number, weighted: boolean): StepSums {
    const { blocks } = this.counts;
    const { variables } = this.model;
    const stride = weighted ? slots + WEIGHTS.words : slots;
    const logUnitAt = (at: number): number => (weighted ? blockSums[at + slots + WEIGHTS.offsets.logUnit] : 0);
    const discrete = [...slotOf].filter(([v]) => variables[v].states.length > 0);
    const lastStates = discrete.map(([v, slot]) => ({ slot, states: variables[v].states.length }));
    const sums = { ...emptySums(slots + lastStates.length), groups: GROUPS, logUnit: IMPOSSIBLE_BELOW };
    for (let b = 0; b < GROUPS * blocks; b++) {
      if (!this.lostGroups.has(Math.floor(b / blocks))) sums.logUnit = Math.max(sums.logUnit, logUnitAt(b * stride));
    }
    const groupWeights = new Float64Array(GROUPS);
    const group = new Float64Array(slots);
    for (let g = 0; g < GROUPS; g++) {
      if (this.lostGroups.has(g)) continue;
      group.fill(0);
      for (let at = g * blocks * stride; at < (g + 1) * blocks * stride; at += stride) {
        const scale = Math.exp(logUnitAt(at) - sums.logUnit);
        sums.sampleSquares += scale * scale * blockSums[weighted ? at + slots + WEIGHTS.offsets.sumOfSquares : at];
        for (let k = 0; k < slots; k++) group[k] += scale * blockSums[at + k];
      }
      groupWeights[g] = group[0];
      addGroup(sums, lastStates, group, 0, group[0], 1);
    }
    const lastStateOf = new Map(discrete.map(([v], i) => [v, slots + i]));
    return { time, sums, groupWeights, slotOf, lastStateOf, weighted };
  }

  /** Takes in the weights of the next step of the filter. */
  addWeights({ time, sums, groupWeights }: StepSums): void {
    for (const [g, weight] of groupWeights.entries()) {
      if (weight === 0) {
        this.firstLossTime ??= time;
        this.lostGroups.add(g);
      }
      // The evidence of a lost group goes on as the average. The run has failed by then.
      this.groupLogEvidence[g] += sums.logUnit + Math.log((weight * GROUPS || sums.weight) / this.counts.particles);
    }
    if (sums.logUnit < MIN_LOG_WEIGHT)
      this.resolutionWarning ??= `at t = ${time} the readings are too unlikely for float32 to weigh the particles`;
    this.minEffectiveByWeights = Math.min(this.minEffectiveByWeights, effectiveSampleSize(sums));
    this.noteEffectiveSize(effectiveSampleSize(sums), time, 'the readings leave');
  }

  /** @param reported whether the estimate is in the result, so that it counts towards the verdict */
  probabilities({ time, sums, slotOf, lastStateOf, weighted }: StepSums, v: number, reported: boolean): StepEstimate {
    const { name, states } = this.model.variables[v];
    const slot = slotOf.get(v) as number;
    const statistics = states.map((_, k) => (k < states.length - 1 ? slot + k : (lastStateOf.get(v) as number)));
    const values = Float64Array.from(statistics, (each) => Math.min(1, Math.max(0, weightedMean(sums, each))));
    const squaredErrors = statistics.map((each) => varianceBetween(sums, each));
    const byWeights = effectiveSampleSize(sums);
    const totalVariance = values.reduce((sum, p) => sum + p * (1 - p), 1 / byWeights);
    const bySpread = totalVariance / squaredErrors.reduce((a, b) => a + b);
    const effective = Math.min(byWeights, bySpread);
    // Paths follow only lineages that the filter drew. One that it missed may weigh as a particle at its worst step.
    const missed = weighted ? 0 : 1 / this.minEffectiveByWeights;
    // A state that no particle holds may still have the weight of about one. The estimate of one that n independent
    // particles hold is skewed, so its error is taken as the weight of 2 + √n of them, rather than of √n.
    const errors = values.map((p, k) => {
      const variance = Math.max(p * (1 - p), 1 / effective);
      return errorOf(squaredErrors[k], variance, effective) + (2 * squaredErrors[k]) / variance + missed;
    });
    if (reported) {
      this.noteEffectiveSize(bySpread, time, `${name} rests on`);
      this.largestError = Math.max(this.largestError, largest(errors));
    }
    return { values, errors };
  }

  /** The variable is centre + scale · what the kernel tallied. */
  moments({ time, sums, slotOf }: StepSums, v: number, reported: boolean, centre: number, scale: number): StepEstimate {
    const { name } = this.model.variables[v];
    const slot = slotOf.get(v) as number;
    const mean = weightedMean(sums, slot);
    const squaredError = varianceBetween(sums, slot);
    const variance = Math.max(0, weightedMean(sums, slot + 1) - mean ** 2);
    const resolved = variance > Math.max(MIN_VARIANCE, VARIANCE_RESOLUTION * mean ** 2);
    const error = resolved
      ? errorOf(squaredError, variance, effectiveSampleSize(sums))
      : Math.sqrt(squaredError) + 1e-6 * Math.abs(mean);
    if (reported && resolved) {
      this.noteEffectiveSize(variance / squaredError, time, `${name} rests on`);
      this.largestError = Math.max(this.largestError, error / Math.sqrt(variance));
    } else if (reported && this.isNoisy(v)) {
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
    const warnings = [...this.diagnoseDegeneracy(), ...diagnoseTolerance(largestError, tolerance)];
    const effective = Math.min(this.worst.effective, particles);
    return {
      samples: particles,
      logEvidence: Math.min(logs.mean + variance / 2, largest(groupLogEvidence)),
      logEvidenceError: Math.sqrt(variance / GROUPS + variance ** 2 / (2 * (GROUPS - 1))),
      diagnostics: { converged: warnings.length === 0, largestError, effectiveSampleSize: effective, groups: GROUPS },
      warnings,
    };
  }

  private diagnoseDegeneracy(): string[] {
    const { effective, time, cause } = this.worst;
    const advice = 'Use more samples, or check the readings against the model';
    if (effective < MIN_EFFECTIVE) {
      const left = `${cause} about ${Math.round(effective)} effective particles of ${this.counts.particles}`;
      return [`the particles degenerated: at t = ${time} ${left}. ${advice}`];
    }
    if (this.firstLossTime !== undefined) {
      return [`the particles degenerated: at t = ${this.firstLossTime} a group lost all of them. ${advice}`];
    }
    return this.resolutionWarning === undefined ? [] : [this.resolutionWarning];
  }

  private noteEffectiveSize(effective: number, time: number, cause: string): void {
    if (effective < this.worst.effective) this.worst = { effective, time, cause };
  }

  private isNoisy(v: number): boolean {
    const node = this.model.transition[v];
    return node.type === 'gaussian' && node.rows.flat().every(({ deviation }) => deviation > 0);
  }
}
