/** Cholesky's factorisation by envelope, checked by multiplying its results out. */
import { describe, expect, test } from 'vitest';
import { denseMatrix, entryAt, envelope, factorise, invert, regress, solve } from '../../src/math/cholesky.ts';
import { randomNormal, seededRandom } from '../../src/math/random.ts';

const dot = (a, b) => a.reduce((sum, each, i) => sum + each * b[i], 0);
const closeTo = (values) => [...values].map((value) => expect.closeTo(value, 10));

/** A random positive definite matrix with this envelope: its full rows, and its factor. */
function factorised(first) {
  const random = seededRandom(1);
  const matrix = envelope(Int32Array.from(first));
  const rows = first.map(() => first.map(() => 0));
  for (const [i, start] of first.entries()) {
    for (let j = start; j <= i; j++) {
      const value = i === j ? 2 * first.length : randomNormal(random);
      [rows[i][j], rows[j][i], matrix.values[entryAt(matrix, j, i)]] = [value, value, value];
    }
  }
  factorise(matrix, 0);
  return { rows, factor: matrix };
}

describe.each([
  ['a number', [0]],
  ['a dense matrix', [0, 0, 0, 0]],
  ['a band', [0, 0, 1, 2, 3, 4]],
  ['uneven blocks', [0, 0, 0, 3, 3, 4, 4]],
])('%s', (_, first) => {
  const { rows, factor } = factorised(first);

  test('is the product of its factor and the transpose', () => {
    const lower = first.map((start, i) =>
      first.map((_, j) => (j >= start && j <= i ? factor.values[entryAt(factor, i, j)] : 0)),
    );
    expect(lower.map((a) => lower.map((b) => dot(a, b)))).toEqual(rows.map(closeTo));
  });

  test('is solved', () => {
    const x = first.map((_, i) => i - 1.5);
    const b = Float64Array.from(rows, (row) => dot(row, x));
    solve(factor, b);
    expect([...b]).toEqual(closeTo(x));
  });

  test('is inverted within its envelope', () => {
    const inverse = invert(factor);
    for (const [i, start] of first.entries()) {
      const column = Float64Array.from(first, (_, j) => Number(j === i));
      solve(factor, column);
      for (let j = start; j <= i; j++) expect(inverse[entryAt(factor, i, j)]).toBeCloseTo(column[j], 12);
    }
  });
});

test('a pivot within the tolerance of its diagonal becomes 0', () => {
  const lastPivot = (tolerance) => {
    const matrix = denseMatrix(2, (i, j) => (i + j === 2 ? 1 + 1e-8 : 1));
    factorise(matrix, tolerance);
    return matrix.values.at(-1);
  };
  expect(lastPivot(1e-9)).toBeCloseTo(1e-4, 10);
  expect(lastPivot(1e-7)).toBe(0);
});

describe('a regression', () => {
  const ones = [1, 1, 1, 1];
  const x = [0, 1, 2, 3];
  const y = [1, 3, 2, 5];
  const regressLast = (...columns) => regress(columns.length, (i, j) => dot(columns[i], columns[j]));

  test('gives the coefficients and the residuals of least squares', () => {
    const { coefficients, residualSquares } = regressLast(ones, x, y);
    expect([...coefficients, residualSquares]).toEqual(closeTo([1.1, 1.1, 2.7]));
  });

  test('gives a collinear column a coefficient of 0', () => {
    const collinear = x.map((value) => 0.3 * value + 0.1);
    const { coefficients, residualSquares } = regressLast(ones, x, collinear, y);
    expect([...coefficients, residualSquares]).toEqual(closeTo([1.1, 1.1, 0, 2.7]));
  });
});
