/** The parts of the demo that need no browser: how it writes numbers and messages, and compares answers. */
import { expect, test } from 'vitest';
import { compare } from '../../demo/race/agreement.ts';
import { formatNumber, formatProbability, withError } from '../../demo/shell/numbers.ts';
import { inPageWords } from '../../demo/shell/wording.ts';

test('a number keeps the digits that tell it from its neighbours, at any size', () => {
  expect([1234567, 0.123456, 1.23456e-9, 2.5e20].map((value) => formatNumber(value))).toEqual([
    '1234567',
    '0.1235',
    '1.235e-9',
    '2.5e+20',
  ]);
  expect(formatNumber(-51.4778123, 4, 0.0002)).toBe('-51.477812');
  expect(withError(299792458.04, 1.2)).toBe('299792458.0 ± 1.2');
  expect(withError(3.14159e-12, 2.1e-14)).toBe('3.142e-12 ± 2.1e-14');
  expect([formatProbability(0, 1e-6), formatProbability(0, 0)]).toEqual(['< 3e-6', '0']);
});

test('advice names a control, or is left out, and the name of a file stays as it is', () => {
  const methods = new Map(Object.entries({ importance: 'Importance', exact: 'Exact' }));
  const words = (message) => inPageWords(message, methods);
  expect(words('the problem is large; use --method importance or --method gibbs')).toBe(
    'The problem is large; choose “Importance” under “Method”.',
  );
  expect(words('no weight: try the method importance or exact')).toBe(
    'No weight: choose “Importance” or “Exact” under “Method”.',
  );
  expect(words('a.txt: unknown. An edge list needs --format with one of maxcut, ising')).toBe('a.txt: unknown.');
});

test('answers agree only within their errors, and only when those can be trusted', () => {
  const run = (value, converged = true) => ({ values: [0, value], errors: [0, 0.01], converged });
  expect(compare(run(0.5), run(0.53)).verdict).toBe('agree');
  expect(compare(run(0.5), run(0.6))).toMatchObject({ verdict: 'differ', gap: expect.closeTo(7.07, 2) });
  expect(compare(run(0.5), run(0.5, false)).verdict).toBe('unsure');
  const cut = (quality) => ({ quality, tolerance: 1, unit: '%' });
  expect([80.5, 78].map((other) => compare(cut(80), cut(other)).verdict)).toEqual(['agree', 'differ']);
});
