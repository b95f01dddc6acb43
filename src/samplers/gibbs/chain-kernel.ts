/**
 * What Gibbs sampling and tempering need of a kernel that sweeps chains. `stepChainKernel` serves any model, and
 * `spinChainKernel` serves binary pairwise fields with 32 chains to a word.
 */
import type { Backend, Dispatch } from '../../backends/backend.ts';
import type { TallySlots } from '../../plan/tallies.ts';
import type { RunContext } from '../../runtime/context.ts';
import type { ChainReader } from './chain-states.ts';

/** Sweeps come in rounds, during which the float32 sums are not read. A sample is one sweep of one chain. */
export interface RoundSweeper {
  readonly maxRoundSweeps: number;
  /** What its own buffers take. */
  readonly words: number;
  readonly roundSamples: number;
  readonly roundIsQueued: boolean;
  /** @param counted how many of the chains are tallied, taken from the superchains in turn. The default is all. */
  beginRound(sweeps: number, counted?: number): void;
  /**
   * Queues the work of about so many samples, or the rest of the round.
   * @returns how many that was, and when they are done
   */
  queue(samples: number, perDispatch: number): { samples: number; done: Promise<void> };
  /** Each superchain's sums over the round that has just been queued. */
  sums(): Promise<Float32Array>;
  free(): void;
}

/** Chains on a device, with a sweeper for the posterior. */
export interface ChainSet {
  readonly chains: number;
  readonly superchains: number;
  readonly sweeper: RoundSweeper;
  /** Reads the variables that were to be sketched, if there are any. */
  readonly readSketched?: ChainReader;
}

/** Weighs each chain by its density at one level of tempering over its density at the level before. */
export interface Reweigher {
  /** The log of what the weights are to be multiplied by. */
  readonly logScale: number;
  /** What its own buffers take. */
  readonly words: number;
  /** Fills the buffer `chainLogWeights`. For the first level, it starts the chains afresh. */
  weigh(shared: Pick<Dispatch, 'buffers' | 'params'>): Dispatch[];
  free(): void;
}

/** Chains that can be taken along the path of tempering. Each superchain is a population. */
export interface TemperedChains extends Pick<ChainSet, 'chains' | 'superchains'> {
  /** The constant `SAMPLES` of `population.wgsl`. */
  readonly samplesPerInvocation: number;
  /** From this sharpness on, the chains' distribution hardly differs from the posterior. */
  readonly end: number;
  /** @param from the sharpness of the level before, if there is one */
  reweigher(from: number | undefined, to: number): Promise<Reweigher>;
  /**
   * @param run tells apart the sweepers that share a seed
   * @param firstSweep a number that no earlier sweep of this run had
   */
  sweeperAt(sharpness: number, run: number, firstSweep: number): Promise<RoundSweeper>;
  /** Replaces each chain by an ancestor, drawn by the buffer `cumulative`. */
  resample(shared: Pick<Dispatch, 'buffers' | 'params'>): Dispatch[];
}

export interface ChainRequest {
  readonly backend: Backend;
  readonly context: RunContext;
  /** About how many sweeps of single chains the run will keep. */
  readonly samples: number;
  /** Tells apart the sets of chains that share a seed. */
  readonly run: number;
  /** The variables whose values are to be read, for their quantiles. */
  readonly sketched: readonly number[];
}

export interface ChainKernel extends TallySlots {
  /** The targets, and then any other variables that are tallied for the diagnostics. */
  readonly watched: readonly number[];
  /** Whether a sweep is one exact draw from the posterior, so that a chain cannot be trapped. */
  readonly independent: boolean;
  /** Whether half the superchains start above every mode and half below, so that their agreement rules out a hidden one. */
  readonly startsAtExtremes?: boolean;
  /** About how many nanoseconds one sweep of one chain takes a CPU core. */
  readonly cost: number;
  /** Chains whose superchains start far apart. */
  openChains(request: ChainRequest): Promise<ChainSet>;
  /** Chains that have not been started. */
  openPopulations(request: ChainRequest): Promise<ChainSet & { readonly tempered: TemperedChains }>;
}

/** Makes the round that has been begun, in batches of measured length, even if the job is aborted meanwhile. */
export function runRound(sweeper: RoundSweeper, cost: number, context: RunContext): Promise<void> {
  return context.run({
    cost,
    endsOnAbort: true,
    get done() {
      return sweeper.roundIsQueued;
    },
    async advance(wanted, perDispatch) {
      const { samples, done } = sweeper.queue(wanted, perDispatch);
      await done;
      return samples;
    },
  });
}
