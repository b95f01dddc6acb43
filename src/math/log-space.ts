/**
 * Sums and maxima of numbers that are held as their logarithms. The largest term is factored out before anything is
 * exponentiated, so nothing overflows and the leading terms do not underflow. A log of −∞ stands for 0.
 *
 * Each function takes a range of an array, so that a row of a table needs no view of its own.
 */

/** −∞ for an empty range. */
export function largest(values: ArrayLike<number>, start = 0, end = values.length): number {
  let max = -Infinity;
  for (let i = start; i < end; i++) if (values[i] > max) max = values[i];
  return max;
}

/** The index of the first of the largest values. */
export function indexOfLargest(values: ArrayLike<number>, start = 0, end = values.length): number {
  let best = start;
  for (let i = start + 1; i < end; i++) if (values[i] > values[best]) best = i;
  return best;
}

/** log Σ exp(logs[i]) */
export function logSumExp(logs: ArrayLike<number>, start = 0, end = logs.length): number {
  const max = largest(logs, start, end);
  if (max === -Infinity) return max;
  let sum = 0;
  for (let i = start; i < end; i++) sum += Math.exp(logs[i] - max);
  return max + Math.log(sum);
}

/** Overwrites logs with the numbers that they stand for, divided by the largest. Returns the log of that largest. */
export function exponentiate(logs: Float64Array, start = 0, end = logs.length): number {
  const max = largest(logs, start, end);
  for (let i = start; i < end; i++) logs[i] = max === -Infinity ? 0 : Math.exp(logs[i] - max);
  return max;
}

/**
 * Overwrites logs with the probabilities that they are proportional to, and returns the log of their sum. If that is
 * −∞, they all become 0.
 */
export function softmax(logs: Float64Array, start = 0, end = logs.length): number {
  const max = exponentiate(logs, start, end);
  if (max === -Infinity) return max;
  let sum = 0;
  for (let i = start; i < end; i++) sum += logs[i];
  for (let i = start; i < end; i++) logs[i] /= sum;
  return max + Math.log(sum);
}
