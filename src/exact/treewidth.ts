import type { Structure } from '../factors/greedy-ordering.ts';
import { eliminationCliques, eliminationOrder, frontOrder } from '../factors/ordering.ts';
import { scopesOf } from '../model/graph.ts';
import type { StaticModel } from '../model/types.ts';

/** The greedy search stops at cliques of this many variables. */
const WIDEST_SEARCHED = 100;
/** Once an order's cliques hold this many variables in all, the rest of the graph is counted as one clique. */
const MAX_LISTED = 3e7;

/** The width of an order, or `bound` if it is no better. */
function widthOf(structure: Structure, order: readonly number[], bound: number): number {
  let width = 0;
  let listed = 0;
  let left = order.length;
  for (const clique of eliminationCliques(structure, order)) {
    listed += clique.length;
    width = Math.max(width, (listed > MAX_LISTED ? left : clique.length) - 1);
    if (width >= bound || width >= --left - 1) break;
  }
  return Math.min(width, bound);
}

/** An upper bound on the treewidth of the moral graph: the width of the best elimination order that is found. */
export function treewidth(model: StaticModel): number {
  const variables = model.kind === 'network' ? model.order : [...model.variables.keys()];
  const structure = { sizes: variables.map(() => 2), scopes: scopesOf(model), variables };
  const isSearchable = structure.scopes.every((scope) => scope.length <= WIDEST_SEARCHED);
  const bySize = (): number[] => structure.scopes.toSorted((a, b) => a.length - b.length).flat();
  const found = isSearchable
    ? eliminationOrder(structure, 2 ** WIDEST_SEARCHED).order
    : [...new Set([...bySize(), ...variables])];
  const orders = [frontOrder(structure), found, variables, variables.toReversed()];
  return orders.reduce((bound, order) => widthOf(structure, order, bound), Infinity);
}
