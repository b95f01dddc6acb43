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

/** Adds white noise that was blurred by [1 2 1] both ways, in each channel apart. */
export function grainy<P extends { width: number; height: number; data: Uint8Array }>(
  picture: P,
  deviation: number,
  seed = 1,
): P {
  const random = seededRandom(seed);
  const { width, height, data } = picture;
  const channels = data.length / (width * height);
  const row = (width + 2) * channels;
  const white = Float32Array.from({ length: row * (height + 2) }, () => randomNormal(random));
  const across = (at: number): number => white[at] + 2 * white[at + channels] + white[at + 2 * channels];
  const withGrain = (level: number, i: number): number => {
    const at = i + 2 * channels * Math.floor(i / (width * channels));
    return level + (deviation * (across(at) + 2 * across(at + row) + across(at + 2 * row))) / 6;
  };
  return { ...picture, data: new Uint8Array(Uint8ClampedArray.from(data, withGrain)) };
}

/** A number of photons with this mean. */
export function photonCount(random: () => number, mean: number): number {
  let count = 0;
  for (let product = random(); product > Math.exp(-mean); product *= random()) count++;
  return count;
}
