/** The tables from which a block is drawn given its blanket. All products are of logs, so none underflows. */

import { stridesOf, tableSize } from '../../factors/loops.ts';
import { unionOf } from '../../factors/tables.ts';
import { logSumExp } from '../../math/log-space.ts';
import type { Factor } from '../../model/types.ts';
import type { GibbsBlock } from './blocks.ts';

/** Factors of logs, each with `variable` last in its scope, whose sum is its log conditional up to a constant. */
export interface Conditional {
  readonly variable: number;
  readonly logs: readonly Factor[];
}

function sumOfLogs(logs: readonly Factor[], last: number, sizes: readonly number[]): Factor {
  const scope = [...unionOf(logs.map((factor) => factor.scope)).filter((v) => v !== last), last];
  const values = new Float64Array(tableSize(scope, sizes));
  for (const factor of logs) {
    const strides = stridesOf(scope, factor.scope, sizes);
    const add = (depth: number, to: number, from: number): void => {
      const count = sizes[scope[depth]];
      for (let k = 0; k < count; k++, from += strides[depth]) {
        if (depth === scope.length - 1) values[to * count + k] += factor.values[from];
        else add(depth + 1, to * count + k, from);
      }
    };
    add(0, 0, 0);
  }
  return { scope, values };
}

/** Shifts each row so that its exponentials sum to one, and returns the shifts. */
function normaliseRows({ scope, values }: Factor, states: number): Factor {
  const norms = new Float64Array(values.length / states);
  for (let row = 0, start = 0; row < norms.length; row++, start += states) {
    norms[row] = logSumExp(values, start, start + states);
    for (let k = 0; k < states && norms[row] > -Infinity; k++) values[start + k] -= norms[row];
  }
  return { scope: scope.slice(0, -1), values: norms };
}

/** How many of the latest groups a factor is tried in, which keeps the grouping linear in the number of factors. */
const GROUPS_TRIED = 8;

/** Sorts factors into groups, each of whose sum is a table within the cap or no larger than its largest member. */
function groupFactors(logs: readonly Factor[], sizes: readonly number[], cap: number): Factor[][] {
  const groups: { scope: number[]; members: Factor[] }[] = [];
  for (const factor of logs.toSorted((a, b) => b.values.length - a.values.length)) {
    const joined = (scope: number[]): number[] => unionOf([scope, factor.scope]);
    let group = groups
      .slice(-GROUPS_TRIED)
      .find(({ scope }) => tableSize(joined(scope), sizes) <= Math.max(cap, tableSize(scope, sizes)));
    if (!group) {
      group = { scope: [], members: [] };
      groups.push(group);
    }
    group.scope = joined(group.scope);
    group.members.push(factor);
  }
  return groups.length > 0 ? groups.map(({ members }) => members) : [[]];
}

/**
 * The conditionals of a block's variables by bucket elimination, in the order of drawing. A conditional with one table is normalised.
 * @param logs every factor that holds a variable of the block
 */
export function blockConditionals(
  block: GibbsBlock,
  logs: readonly Factor[],
  sizes: readonly number[],
  cap: number,
): Conditional[] {
  const rank = new Map(block.map((v, i) => [v, i]));
  const buckets = block.map((): Factor[] => []);
  // A factor goes to the bucket of the first of its variables to be eliminated, if it has one in the block.
  const addToBucket = (factor: Factor): unknown =>
    buckets[factor.scope.reduce((first, v) => Math.min(first, rank.get(v) ?? Infinity), Infinity)]?.push(factor);
  logs.forEach(addToBucket);
  const conditionals = block.map((variable, i) => {
    const isLast = i === block.length - 1;
    const tables = (isLast ? groupFactors(buckets[i], sizes, cap) : [buckets[i]]).map((group) =>
      sumOfLogs(group, variable, sizes),
    );
    const norms = tables.map((table) => normaliseRows(table, sizes[variable]));
    if (!isLast) addToBucket(norms[0]);
    return { variable, logs: tables };
  });
  return conditionals.reverse();
}
