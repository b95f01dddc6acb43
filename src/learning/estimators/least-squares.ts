/**
 * Weighted least squares, one case at a time, by Givens rotations without square roots (Gentleman 1973). Sums of
 * products lose a residual that is below 1e-8 of the numbers in them; this keeps one down to the last digits.
 *
 * A block of size × size numbers stands for the sums of products Uᵀ D U of cases (1, inputs, child). It holds D on its
 * diagonal, and above it U, whose own diagonal is 1. So its first number is the weight of the cases.
 */
import { COLLINEAR } from '../../math/cholesky.ts';

/** Adds the case `x`, which it overwrites, to the block at `start`. The entries of `x` before `first` count as 0. */
export function addToBlock(
  blocks: Float64Array,
  start: number,
  size: number,
  x: number[],
  weight: number,
  first = 0,
): void {
  for (let i = first, left = weight; i < size && left > 0; i++) {
    const row = start + i * size;
    const xi = x[i];
    const diagonal = blocks[row + i] + left * xi * xi;
    if (xi === 0 || diagonal === 0) continue;
    const cosine = blocks[row + i] / diagonal;
    const sine = (left * xi) / diagonal;
    blocks[row + i] = diagonal;
    left *= cosine;
    for (let j = i + 1; j < size; j++) {
      const xj = x[j];
      x[j] = xj - xi * blocks[row + j];
      blocks[row + j] = cosine * blocks[row + j] + sine * xj;
    }
  }
}

/** Scratch space for a case, and for a covariance matrix. */
const scratch: number[] = [];
const matrix: number[] = [];

/** Adds the covariance of a case's uncertain values. `covariance` is asked for 1 ≤ i ≤ j. */
export function addCovariance(
  blocks: Float64Array,
  start: number,
  size: number,
  covariance: (i: number, j: number) => number,
  weight: number,
): void {
  for (let i = 1; i < size; i++) for (let j = i; j < size; j++) matrix[i * size + j] = covariance(i, j);
  // Each row of the covariance's own factorisation is added as a case.
  for (let i = 1; i < size; i++) {
    const pivot = matrix[i * size + i];
    if (!(pivot > 0)) continue;
    for (let j = 0; j < size; j++) scratch[j] = j < i ? 0 : matrix[i * size + j] / pivot;
    for (let j = i + 1; j < size; j++) {
      for (let k = j; k < size; k++) matrix[j * size + k] -= scratch[j] * matrix[i * size + k];
    }
    addToBlock(blocks, start, size, scratch, weight * pivot, i);
  }
}

/** Adds the cases of every block in `others` to the same block in `blocks`. */
export function mergeBlocks(blocks: Float64Array, others: Float64Array, size: number): void {
  for (let row = 0; row < blocks.length; row += size) {
    const i = (row / size) % size;
    if (others[row + i] === 0) continue;
    for (let j = 0; j < size; j++) scratch[j] = j === i ? 1 : others[row + j];
    addToBlock(blocks, row - i * size, size, scratch, others[row + i], i);
  }
}

/** The weighted sum over the block's cases of (x · direction)². */
export function sumOfSquares(block: Float64Array, direction: readonly number[]): number {
  const size = direction.length;
  let squares = 0;
  for (let i = 0; i < size; i++) {
    let product = direction[i];
    for (let j = i + 1; j < size; j++) product += block[i * size + j] * direction[j];
    squares += block[i * size + i] * product * product;
  }
  return squares;
}

/** The intercept and the coefficients. An input that is a combination of those before it gets the coefficient 0. */
export function solveBlock(given: Float64Array, size: number): { coefficients: number[]; residualSquares: number } {
  const block = given.slice();
  const last = size - 1;
  for (let i = 1; i < last; i++) {
    const weight = block[i * size + i];
    // What the intercept explains counts only as far as rounding goes, so that a distant group keeps its inputs.
    let explained = COLLINEAR * block[0] * block[i] ** 2;
    for (let k = 1; k < i; k++) explained += block[k * size + k] * block[k * size + i] ** 2;
    if (weight > COLLINEAR * explained) continue;
    const row = [...block.subarray(i * size, (i + 1) * size)];
    block.fill(0, i * size, (i + 1) * size);
    addToBlock(block, 0, size, row, weight, i + 1);
  }
  const coefficients = new Array<number>(last).fill(0);
  for (let i = last - 1; i >= 0; i--) {
    coefficients[i] = block[i * size + last];
    for (let j = i + 1; j < last; j++) coefficients[i] -= block[i * size + j] * coefficients[j];
  }
  return { coefficients, residualSquares: block[size * size - 1] };
}
