/**
 * The threshold of a scan, as a share of the paper's tone nearby. Light changes slowly, so paper is whatever can be
 * reached from bright or written cells without crossing an edge. A dark margin or a large black shape cannot, and is
 * compared with the paper beside it. The device measures a few thousand cells, and the host works only on those.
 */
import { type ImageDevice, sumOf } from '../device/image-device.ts';
import type { SurveyedPicture } from '../device/survey.ts';
import { meanOf } from '../noise/model.ts';
import { isFloat } from '../picture.ts';
import { rounded } from '../scene.ts';
import { onTones, type Tones, thresholded } from './tones.ts';

const CELLS_ACROSS = 64;
const MIN_SIDE = 8;
/** A cell this near to the brightest paper is paper. */
const BRIGHT = 0.85;
/** Among a cell's neighbours on paper, the darkest has at least this share of the brightest one's tone. */
const SMOOTH = 0.75;
/** In a faint picture those two limits are nearer to 1: by these shares of its contrast, but not by less than the last. */
const FAINT = { bright: 1 / 3, smooth: 1 / 2, min: 0.02 };
/** With less contrast than this, a picture has no dark margin to leave out of the histogram. */
const MARGIN_CONTRAST = 0.5;
/** Writing is darker than its paper by this share of that, and by this share of the brightest paper. */
const INK = { contrast: 0.25, ofBrightest: 0.08 };
/** The histogram's bins, of which so many reach up to the paper's tone. */
const BINS = 128;
const BINS_PER_PAPER = 100;

export interface ScanThreshold extends Tones {
  /** The lowest sample that is white, on average, and its least and greatest values if the light is uneven. */
  readonly report: { readonly threshold: number; readonly thresholdRange?: readonly [number, number] };
}

/** The mean tone of each cell, and the means of its brighter and its darker pixels. */
interface CellTones {
  readonly mean: Float32Array;
  readonly bright: Float32Array;
  readonly dark: Float32Array;
  /** A cell and the up to eight around it. */
  around(cell: number): number[];
}

/** The tone of the brightest cells, and the share of it that the darkest ones lack. */
function rangeOf({ bright }: CellTones): { brightest: number; contrast: number } {
  const sorted = bright.toSorted();
  const [darkest, brightest] = [0.01, 0.98].map((level) => sorted[Math.floor(level * (sorted.length - 1))]);
  return { brightest, contrast: 1 - darkest / brightest || 0 };
}

function paperCells(cells: CellTones): Set<number> {
  const { mean, bright, dark, around } = cells;
  const { brightest, contrast } = rangeOf(cells);
  const minBright = Math.max(BRIGHT, 1 - Math.max(FAINT.min, FAINT.bright * contrast));
  const minSmooth = Math.max(SMOOTH, 1 - Math.max(FAINT.min, FAINT.smooth * contrast));
  const isSmooth = (cell: number): boolean => {
    const tones = around(cell).map((other) => bright[other]);
    return Math.min(...tones) >= minSmooth * Math.max(...tones);
  };
  // Writing covers less than half of a cell, which noise on a dark margin does not.
  const isWritten = (cell: number): boolean =>
    bright[cell] - dark[cell] > Math.max(INK.contrast * bright[cell], INK.ofBrightest * brightest) &&
    mean[cell] - dark[cell] > 1.5 * (bright[cell] - mean[cell]);
  const paper = new Set(
    [...bright.keys()].filter((cell) => bright[cell] >= minBright * brightest || (isWritten(cell) && isSmooth(cell))),
  );
  for (const cell of paper) if (isSmooth(cell)) for (const other of around(cell)) paper.add(other);
  return paper;
}

/** The paper's tone in every cell. One that is not paper takes it from those that are nearer to paper. */
function paperTones({ bright, around }: CellTones, paper: ReadonlySet<number>): Float32Array {
  const tones = new Float32Array(bright.length);
  const queue = new Set(paper);
  for (const cell of queue) {
    const near = around(cell);
    // The mean with its neighbours evens out what ink and noise do to one cell.
    const own = near.filter((other) => paper.has(other)).map((other) => bright[other]);
    const inherited = near.map((other) => tones[other]).filter((tone) => tone > 0);
    tones[cell] = Math.max(paper.has(cell) ? meanOf(own) : meanOf(inherited), 1e-6);
    for (const other of near) queue.add(other);
  }
  return tones;
}

/**
 * The bin with the most variance between those below it and the rest (Otsu 1979); the middle one of several that tie.
 */
function otsuThreshold(counts: readonly number[]): number {
  const [pixels, total] = [sumOf(counts), sumOf(counts.map((count, bin) => count * bin))];
  let [below, sum, maxVariance, first, last] = [0, 0, 0, BINS_PER_PAPER / 2, BINS_PER_PAPER / 2];
  for (let bin = 1; bin < counts.length; bin++) {
    below += counts[bin - 1];
    sum += counts[bin - 1] * (bin - 1);
    const above = pixels - below;
    const variance = below * above * (sum / below - (total - sum) / above) ** 2;
    if (variance > maxVariance) [maxVariance, first] = [variance, bin];
    if (variance === maxVariance) last = bin;
  }
  return (first + last) / 2;
}

export async function scanThreshold(device: ImageDevice, input: SurveyedPicture): Promise<ScanThreshold> {
  const { backend, width, height, pixels } = device;
  const side = Math.max(MIN_SIDE, Math.ceil(Math.sqrt(pixels) / CELLS_ACROSS));
  const [across, down] = [width, height].map((length) => Math.ceil(length / side));
  const count = across * down;
  const plain = thresholded(input, 0);
  const cells = backend.buffer(3 * count);
  const measure = { shaders: ['images/binary/cells.wgsl'], buffers: { cells }, params: { side, across } } as const;
  await device.run(onTones(device, plain, { ...measure, cost: 5 * side ** 2 }), count);
  const measured = await device.take(cells);
  const [mean, bright, dark] = [0, 1, 2].map((i) => measured.subarray(i * count, (i + 1) * count));
  const within = (at: number, size: number): number[] =>
    [at - 1, at, at + 1].filter((each) => each >= 0 && each < size);
  const around = (cell: number): number[] =>
    within(Math.floor(cell / across), down).flatMap((y) => within(cell % across, across).map((x) => y * across + x));
  const cellTones = { mean, bright, dark, around };
  const paper = paperCells(cellTones);
  const tones = paperTones(cellTones, paper);
  const local = { ...plain, paper: { side, across, down, tones: backend.buffer(tones) } };
  const hasMargin = rangeOf(cellTones).contrast > MARGIN_CONTRAST;
  const counted = backend.buffer(tones.map((_, cell) => Number(!hasMargin || paper.has(cell))));
  const histogram = {
    shaders: ['images/binary/histogram.wgsl'],
    buffers: { counted },
    constants: { BINS, BINS_PER_PAPER },
  } as const;
  const threshold =
    otsuThreshold((await device.walk(onTones(device, local, histogram), BINS)).map(sumOf)) / BINS_PER_PAPER;
  const inSamples = (tone: number): number => {
    const sample = input.scale.black + (threshold * tone) / input.scale.gain;
    return isFloat(input.picture.type) ? rounded(sample) : Math.ceil(sample);
  };
  const sorted = tones.toSorted();
  const [least, usual, most] = [0, count >> 1, count - 1].map((cell) => sorted[cell]);
  if (sorted[Math.floor(0.02 * count)] >= BRIGHT * most) {
    return { ...thresholded(input, inSamples(usual)), report: { threshold: inSamples(usual) } };
  }
  return {
    ...local,
    threshold,
    report: { threshold: inSamples(usual), thresholdRange: [inSamples(least), inSamples(most)] },
  };
}
