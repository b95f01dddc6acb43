/**
 * Whether the noise's variance depends on the level, as that of photon counts does, from the flattest cells of each.
 */
import { meanOf, NO_GROWTH, type NoiseGrowth } from './model.ts';

/** The variance of the noise among cells of about one level, in any unit. Texture can only have added to it. */
export interface LevelVariance {
  readonly level: number;
  readonly variance: number;
}

const BINS = 10;
const MIN_CELLS = 16;
/** About the error of a bin's variance, as a log. */
const ERROR = 0.12;
/** A bin that is higher than a line by more than this many errors is put down to texture. */
const MAX_EXCESS = 2;
/** How much a line must lower the loss of the best constant, for each bin, and its least ratio from end to end. */
const MIN_GAIN = 1.2;
const MIN_RATIO = 1.5;
/** The line is followed down to this share of its lowest variance in a bin, and the variance is constant beyond. */
const FLOOR = 0.25;

/** Groups cells by level, into bins that have about a tenth of them or span about a tenth of their levels. */
export function binsByLevel<Item extends { level: number }>(cells: readonly Item[]): Item[][] {
  const sorted = cells.toSorted((a, b) => a.level - b.level);
  const span = (sorted[sorted.length - 1].level - sorted[0].level) / BINS;
  const bins: Item[][] = [[]];
  for (const cell of sorted) {
    const bin = bins[bins.length - 1];
    const isFull = bin.length >= MIN_CELLS && (bin.length >= cells.length / BINS || cell.level - bin[0].level > span);
    if (isFull) bins.push([cell]);
    else bin.push(cell);
  }
  return bins.filter((bin) => bin.length >= MIN_CELLS);
}

/** The mean loss of a bin under a curve of variance by level. */
function lossOf(bins: readonly LevelVariance[], curve: (level: number) => number): number {
  const errors = bins.map(({ level, variance }) => Math.log(variance / Math.max(curve(level), 1e-30)) / ERROR);
  return meanOf(errors.map((error) => Math.min(error, MAX_EXCESS) ** 2));
}

/**
 * Tries the line through each pair of bins.
 * @param meanLevel of the picture, which becomes the reference
 */
export function fitGrowth(bins: readonly LevelVariance[], meanLevel: number, white: number): NoiseGrowth {
  const constantLoss = Math.min(...bins.map(({ variance }) => lossOf(bins, () => variance)));
  const lines = bins.flatMap((from, i) =>
    bins.slice(i + 1).map((to) => {
      const slope = (to.variance - from.variance) / (to.level - from.level || Infinity);
      const at = (level: number): number => from.variance + slope * (level - from.level);
      return { slope, at, loss: lossOf(bins, at) };
    }),
  );
  const [best] = lines.sort((a, b) => a.loss - b.loss);
  if (!best || constantLoss - best.loss < MIN_GAIN) return NO_GROWTH;
  const ends = [bins[0], bins[bins.length - 1]].map(({ level }) => best.at(level));
  const least = Math.min(...ends);
  if (least <= 0 || Math.max(...ends) < MIN_RATIO * least) return NO_GROWTH;
  const reference = best.at(meanLevel) > least ? meanLevel : bins[bins.length >> 1].level;
  const growth = best.slope / best.at(reference);
  const edge = ((FLOOR * least) / best.at(reference) - 1) / growth;
  const [lowest, highest] = growth > 0 ? [edge, 2 * white] : [-2 * white, edge];
  return { growth, reference, lowest, highest };
}
