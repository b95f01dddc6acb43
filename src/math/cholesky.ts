/**
 * Cholesky's factorisation A = L Lᵀ of symmetric matrices that are stored by their envelope: row i keeps the columns
 * from first[i] to i. L has the same envelope, so a banded matrix, such as the precision of a chain in time, costs
 * time in proportion to its size. A dense matrix has first[i] = 0.
 */

export interface Envelope {
  readonly first: Int32Array;
  /** Entry (i, j), for j ≤ i, is at offsets[i] + j. */
  readonly offsets: Int32Array;
  readonly values: Float64Array;
}

/** A matrix of zeros. */
export function envelope(first: Int32Array): Envelope {
  const offsets = new Int32Array(first.length);
  let size = 0;
  for (let i = 0; i < first.length; i++) {
    offsets[i] = size - first[i];
    size += i - first[i] + 1;
  }
  return { first, offsets, values: new Float64Array(size) };
}

export function denseMatrix(size: number, entry: (i: number, j: number) => number): Envelope {
  const matrix = envelope(new Int32Array(size));
  for (let i = 0; i < size; i++) for (let j = 0; j <= i; j++) matrix.values[matrix.offsets[i] + j] = entry(i, j);
  return matrix;
}

/** The place of entry (i, j) in `values`. It must lie within the envelope. */
export function entryAt({ offsets }: Envelope, i: number, j: number): number {
  return i >= j ? offsets[i] + j : offsets[j] + i;
}

/**
 * Replaces the matrix by L. A column whose squared pivot is at most `tolerance` times its diagonal entry depends on
 * those before it: it gets a pivot of 0, and a coefficient of 0 from `solve`.
 */
export function factorise({ first, offsets, values }: Envelope, tolerance: number): void {
  for (let i = 0; i < first.length; i++) {
    const row = offsets[i];
    for (let j = first[i]; j <= i; j++) {
      const other = offsets[j];
      let sum = values[row + j];
      for (let k = Math.max(first[i], first[j]); k < j; k++) sum -= values[row + k] * values[other + k];
      if (j < i) values[row + j] = values[other + j] > 0 ? sum / values[other + j] : 0;
      else values[row + i] = sum > tolerance * values[row + i] ? Math.sqrt(sum) : 0;
    }
  }
}

/** Replaces b by the x of L Lᵀ x = b. */
export function solve({ first, offsets, values }: Envelope, b: Float64Array): void {
  for (let i = 0; i < b.length; i++) {
    for (let j = first[i]; j < i; j++) b[i] -= values[offsets[i] + j] * b[j];
    b[i] = values[offsets[i] + i] > 0 ? b[i] / values[offsets[i] + i] : 0;
  }
  for (let i = b.length - 1; i >= 0; i--) {
    b[i] = values[offsets[i] + i] > 0 ? b[i] / values[offsets[i] + i] : 0;
    for (let j = first[i]; j < i; j++) b[j] -= values[offsets[i] + j] * b[i];
  }
}

/** The entries of (L Lᵀ)⁻¹ within the envelope, by Takahashi's recurrence. `first` must never decrease. */
export function invert(factor: Envelope): Float64Array {
  const { first, offsets, values } = factor;
  const inverse = new Float64Array(values.length);
  let last = first.length - 1;
  for (let j = last; j >= 0; j--) {
    while (first[last] > j) last--;
    const pivot = values[offsets[j] + j];
    for (let i = last; i >= j; i--) {
      let sum = i === j ? 1 / pivot : 0;
      for (let k = j + 1; k <= last; k++) sum -= values[offsets[k] + j] * inverse[entryAt(factor, i, k)];
      inverse[offsets[i] + j] = sum / pivot;
    }
  }
  return inverse;
}

/** The share of its sum of squares below which an input counts as a combination of the others. */
export const COLLINEAR = 1e-13;

/** Regresses the last of `size` columns on the others by least squares, from their sums of products (j ≤ i). */
export function regress(
  size: number,
  product: (i: number, j: number) => number,
): { coefficients: Float64Array; residualSquares: number } {
  const matrix = denseMatrix(size, product);
  factorise(matrix, COLLINEAR);
  const coefficients = Float64Array.from({ length: size - 1 }, (_, j) => product(size - 1, j));
  solve(matrix, coefficients);
  return { coefficients, residualSquares: matrix.values[matrix.values.length - 1] ** 2 };
}
