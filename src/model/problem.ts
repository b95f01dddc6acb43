/** What an inference method is given, and what it returns. Variables and states are indexes here. */
import type { StaticModel } from './types.ts';

/** What is known about one variable. Ruling states out is a likelihood of zeros and ones. */
export type Finding =
  | { readonly type: 'state'; readonly state: number }
  | { readonly type: 'likelihood'; readonly weights: readonly number[] }
  | { readonly type: 'value'; readonly value: number }
  | { readonly type: 'interval'; readonly low: number; readonly high: number };

export type Findings = ReadonlyMap<number, Finding>;

/** The state's index or the value at which a variable is observed; undefined for any other finding, or none. */
export function observedValue(findings: Findings, v: number): number | undefined {
  const finding = findings.get(v);
  return finding?.type === 'state' ? finding.state : finding?.type === 'value' ? finding.value : undefined;
}

export interface ObservedModel {
  readonly model: StaticModel;
  readonly findings: Findings;
}

/** A question with its names resolved and its interventions already applied to the model. */
export interface Problem extends ObservedModel {
  /** The variables to report. An observed one may be among them. */
  readonly targets: readonly number[];
  /** Discrete variables whose joint posterior is wanted; usually none. */
  readonly joint: readonly number[];
}

export const QUANTILE_LEVELS: readonly number[] = [0.025, 0.25, 0.5, 0.75, 0.975];
export const HISTOGRAM_BINS = 32;

/** The posterior of a continuous variable. */
export interface Moments {
  readonly mean: number;
  readonly variance: number;
  /** Of the mean; 0 from an exact method. */
  readonly standardError: number;
  /** By level, such as "0.025". */
  readonly quantiles: Readonly<Record<string, number>>;
  /** The probability of each of equally wide bins from `low` to `high`. */
  readonly histogram: { readonly low: number; readonly high: number; readonly mass: readonly number[] };
}

/** The answer to a problem, by index. */
export interface Posterior {
  readonly logEvidence: number | null;
  readonly marginals: ReadonlyMap<number, ArrayLike<number>>;
  readonly moments: ReadonlyMap<number, Moments>;
  /** By configuration of the problem's `joint` variables. */
  readonly joint?: ArrayLike<number>;
}
