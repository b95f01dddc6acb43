/** The tables from which a block is drawn given its blanket. All products are of logs, so none underflows. */

import { stridesOf, tableSize } from '../../factors/loops.ts';
import { unionOf } from '../../factors/tables.ts';
import type { Factor } from '../../model/types.ts';
import type { Block } from './blocks.ts';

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
    let largest = -Infinity;
    let sum = 0;
    for (let k = 0; k < states; k++) largest = Math.max(largest, values[start + k]);
    for (let k = 0; k < states; k++) sum += Math.exp(values[start + k] - largest);
    norms[row] = largest === -Infinity ? largest : largest + Math.log(sum);
    for (let k = 0; k < states && largest > -Infinity; k++) values[start + k] -= norms[row];
  }
  return { scope: scope.slice(0, -1), values: norms };
}

/** Merges factors while their table stays within the cap. */
function packed(logs: readonly Factor[], sizes: readonly number[], cap: number): Factor[][] {
  const packs: { scope: number[]; members: Factor[] }[] = [];
  for (const factor of logs.toSorted((a, b) => b.values.length - a.values.length)) {
    const joined = (scope: number[]): number[] => unionOf([scope, factor.scope]);
    const fits = ({ scope }: (typeof packs)[0]): boolean =>
      tableSize(joined(scope), sizes) <= Math.max(cap, tableSize(scope, sizes));
    const pack = packs.slice(-8).find(fits) ?? packs[packs.push({ scope: [], members: [] }) - 1];
    pack.scope = joined(pack.scope);
    pack.members.push(factor);
  }
  return packs.length > 0 ? packs.map(({ members }) => members) : [[]];
}

/**
 * In the order of drawing. A conditional with one table is normalised.
 * @param logs every factor that holds a variable of the block
 */
export function blockConditionals(
  block: Block,
  logs: readonly Factor[],
  sizes: readonly number[],
  cap: number,
): Conditional[] {
  const rank = new Map(block.map((v, i) => [v, i]));
  const buckets = block.map((): Factor[] => []);
  const file = (factor: Factor): unknown =>
    buckets[factor.scope.reduce((first, v) => Math.min(first, rank.get(v) ?? Infinity), Infinity)]?.push(factor);
  logs.forEach(file);
  const conditionals = block.map((variable, i) => {
    const isLast = i === block.length - 1;
    const tables = (isLast ? packed(buckets[i], sizes, cap) : [buckets[i]]).map((pack) =>
      sumOfLogs(pack, variable, sizes),
    );
    const norms = tables.map((table) => normaliseRows(table, sizes[variable]));
    if (!isLast) file(norms[0]);
    return { variable, logs: tables };
  });
  return conditionals.reverse();
}
