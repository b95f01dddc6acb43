/**
 * How far a restored picture is likely to be from the clean one. The spread of samples does not tell that: cold ones
 * hardly move, and hot ones vary as much in a flat sky as in grass. So the squared error is predicted from its parts,
 * as in Stein's unbiased risk estimate: the noise that is kept where the result has edges, and the detail that is lost
 * where more than the noise was taken away. The weights are fitted by maximum likelihood, on photographs and drawings
 * with noise of 5 to 40 levels.
 */
import type { Raster } from '../lattice/raster.ts';
import { type ChannelRoughness, roughnessOfChannel } from './estimate.ts';
import type { GreyProblem } from './grey.ts';

/** An uncertainty map shows a deviation of one level as this many shades. */
export const SHADES_PER_LEVEL = 8;
/** The square window around a pixel, over which edges and residuals are averaged. */
const RADIUS = 3;
const SIDE = 2 * RADIUS + 1;
/** In variances of the noise: everywhere, for edges at the pixel and in its window, and for lost detail. */
const WEIGHTS = { floor: 0.02, edge: 0.35, edges: 0.22, lost: 0.25 };
/** In a hole the picture is taken to be a random walk. A step has this share of the variance between neighbours. */
const STEP_SHARE = 0.7;

/** The city-block distance from each pixel to a known one, up to 255, by a forward and a backward pass. */
function distanceTransform(missing: Uint8Array, width: number): Uint8Array {
  const distances = missing.map((isMissing) => 255 * isMissing);
  const update = (pixel: number, step: number): void => {
    const x = (pixel % width) + step;
    const beside = x >= 0 && x < width ? distances[pixel + step] : 255;
    distances[pixel] = Math.min(distances[pixel], beside + 1, (distances[pixel + step * width] ?? 255) + 1);
  };
  for (let pixel = 0; pixel < distances.length; pixel++) if (distances[pixel] > 0) update(pixel, -1);
  for (let pixel = distances.length - 1; pixel >= 0; pixel--) if (distances[pixel] > 0) update(pixel, 1);
  return distances;
}

/** The variances of one channel's errors, a row at a time from the top, as the window slides down. */
class ErrorVariances {
  /** By 255 plus a difference of levels: how much of an edge it is, and its square in variances of the noise. */
  private readonly edgeOf: Float32Array;
  private readonly residualOf: Float32Array;
  /** Both measures in the window's rows, as ring buffers, and their sums down each column. */
  private readonly edges: Float32Array;
  private readonly residuals: Float32Array;
  private readonly edgeSums: Float64Array;
  private readonly residualSums: Float64Array;
  private readonly variances: Float64Array;

  constructor(
    private readonly estimate: Raster,
    private readonly noisy: Uint8Array,
    private readonly channel: number,
    private readonly roughness: ChannelRoughness,
    private readonly distances?: Uint8Array,
  ) {
    const squares = Array.from({ length: 511 }, (_, i) => (i - 255) ** 2 / roughness.noise ** 2);
    this.edgeOf = Float32Array.from(squares, (square) => square / (square + 0.25) / 4);
    this.residualOf = Float32Array.from(squares, (square) => Math.min(square, 16));
    [this.edges, this.residuals] = [0, 1].map(() => new Float32Array(SIDE * estimate.width));
    [this.edgeSums, this.residualSums, this.variances] = [0, 1, 2].map(() => new Float64Array(estimate.width));
    for (let y = -RADIUS; y < RADIUS; y++) this.addToWindow(y);
  }

  /** Must be called for each row in turn. The array is reused. */
  row(y: number): Float64Array {
    this.addToWindow(y + RADIUS);
    const { edges, edgeSums, residualSums, variances, distances, roughness } = this;
    const noiseVariance = roughness.noise ** 2;
    const stepVariance = STEP_SHARE * roughness.detailVariance;
    const { width } = this.estimate;
    let edge = 0;
    let residual = 0;
    for (let x = -SIDE; x < width; x++) {
      const entering = Math.max(0, Math.min(width - 1, x + RADIUS));
      const leaving = Math.max(0, x - RADIUS - 1);
      edge += edgeSums[entering] - (x < 0 ? 0 : edgeSums[leaving]);
      residual += residualSums[entering] - (x < 0 ? 0 : residualSums[leaving]);
      if (x < 0) continue;
      const lost = Math.max(0, (residual + 3.5 * edge) / SIDE ** 2 - 1.15);
      const kept = WEIGHTS.edge * edges[(y % SIDE) * width + x] + (WEIGHTS.edges * edge) / SIDE ** 2;
      const inHole = distances ? stepVariance * distances[y * width + x] : 0;
      variances[x] = noiseVariance * (WEIGHTS.floor + kept + WEIGHTS.lost * lost) + inHole;
    }
    return variances;
  }

  /** Replaces the window's oldest row. Beyond the picture, its first and last rows are repeated. */
  private addToWindow(y: number): void {
    const { noisy, distances, edgeOf, residualOf, edges, residuals, edgeSums, residualSums } = this;
    const { width, height, channels, data } = this.estimate;
    const row = Math.max(0, Math.min(height - 1, y));
    const [up, down] = [row > 0 ? width * channels : 0, row < height - 1 ? width * channels : 0];
    let slot = ((y + SIDE) % SIDE) * width;
    for (let x = 0, at = row * width * channels + this.channel; x < width; x++, at += channels, slot++) {
      const own = 255 - data[at];
      const across =
        edgeOf[own + data[x > 0 ? at - channels : at]] + edgeOf[own + data[x < width - 1 ? at + channels : at]];
      const edge = Math.fround(across + edgeOf[own + data[at - up]] + edgeOf[own + data[at + down]]);
      const residual = distances?.[row * width + x] ? 1 : residualOf[own + noisy[at]];
      edgeSums[x] += edge - edges[slot];
      residualSums[x] += residual - residuals[slot];
      edges[slot] = edge;
      residuals[slot] = residual;
    }
  }
}

/** By level of the result: the squared bias from noise that was clipped at black or white, and from rounding. */
function squaredBiases(noise: number): Float64Array {
  const clipped = (level: number): number => Math.exp((-4.6 * Math.min(level, 255 - level)) / Math.max(0.25, noise));
  return Float64Array.from({ length: 256 }, (_, level) => noise ** 2 * Math.min(0.2, clipped(level)) + 1 / 12);
}

/**
 * The deviation of each pixel's error in eighths of a level, as grey or as red, green and blue.
 * @param estimate in the channels of the problem's raster
 * @param noise its deviation, if the caller gave it
 */
export function errorMap(estimate: Raster, problem: GreyProblem, noise?: number): Uint8Array {
  const { width, height, data } = estimate;
  const { raster, channels, missing, roughness, opponent } = problem;
  const distances = missing && distanceTransform(missing, width);
  const variances = channels.map(
    (channel) =>
      new ErrorVariances(estimate, raster.data, channel, roughnessOfChannel(problem, channel, noise), distances),
  );
  const biases = squaredBiases(noise ?? roughness.noise);
  const count = channels.length;
  const map = new Uint8ClampedArray(width * height * count);
  const put = (at: number, variance: number, level: number): void => {
    map[at] = SHADES_PER_LEVEL * Math.sqrt(variance + biases[Math.max(0, Math.min(255, Math.round(level)))]);
  };
  for (let y = 0; y < height; y++) {
    const rows = variances.map((channel) => channel.row(y));
    for (let x = 0; x < width; x++) {
      const from = (y * width + x) * estimate.channels;
      const to = (y * width + x) * count;
      if (opponent) {
        // The sums of `fromOpponent`, with independent errors.
        const red = data[from + 1] - 128;
        const magenta = ((data[from + 2] - 128) * 2) / 3;
        const redOrBlue = rows[0][x] + rows[1][x] + (4 / 9) * rows[2][x];
        put(to, redOrBlue, data[from] + red + magenta);
        put(to + 1, rows[0][x] + (16 / 9) * rows[2][x], data[from] - 2 * magenta);
        put(to + 2, redOrBlue, data[from] - red + magenta);
      } else for (let i = 0; i < count; i++) put(to + i, rows[i][x], data[from + channels[i]]);
    }
  }
  return new Uint8Array(map.buffer);
}
