/** A job's seed, and the random streams that the kernels derive from it. */

/**
 * The last word of the generator's counter, which keeps the different uses of one seed apart. Changing a number
 * changes seeded results, and stops shards of earlier versions from continuing the same streams.
 */
export const STREAMS = {
  samples: 0,
  pilot: 1,
  gibbsStarts: 2,
  /** The first of many: each shard, each restart on another device and each stage of annealing takes the next. */
  gibbsChains: 3,
  // A job with particles has no Gibbs chains, so these may overlap with those.
  particleMove: 4,
  particleResample: 5,
  particleBackward: 6,
  addedNoise: 2 ** 30,
  witness: 2 ** 31,
  /** A lattice numbers its streams by sweep, from 0. Its random starts count down from here. */
  latticeStarts: 2 ** 32 - 2,
} as const;

/** The seed that was given, or a fresh one. */
export function chooseSeed(seed?: number): number {
  return seed ?? crypto.getRandomValues(new Uint32Array(1))[0];
}

/** A seed as the two members of `Params` that go to `seedRandom`. */
export function seedParams(seed: number): { seedLow: number; seedHigh: number } {
  return { seedLow: seed % 2 ** 32, seedHigh: Math.floor(seed / 2 ** 32) };
}
