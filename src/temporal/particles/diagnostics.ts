/** Estimates from independent groups of particles, their errors from the spread between groups, and the verdict. */
import type { DynamicNetwork } from '../../model/types.ts';
import { IMPOSSIBLE_BELOW } from '../../plan/steps/layouts.ts';
import type { SeriesDiagnostics } from '../engine.ts';
import { GROUPS } from './particle-kernels.ts';

/** Below this many effective particles, a group has so few that its bias is not covered by the errors. */
export const MIN_EFFECTIVE = 5 * GROUPS;
/** A variance below this, in the frame, is that of a variable with no spread. */
const NO_VARIANCE = 1e-20;
/** The share of a squared offset below which float32 sums do not resolve a variance. */
const RESOLUTION = 1e-5;
/** Below this log weight, float32 rounding drowns the differences between particles. */
const MIN_LOG_WEIGHT = -2e4;

/** One step's sums for each group in turn, all in one unit. */
export interface Pooled {
  readonly groups: Float64Array;
  readonly totals: Float64Array;
  readonly logUnit: number;
  /** The effective sample size of the weights. */
  readonly effective: number;
  /** False for paths simulated backwards. */
  readonly weighted: boolean;
}

/**
 * @param weighted whether each block's sums end with their squared weights and their unit
 * @param lost the groups that no longer count
 */
export function pool(
  sums: Float32Array,
  blocks: number,
  slots: number,
  weighted: boolean,
  lost: ReadonlySet<number>,
): Pooled {
  const stride = weighted ? slots + 2 : slots;
  const groups = new Float64Array(GROUPS * slots);
  const totals = new Float64Array(slots);
  let logUnit = weighted ? IMPOSSIBLE_BELOW : 0;
  let squares = 0;
  const live = Array.from({ length: GROUPS * blocks }, (_, b) => b).filter((b) => !lost.has(Math.floor(b / blocks)));
  for (const b of weighted ? live : []) logUnit = Math.max(logUnit, sums[(b + 1) * stride - 1]);
  for (const b of live) {
    const factor = weighted ? Math.exp(sums[(b + 1) * stride - 1] - logUnit) : 1;
    const at = Math.floor(b / blocks) * slots;
    squares += factor * factor * sums[b * stride + (weighted ? slots : 0)];
    for (let k = 0; k < slots; k++) groups[at + k] += factor * sums[b * stride + k];
  }
  for (let i = 0; i < groups.length; i++) totals[i % slots] += groups[i];
  return { groups, totals, logUnit, effective: totals[0] ** 2 / squares, weighted };
}

/** The ratio of pooled sums, and its squared error by the delta method. `sumAt` takes the start of a group's sums. */
function ratio({ groups, totals }: Pooled, sumAt: (at: number) => number): [number, number] {
  let sum = 0;
  let squares = 0;
  for (let at = 0; at < groups.length; at += totals.length) sum += sumAt(at);
  const mean = sum / totals[0];
  for (let at = 0; at < groups.length; at += totals.length) squares += (sumAt(at) - mean * groups[at]) ** 2;
  return [mean, ((squares / totals[0] ** 2) * GROUPS) / (GROUPS - 1)];
}

/**
 * No smaller than the error of independent particles. A group's own estimate is biased by about a deviation over its
 * effective size, which pooling does not shrink, so that is added.
 */
function errorOf(squared: number, variance: number, effective: number): number {
  const spread = Math.max(squared, variance / effective);
  return Math.sqrt(spread * (1 + GROUPS ** 2 * Math.min(1 / MIN_EFFECTIVE, spread / variance)));
}

export interface Estimate {
  readonly values: Float64Array;
  readonly errors: Float64Array;
}

/** Reads the steps of one run, and keeps the worst of what it saw. */
export class Inspector {
  /** The groups that a reading has left with no weight. On the device they go on, with impossible particles. */
  readonly lost = new Set<number>();
  private readonly logWeights = new Float64Array(GROUPS);
  private largestError = 0;
  private fewest = { effective: Infinity, time: 0, cause: '' };
  /** The filter's smallest effective sample size. */
  private narrowest = Infinity;
  private lostAt?: number;
  private unresolved?: string;

  constructor(
    private readonly model: DynamicNetwork,
    private readonly particles: number,
  ) {}

  /** Takes in the weights of the next step of the filter. */
  weigh({ groups, totals, logUnit, effective }: Pooled, time: number): void {
    for (let g = 0; g < GROUPS; g++) {
      const weight = groups[g * totals.length];
      if (weight === 0) {
        this.lostAt ??= time;
        this.lost.add(g);
      }
      // The evidence of a lost group goes on as the average. The run has failed by then.
      this.logWeights[g] += logUnit + Math.log(((weight || totals[0] / GROUPS) * GROUPS) / this.particles);
    }
    if (logUnit < MIN_LOG_WEIGHT)
      this.unresolved ??= `at t = ${time} the readings are too unlikely for float32 to weigh the particles`;
    this.narrowest = Math.min(this.narrowest, effective);
    this.notice(effective, time, 'the readings leave');
  }

  /** @param judged whether the estimate is reported, so that it counts towards the verdict */
  states(pooled: Pooled, slot: number, v: number, time: number, judged: boolean): Estimate {
    const { name, states } = this.model.variables[v];
    const { groups } = pooled;
    const last = states.length - 1;
    const rest = (at: number): number =>
      groups.subarray(at + slot, at + slot + last).reduce((a, b) => a - b, groups[at]);
    const ratios = states.map((_, k) => ratio(pooled, k < last ? (at) => groups[at + slot + k] : rest));
    const values = Float64Array.from(ratios, ([p]) => Math.min(1, Math.max(0, p)));
    const total = values.reduce((sum, p) => sum + p * (1 - p), 1 / pooled.effective);
    const bySpread = total / ratios.reduce((sum, [, squared]) => sum + squared, 0);
    const effective = Math.min(pooled.effective, bySpread);
    // Paths follow only lineages that the filter drew. One that it missed may weigh as a particle at its worst step.
    const missed = pooled.weighted ? 0 : 1 / this.narrowest;
    // A state that no particle holds may still have the weight of about one. One that rests on n independent
    // particles is skewed, and 2 + √n of their weights stand in for √n.
    const errors = values.map((p, k) => {
      const variance = Math.max(p * (1 - p), 1 / effective);
      return errorOf(ratios[k][1], variance, effective) + (2 * ratios[k][1]) / variance + missed;
    });
    if (judged) {
      this.notice(bySpread, time, `${name} rests on`);
      this.largestError = errors.reduce((a, b) => Math.max(a, b), this.largestError);
    }
    return { values, errors };
  }

  moments(pooled: Pooled, slot: number, v: number, time: number, judged: boolean, centre: number, scale: number) {
    const { name } = this.model.variables[v];
    const [mean, squared] = ratio(pooled, (at) => pooled.groups[at + slot]);
    const variance = Math.max(0, pooled.totals[slot + 1] / pooled.totals[0] - mean ** 2);
    const resolved = variance > Math.max(NO_VARIANCE, RESOLUTION * mean ** 2);
    const error = resolved ? errorOf(squared, variance, pooled.effective) : Math.sqrt(squared) + 1e-6 * Math.abs(mean);
    if (judged && resolved) {
      this.notice(variance / squared, time, `${name} rests on`);
      this.largestError = Math.max(this.largestError, error / Math.sqrt(variance));
    } else if (judged && this.isNoisy(v)) {
      this.unresolved ??= `at t = ${time} the particles do not resolve the variance of ${name}`;
    }
    const values = Float64Array.of(centre + scale * mean, scale ** 2 * variance);
    return { values, errors: Float64Array.of(scale * error, 0) };
  }

  /** Each group's evidence is unbiased and close to log-normal, so its log falls short by half its variance. */
  evidence(): { logEvidence: number; logEvidenceError: number } {
    const mean = this.logWeights.reduce((a, b) => a + b) / GROUPS;
    const variance = this.logWeights.reduce((sum, log) => sum + (log - mean) ** 2, 0) / (GROUPS - 1);
    const logEvidenceError = Math.sqrt(variance / GROUPS + variance ** 2 / (2 * (GROUPS - 1)));
    return { logEvidence: Math.min(mean + variance / 2, Math.max(...this.logWeights)), logEvidenceError };
  }

  verdict(tolerance: number): { diagnostics: SeriesDiagnostics; warnings: string[] } {
    const { largestError, lostAt, unresolved, particles } = this;
    const { effective, time, cause } = this.fewest;
    const warnings: string[] = [];
    const advice = 'Use more samples, or check the readings against the model';
    if (effective < MIN_EFFECTIVE) {
      const left = `${cause} about ${Math.round(effective)} effective particles of ${particles}`;
      warnings.push(`the particles degenerated: at t = ${time} ${left}. ${advice}`);
    } else if (lostAt !== undefined) {
      warnings.push(`the particles degenerated: at t = ${lostAt} a group lost all of them. ${advice}`);
    } else if (unresolved !== undefined) warnings.push(unresolved);
    if (tolerance > 0 && largestError > tolerance) {
      warnings.push(
        `the largest standard error is ${largestError.toPrecision(2)}, above the tolerance of ${tolerance}`,
      );
    }
    const figures = { largestError, effectiveSampleSize: Math.min(effective, particles), groups: GROUPS };
    return { diagnostics: { converged: warnings.length === 0, ...figures }, warnings };
  }

  private notice(effective: number, time: number, cause: string): void {
    if (effective < this.fewest.effective) this.fewest = { effective, time, cause };
  }

  private isNoisy(v: number): boolean {
    const node = this.model.transition[v];
    return node.type === 'gaussian' && node.rows.flat().every(({ deviation }) => deviation > 0);
  }
}
