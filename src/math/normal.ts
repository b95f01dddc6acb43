/** The normal distribution: its density and its distribution function, also as logarithms where they underflow. */

export const LOG_ROOT_TWO_PI = 0.5 * Math.log(2 * Math.PI);

/** A normal with a deviation of 0 is a point mass. An observed value within this share of its size is at it. */
export const POINT_MASS_TOLERANCE = 1e-9;

/** Below this distance from 0 the series converges fast and loses few digits. Above it, the continued fraction does. */
const TAIL = 2.5;

/** By default, of the standard normal distribution. */
export function logNormalDensity(x: number, mean = 0, deviation = 1): number {
  const z = (x - mean) / deviation;
  return -0.5 * z * z - Math.log(deviation) - LOG_ROOT_TWO_PI;
}

/** φ(x), of the standard normal distribution. */
export function normalDensity(x: number): number {
  return Math.exp(logNormalDensity(x));
}

/** log Φ(−x) for x ≥ TAIL, by Laplace's continued fraction for Mills' ratio. */
function logTail(x: number): number {
  let fraction = x;
  for (let k = 8 + Math.ceil(450 / (x * x)); k > 0; k--) fraction = x + k / fraction;
  return logNormalDensity(x) - Math.log(fraction);
}

/** Φ(x), of the standard normal distribution. */
export function normalCdf(x: number): number {
  if (x <= -TAIL) return Math.exp(logTail(-x));
  if (x >= TAIL) return -Math.expm1(logTail(x));
  // Φ(x) = 1/2 + φ(x) (x + x³/3 + x⁵/15 + ...)
  let sum = x;
  for (let term = x, k = 3; Math.abs(term) > 1e-17; k += 2) {
    term *= (x * x) / k;
    sum += term;
  }
  return 0.5 + sum * normalDensity(x);
}

export function logNormalCdf(x: number): number {
  return x <= -TAIL ? logTail(-x) : Math.log1p(-normalCdf(-x));
}
