/** Upper and lower bounds on the treewidth of a model. */
import type { Hypergraph } from '../factors/greedy-ordering.ts';
import { breadthFirstOrder, eliminationCliques, eliminationOrder } from '../factors/ordering.ts';
import { ScoreHeap } from '../factors/score-heap.ts';
import { scopesOf, variablesInOrder } from '../model/graph.ts';
import type { Findings } from '../model/problem.ts';
import type { Network, StaticModel } from '../model/types.ts';

/** The greedy search stops at cliques of this many variables. */
const MAX_SEARCHED_WIDTH = 100;
/** Once an order's cliques hold this many variables in all, the rest of the graph is counted as one clique. */
const MAX_LISTED = 3e7;

/** The width of an order, or `bound` if it is no better. */
function widthOf(graph: Hypergraph, order: readonly number[], bound: number): number {
  let width = 0;
  let listed = 0;
  let left = order.length;
  for (const clique of eliminationCliques(graph, order)) {
    listed += clique.length;
    width = Math.max(width, (listed > MAX_LISTED ? left : clique.length) - 1);
    if (width >= bound || width >= --left - 1) break;
  }
  return Math.min(width, bound);
}

/** An upper bound on the treewidth of the moral graph: the width of the best elimination order that is found. */
export function treewidth(model: StaticModel): number {
  const variables = variablesInOrder(model);
  const graph = { sizes: variables.map(() => 2), scopes: scopesOf(model), variables };
  const isSearchable = graph.scopes.every((scope) => scope.length <= MAX_SEARCHED_WIDTH);
  const bySize = (): number[] => graph.scopes.toSorted((a, b) => a.length - b.length).flat();
  const found = isSearchable
    ? eliminationOrder(graph, 2 ** MAX_SEARCHED_WIDTH).order
    : [...new Set([...bySize(), ...variables])];
  const orders = [breadthFirstOrder(graph), found, variables, variables.toReversed()];
  return orders.reduce((bound, order) => widthOf(graph, order, bound), Infinity);
}

/**
 * Whether the arcs among the unobserved `kept` variables force a treewidth of `width` or more, however the nodes are
 * decomposed. This is the minor-min-width bound: the treewidth is at least the smallest degree, and contracting an edge
 * never raises it.
 */
export function treewidthAtLeast(
  network: Network,
  findings: Findings,
  kept: readonly number[],
  width: number,
): boolean {
  const { nodes, variables } = network;
  const isFree = (v: number): boolean => variables[v].states.length > 1 && findings.get(v)?.type !== 'state';
  const free = kept.filter(isFree);
  const neighbours = nodes.map(() => new Set<number>());
  const connect = (a: number, b: number): void => {
    neighbours[a].add(b);
    neighbours[b].add(a);
  };
  for (const v of free) for (const parent of nodes[v].parents.filter(isFree)) connect(v, parent);
  const heap = new ScoreHeap(nodes.length);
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
