import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exponentiate, indexOfLargest, logSumExp, softmax } from '../../src/math/log-space.ts';

test('sums and shares match plain arithmetic, however far the logs are shifted', () => {
  const numbers = fc.array(fc.nat(1000), { minLength: 1 }).filter((list) => list.some((n) => n > 0));
  const property = fc.property(numbers, fc.integer({ min: -5000, max: 5000 }), (list, shift) => {
    const [sum, max] = [list.reduce((a, b) => a + b), Math.max(...list)];
    const logs = () => Float64Array.from(list, (n) => Math.log(n) + shift);
    const [scaled, shares] = [logs(), logs()];
    expect(logSumExp(logs())).toBeCloseTo(Math.log(sum) + shift, 9);
    expect(exponentiate(scaled)).toBeCloseTo(Math.log(max) + shift, 9);
    expect(softmax(shares)).toBeCloseTo(Math.log(sum) + shift, 9);
    expect([...scaled, ...shares]).toEqual([max, sum].flatMap((by) => list.map((n) => expect.closeTo(n / by, 9))));
    expect(indexOfLargest(list)).toBe(list.indexOf(max));
  });
  fc.assert(property, { seed: 1 });
});

test('a range of zeros sums to zero, and what lies around it is left alone', () => {
  const logs = Float64Array.of(7, -Infinity, -Infinity, 8);
  expect([logSumExp(logs, 1, 3), softmax(logs, 1, 3), ...logs]).toEqual([-Infinity, -Infinity, 7, 0, 0, 8]);
});
