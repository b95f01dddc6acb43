/** The host's seeded generator, for the choices of a search and for single paths. Samplers draw in the kernels. */

/** Uniform on [0, 1). */
export type Random = () => number;

/** A Weyl sequence through the finaliser of MurmurHash3. */
export function seededRandom(seed: number): Random {
  let state = (seed % 2 ** 32) ^ Math.imul(Math.floor(seed / 2 ** 32), 0x632be5ab);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

export function randomBelow(random: Random, count: number): number {
  return Math.floor(random() * count);
}

export function randomNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** An index, drawn in proportion to its weight. One with a weight of 0 is never drawn. */
export function randomIndex(random: Random, weights: ArrayLike<number>): number {
  let total = 0;
  for (let k = 0; k < weights.length; k++) total += weights[k];
  let chosen = 0;
  for (let k = 0, left = random() * total; k < weights.length && left >= 0; left -= weights[k++]) {
    if (weights[k] > 0) chosen = k;
  }
  return chosen;
}
