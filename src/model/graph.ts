/** Searches of a model's graph, by index. */
import { allParents, type Network, type StaticModel } from './types.ts';

/** Groups of variables, such as those of each factor. */
export type Scopes = readonly (readonly number[])[];

/** For each variable, the variables that it is a parent of. */
export function childrenOf({ nodes }: Network): number[][] {
  return scopesByVariable(nodes.map(allParents), nodes.length);
}

/** 1 for each of `variables` and for each of their ancestors, else 0. */
export function ancestors({ nodes }: Network, variables: Iterable<number>): Uint8Array {
  const reached = new Uint8Array(nodes.length);
  const pending = [...variables];
  for (let v = pending.pop(); v !== undefined; v = pending.pop()) {
    if (reached[v]) continue;
    reached[v] = 1;
    for (const parent of nodes[v].parents) pending.push(parent);
    for (const input of nodes[v].inputs) pending.push(input);
  }
  return reached;
}

/** All the variables of a model; in a network, parents first. */
export function variablesInOrder(model: StaticModel): readonly number[] {
  return model.kind === 'field' ? model.variables.map((_, v) => v) : model.order;
}

/** What the distribution of `variables` depends on: them and their ancestors, parents first, or all of a field. */
export function relevantVariables(model: StaticModel, variables: Iterable<number>): readonly number[] {
  if (model.kind === 'field') return variablesInOrder(model);
  const isRelevant = ancestors(model, variables);
  return model.order.filter((v) => isRelevant[v]);
}

/** The variables that are not relevant to `variables`, parents first. Summing them out gives 1. */
export function barrenVariables(model: StaticModel, variables: Iterable<number>): number[] {
  if (model.kind === 'field') return [];
  const isRelevant = ancestors(model, variables);
  return model.order.filter((v) => !isRelevant[v]);
}

/** The groups of variables that share a factor: a field's scopes, or each node's parents followed by the node. */
export function scopesOf(model: StaticModel): Scopes {
  if (model.kind === 'field') return model.factors.map((factor) => factor.scope);
  return model.nodes.map((node, v) => [...allParents(node), v]);
}

/** For each of `count` variables, the indexes of the scopes that hold it. */
export function scopesByVariable(scopes: Scopes, count: number): number[][] {
  const holders = Array.from({ length: count }, (): number[] => []);
  scopes.forEach((scope, i) => {
    for (const v of scope) holders[v].push(i);
  });
  return holders;
}

/**
 * Makes a breadth-first search that moves between variables with a scope in common. A search skips the variables that
 * are marked in `visited`, and marks those that it returns, so repeated searches list the connected components.
 */
export function scopeSearch(scopes: Scopes, visited: Uint8Array): (starts: readonly number[]) => number[] {
  const holders = scopesByVariable(scopes, visited.length);
  const used = new Uint8Array(scopes.length);
  return (starts) => {
    const found: number[] = [];
    const visit = (v: number): void => {
      if (!visited[v]) found.push(v);
      visited[v] = 1;
    };
    starts.forEach(visit);
    for (const v of found) {
      for (const i of holders[v]) {
        if (!used[i]) scopes[i].forEach(visit);
        used[i] = 1;
      }
    }
    return found;
  };
}
