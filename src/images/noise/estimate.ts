/**
 * Estimates the noise from the flattest cells of the picture. Cells that are chosen for their low energy have too
 * little noise as well. So the coefficients are split into two halves that are independent under stationary noise, and
 * each half is measured in the cells that the other half chooses.
 */
import { rounded, roundingVariance, type Scene } from '../scene.ts';
import { CellSpectra, type NoiseCell } from './cells.ts';
import { binsByLevel, fitGrowth } from './growth.ts';
import {
  BLOCK_PIXELS,
  frequenciesOf,
  meanOf,
  NO_GROWTH,
  type NoiseGrowth,
  type NoiseModel,
  neighbourCorrelation,
  radiusOf,
  whiteNoise,
} from './model.ts';
import { type FlatSpectrum, noiseIn } from './spectrum.ts';

/** The mean spectrum of the whole noisy picture, and that of its roughest parts. */
export interface PictureSpectra {
  readonly total: readonly number[];
  readonly rough: readonly number[];
}

export interface NoiseEstimate extends NoiseModel, PictureSpectra {
  /** Of the noise in one sample, in the picture's own units, at the reference level. It has three digits, or is 0. */
  readonly deviation: number;
}

/** The shares of the cells that are taken as flat: in the whole picture, and among those of one level. */
const FLAT_SHARE = { picture: 0.04, level: 0.15 };
const ROUGH_SHARE = 0.1;
const MIN_FLAT_CELLS = 12;
/** A picture in which fewer cells can show noise has none. Drawings and clean text are like that. */
const MIN_USABLE_SHARE = 0.05;
/** A deviation of fewer levels is only the rounding of float32. */
const MIN_DEVIATION = 5e-5;

function halfOf(coefficient: number): number {
  const [u, v] = frequenciesOf(coefficient);
  return (u + v) % 2;
}

/** Clipping a share of the samples leaves about this much of the noise's variance. */
function clippingFactor({ clipped }: NoiseCell): number {
  return Math.max(0.3, 1 - 1.5 * clipped);
}

/** Leaves out cells that touch an area without any noise. Those with holes or much clipping go if enough are left. */
function usableCells(cells: readonly NoiseCell[]): readonly NoiseCell[] {
  let usable = cells.filter(({ constant }) => constant < 0.1);
  if (usable.length < MIN_USABLE_SHARE * cells.length) return [];
  for (const isBetter of [({ holes }: NoiseCell) => holes < 0.03, ({ clipped }: NoiseCell) => clipped < 0.2]) {
    const better = usable.filter(isBetter);
    if (better.length >= 2 * MIN_USABLE_SHARE * cells.length) usable = better;
  }
  return usable;
}

/** The cells that have the lowest energy. */
function flattest(cells: readonly NoiseCell[], energies: Float32Array, share: number, least: number): NoiseCell[] {
  const energyOf = (cell: NoiseCell): number => energies[cell.index] / clippingFactor(cell);
  return cells.toSorted((a, b) => energyOf(a) - energyOf(b)).slice(0, Math.max(least, share * cells.length));
}

class NoiseSurvey {
  readonly usable: readonly NoiseCell[];

  constructor(readonly spectra: CellSpectra) {
    this.usable = usableCells(spectra.cells);
  }

  /** Every cell's energy in each half of the coefficients, without the blocks' means. */
  private halves(weight: (coefficient: number) => number): number[][] {
    const weightIn = (half: number, i: number): number => (i % BLOCK_PIXELS > 0 && halfOf(i) === half ? weight(i) : 0);
    return [0, 1].map((half) => Array.from({ length: this.spectra.coefficients }, (_, i) => weightIn(half, i)));
  }

  /** Detail shows most at low frequencies, so those count most in choosing cells. */
  private get detailWeights(): number[][] {
    return this.halves((i) => 1 / radiusOf(i));
  }

  async flatSpectrum(): Promise<FlatSpectrum & { picture: PictureSpectra }> {
    const { spectra, usable } = this;
    const { length } = spectra.cells;
    const details = await spectra.energies(this.detailWeights);
    const choices = details.map((energies) => flattest(usable, energies, FLAT_SHARE.picture, MIN_FLAT_CELLS));
    const roughest = flattest(spectra.cells, details[0], 1, 1).slice(-Math.ceil(ROUGH_SHARE * length));
    const meanOver = (cells: readonly NoiseCell[], factor = (_cell: NoiseCell) => 1): Float32Array => {
      const weights = new Float32Array(length);
      for (const cell of cells) weights[cell.index] = 1 / (cells.length * factor(cell));
      return weights;
    };
    const [total, rough, ...measured] = await spectra.spectra([
      meanOver(spectra.cells),
      meanOver(roughest),
      ...choices.map((cells) => meanOver(cells, clippingFactor)),
    ]);
    const powers = Array.from(total, (_, i) => measured[1 - halfOf(i)][i]);
    const band = (from: number, to: number): number[] =>
      powers.map((power, i) => (i < BLOCK_PIXELS && radiusOf(i) > from && radiusOf(i) < to ? 1 / (power + 1e-20) : 0));
    const [middle, high] = (await spectra.energies([band(2.5, 6), band(5.5, 10)])).map((energies) => {
      const lowest = flattest(usable, energies, 0.1, 1).map((cell) => energies[cell.index] / clippingFactor(cell));
      return lowest[lowest.length - 1] / lowest[Math.floor(lowest.length / 5)] || 1;
    });
    const evenness = meanOf(choices.flat().map((cell) => cell.evenness));
    return { powers, spreads: { middle, high }, evenness, picture: { total: [...total], rough: [...rough] } };
  }

  /** Measures the noise by level, at the frequencies where it stands out most from natural texture. */
  async growth(spectrum: readonly number[], white: number): Promise<NoiseGrowth> {
    const noiseWeights = this.halves((i) => spectrum[i] * Math.min(radiusOf(i), 7) ** 5);
    const largest = Math.max(...noiseWeights.flat(), 1e-30);
    const scaled = noiseWeights.map((weights) => weights.map((weight) => weight / largest));
    const energies = await this.spectra.energies([...this.detailWeights, ...scaled]);
    const bins = binsByLevel(this.usable).map((bin) => {
      const measured = [0, 1].flatMap((half) =>
        flattest(bin, energies[half], FLAT_SHARE.level, 5).map((cell) => ({
          level: cell.level,
          variance: energies[3 - half][cell.index] / clippingFactor(cell),
        })),
      );
      return {
        level: meanOf(measured.map(({ level }) => level)),
        variance: meanOf(measured.map(({ variance }) => variance)),
      };
    });
    return fitGrowth(bins, meanOf(this.spectra.cells.map(({ level }) => level)), white);
  }
}

/** The estimate, at the deviation that it reports or that was given. Whitening needs a floor under the spectrum. */
function scaledTo(deviation: number, shape: NoiseModel, scene: Scene, spectra: PictureSpectra): NoiseEstimate {
  const variance = (deviation * scene.scale.gain) ** 2;
  const factor = variance / meanOf(shape.spectrum) || 0;
  const floor = Math.max(Math.min(roundingVariance(scene), variance), 1e-3 * variance);
  return {
    deviation,
    growth: shape.growth,
    spectrum: shape.spectrum.map((power) => Math.max(power * factor, floor)),
    ...spectra,
  };
}

/** @param given the caller's deviation. The estimate still gives the noise's shape, unless it is far from that. */
export async function estimateNoise(scene: Scene, given?: number): Promise<NoiseEstimate> {
  const { picture, scale } = scene;
  const white = whiteNoise(1, picture.colours);
  const survey = new NoiseSurvey(await CellSpectra.measure(scene, NO_GROWTH));
  let flat = await survey.flatSpectrum();
  const { picture: spectra } = flat;
  let growth = survey.usable.length > 0 ? await survey.growth(noiseIn(flat).sure, scale.white) : NO_GROWTH;
  survey.spectra.close();
  if (survey.usable.length === 0) return scaledTo(given ?? 0, white, scene, spectra);
  if (growth !== NO_GROWTH) {
    const stabilised = await CellSpectra.measure(scene, growth);
    const again = await new NoiseSurvey(stabilised).flatSpectrum();
    stabilised.close();
    // Texture that happens to grow with the level fits a line too, but the flattest cells then become less alike.
    if (again.spreads.middle < flat.spreads.middle + 0.02) flat = again;
    else growth = NO_GROWTH;
  }
  const { sure, measured } = noiseIn(flat);
  const deviationIn = (spectrum: readonly number[]): number => Math.sqrt(meanOf(spectrum)) / scale.gain;
  const found = deviationIn(sure) * scale.gain < MIN_DEVIATION ? 0 : rounded(deviationIn(sure));
  const deviation = given ?? found;
  const spectrum = [sure, measured].find((each) => Math.abs(Math.log2(deviationIn(each) / deviation)) < 1);
  return scaledTo(deviation, spectrum ? { spectrum, growth } : white, scene, spectra);
}

/** What a result reports of the noise. */
export interface NoiseReport {
  /** The deviation in one sample, in the picture's own units. Where it depends on the level, at the mean level. */
  readonly noise: number;
  /** The correlation of the noise in neighbouring pixels, and in two channels of one pixel, unless it is slight. */
  readonly pixelCorrelation?: number;
  readonly channelCorrelation?: number;
  /** How much the noise's variance grows with each unit of the signal. For photon counts it is the size of a photon. */
  readonly varianceSlope?: number;
}

export function reportOf({ deviation, spectrum, growth }: NoiseEstimate, { scale }: Scene): NoiseReport {
  const notable = (correlation: number): number | undefined =>
    Math.abs(correlation) >= 0.1 ? Number(correlation.toFixed(2)) : undefined;
  // Of three channels with correlation c, the brightness has 1 + 2 c times the variance of one.
  const brightness = meanOf(spectrum.slice(0, BLOCK_PIXELS)) / meanOf(spectrum);
  return {
    noise: deviation,
    pixelCorrelation: notable(neighbourCorrelation(spectrum)),
    channelCorrelation: notable((brightness - 1) / 2),
    varianceSlope: rounded(growth.growth * scale.gain * deviation ** 2) || undefined,
  };
}
