/** The standard normal distribution function, also as a logarithm where it underflows. */

export const LOG_ROOT_TWO_PI = 0.5 * Math.log(2 * Math.PI);

/** Below this the series converges fast and loses few digits; above it, the continued fraction converges fast. */
const TAIL = 2.5;

/** log Φ(−x) for x ≥ TAIL, by Laplace's continued fraction for Mills' ratio. */
function logTail(x: number): number {
  let fraction = x;
  for (let k = 8 + Math.ceil(450 / (x * x)); k > 0; k--) fraction = x + k / fraction;
  return -0.5 * x * x - LOG_ROOT_TWO_PI - Math.log(fraction);
}

export function normalCdf(x: number): number {
  if (x <= -TAIL) return Math.exp(logTail(-x));
  if (x >= TAIL) return -Math.expm1(logTail(x));
  // Φ(x) = 1/2 + φ(x) (x + x³/3 + x⁵/15 + ...)
  let sum = x;
  for (let term = x, k = 3; Math.abs(term) > 1e-17; k += 2) {
    term *= (x * x) / k;
    sum += term;
  }
  return 0.5 + sum * Math.exp(-0.5 * x * x - LOG_ROOT_TWO_PI);
}

export function logNormalCdf(x: number): number {
  return x <= -TAIL ? logTail(-x) : Math.log1p(-normalCdf(-x));
}
