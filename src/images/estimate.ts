/** Parameters from the noisy picture alone, by moments: no sampling, and at most about half a million pixels read. */
import type { Thresholded } from '../lattice/ising/spin-bits.ts';
import type { Couplings } from '../lattice/ising/spin-tables.ts';
import type { Raster } from '../lattice/raster.ts';
import type { GreyProblem } from './grey.ts';
import { NOISE_SHARES } from './opponent.ts';

/** Calls `visit` for interior pixels, in evenly spread rows. The step is odd, so it does not alias with dithering. */
function forEachInterior(width: number, height: number, visit: (pixel: number) => void): void {
  const step = Math.floor((width * height) / 2 ** 19) | 1;
  for (let y = 1; y < height - 1; y += step) {
    for (let x = 1; x < width - 1; x++) visit(y * width + x);
  }
}

function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

/** Rounds an estimate to three digits, so that the value reported is exactly the one used. Adding 0 turns −0 to 0. */
export function rounded(value: number): number {
  return Number(value.toPrecision(3)) + 0;
}

/**
 * A pixel that differs from eight like neighbours has almost surely been flipped, which gives the flip rate and η.
 * Flips shrink the mean by 1 − 2 rate and the correlation of neighbours by its square, which gives both for the clean
 * picture. A chain with that correlation has the coupling atanh(correlation); the factor for a grid is empirical.
 */
export function estimateCouplings(
  width: number,
  height: number,
  { tones, threshold }: Thresholded,
): Couplings & { flipRate: number } {
  const spin = (pixel: number): number => ((tones[pixel] - threshold) >> 31) | 1;
  // The sums start from pseudo-counts, for a picture that is too small to tell.
  const sums = { pixels: 4, spins: 0, products: 2 * 4 * 0.55, surrounded: 10, flipped: 1 };
  forEachInterior(width, height, (pixel) => {
    const own = spin(pixel);
    const sides = spin(pixel - 1) + spin(pixel + 1) + spin(pixel - width) + spin(pixel + width);
    const corners =
      spin(pixel - width - 1) + spin(pixel - width + 1) + spin(pixel + width - 1) + spin(pixel + width + 1);
    sums.pixels++;
    sums.spins += own;
    sums.products += (own * sides) / 2;
    sums.surrounded += Number(Math.abs(sides + corners) === 8);
    sums.flipped += Number(own * (sides + corners) === -8);
  });
  const flipRate = Math.min(0.45, sums.flipped / sums.surrounded);
  const shrinkage = 1 - 2 * flipRate;
  const beta = 0.4 * Math.atanh(clamp(sums.products / (2 * sums.pixels) / shrinkage ** 2, 0, 0.995));
  // Only a mean beyond what the coupling sustains on its own (in mean field) calls for h.
  const mean = clamp(sums.spins / sums.pixels / shrinkage, -0.995, 0.995);
  const h = -Math.sign(mean) * Math.max(0, Math.atanh(Math.abs(mean)) - 4 * beta * Math.abs(mean));
  const eta = 0.5 * Math.log((1 - flipRate) / flipRate);
  return { h: rounded(h), beta: rounded(beta), eta: rounded(eta), flipRate: rounded(flipRate) };
}

export interface Roughness {
  /** The deviation of the noise, in levels. */
  readonly noise: number;
  /** The root mean square difference of neighbours in the noisy picture. */
  readonly difference: number;
}

export interface ChannelRoughness {
  /** The deviation of the noise, which is never 0. */
  readonly noise: number;
  /** The part of the mean squared difference of neighbours that the noise does not explain. */
  readonly detailVariance: number;
}

/** For one channel of the energy. `givenNoise` is the caller's figure, for the picture as it was given. */
export function roughnessOfChannel(problem: GreyProblem, channel: number, givenNoise?: number): ChannelRoughness {
  const axis = channel === 0 ? 'brightness' : 'chroma';
  const estimated = problem.opponent?.[axis] ?? problem.roughness;
  const share = problem.opponent ? NOISE_SHARES[axis] : 1;
  const noise = Math.max(0.25, givenNoise === undefined ? estimated.noise : givenNoise * share);
  return { noise, detailVariance: Math.max(estimated.difference ** 2 - 2 * noise ** 2, noise ** 2 / 9) };
}

/** The value below which half of a histogram of whole numbers lies, taking each to be spread over its unit. */
function median(counts: Float64Array): number {
  let left = counts.reduce((sum, count) => sum + count, 0) / 2;
  let value = 0;
  while (left > counts[value]) left -= counts[value++];
  return left > 0 ? Math.max(0, value - 0.5 + left / counts[value]) : 0;
}

/**
 * The product of second differences across and down cancels edges along the axes and smooth shading, and multiplies
 * white noise by 6 (Immerkær 1996). The median of its size is robust to the detail that is left.
 */
export function estimateRoughness(
  { width, height, channels, data }: Raster,
  chosenChannels: readonly number[],
  missing?: Uint8Array,
): Roughness {
  const counts = new Float64Array(16 * 255 + 1);
  const row = width * channels;
  const secondDifference = (at: number): number => data[at - channels] - 2 * data[at] + data[at + channels];
  const holes = (pixel: number): number => (missing ? missing[pixel - 1] + missing[pixel] + missing[pixel + 1] : 0);
  const sums = { pairs: 0, squares: 0 };
  forEachInterior(width, height, (pixel) => {
    if (missing && holes(pixel - width) + holes(pixel) + holes(pixel + width) > 0) return;
    for (const channel of chosenChannels) {
      const at = pixel * channels + channel;
      // Clipping takes the noise out of black and white areas.
      const around = data[at - channels] + data[at + channels] + data[at - row] + data[at + row];
      if (around === 0 || around === 4 * 255) continue;
      counts[Math.abs(secondDifference(at - row) - 2 * secondDifference(at) + secondDifference(at + row))]++;
      sums.pairs += 2;
      sums.squares += (data[at] - data[at + channels]) ** 2 + (data[at] - data[at + row]) ** 2;
    }
  });
  return {
    noise: rounded(median(counts) / (6 * 0.6745)),
    difference: Math.sqrt(sums.squares / Math.max(1, sums.pairs)),
  };
}
