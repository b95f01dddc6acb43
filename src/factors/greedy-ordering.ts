/** Greedy elimination orders. Fill-in is kept up to date edge by edge, so a step costs only what it changes. */

/** What an elimination order depends on. `variables` includes all that are in a scope. */
export interface Structure {
  readonly sizes: readonly number[];
  readonly scopes: readonly (readonly number[])[];
  readonly variables: readonly number[];
}

export type Heuristic = 'weighted-fill' | 'fill' | 'size';

export interface GreedyOptions {
  readonly heuristic: Heuristic;
  /** A positive number by which a score is multiplied, to vary the order. */
  readonly jitter: () => number;
  /** Variables to eliminate first, whatever their scores. */
  readonly prefix: readonly number[];
  /** The search gives up when the cliques have more entries than this. */
  readonly limit: number;
}

export interface GreedyOrder {
  /** If the search gave up, the variables that were left follow by their number of neighbours. */
  readonly order: number[];
  /** The entries of all cliques; infinite if the search gave up. */
  readonly entries: number;
  /** A count of the work done. */
  readonly steps: number;
}

/** A binary heap of variables by score, in which a variable's score can change. */
export function scoreHeap(count: number) {
  const heap = new Int32Array(count);
  const place = new Int32Array(count).fill(-1);
  const scores = new Float64Array(count);
  let length = 0;
  const settle = (v: number, from: number): void => {
    let at = from;
    const pull = (other: number): void => {
      heap[at] = heap[other];
      place[heap[at]] = at;
      at = other;
    };
    while (at > 0 && scores[heap[(at - 1) >> 1]] > scores[v]) pull((at - 1) >> 1);
    for (let child = 2 * at + 1; child < length; child = 2 * at + 1) {
      if (child + 1 < length && scores[heap[child + 1]] < scores[heap[child]]) child++;
      if (scores[heap[child]] >= scores[v]) break;
      pull(child);
    }
    heap[at] = v;
    place[v] = at;
  };
  return {
    set(v: number, score: number): void {
      scores[v] = score;
      settle(v, place[v] < 0 ? length++ : place[v]);
    },
    pop(): number {
      const first = heap[0];
      if (--length > 0) settle(heap[length], 0);
      return first;
    },
  };
}

/** The interaction graph, with the weight of the missing edges among each variable's neighbours. */
function fillGraph({ sizes, variables }: Structure, weights: readonly number[]) {
  const neighbours = new Array<Set<number>>(sizes.length);
  for (const v of variables) neighbours[v] = new Set();
  const fill = new Float64Array(sizes.length);
  const around = new Float64Array(sizes.length);
  const bits = sizes.map(Math.log2);
  const cliqueBits = Float64Array.from(bits);
  const changed = new Set<number>(variables);
  const work = { steps: sizes.length };
  const attach = (a: number, b: number, shared: number): void => {
    fill[a] += weights[b] * (around[a] - shared);
    around[a] += weights[b];
    cliqueBits[a] += bits[b];
    neighbours[a].add(b);
  };
  const connect = (a: number, b: number): void => {
    const swap = neighbours[a].size > neighbours[b].size;
    const few = neighbours[swap ? b : a];
    const many = neighbours[swap ? a : b];
    let shared = 0;
    for (const c of few) {
      if (!many.has(c)) continue;
      shared += weights[c];
      fill[c] -= weights[a] * weights[b];
      changed.add(c);
    }
    work.steps += few.size + 4;
    attach(a, b, shared);
    attach(b, a, shared);
  };
  const complete = (scope: readonly number[]): void => {
    work.steps += (scope.length * scope.length) >> 1;
    for (let i = 1; i < scope.length; i++) {
      for (let j = 0; j < i; j++) if (!neighbours[scope[i]].has(scope[j])) connect(scope[i], scope[j]);
    }
  };
  const eliminate = (v: number): void => {
    const others = [...neighbours[v]];
    if (fill[v] > 0) complete(others);
    for (const a of others) {
      around[a] -= weights[v];
      fill[a] -= weights[v] * (around[a] - (around[v] - weights[a]));
      cliqueBits[a] -= bits[v];
      neighbours[a].delete(v);
      changed.add(a);
    }
    changed.delete(v);
    work.steps += 10 + 4 * changed.size;
  };
  return { neighbours, fill, cliqueBits, changed, work, complete, eliminate };
}

export function greedyOrder(structure: Structure, { heuristic, jitter, prefix, limit }: GreedyOptions): GreedyOrder {
  const { sizes, scopes, variables } = structure;
  const graph = fillGraph(structure, heuristic === 'weighted-fill' ? sizes : sizes.map(() => 1));
  const { neighbours, fill, cliqueBits, changed, work } = graph;
  for (const scope of scopes) graph.complete(scope);
  const score = (v: number): number => {
    if (fill[v] === 0) return -1 / (1 + cliqueBits[v]);
    return jitter() * (heuristic === 'size' ? 2 ** Math.min(cliqueBits[v], 999) : fill[v] + cliqueBits[v] / 64);
  };
  const heap = scoreHeap(sizes.length);
  const order: number[] = [];
  let entries = 0;
  while (order.length < variables.length) {
    if (order.length >= prefix.length) {
      for (const v of changed) heap.set(v, score(v));
      changed.clear();
    }
    const v = prefix[order.length] ?? heap.pop();
    entries += 2 ** cliqueBits[v];
    if (entries > limit) {
      const done = new Set(order);
      const rest = variables.filter((u) => !done.has(u)).sort((a, b) => neighbours[a].size - neighbours[b].size);
      return { order: order.concat(rest), entries: Infinity, steps: work.steps };
    }
    graph.eliminate(v);
    order.push(v);
  }
  return { order, entries, steps: work.steps };
}
