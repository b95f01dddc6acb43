import type { Backend } from '../backends/backend.ts';
import type { Ledger, Reading } from '../statistics/estimates.ts';
import type { Sketch } from '../statistics/sketch.ts';
import type { Sums } from '../statistics/sums.ts';
import type { KernelChoice } from './step-kernel.ts';

export type SamplerMethod = 'rejection' | 'likelihood-weighting' | 'importance' | 'gibbs';

export interface Shard {
  readonly index: number;
  readonly count: number;
}

/** What a sampler needs to know of a query's options. */
export interface Settings {
  readonly seed: number;
  /** Over all shards; infinite when not given. */
  readonly samples: number;
  /** 0 for none. */
  readonly tolerance: number;
  readonly timeLimit: number;
  readonly shard: Shard;
  readonly kernel?: KernelChoice;
  readonly blockEntries?: number;
}

/** All that a sampler has found so far. */
export interface Harvest {
  readonly sums: Sums;
  readonly sketch: Sketch;
  /** What the weights are to be multiplied by, as a log; none for a method that does not estimate the evidence. */
  readonly logScale?: number;
  /** The largest log weights; none for a method without weights. */
  readonly tail?: readonly number[];
  /** The same targets by a better proposal, where the weights leave room for a region that no sample has reached. */
  readonly opinion?: readonly Reading[];
  /** The method's own diagnostics, and those that failed in plain words. Weights are judged from `tail`. */
  readonly figures: Readonly<Record<string, number>>;
  readonly faults: readonly string[];
}

/** Every method has this shape. The run loop alone decides how much to draw at a time, and when to stop. */
export interface Sampler {
  readonly method: SamplerMethod;
  readonly ledger: Ledger;
  /** The samples drawn or under way, warm-up included; and those of them that are no longer under way. */
  readonly drawn: number;
  readonly completed: number;
  /** About how many nanoseconds a sample takes a CPU core. */
  readonly cost: number;
  /** Whether all the samples that were asked for are drawn or under way. */
  readonly finished: boolean;
  /** Starts on a backend, or goes on there after the last one failed. */
  attach(backend: Backend): Promise<void>;
  /** Draws about `samples` more, and at least some. The last of them may still be under way. */
  advance(samples: number, secondsLeft: number): Promise<void>;
  /** Waits for what is under way. */
  settle(): Promise<void>;
  /** Makes any costly check of the samples. It is called only when the run would otherwise end. */
  review?(): Promise<void>;
  harvest(): Harvest;
}
