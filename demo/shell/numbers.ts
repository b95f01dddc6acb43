/** How the page writes numbers. Every measured value goes through `formatNumber`, and every count through `compact`. */

/** Standard errors either side of an estimate that make a 95% interval. */
export const Z95 = 1.96;

/** A number of a size outside these is written with an exponent. */
const PLAIN = { min: 1e-4, max: 1e15 };
const MAX_DIGITS = 15;

const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** A count or a rate, such as 12.3M. */
export const compact = (count: number): string => compactFormat.format(count);

const powerOf = (value: number): number => Math.floor(Math.log10(Math.abs(value)));

/** The significant digits of `value` that reach as far as the first `digits` of `spread`. */
const digitsToResolve = (value: number, spread: number, digits: number): number =>
  spread > 0 ? powerOf(value) - powerOf(spread) + digits : 0;

/**
 * A number with at least so many significant digits. No digit before the point is rounded away.
 * @param spread how far apart the numbers are that this one is read beside. Three digits of it can then be seen.
 */
export function formatNumber(value: number, digits = 4, spread = 0): string {
  if (value === 0 || !Number.isFinite(value)) return `${value}`;
  const isPlain = Math.abs(value) >= PLAIN.min && Math.abs(value) < PLAIN.max;
  const wanted = Math.max(digits, digitsToResolve(value, spread, 3), isPlain ? powerOf(value) + 1 : 0);
  const rounded = Number(value.toPrecision(Math.min(MAX_DIGITS, wanted)));
  return isPlain ? `${rounded}` : rounded.toExponential();
}

/**
 * An estimate with the digits that its standard error bears out.
 * @param spread as in `formatNumber`, for an exact value
 */
export function withError(value: number, error: number, spread = 0): string {
  if (!(error > 0)) return formatNumber(value, 6, spread);
  if (Math.max(Math.abs(value), error) < PLAIN.min) {
    return `${formatNumber(value, Math.max(1, digitsToResolve(value, error, 2)))} ± ${formatNumber(error, 2)}`;
  }
  const decimals = Math.max(0, Math.min(MAX_DIGITS, 1 - powerOf(error)));
  return `${value.toFixed(decimals)} ± ${error.toFixed(decimals)}`;
}

/** A state that no sample had is not known to be impossible. Three of its errors are a 95% upper bound. */
export function formatProbability(probability: number, error: number): string {
  return probability === 0 && error > 0
    ? `< ${formatNumber(Math.min(1, 3 * error), 2)}`
    : withError(probability, error);
}

/** The number whose natural log is given. It can be far outside the range of a float. */
export function formatFromLog(log: number): string {
  if (Math.abs(log) < 600) return formatNumber(Math.exp(log));
  const power = Math.floor(log / Math.LN10);
  return `${formatNumber(Math.exp(log - power * Math.LN10), 3)}e${power}`;
}

export const duration = (seconds: number): string =>
  seconds < 1 ? `${Math.ceil(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`;
