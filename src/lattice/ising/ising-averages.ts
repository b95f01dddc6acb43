/**
 * The means of a run of the Ising model, and the checks that they are those of equilibrium.
 *
 * Below the critical temperature, single-spin updates hardly ever reverse the magnetisation, so a run stays on one side
 * although a weak field gives both some probability. But the mirror image of a state with magnetisation m has a known
 * probability: r = exp(−2 b N m / T) times its own. So in a field only the states that point with it are used, and each
 * stands for itself and its mirror image, with the weight 1 + r. How often the run changes sides then does not matter.
 */
import { RunningMoments } from '../../math/moments.ts';
import { CorrelatedSeries } from '../../statistics/autocorrelation.ts';
import type { IsingMeasures, IsingParameters } from './ising-model.ts';
import { spontaneousMagnetisation, sweepsPerSample } from './ising-theory.ts';

const BINS = 8192;
/** With fewer, the standard errors are themselves little better than guesses. */
const MIN_EFFECTIVE_SAMPLE_SIZE = 25;
/** A run that is planned for this many seldom falls below the minimum. */
export const WANTED_SAMPLES = 100;
/** A mean that lies this many standard errors below its bound has not done so by chance. */
const SIGNIFICANT_ERRORS = 4;

interface Average {
  readonly mean: number;
  readonly standardError: number;
  readonly effectiveSampleSize: number;
}

export interface IsingSummary {
  readonly energy: Average;
  readonly absolute: Average;
  readonly signed: Average;
  readonly effectiveSampleSize: number;
  /** Why the means cannot be trusted, if so. */
  readonly warning?: string;
}

/** The weighted mean of a correlated series of known length, in bounded memory. */
class WeightedSeries {
  readonly moments = new RunningMoments();
  private readonly binSize: number;
  private readonly sums: Float64Array;
  private readonly weights: Float64Array;

  /** @param step the least by which a value can change */
  constructor(
    length: number,
    private readonly step: number,
  ) {
    this.binSize = Math.ceil(length / BINS);
    this.sums = new Float64Array(Math.ceil(length / this.binSize));
    this.weights = new Float64Array(this.sums.length);
  }

  add(position: number, value: number, weight: number): void {
    const bin = Math.floor(position / this.binSize);
    this.sums[bin] += weight * value;
    this.weights[bin] += weight;
    this.moments.add(value, weight);
  }

  /** The error of a ratio of sums is that of the mean of the residuals, weight × (value − ratio). */
  average(count: number): Average {
    const { mean, variance, weight } = this.moments;
    // Even a series that never changed may have missed a change or two.
    const resolution = this.step / count;
    if (variance === 0) return { mean, standardError: resolution, effectiveSampleSize: count };
    const residuals = new CorrelatedSeries(this.sums.length);
    for (const [bin, sum] of this.sums.entries()) residuals.add(sum - mean * this.weights[bin]);
    const error = (residuals.estimate().standardError * this.sums.length) / weight;
    const effectiveSampleSize = Math.min(count, variance / error ** 2);
    return { mean, standardError: Math.max(error, resolution), effectiveSampleSize };
  }
}

/** The series of the three reported figures. */
class FigureSeries {
  count = 0;
  private readonly series: readonly WeightedSeries[];

  constructor(sweeps: number, sites: number) {
    this.series = [8, 2, 2].map((step) => new WeightedSeries(sweeps, step / sites));
  }

  add(position: number, energy: number, absolute: number, signed: number, weight: number): void {
    this.series[0].add(position, energy, weight);
    this.series[1].add(position, absolute, weight);
    this.series[2].add(position, signed, weight);
    this.count++;
  }

  averages(): Average[] {
    return this.series.map((series) => series.average(this.count));
  }
}

/** The averages of one chain at one temperature and field. */
export class IsingAverages {
  private readonly used: FigureSeries;
  /** The states that point against the field. They are reported only if there are no others. */
  private readonly opposed: FigureSeries;
  private position = 0;

  constructor(
    private readonly size: number,
    private readonly parameters: IsingParameters,
    sweeps: number,
  ) {
    this.used = new FigureSeries(sweeps, size ** 2);
    this.opposed = new FigureSeries(sweeps, size ** 2);
  }

  add({ energy, magnetisation }: IsingMeasures): void {
    const { temperature, field } = this.parameters;
    const position = this.position++;
    const absolute = Math.abs(magnetisation);
    const alignment = field * magnetisation;
    if (alignment < 0) {
      this.opposed.add(position, energy, absolute, magnetisation, 1);
      return;
    }
    // Without a field every state is used, and a state with no magnetisation has its mirror image among those used.
    const ratio = alignment === 0 ? 0 : Math.exp((-2 * alignment * this.size ** 2) / temperature);
    const share = ratio / (1 + ratio);
    this.used.add(position, energy + 2 * share * alignment, absolute, (1 - 2 * share) * magnetisation, 1 + ratio);
  }

  summary(): IsingSummary {
    const [energy, absolute, signed] = (this.used.count > 0 ? this.used : this.opposed).averages();
    // A short run that happens to miss the slow fluctuations seems to be worth more than it is.
    const expected = this.used.count / sweepsPerSample(this.size, this.parameters);
    const effectiveSampleSize = Math.min(energy.effectiveSampleSize, absolute.effectiveSampleSize, expected);
    // Without a field the true mean is 0, so a run that stayed in one phase is off by its whole magnetisation.
    const signedError = Math.max(signed.standardError, this.parameters.field === 0 ? Math.abs(signed.mean) : 0);
    const warning = this.warningOf(absolute, effectiveSampleSize);
    return { energy, absolute, signed: { ...signed, standardError: signedError }, effectiveSampleSize, warning };
  }

  private warningOf({ mean, standardError }: Average, effectiveSampleSize: number): string | undefined {
    const { temperature, field } = this.parameters;
    const advice = `use the start "${field < 0 ? 'down' : 'up'}"`;
    const bound = spontaneousMagnetisation(temperature);
    if (this.used.count === 0 && bound > 0) {
      return `the magnetisation pointed against the field in every sweep, so the run is stuck in the wrong phase; ${advice}`;
    }
    // The narrowest stripe that can last takes 4 / size from the magnetisation.
    if (mean + SIGNIFICANT_ERRORS * standardError < bound - 1 / this.size) {
      return `the magnetisation is ${mean.toFixed(4)}, but at least ${bound.toFixed(4)} in equilibrium, so the lattice is still in stripes or domains; ${advice}, or many more sweeps`;
    }
    if (effectiveSampleSize < MIN_EFFECTIVE_SAMPLE_SIZE) {
      const sweeps = Math.max(2 * this.position, WANTED_SAMPLES * sweepsPerSample(this.size, this.parameters));
      return `the sweeps are worth only ${effectiveSampleSize.toFixed(1)} independent samples, so the errors are unreliable; use more sweeps (${Number(sweeps.toPrecision(2))} or so) and a burn-in of a tenth as many`;
    }
  }
}
