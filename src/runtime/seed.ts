import { checkInteger } from '../model/checks.ts';

/** The seed that was given, or a fresh one. */
export function chooseSeed(seed?: number): number {
  checkInteger('the seed', seed, 0);
  return seed ?? crypto.getRandomValues(new Uint32Array(1))[0];
}

/** A seed as the two members of `Params` that go to `seedRandom`. */
export function seedParams(seed: number): { seedLow: number; seedHigh: number } {
  return { seedLow: seed % 2 ** 32, seedHigh: Math.floor(seed / 2 ** 32) };
}
