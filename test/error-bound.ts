/** The one rule for how far a Monte Carlo estimate may be from the truth before a test fails. */
import erfcinv from '@stdlib/math-base-special-erfcinv';
import { expect } from 'vitest';

/** The chance that a right sampler fails a test, over all of that test's comparisons together. */
const FALSE_ALARM = 1e-4;

/**
 * How many standard errors the largest of so many gaps may be, by Bonferroni's inequality: 3.9 for one comparison, 4.9
 * for a hundred. If the errors were estimated from few independent groups, the bound is Student's, by Wallace's
 * approximation.
 */
export function errorBound(comparisons = 1, groups = Infinity) {
  const z = Math.SQRT2 * erfcinv(FALSE_ALARM / comparisons);
  const freedom = groups - 1;
  return groups === Infinity ? z : Math.sqrt(freedom * Math.expm1(z ** 2 / (freedom - 0.5)));
}

/**
 * Every `[estimate, truth, standardError]` agrees within the bound for that many comparisons.
 * @param rounding a gap that is allowed besides, for the digits to which a value is known
 */
export function expectWithinErrors(comparisons, { groups = Infinity, rounding = 0 } = {}) {
  expect(comparisons.length).toBeGreaterThan(0);
  const bound = errorBound(comparisons.length, groups);
  const outside = comparisons.filter(
    ([estimate, truth, error]) => !(Math.abs(estimate - truth) <= bound * error + rounding),
  );
  expect(outside.slice(0, 5), `beyond ${bound.toFixed(1)} standard errors`).toEqual([]);
}
