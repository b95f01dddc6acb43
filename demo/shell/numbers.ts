const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** 12.3M */
export const compact = (value: number): string => compactFormat.format(value);

export function significant(value: number, digits = 4): string {
  const rounded = Number(value.toPrecision(digits));
  return rounded !== 0 && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : `${rounded}`;
}

/** A value with as many decimals as its standard error bears out. */
export function withError(value: number, error: number): string {
  if (!(error > 0)) return significant(value, 6);
  const decimals = Math.max(0, Math.min(9, 1 - Math.floor(Math.log10(error))));
  return `${value.toFixed(decimals)} ± ${error.toFixed(decimals)}`;
}

export const duration = (seconds: number): string =>
  seconds < 1 ? `${Math.ceil(1000 * seconds)} ms` : `${seconds.toFixed(1)} s`;

/** Standard errors either side of an estimate that make a 95% interval. */
export const Z95 = 1.96;
