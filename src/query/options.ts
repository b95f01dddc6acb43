/** The options that say how a query is answered, and their defaults. */
import { checkInteger } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import {
  DEFAULT_TIME_LIMIT,
  MONITOR_OPTIONS,
  type MonitorOptions,
  type OptionChecks,
  option,
  SEEDED_OPTIONS,
  type SeededOptions,
} from '../runtime/options.ts';
import { DEFAULT_TOLERANCE, type SamplerSettings, type Shard, UNSHARDED } from '../samplers/sampler.ts';

const EXACT_METHODS = ['exact', 'enumeration', 'elimination', 'junction-tree'] as const;
export const METHODS = [
  'auto',
  ...EXACT_METHODS,
  'rejection',
  'likelihood-weighting',
  'importance',
  'gibbs',
  'tempering',
] as const;
export type Method = (typeof METHODS)[number];

export function isExactMethod(method?: Method): method is (typeof EXACT_METHODS)[number] {
  return EXACT_METHODS.some((exact) => exact === method);
}

export interface RunOptions extends SeededOptions, Pick<MonitorOptions, 'signal'> {
  readonly method?: Method;
  /** Draw this many. It lifts the defaults of `tolerance` and `timeLimit`. */
  readonly samples?: number;
  /** Stop when no standard error exceeds this. The default is 0.002; 0 sets none. */
  readonly tolerance?: number;
  /**
   * Also go on until the probability of the evidence, and of each state of the named targets, has a standard error of at
   * most this share of its own size.
   */
  readonly relativeTolerance?: number;
  /** In seconds. The default is 60. */
  readonly timeLimit?: number;
  /** Draw only this part of `samples`, with what `merge` needs in the result. */
  readonly shard?: Shard;
  /** For Gibbs, the most entries in a table of a block of variables. 1 draws each variable alone. */
  readonly blockEntries?: number;
}

/** All but `shard`, which a table of cases does not take. */
export const RUN_OPTIONS: OptionChecks<Omit<RunOptions, 'shard'> & MonitorOptions> = {
  ...SEEDED_OPTIONS,
  ...MONITOR_OPTIONS,
  method: option.choice('method', METHODS),
  samples: option.integer('samples', 1),
  tolerance: option.number('the tolerance', 0),
  relativeTolerance: option.number('the relative tolerance', 0, 1),
  timeLimit: option.number('the time limit', 0),
  blockEntries: option.integer('blockEntries', 1, 2 ** 22),
};

export function shardOption(shard: Shard): void {
  checkInteger('the number of shards', shard?.count ?? null, 1, 2 ** 20);
  checkInteger("the shard's number", shard.index ?? null, 0, shard.count - 1);
}

export function settingsOf(options: RunOptions): SamplerSettings {
  const { method, samples, tolerance, timeLimit, shard, blockEntries } = options;
  if (shard && (samples === undefined || options.seed === undefined)) {
    throw new InputError('a shard needs the seed and the total of samples, the same in every shard');
  }
  if (shard && isExactMethod(method)) throw new InputError(`the method ${method} has no shards`);
  // 0 sets none, as it does for the tolerance.
  const relativeTolerance = options.relativeTolerance || undefined;
  if (relativeTolerance && shard) {
    throw new InputError('a shard draws a set number of samples, so it takes no relative tolerance');
  }
  if (relativeTolerance && method === 'gibbs') {
    throw new InputError('gibbs does not estimate the evidence, which a relative tolerance needs; use importance');
  }
  return {
    relativeTolerance,
    samples: samples ?? Infinity,
    tolerance: tolerance ?? (samples === undefined ? DEFAULT_TOLERANCE : 0),
    timeLimit: timeLimit ?? (samples === undefined ? DEFAULT_TIME_LIMIT : Infinity),
    shard: shard ?? UNSHARDED,
    blockEntries,
  };
}
