/** The shape of a junction tree. It depends on scopes alone, so one tree serves any values in them. */

import type { Hypergraph } from '../factors/greedy-ordering.ts';
import { tableSize } from '../factors/loops.ts';
import { eliminationCliques, eliminationOrder, firstRank, ranksOf } from '../factors/ordering.ts';
import { unionOf } from '../factors/tables.ts';
import { Cache } from '../model/cache.ts';

interface Clique {
  /** The separator's variables come first. */
  scope: readonly number[];
  /** The variables shared with the parent. */
  separator: readonly number[];
  children: Clique[];
  /** The tables that are assigned to this clique, by the index of their scope in the graph. */
  tables: number[];
}

export interface JunctionTree {
  readonly graph: Hypergraph;
  /** Depth first from the root, whose separator is empty. None if the tree is too large to use. */
  readonly cliques: readonly Clique[];
  /** The multiply-adds of a pass to the root and back; infinite if the tree does not fit in memory. */
  readonly cost: number;
}

/** 2.4 GB of float64. Only messages are stored, never cliques. */
export const MAX_STORED_ENTRIES = 3e8;
/** A clique has at most as many entries as one of this many binary variables. */
export const MAX_CLIQUE_BITS = 33;
/** The fixed cost of using one table in one clique, in multiply-adds. */
const TABLE_OVERHEAD = 100;
/** Inputs are grouped only in a clique of this many entries or more, into cliques `GROUP_RATIO` times smaller. */
const LARGE_CLIQUE = 2048;
const GROUP_RATIO = 6;

const tooLargeTree = (graph: Hypergraph): JunctionTree => ({ graph, cliques: [], cost: Infinity });

/** Joins an order's maximal cliques, and returns the root. A table goes to the clique of its first variable. */
function cliqueTree(graph: Hypergraph, order: readonly number[], ranks: Int32Array): Clique {
  const root: Clique = { scope: [], separator: [], children: [], tables: [] };
  const childrenByRank = [...order.map((): Clique[] => []), root.children];
  const cliqueByRank: Clique[] = [];
  for (const variables of eliminationCliques(graph, order)) {
    const scope = variables.sort((a, b) => ranks[b] - ranks[a]);
    const children = childrenByRank[cliqueByRank.length];
    // A clique that equals a child's separator is not maximal: that child absorbs it.
    const absorbing = children.find((child) => child.separator.length === scope.length);
    const clique = absorbing ?? { scope, separator: [], children: [], tables: [] };
    clique.separator = scope.slice(0, -1);
    for (const child of children) if (child !== absorbing) clique.children.push(child);
    childrenByRank[firstRank(clique.separator, ranks, order.length)].push(clique);
    cliqueByRank.push(clique);
  }
  cliqueByRank.push(root);
  for (const [table, scope] of graph.scopes.entries())
    cliqueByRank[firstRank(scope, ranks, order.length)].tables.push(table);
  return root;
}

/**
 * Each input of a clique, a table or a child's message, costs a loop over the whole clique. So small inputs are first
 * multiplied together, in new child cliques.
 */
function groupSmallInputs(clique: Clique, { sizes, scopes }: Hypergraph, ranks: Int32Array): void {
  const size = tableSize(clique.scope, sizes);
  if (size < LARGE_CLIQUE) return;
  const inputs = [
    ...clique.children.map((child) => ({ scope: child.separator, children: [child], tables: [] as number[] })),
    ...clique.tables.map((table) => ({ scope: scopes[table], children: [] as Clique[], tables: [table] })),
  ].sort((a, b) => tableSize(b.scope, sizes) - tableSize(a.scope, sizes));
  const groups: typeof inputs = [];
  for (const input of inputs) {
    const fits = (group: (typeof inputs)[0]): boolean => {
      const joined = tableSize(unionOf([group.scope, input.scope]), sizes);
      return joined * GROUP_RATIO <= size || (joined * 2 <= size && joined === tableSize(group.scope, sizes));
    };
    const group = groups.slice(-32).findLast(fits);
    if (group) {
      group.scope = unionOf([group.scope, input.scope]);
      group.children.push(...input.children);
      group.tables.push(...input.tables);
    } else groups.push(input);
  }
  clique.children = [];
  clique.tables = [];
  for (const { scope, children, tables } of groups) {
    if (children.length + tables.length > 1) {
      const sorted = scope.toSorted((a, b) => ranks[b] - ranks[a]);
      clique.children.push({ scope: sorted, separator: sorted, children, tables });
    } else {
      clique.children.push(...children);
      clique.tables.push(...tables);
    }
  }
}

/** Lists the cliques, groups their small inputs, and adds up the work and the memory. */
function costedTree(graph: Hypergraph, root: Clique, ranks: Int32Array): JunctionTree {
  const { sizes, scopes } = graph;
  const cliques: Clique[] = [];
  const pending = [root];
  let cost = 0;
  let stored = scopes.reduce((sum, scope) => sum + tableSize(scope, sizes), 0);
  let maxMessages = 0;
  for (let clique = pending.pop(); clique; clique = pending.pop()) {
    const size = tableSize(clique.scope, sizes);
    if (size > 2 ** MAX_CLIQUE_BITS) return tooLargeTree(graph);
    groupSmallInputs(clique, graph, ranks);
    cliques.push(clique);
    let messages = 0;
    for (const child of clique.children) {
      pending.push(child);
      messages += tableSize(child.separator, sizes);
    }
    cost += (size + TABLE_OVERHEAD) * (2 + 3 * clique.children.length + 2 * clique.tables.length) + 3 * messages;
    stored += messages;
    maxMessages = Math.max(maxMessages, messages);
  }
  return stored + 2 * maxMessages > MAX_STORED_ENTRIES ? tooLargeTree(graph) : { graph, cliques, cost };
}

/** Its capacity is the length of the trees' keys and of their lists of variables. */
const cache = new Cache<string, JunctionTree>(2 ** 20);

/** A junction tree whose cliques have at most about `limit` entries in all. Recent trees are reused. */
export function junctionTree(graph: Hypergraph, limit = 2 ** 50): JunctionTree {
  const { sizes, scopes, variables } = graph;
  const key = `${limit}|${variables}|${variables.map((v) => sizes[v])}|${scopes.join(';')}`;
  const cached = cache.get(key);
  if (cached) return cached;
  let tree = tooLargeTree(graph);
  if (scopes.every((scope) => tableSize(scope, sizes) <= MAX_STORED_ENTRIES)) {
    const { order, entries } = eliminationOrder(graph, limit);
    const ranks = ranksOf(order, sizes.length);
    if (entries < Infinity) tree = costedTree(graph, cliqueTree(graph, order, ranks), ranks);
  }
  return cache.store(key, tree, key.length + sizes.length);
}

/** The tree of enumeration: one clique of all the variables. */
export function singleClique(graph: Hypergraph): JunctionTree {
  const { sizes, scopes, variables } = graph;
  const root = { scope: variables, separator: [], children: [], tables: scopes.map((_, table) => table) };
  const size = tableSize(variables, sizes);
  return size <= 2 ** 28 ? { graph, cliques: [root], cost: 2 * size * (1 + scopes.length) } : tooLargeTree(graph);
}
