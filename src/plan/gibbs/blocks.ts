/**
 * Which variables a Gibbs sweep draws together. A block is drawn exactly, given everything outside it, by eliminating
 * its variables in turn; so it can grow only while the tables over its variables and their blanket stay small.
 */
import { tableSize } from '../../factors/loops.ts';
import { eliminationCliques, eliminationOrder } from '../../factors/ordering.ts';
import type { Reduced } from '../../factors/reduce.ts';
import { scopesByVariable } from '../../model/graph.ts';
import type { Factor } from '../../model/types.ts';

/** Variables in the order of elimination. The last is drawn first, from any number of tables. */
export type Block = readonly number[];

/** A factor ties its variables tightly when the others can move one's probability by this much. */
const TIGHT = 0.8;
const MOST_VARIABLES = 24;
const MOST_MISSES = 3;

function tightness({ scope, values }: Factor, sizes: readonly number[]): number {
  let most = 0;
  for (let i = scope.length - 1, stride = 1; i >= 0 && scope.length > 1; stride *= sizes[scope[i--]]) {
    const states = sizes[scope[i]];
    const low = new Float64Array(states).fill(1);
    const high = new Float64Array(states);
    for (let row = 0; row < values.length / states; row++) {
      const start = (row - (row % stride)) * states + (row % stride);
      let sum = 0;
      for (let k = 0; k < states; k++) sum += values[start + k * stride];
      for (let k = 0; k < states && sum > 0; k++) {
        low[k] = Math.min(low[k], values[start + k * stride] / sum);
        high[k] = Math.max(high[k], values[start + k * stride] / sum);
      }
    }
    for (let k = 0; k < states; k++) most = Math.max(most, high[k] - low[k]);
  }
  return most;
}

/** The whole problem as one block, if it is that simple. Each sweep is then an independent draw. */
export function wholeBlock({ sizes, factors, variables }: Reduced, cap: number): Block | undefined {
  const structure = {
    sizes,
    scopes: factors.map(({ scope }) => scope),
    variables: variables.filter((v) => sizes[v] > 0),
  };
  const { order, entries } = eliminationOrder(structure, 16 * cap + 16 * variables.length);
  if (entries === Infinity) return undefined;
  for (const clique of eliminationCliques(structure, order)) if (tableSize(clique, sizes) > cap) return undefined;
  return order;
}

/**
 * Overlapping blocks around the tight factors, then each remaining variable alone.
 * @param pinned variables that also feel something that is no factor; each can only be the last of a block
 */
export function tiedBlocks({ sizes, factors, variables }: Reduced, pinned: ReadonlySet<number>, cap: number): Block[] {
  const holders = scopesByVariable(
    factors.map(({ scope }) => scope),
    sizes.length,
  );
  const ties = factors.map((factor) => tightness(factor, sizes));

  const ordered = (members: ReadonlySet<number>): Block | undefined => {
    const last = [...members].filter((v) => pinned.has(v));
    if (last.length > 1 || members.size > MOST_VARIABLES) return undefined;
    const cliques = new Map([...members].map((v) => [v, new Set([v, ...holders[v].flatMap((f) => factors[f].scope)])]));
    const order: number[] = [];
    while (cliques.size > 1) {
      let [next, least] = [-1, Infinity];
      for (const [v, clique] of cliques) {
        const size = pinned.has(v) ? Infinity : tableSize([...clique], sizes);
        if (size < least) [next, least] = [v, size];
      }
      if (least > cap) return undefined;
      const around = [...(cliques.get(next) as Set<number>)].filter((u) => u !== next);
      cliques.delete(next);
      for (const clique of cliques.values()) if (clique.delete(next)) for (const u of around) clique.add(u);
      order.push(next);
    }
    return [...order, ...cliques.keys()];
  };

  const blocks: Block[] = [];
  const covered = new Set<number>();
  const tightestFirst = (among: Iterable<number>): number[] =>
    [...among].filter((f) => ties[f] >= TIGHT && !covered.has(f)).sort((a, b) => ties[b] - ties[a]);
  for (const seed of tightestFirst(factors.keys())) {
    if (covered.has(seed)) continue;
    let block: Block = [];
    const queue = new Set([seed]);
    let misses = 0;
    for (const f of queue) {
      const members = new Set([...block, ...factors[f].scope]);
      const grown = members.size === block.length ? block : ordered(members);
      if (!grown && ++misses >= MOST_MISSES) break;
      if (!grown) continue;
      block = grown;
      covered.add(f);
      for (const near of tightestFirst(factors[f].scope.flatMap((v) => holders[v]))) queue.add(near);
    }
    if (block.length > 0) blocks.push(block);
  }
  const drawn = new Set(blocks.flat());
  return [...blocks, ...variables.filter((v) => sizes[v] > 0 && !drawn.has(v)).map((v) => [v])];
}
