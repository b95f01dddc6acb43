import { scoreHeap } from '../factors/greedy-ordering.ts';
import type { Findings } from '../model/problem.ts';
import type { Network } from '../model/types.ts';

/**
 * Whether the arcs among the unobserved `kept` variables force a treewidth of `width` or more, however the nodes are
 * decomposed. Contracting an edge never raises the treewidth, which is at least the smallest degree.
 */
export function forcesWidth(
  { nodes, variables }: Network,
  findings: Findings,
  kept: readonly number[],
  width: number,
): boolean {
  const isFree = (v: number): boolean => variables[v].states.length > 1 && findings.get(v)?.type !== 'state';
  const free = kept.filter(isFree);
  const neighbours = nodes.map(() => new Set<number>());
  const connect = (a: number, b: number): void => {
    neighbours[a].add(b);
    neighbours[b].add(a);
  };
  for (const v of free) for (const parent of nodes[v].parents.filter(isFree)) connect(v, parent);
  const heap = scoreHeap(nodes.length);
  for (const v of free) heap.set(v, neighbours[v].size);
  for (let left = free.length; left > width; left--) {
    const v = heap.pop();
    if (neighbours[v].size >= width) return true;
    const around = [...neighbours[v]].sort((a, b) => neighbours[a].size - neighbours[b].size);
    for (const u of around.slice(1)) connect(around[0], u);
    for (const u of around) {
      neighbours[u].delete(v);
      heap.set(u, neighbours[u].size);
    }
  }
  return false;
}
