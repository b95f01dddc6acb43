/** Which tables mini-bucket elimination multiplies together. It follows from scopes alone. */

import { memoised } from '../model/cache.ts';
import type { Scopes } from '../model/graph.ts';
import { hypergraphOf } from './factor-graph.ts';
import { tableSize } from './loops.ts';
import { eliminationOrder, firstRank, ranksOf } from './ordering.ts';
import type { ReducedProblem } from './reduce.ts';
import { unionOf } from './tables.ts';

interface MiniBucket {
  /** The bucket's variable is last. */
  readonly scope: readonly number[];
  /** Its tables. The factors are numbered first, then the messages of the mini-buckets in elimination order. */
  readonly members: readonly number[];
}

export interface BucketPartition {
  /** The mini-buckets of each variable, in elimination order. */
  readonly buckets: readonly (readonly MiniBucket[])[];
  /** The scope of each numbered table. */
  readonly scopes: Scopes;
}

/** A table may join only this many of the latest mini-buckets, so that a variable with many neighbours stays cheap. */
const MAX_CANDIDATES = 64;

const orderOf = memoised((reduced: ReducedProblem): readonly number[] => eliminationOrder(hypergraphOf(reduced)).order);

/** Best fit, largest first: each table joins the mini-bucket that it enlarges by the least factor. */
function split(members: readonly number[], scopes: Scopes, sizes: readonly number[], cap: number): MiniBucket[] {
  const groups: { scope: readonly number[]; size: number; members: number[] }[] = [];
  const sized = members.map((member) => ({ member, size: tableSize(scopes[member], sizes) }));
  for (const { member, size } of sized.sort((a, b) => b.size - a.size)) {
    let best: (typeof groups)[0] | undefined;
    let minGrowth = Infinity;
    for (const group of groups.slice(-MAX_CANDIDATES)) {
      const growth = scopes[member].reduce((all, v) => (group.scope.includes(v) ? all : all * sizes[v]), 1);
      if (growth < minGrowth && (growth === 1 || growth * group.size <= cap)) [best, minGrowth] = [group, growth];
    }
    if (best) {
      best.scope = unionOf([best.scope, scopes[member]]);
      best.size *= minGrowth;
      best.members.push(member);
    } else groups.push({ scope: scopes[member], size, members: [member] });
  }
  return groups;
}

/** No mini-bucket has more than `cap` entries, unless one of the factors has. */
export function partition(reduced: ReducedProblem, cap: number): BucketPartition {
  const { sizes, factors } = reduced;
  const order = orderOf(reduced);
  const ranks = ranksOf(order, sizes.length);
  const bucketTables = order.map((): number[] => []);
  const scopes: (readonly number[])[] = [];
  const add = (scope: readonly number[]): void => {
    bucketTables[firstRank(scope, ranks, order.length)]?.push(scopes.length);
    scopes.push(scope);
  };
  for (const factor of factors) add(factor.scope);
  const buckets = order.map((v, i) => {
    const groups =
      bucketTables[i].length > 0 ? split(bucketTables[i], scopes, sizes, cap) : [{ scope: [v], members: [] }];
    return groups.map(({ scope, members }) => {
      const sorted = scope.toSorted((a, b) => ranks[b] - ranks[a]);
      add(sorted.slice(0, -1));
      return { scope: sorted, members };
    });
  });
  return { buckets, scopes };
}
