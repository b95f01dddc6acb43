/** Seeded noise, for the tests and the benchmarks. */

export function generator(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const a = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const b = Math.imul(a ^ (a >>> 15), 0x735a2d97);
    return (((b ^ (b >>> 15)) >>> 0) + 0.5) / 2 ** 32;
  };
}

export function flipped<P extends { data: Uint8Array }>(picture: P, rate: number, seed = 1): P {
  const random = generator(seed);
  return { ...picture, data: picture.data.map((level) => (random() < rate ? 255 - level : level)) };
}

export function noisy<P extends { data: Uint8Array }>(picture: P, deviation: number, seed = 1): P {
  const random = generator(seed);
  const normal = (): number => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  return {
    ...picture,
    data: picture.data.map((level) => Math.max(0, Math.min(255, Math.round(level + deviation * normal())))),
  };
}
