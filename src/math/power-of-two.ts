/** Rounding to a power of two, which the sizes of workgroups, tables and packed states must be. */

/** The smallest power of two that is at least `n`. */
export function nextPowerOfTwo(n: number): number {
  return 2 ** Math.ceil(Math.log2(n));
}
