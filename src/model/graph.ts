import { allParents, type Network, type StaticModel } from './types.ts';

/** For each variable, the variables that it is a parent of. */
export function childrenOf({ nodes }: Network): number[][] {
  const children = nodes.map((): number[] => []);
  nodes.forEach((node, child) => {
    for (const parent of allParents(node)) children[parent].push(child);
  });
  return children;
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

/** The groups of variables that share a factor: a field's scopes, or each node's parents followed by the node. */
export function scopesOf(model: StaticModel): (readonly number[])[] {
  if (model.kind === 'field') return model.factors.map((factor) => factor.scope);
  return model.nodes.map((node, v) => [...allParents(node), v]);
}

/** For each of `count` variables, the indexes of the scopes that hold it. */
export function scopesByVariable(scopes: readonly (readonly number[])[], count: number): number[][] {
  const holders = Array.from({ length: count }, (): number[] => []);
  scopes.forEach((scope, i) => {
    for (const v of scope) holders[v].push(i);
  });
  return holders;
}

/** A breadth-first search that moves between variables with a scope in common. Each call skips what is `visited`. */
export function scopeSearch(
  scopes: readonly (readonly number[])[],
  visited: Uint8Array,
): (starts: readonly number[]) => number[] {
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
