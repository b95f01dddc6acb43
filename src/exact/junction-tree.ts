/** The shape of a junction tree. It depends on scopes alone, so one tree serves any values in them. */

import type { Structure } from '../factors/greedy-ordering.ts';
import { tableSize } from '../factors/loops.ts';
import { eliminationCliques, eliminationOrder, firstRank, ranksOf } from '../factors/ordering.ts';
import { unionOf } from '../factors/tables.ts';

export interface Clique {
  /** The separator's variables come first. */
  scope: readonly number[];
  /** The variables shared with the parent. */
  separator: readonly number[];
  children: Clique[];
  /** The indexes of the structure's scopes that this clique holds. */
  slots: number[];
}

export interface JunctionTree {
  readonly structure: Structure;
  /** Depth first from the root, whose separator is empty. None if the tree is too large to use. */
  readonly cliques: readonly Clique[];
  /** The multiply-adds of a pass to the root and back; infinite if the tree does not fit in memory. */
  readonly cost: number;
}

/** 2.4 GB of float64. Only messages are stored, never cliques. */
export const MAX_STORED = 3e8;
/** A clique has at most as many entries as one of this many binary variables. */
export const WIDEST_CLIQUE = 33;
/** The fixed cost of using one table in one clique, in multiply-adds. */
const TABLE_OVERHEAD = 100;
/** Members are gathered only in cliques of at least this size, into cliques that are this many times smaller. */
const LARGE_CLIQUE = 2048;
const GATHER_RATIO = 6;

function cliqueTree(structure: Structure, order: readonly number[], ranks: Int32Array): Clique {
  const root: Clique = { scope: [], separator: [], children: [], slots: [] };
  const waiting = [...order.map((): Clique[] => []), root.children];
  const homes: Clique[] = [];
  for (const variables of eliminationCliques(structure, order)) {
    const scope = variables.sort((a, b) => ranks[b] - ranks[a]);
    const children = waiting[homes.length];
    // A clique that equals a child's separator is not maximal: that child takes its place.
    const heir = children.find((child) => child.separator.length === scope.length);
    const clique = heir ?? { scope, separator: [], children: [], slots: [] };
    clique.separator = scope.slice(0, -1);
    for (const child of children) if (child !== heir) clique.children.push(child);
    waiting[firstRank(clique.separator, ranks, order.length)].push(clique);
    homes.push(clique);
  }
  homes.push(root);
  for (const [slot, scope] of structure.scopes.entries()) homes[firstRank(scope, ranks, order.length)].slots.push(slot);
  return root;
}

/** Every member of a clique costs a pass over it, so small members are multiplied together in new cliques first. */
function gather(clique: Clique, { sizes, scopes }: Structure, ranks: Int32Array): void {
  const size = tableSize(clique.scope, sizes);
  if (size < LARGE_CLIQUE) return;
  const members = [
    ...clique.children.map((child) => ({ scope: child.separator, children: [child], slots: [] as number[] })),
    ...clique.slots.map((slot) => ({ scope: scopes[slot], children: [] as Clique[], slots: [slot] })),
  ].sort((a, b) => tableSize(b.scope, sizes) - tableSize(a.scope, sizes));
  const groups: typeof members = [];
  for (const member of members) {
    const fits = (group: (typeof members)[0]): boolean => {
      const joined = tableSize(unionOf([group.scope, member.scope]), sizes);
      return joined * GATHER_RATIO <= size || (joined * 2 <= size && joined === tableSize(group.scope, sizes));
    };
    const group = groups.slice(-32).findLast(fits);
    if (group) group.scope = unionOf([group.scope, member.scope]);
    else groups.push(member);
    group?.children.push(...member.children);
    group?.slots.push(...member.slots);
  }
  clique.children = [];
  clique.slots = [];
  for (const { scope, children, slots } of groups) {
    if (children.length + slots.length > 1) {
      const sorted = scope.toSorted((a, b) => ranks[b] - ranks[a]);
      clique.children.push({ scope: sorted, separator: sorted, children, slots });
    } else {
      clique.children.push(...children);
      clique.slots.push(...slots);
    }
  }
}

function finish(structure: Structure, root: Clique, ranks: Int32Array): JunctionTree {
  const { sizes, scopes } = structure;
  const cliques: Clique[] = [];
  const pending = [root];
  let cost = 0;
  let stored = scopes.reduce((sum, scope) => sum + tableSize(scope, sizes), 0);
  let inFlight = 0;
  for (let clique = pending.pop(); clique; clique = pending.pop()) {
    const size = tableSize(clique.scope, sizes);
    if (size > 2 ** WIDEST_CLIQUE) return { structure, cliques: [], cost: Infinity };
    gather(clique, structure, ranks);
    cliques.push(clique);
    let messages = 0;
    for (const child of clique.children) {
      pending.push(child);
      messages += tableSize(child.separator, sizes);
    }
    cost += (size + TABLE_OVERHEAD) * (2 + 3 * clique.children.length + 2 * clique.slots.length) + 3 * messages;
    stored += messages;
    inFlight = Math.max(inFlight, messages);
  }
  return stored + 2 * inFlight > MAX_STORED ? { structure, cliques: [], cost: Infinity } : { structure, cliques, cost };
}

/** The most variables and scope entries of the trees that are remembered. */
const MAX_REMEMBERED = 2 ** 20;
const remembered = new Map<string, JunctionTree>();
let rememberedLength = 0;

/** A junction tree whose cliques have at most about `limit` entries in all. Recent trees are reused. */
export function junctionTree(structure: Structure, limit = 2 ** 50): JunctionTree {
  const { sizes, scopes, variables } = structure;
  const key = `${limit}|${variables}|${variables.map((v) => sizes[v])}|${scopes.join(';')}`;
  const known = remembered.get(key);
  if (known) return known;
  let tree: JunctionTree = { structure, cliques: [], cost: Infinity };
  if (scopes.every((scope) => tableSize(scope, sizes) <= MAX_STORED)) {
    const { order, entries } = eliminationOrder(structure, limit);
    const ranks = ranksOf(order, sizes.length);
    if (entries < Infinity) tree = finish(structure, cliqueTree(structure, order, ranks), ranks);
  }
  rememberedLength += key.length + sizes.length;
  if (rememberedLength > MAX_REMEMBERED) {
    remembered.clear();
    rememberedLength = key.length + sizes.length;
  }
  remembered.set(key, tree);
  return tree;
}

/** The tree of enumeration: one clique of all the variables. */
export function singleClique(structure: Structure): JunctionTree {
  const { sizes, scopes, variables } = structure;
  const root = { scope: variables, separator: [], children: [], slots: scopes.map((_, slot) => slot) };
  const size = tableSize(variables, sizes);
  const fits = size <= 2 ** 28;
  return { structure, cliques: fits ? [root] : [], cost: fits ? 2 * size * (1 + scopes.length) : Infinity };
}
