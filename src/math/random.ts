/** Seeded random numbers for the choices of a search. Sampling itself runs in the kernels. */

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
