/** What a cooling schedule needs of a set of chains. Spin systems have one implementation, and other models another. */

export interface Explanation {
  /** The state or value of every variable. */
  readonly values: ArrayLike<number>;
  readonly logProbability: number;
}

export interface Annealer {
  /** The best assignment so far. No change of one variable makes it more probable. */
  readonly best: Explanation;
  /** Those of one cooling, from the hottest. */
  readonly temperatures: readonly number[];
  /** About how many nanoseconds one sweep of all the chains takes a CPU core. */
  readonly cost: number;
  /** Sweeps that are asked for in multiples of this give the same result however they are cut into calls. */
  readonly stride: number;
  /** Called before each cooling. */
  restart(): void;
  sweep(count: number, temperature: number): Promise<void>;
  /** Improves `best` from the chains as they are. */
  keepBest(): Promise<void>;
}

/** The length of a search. With neither member, it goes on while longer coolings gain something, within a bound. */
export interface AnnealingLength {
  /** Of a single cooling. */
  readonly sweeps?: number;
  /** Whether the search is to take all the time until its limit. Its result then depends on the machine's speed. */
  readonly usesAllTime: boolean;
}

/** A result that is to be reproducible cannot have a chain, or a workgroup of chains, for each thread. It has so many. */
export const FIXED_CHAINS = 8;
