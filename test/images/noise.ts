/** Seeded noise, for the tests and the benchmarks. */
import { randomNormal, seededRandom } from '../../src/math/random.ts';

export function flipped<P extends { data: Uint8Array }>(picture: P, rate: number, seed = 1): P {
  const random = seededRandom(seed);
  return { ...picture, data: picture.data.map((level) => (random() < rate ? 255 - level : level)) };
}

export function noisy<P extends { data: Uint8Array }>(picture: P, deviation: number, seed = 1): P {
  const random = seededRandom(seed);
  const withNoise = (level: number): number => Math.round(level + deviation * randomNormal(random));
  return { ...picture, data: picture.data.map((level) => Math.max(0, Math.min(255, withNoise(level)))) };
}
