/** How large the numbers of a column are, how far they spread, and how precisely they were recorded. */
import { RunningMoments } from '../../math/moments.ts';
import { InputError } from '../../model/errors.ts';
import type { DataColumn, Dataset } from './dataset.ts';

/** A discrete or empty column has the mean 0 and the deviation 1. */
export interface ColumnScale {
  readonly mean: number;
  /** Never 0. */
  readonly deviation: number;
  /** The values of evenly spaced rows, sorted. Unlike the mean and the deviation, an outlier hardly changes them. */
  readonly quantiles: Float64Array;
  readonly median: number;
  /** The distance between the quartiles, or the deviation if that is 0. */
  readonly spread: number;
  /** The unit of the last decimal place that the column uses, up to 1. */
  readonly precision: number;
  /** Differences below this are the rounding error of float64. */
  readonly roundingError: number;
}

const MAX_QUANTILES = 512;
/** The ratio is 0.74 for a normal distribution, and 1.5 for a log-normal one. */
const MAX_DEVIATION_TO_SPREAD = 5;
/** As a share of the power of ten that is nearest to a typical value of the column. */
const ROUNDING_ERROR = 1e-14;
/** Beyond this size and its inverse, the squares that a regression adds up do not fit in float64. */
const MAX_MAGNITUDE = 1e100;
/** The smallest gap between values shows a column's step only if there are this many, and most are repeated. */
const MIN_VALUES_ON_A_GRID = 8;
const MAX_VALUES_ON_A_GRID = 4096;

function precisionOf(column: Float64Array, finest: number): number {
  let factor = 1;
  for (let row = 0; row < column.length && factor * finest < 1; ) {
    const scaled = column[row] * factor;
    // A missing cell fails this comparison.
    if (Math.abs(scaled - Math.round(scaled)) > 4 * Number.EPSILON * Math.abs(scaled)) factor *= 10;
    else row++;
  }
  return Math.max(1 / factor, finest);
}

export function scaleOf(column: DataColumn): ColumnScale {
  const values = column instanceof Float64Array ? column : new Float64Array(0);
  const moments = new RunningMoments();
  for (const value of values) if (!Number.isNaN(value)) moments.add(value);
  const count = moments.weight;
  const quantiles = new Float64Array(Math.min(count, MAX_QUANTILES));
  for (let row = 0, seen = 0; seen < count; row++) {
    if (!Number.isNaN(values[row])) quantiles[Math.floor((seen++ * quantiles.length) / count)] = values[row];
  }
  quantiles.sort();
  const deviation = Math.sqrt(moments.variance) || Math.abs(moments.mean) || 1;
  const magnitudes = quantiles.filter((value) => value !== 0).map(Math.abs);
  const typical = magnitudes.sort()[magnitudes.length >> 1] ?? deviation;
  const median = quantiles[quantiles.length >> 1] ?? 0;
  const spread = quantiles[(3 * quantiles.length) >> 2] - quantiles[quantiles.length >> 2] || deviation;
  const roundingError = ROUNDING_ERROR * 10 ** Math.round(Math.log10(typical));
  const precision = precisionOf(values, roundingError);
  return { mean: moments.mean, deviation, quantiles, median, spread, precision, roundingError };
}

/** The scale of most of a column: if a few distant values make up its deviation, the mean and deviation ignore them. */
export function withoutOutliers(scale: ColumnScale): ColumnScale {
  const { deviation, median, spread } = scale;
  return deviation > MAX_DEVIATION_TO_SPREAD * spread ? { ...scale, mean: median, deviation: spread } : scale;
}

/** The step to which a column was rounded, such as 5 or 2.54; 0 if it shows none. */
function gridStepOf(column: DataColumn): number {
  const distinct = new Set<number>();
  let count = 0;
  for (const value of column) {
    if (Number.isNaN(value)) continue;
    count++;
    if (distinct.add(value).size > MAX_VALUES_ON_A_GRID) return 0;
  }
  if (distinct.size < MIN_VALUES_ON_A_GRID || distinct.size > count / 2) return 0;
  const sorted = Float64Array.from(distinct).sort();
  return sorted.subarray(1).reduce((gap, value, i) => Math.min(gap, value - sorted[i]), Infinity);
}

/** The deviation of the error that rounding to a step makes. */
export function roundingDeviation(step: number): number {
  return step / Math.sqrt(12);
}

/**
 * The smallest deviation that is fitted to a column. It is less than a single cell that is off by one in its last digit
 * would give, so it never hides noise that the data shows. But a Gaussian that chooses its own cases could choose equal
 * ones, and is therefore at least as wide as the column's rounding.
 */
export function minDeviationOf(column: DataColumn, scale: ColumnScale, choosesCases: boolean): number {
  const step = choosesCases
    ? Math.max(scale.precision, gridStepOf(column))
    : scale.precision / Math.sqrt(column.length);
  return Math.max(roundingDeviation(step), scale.roundingError);
}

/** Refuses numbers whose squares overflow, and a column in which they all underflow. */
export function checkMagnitudes({ name, variables, columns, lines }: Dataset): void {
  for (const [v, column] of columns.entries()) {
    if (column instanceof Int16Array) continue;
    let [largest, row] = [0, 0];
    for (let i = 0; i < column.length; i++)
      if (Math.abs(column[i]) > largest) [largest, row] = [Math.abs(column[i]), i];
    if (largest === 0 || (largest <= MAX_MAGNITUDE && largest >= 1 / MAX_MAGNITUDE)) continue;
    const limit =
      largest > 1 ? `too large (the limit is ${MAX_MAGNITUDE})` : `too small (all below ${1 / MAX_MAGNITUDE})`;
    const problem = `numbers such as ${column[row]} are ${limit} for the variance of ${variables[v].name} to be computed`;
    throw new InputError(`${name}:${lines[row]}: ${problem}; change the column's unit, or take its logarithm`);
  }
}
