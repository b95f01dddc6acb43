/**
 * How far a restored picture is likely to be from the clean one. No temperature of a pairwise field tells that: cold
 * samples hardly move, and hot ones stray as far in a flat sky as in grass. So the squared error is predicted from what
 * makes it up, as in Stein's unbiased risk estimate: the noise that is kept where the result has edges, and the detail
 * that is lost where more than the noise was taken away. The weights are fitted by maximum likelihood, on photographs
 * and drawings with noise of 5 to 40 levels.
 */
import type { Roughness } from './estimate.ts';
import { NOISE_SHARES } from './opponent.ts';
import type { Raster } from './picture.ts';

export interface Noisy {
  readonly raster: Raster;
  readonly channels: readonly number[];
  readonly missing?: Uint8Array;
  readonly roughness: Roughness;
  /** Set when `raster` is in opponent colours. */
  readonly opponent?: Readonly<Record<keyof typeof NOISE_SHARES, Roughness>>;
}

/** The window reaches so many pixels each way. */
const REACH = 3;
const SIDE = 2 * REACH + 1;
const SHADES_PER_LEVEL = 8;
/** In variances of the noise: everywhere, for edges at the pixel and in its window, and for lost detail. */
const WEIGHTS = { floor: 0.02, edge: 0.35, edges: 0.22, lost: 0.25 };
/** In a hole the picture is taken to be a random walk, with this share of the variance between neighbours a step. */
const WALK = 0.7;

/** The steps from each pixel to a known one, up to 255. */
function depthsOf(missing: Uint8Array, width: number): Uint8Array {
  const depths = missing.map((gone) => 255 * gone);
  const relax = (pixel: number, step: number): void => {
    const x = (pixel % width) + step;
    const beside = x >= 0 && x < width ? depths[pixel + step] : 255;
    depths[pixel] = Math.min(depths[pixel], beside + 1, (depths[pixel + step * width] ?? 255) + 1);
  };
  for (let pixel = 0; pixel < depths.length; pixel++) if (depths[pixel] > 0) relax(pixel, -1);
  for (let pixel = depths.length - 1; pixel >= 0; pixel--) if (depths[pixel] > 0) relax(pixel, 1);
  return depths;
}

/** A function that gives the variances of the errors of one channel's rows, asked for from the top down. */
function varianceRows(estimate: Raster, subject: Noisy, channel: number, roughness: Roughness, depths?: Uint8Array) {
  const { width, height, channels, data } = estimate;
  const seen = subject.raster.data;
  const noise = Math.max(0.25, roughness.noise) ** 2;
  const walk = WALK * Math.max(roughness.difference ** 2 - 2 * noise, noise / 9);
  const byGap = (of: (squared: number) => number): Float32Array =>
    Float32Array.from({ length: 511 }, (_, i) => of((i - 255) ** 2 / noise));
  const [edgeOf, residualOf] = [byGap((u) => u / (u + 0.25) / 4), byGap((u) => Math.min(u, 16))];
  // The last SIDE rows of both measures, and their sums down each column.
  const [edges, residuals] = [0, 1].map(() => new Float32Array(SIDE * width));
  const [edgeSums, residualSums, variances] = [0, 1, 2].map(() => new Float64Array(width));
  const slide = (y: number): void => {
    const row = Math.max(0, Math.min(height - 1, y));
    const [up, down] = [row > 0 ? width * channels : 0, row < height - 1 ? width * channels : 0];
    let slot = ((y + SIDE) % SIDE) * width;
    for (let x = 0, at = row * width * channels + channel; x < width; x++, at += channels, slot++) {
      const own = 255 - data[at];
      const across =
        edgeOf[own + data[x > 0 ? at - channels : at]] + edgeOf[own + data[x < width - 1 ? at + channels : at]];
      const edge = Math.fround(across + edgeOf[own + data[at - up]] + edgeOf[own + data[at + down]]);
      const residual = depths?.[row * width + x] ? 1 : residualOf[own + seen[at]];
      edgeSums[x] += edge - edges[slot];
      residualSums[x] += residual - residuals[slot];
      edges[slot] = edge;
      residuals[slot] = residual;
    }
  };
  for (let y = -REACH; y < REACH; y++) slide(y);
  return (y: number): Float64Array => {
    slide(y + REACH);
    let edge = 0;
    let residual = 0;
    for (let x = -SIDE; x < width; x++) {
      const entering = Math.max(0, Math.min(width - 1, x + REACH));
      const leaving = Math.max(0, x - REACH - 1);
      edge += edgeSums[entering] - (x < 0 ? 0 : edgeSums[leaving]);
      residual += residualSums[entering] - (x < 0 ? 0 : residualSums[leaving]);
      if (x < 0) continue;
      const lost = Math.max(0, (residual + 3.5 * edge) / SIDE ** 2 - 1.15);
      const kept = WEIGHTS.edge * edges[(y % SIDE) * width + x] + (WEIGHTS.edges * edge) / SIDE ** 2;
      variances[x] = noise * (WEIGHTS.floor + kept + WEIGHTS.lost * lost) + (depths ? walk * depths[y * width + x] : 0);
    }
    return variances;
  };
}

/** By level of the result: the squared bias from noise that was clipped at black or white, and from rounding. */
function biasesOf(noise: number): Float64Array {
  const clipped = (level: number): number => Math.exp((-4.6 * Math.min(level, 255 - level)) / Math.max(0.25, noise));
  return Float64Array.from({ length: 256 }, (_, level) => noise ** 2 * Math.min(0.2, clipped(level)) + 1 / 12);
}

/**
 * The deviation of each pixel's error in eighths of a level, as grey or as red, green and blue.
 * @param estimate in the channels of the subject's raster
 * @param given the deviation of the noise, if the caller knows it
 */
export function errorMap(estimate: Raster, subject: Noisy, given?: number): Uint8Array {
  const { width, height, data } = estimate;
  const { channels, missing, roughness, opponent } = subject;
  const depths = missing && depthsOf(missing, width);
  const rowsOf = channels.map((channel) => {
    const axis = channel === 0 ? 'brightness' : 'chroma';
    const own = opponent?.[axis] ?? roughness;
    const noise = given === undefined ? own.noise : given * (opponent ? NOISE_SHARES[axis] : 1);
    return varianceRows(estimate, subject, channel, { ...own, noise }, depths);
  });
  const biases = biasesOf(given ?? roughness.noise);
  const count = channels.length;
  const map = new Uint8ClampedArray(width * height * count);
  const put = (at: number, variance: number, level: number): void => {
    map[at] = SHADES_PER_LEVEL * Math.sqrt(variance + biases[Math.max(0, Math.min(255, Math.round(level)))]);
  };
  for (let y = 0; y < height; y++) {
    const rows = rowsOf.map((rowAt) => rowAt(y));
    for (let x = 0; x < width; x++) {
      const from = (y * width + x) * estimate.channels;
      const to = (y * width + x) * count;
      if (opponent) {
        // The sums of `fromOpponent`, with independent errors.
        const red = data[from + 1] - 128;
        const magenta = ((data[from + 2] - 128) * 2) / 3;
        const outer = rows[0][x] + rows[1][x] + (4 / 9) * rows[2][x];
        put(to, outer, data[from] + red + magenta);
        put(to + 1, rows[0][x] + (16 / 9) * rows[2][x], data[from] - 2 * magenta);
        put(to + 2, outer, data[from] - red + magenta);
      } else for (let i = 0; i < count; i++) put(to + i, rows[i][x], data[from + channels[i]]);
    }
  }
  return new Uint8Array(map.buffer);
}
