import { expect, test } from 'vitest';
import { seededRandom } from '../../src/math/random.ts';
import { aliasTable, aliasWidth } from '../../src/plan/nodes/alias.ts';
import { fusedSteps } from '../../src/plan/nodes/fuse.ts';
import { ProgramBuilder } from '../../src/plan/steps/builder.ts';

/** How many of the 2^32 random words give each state, by bisecting the comparison that `aliasDraw` makes. */
function wordsOf(row: Uint32Array): number[] {
  const mask = row.length - 1;
  const words = Array(row.length).fill(0);
  const each = 2 ** 32 / row.length;
  row.forEach((entry, column) => {
    let [low, high] = [0, each];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (((middle * row.length - 2 ** 31) | mask) < (entry | 0)) low = middle + 1;
      else high = middle;
    }
    words[column] += low;
    words[entry & mask] += each - low;
  });
  return words;
}

test.each([2, 3, 5, 8, 300])('each of %i states gets its share of the words, and 0 gets none', (states) => {
  const random = seededRandom(states);
  for (let trial = 0; trial < 30; trial++) {
    const row = Array.from({ length: states }, (_, k) =>
      k === trial % states ? 1 : [0, 1e-9, 1e-30, random()][Math.floor(4 * random())],
    );
    const total = row.reduce((a, b) => a + b);
    const wrong = wordsOf(aliasTable(row, states)).filter((words, k) =>
      row[k] > 0
        ? words === 0 || Math.abs(words - (row[k] / total) * 2 ** 32) > (row[k] === 1 ? states : 1)
        : words > 0,
    );
    expect(wrong).toEqual([]);
  }
});

function planned(rare: number) {
  const builder = new ProgramBuilder([2, 3]);
  const steps = fusedSteps(builder, [
    { variable: 0, given: [], values: Float64Array.of(rare, 1 - rare) },
    { variable: 1, given: [0], values: Float64Array.of(0.5, 0, 0.5, 0.25, 0.75, 0) },
  ]);
  return { steps, tables: builder.finish({}).tables };
}

test('fused draws have the shares of their joint distribution', () => {
  const { steps, tables } = planned(0.25);
  expect(steps[0].operation).toBe('drawJoint');
  const shares = wordsOf(tables.subarray(0, 2 * aliasWidth(3))).map((words) => words / 2 ** 32);
  expect(shares).toEqual([0.125, 0, 0.125, 0, 0.1875, 0.5625, 0, 0]);
});

test('a probability of 1e-9 is kept, and not split further by fusing', () => {
  const { steps, tables } = planned(1e-9);
  expect(steps.map(({ operation }) => operation)).toEqual(['draw', 'draw']);
  expect(wordsOf(tables.subarray(0, 2))[0]).toBe(Math.round(1e-9 * 2 ** 32));
});
