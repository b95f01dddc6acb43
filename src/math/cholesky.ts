/**
 * Symmetric matrices stored by their envelope: row i keeps the columns from first[i] to i. The factor L Lᵀ has the
 * same envelope, so a chain in time costs as much as its length. A small dense matrix has first[i] = 0.
 */
export interface Envelope {
  readonly first: Int32Array;
  /** Entry (i, j), for j ≤ i, is at offsets[i] + j. */
  readonly offsets: Int32Array;
  readonly values: Float64Array;
}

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

export function entryAt({ offsets }: Envelope, i: number, j: number): number {
  return i >= j ? offsets[i] + j : offsets[j] + i;
}

/**
 * Replaces the matrix by L. A column that keeps no more than `tolerance` of its diagonal depends on those before it:
 * it gets a pivot of 0, and a coefficient of 0 from `solve`.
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

/** Replaces b by the x of L Lᵀ x = b, in as many leading rows as b has. */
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

/** Least squares from the sums of products of `size` columns: the last on the others. */
export function regress(
  size: number,
  product: (i: number, j: number) => number,
): { fit: Float64Array; squares: number } {
  const matrix = denseMatrix(size, product);
  factorise(matrix, COLLINEAR);
  const fit = Float64Array.from({ length: size - 1 }, (_, j) => product(size - 1, j));
  solve(matrix, fit);
  return { fit, squares: matrix.values[matrix.values.length - 1] ** 2 };
}
