/** Whole tables: writing one out, and cutting one down to some of the states of its variables. */

import { logRow, tableOf } from '../model/density.ts';
import type { Scopes } from '../model/graph.ts';
import { factorOfLogs } from '../model/log-factors.ts';
import type { Factor, Network, TableNode } from '../model/types.ts';
import { tableNode } from '../model/types.ts';

/** The most entries of the tables that are written out for one job. */
export const MAX_TABULATED = 2 ** 22;

/** A discrete variable's node as a full table, with its continuous parents fixed at `inputValues`. */
export function tabulate({ nodes, variables }: Network, v: number, inputValues?: readonly number[]): TableNode {
  const node = nodes[v];
  if (!('rows' in node) || node.type === 'gaussian') return tableNode(node.parents, tableOf(variables, node, v));
  // Far from its threshold, a state's probability underflows.
  const logRows = tableOf(variables, node, v, inputValues, (scope, each, at) => logRow(scope, each as typeof node, at));
  const { values, logs } = factorOfLogs([], logRows);
  return { ...tableNode(node.parents, values), ...(logs && { logs }) };
}

/** For each variable, the states that are kept, in ascending order; all of them where there is no list. */
export type Domains = readonly (readonly number[] | undefined)[];

/** The variables of all the scopes, each once, in order of appearance. */
export function unionOf(scopes: Scopes): number[] {
  const all = new Set<number>();
  for (const scope of scopes) for (const v of scope) all.add(v);
  return [...all];
}

/** Where the configurations that `domains` keeps lie in a whole table over `scope`. */
export function keptEntries(scope: readonly number[], sizes: readonly number[], domains: Domains): Int32Array {
  const entries = new Int32Array(scope.reduce((count, v) => count * (domains[v]?.length ?? sizes[v]), 1));
  for (let i = scope.length - 1, filled = 1, stride = 1; i >= 0; stride *= sizes[scope[i--]]) {
    const states = domains[scope[i]];
    const count = states?.length ?? sizes[scope[i]];
    for (let k = count - 1; k >= 0; k--) {
      const offset = (states ? states[k] : k) * stride;
      for (let j = 0; j < filled; j++) entries[k * filled + j] = entries[j] + offset;
    }
    filled *= count;
  }
  return entries;
}

/** The variables of a scope that keep more than one state. */
export function freeScope(scope: readonly number[], sizes: readonly number[], domains: Domains): number[] {
  return scope.filter((v) => (domains[v]?.length ?? sizes[v]) > 1);
}

/** A copy of a factor with only the kept states, renumbered. A variable left with one state leaves the scope. */
export function restrict({ scope, values, logs }: Factor, sizes: readonly number[], domains: Domains): Factor {
  const entries = scope.some((v) => domains[v]) ? keptEntries(scope, sizes, domains) : undefined;
  const keptOf = (all: Float64Array): Float64Array => {
    if (!entries) return all.slice();
    const kept = new Float64Array(entries.length);
    for (let i = 0; i < kept.length; i++) kept[i] = all[entries[i]];
    return kept;
  };
  return { scope: freeScope(scope, sizes, domains), values: keptOf(values), logs: logs && keptOf(logs) };
}

/** The factor that is 1 on the listed states of a variable and 0 on the others. */
export function indicator(variable: number, size: number, states: readonly number[]): Factor {
  const values = new Float64Array(size);
  for (const state of states) values[state] = 1;
  return { scope: [variable], values };
}
