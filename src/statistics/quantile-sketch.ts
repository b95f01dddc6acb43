/** The quantiles and histograms of continuous targets, from a bounded number of their weighted samples. */
import { exponentiate } from '../math/log-space.ts';
import { HISTOGRAM_BINS, type Moments, QUANTILE_LEVELS } from '../model/problem.ts';

/** Equally weighted points of each continuous target, which together stand for exp(logWeight). */
export interface SketchData {
  readonly logWeight: number;
  readonly columns: readonly (readonly number[])[];
}

/** Holds a column for each target. When it is full, it resamples its points down to half as many. */
export class QuantileSketch {
  private readonly capacity: number;
  private values = new Float32Array();
  private logWeights = new Float64Array();
  private count = 0;

  constructor(private readonly columns: number) {
    this.capacity = columns === 0 ? 0 : Math.max(256, Math.min(2 ** 15, Math.floor(2 ** 22 / columns)));
  }

  /** Adds the point whose value in column c is `source[placeOf(c)]`. */
  add(logWeight: number, source: ArrayLike<number>, placeOf: (column: number) => number): void {
    if (this.count === this.capacity) this.thin(this.capacity >> 1);
    if (this.count === this.logWeights.length) this.grow();
    for (let c = 0; c < this.columns; c++) this.values[this.count * this.columns + c] = source[placeOf(c)];
    this.logWeights[this.count++] = logWeight;
  }

  addData({ logWeight, columns }: SketchData): void {
    const points = columns[0]?.length ?? 0;
    const flat = columns.flat();
    for (let i = 0; i < points; i++) this.add(logWeight - Math.log(points), flat, (c) => c * points + i);
  }

  /** So many evenly spaced quantiles of each column. */
  data(points: number): SketchData {
    const { picks, logWeight } = this.resample(Math.min(this.count, this.capacity >> 1));
    const columns = Array.from({ length: this.columns }, (_, c) => {
      const sorted = Float32Array.from(picks, (i) => this.values[i * this.columns + c]).sort();
      return Array.from(
        { length: picks.length && points },
        (_, i) => sorted[Math.floor(((i + 0.5) / points) * picks.length)],
      );
    });
    return { logWeight, columns };
  }

  private grow(): void {
    const { values, logWeights } = this;
    this.logWeights = new Float64Array(Math.min(this.capacity, 2 * this.count + 256));
    this.values = new Float32Array(this.logWeights.length * this.columns);
    this.logWeights.set(logWeights);
    this.values.set(values);
  }

  /** Systematic resampling. */
  private resample(size: number): { picks: Uint32Array; logWeight: number } {
    if (this.count === 0) return { picks: new Uint32Array(), logWeight: 0 };
    const weights = this.logWeights.slice(0, this.count);
    const logUnit = exponentiate(weights);
    const total = weights.reduce((a, b) => a + b);
    let [i, reached] = [0, weights[0]];
    const picks = new Uint32Array(size).map((_, j) => {
      while (reached < ((j + 0.5) / size) * total && i < this.count - 1) reached += weights[++i];
      return i;
    });
    return { picks, logWeight: logUnit + Math.log(total) };
  }

  private thin(size: number): void {
    const { picks, logWeight } = this.resample(size);
    const old = this.values.slice();
    picks.forEach((i, j) => {
      this.values.set(old.subarray(i * this.columns, (i + 1) * this.columns), j * this.columns);
    });
    this.logWeights.fill(logWeight - Math.log(size));
    this.count = size;
  }
}

/** The quantiles and the histogram of ascending, equally weighted points. */
export function distributionOf(points: readonly number[]): Pick<Moments, 'quantiles' | 'histogram'> {
  const quantile = (level: number): number => {
    const place = Math.max(0, level * points.length - 0.5);
    const below = Math.floor(place);
    return points[below] + (place - below) * ((points[below + 1] ?? points[below]) - points[below]);
  };
  const [low, high] = [points[0], points[points.length - 1]];
  const mass: number[] = Array(HISTOGRAM_BINS).fill(0);
  for (const point of points) {
    mass[Math.min(HISTOGRAM_BINS - 1, Math.floor((HISTOGRAM_BINS * (point - low)) / (high - low)) || 0)] +=
      1 / points.length;
  }
  return {
    quantiles: Object.fromEntries(QUANTILE_LEVELS.map((level) => [level, quantile(level)])),
    histogram: { low, high, mass },
  };
}
