/** The shape that every sampling method has. Each method's folder makes one from a `SamplingSetup`. */
import type { Backend } from '../backends/backend.ts';
import type { PreparedProblem } from '../plan/prepare.ts';
import type { RunContext } from '../runtime/context.ts';
import type { TallyLayout } from '../statistics/estimates.ts';
import type { QuantileSketch } from '../statistics/quantile-sketch.ts';
import type { PooledSums } from '../statistics/sums.ts';
import type { PossibleStates } from './tally-layout.ts';

export type SamplerMethod = 'rejection' | 'likelihood-weighting' | 'importance' | 'gibbs' | 'tempering';

export interface Shard {
  readonly index: number;
  readonly count: number;
}

export const UNSHARDED: Shard = { index: 0, count: 1 };

export const DEFAULT_TOLERANCE = 0.002;

/** How small a run's errors are to be. */
export interface Tolerances {
  /** 0 for none. */
  readonly tolerance: number;
  /** For the probability of the evidence. */
  readonly relativeTolerance?: number;
}

/** A query's options, with their defaults filled in. */
export interface SamplerSettings extends Tolerances {
  /** Over all shards; infinite when not given. */
  readonly samples: number;
  /** The seconds that a sampler may count on when it decides how much to spend on planning. */
  readonly timeLimit: number;
  readonly shard: Shard;
  readonly blockEntries?: number;
}

/** What a sampler is made from. */
export interface SamplingSetup {
  readonly prepared: PreparedProblem;
  readonly possible: PossibleStates;
  readonly settings: SamplerSettings;
  readonly context: RunContext;
}

/** All that a sampler has found so far. */
export interface SamplerSnapshot {
  readonly sums: PooledSums;
  readonly sketch: QuantileSketch;
  /** The log of what the weights are to be multiplied by; none for a method that does not estimate the evidence. */
  readonly logScale?: number;
  /** The largest log weights, in descending order; none for a method without weights. */
  readonly tail?: readonly number[];
  /** No sample can have a larger log weight than this; none if no such bound is known. */
  readonly logMaxWeight?: number;
  /** Whether the chains started above and below every mode, so that they are witnesses to each other. */
  readonly startsAtExtremes?: boolean;
  /** The method's own figures, and a warning for each of its own checks that failed. */
  readonly diagnostics: Readonly<Record<string, number>>;
  readonly warnings: readonly string[];
}

/** A sampler only draws. How much to draw at a time, and when to stop, is decided for it. */
export interface Sampler {
  readonly method: SamplerMethod;
  readonly layout: TallyLayout;
  /** About how many nanoseconds a sample takes a CPU core. */
  readonly cost: number;
  /** The samples that have been sent to the device, warm-up included, and about how many it has drawn. */
  readonly submitted: number;
  readonly completed: number;
  /** Whether all the samples that were asked for have been submitted. */
  readonly finished: boolean;
  /** Starts on a backend, or goes on there after the last one failed. */
  attach(backend: Backend): void | Promise<void>;
  /**
   * Submits about `samples` more, and at least some.
   * @param perDispatch the most for one dispatch
   */
  advance(samples: number, perDispatch?: number): Promise<void>;
  /** Waits until the snapshot has every submitted sample. */
  flush(): Promise<void>;
  snapshot(): SamplerSnapshot;
}
