/**
 * Greedy elimination orders: min-fill, weighted min-fill and min-size. Each variable's fill-in is updated as edges come
 * and go, so a step costs only as much as it changes.
 */
import type { Scopes } from '../model/graph.ts';
import { ScoreHeap } from './score-heap.ts';

/** A product of tables without their values. `variables` includes all that are in a scope. */
export interface Hypergraph {
  readonly sizes: readonly number[];
  readonly scopes: Scopes;
  readonly variables: readonly number[];
}

export type OrderHeuristic = 'weighted-fill' | 'fill' | 'size';

interface GreedyOptions {
  readonly heuristic: OrderHeuristic;
  /** A positive number by which a score is multiplied, to vary the order. */
  readonly jitter: () => number;
  /** Variables to eliminate first, whatever their scores. */
  readonly prefix: readonly number[];
  /** The search gives up when the cliques have more entries than this. */
  readonly limit: number;
}

export interface Ordering {
  readonly order: readonly number[];
  /** The entries of all cliques. If the search gave up it is infinite, and the order ends by number of neighbours. */
  readonly entries: number;
}

/** The interaction graph while variables are eliminated from it. */
class EliminationGraph {
  readonly neighbours: Set<number>[];
  /** For each variable, the sum over the missing edges among its neighbours of the product of their ends' weights. */
  readonly fill: Float64Array;
  /** For each variable, log2 of the entries of the clique that eliminating it would make. */
  readonly cliqueBits: Float64Array;
  /** The variables whose fill or clique has changed since this set was cleared. */
  readonly changed: Set<number>;
  steps: number;
  private readonly bits: readonly number[];
  /** For each variable, the sum of its neighbours' weights. */
  private readonly neighbourWeight: Float64Array;

  constructor(
    { sizes, scopes, variables }: Hypergraph,
    private readonly weights: readonly number[],
  ) {
    this.neighbours = new Array(sizes.length);
    for (const v of variables) this.neighbours[v] = new Set();
    this.fill = new Float64Array(sizes.length);
    this.neighbourWeight = new Float64Array(sizes.length);
    this.bits = sizes.map(Math.log2);
    this.cliqueBits = Float64Array.from(this.bits);
    this.changed = new Set(variables);
    this.steps = sizes.length;
    for (const scope of scopes) this.connectAll(scope);
  }

  eliminate(v: number): void {
    const { neighbours, neighbourWeight, weights, fill, changed } = this;
    const others = [...neighbours[v]];
    if (fill[v] > 0) this.connectAll(others);
    for (const a of others) {
      neighbourWeight[a] -= weights[v];
      fill[a] -= weights[v] * (neighbourWeight[a] - (neighbourWeight[v] - weights[a]));
      this.cliqueBits[a] -= this.bits[v];
      neighbours[a].delete(v);
      changed.add(a);
    }
    changed.delete(v);
    this.steps += 10 + 4 * changed.size;
  }

  private connectAll(scope: readonly number[]): void {
    this.steps += (scope.length * scope.length) >> 1;
    for (let i = 1; i < scope.length; i++) {
      for (let j = 0; j < i; j++) if (!this.neighbours[scope[i]].has(scope[j])) this.connect(scope[i], scope[j]);
    }
  }

  private connect(a: number, b: number): void {
    const { neighbours, weights, fill, changed } = this;
    const swap = neighbours[a].size > neighbours[b].size;
    const few = neighbours[swap ? b : a];
    const many = neighbours[swap ? a : b];
    let sharedWeight = 0;
    for (const c of few) {
      if (!many.has(c)) continue;
      sharedWeight += weights[c];
      fill[c] -= weights[a] * weights[b];
      changed.add(c);
    }
    this.steps += few.size + 4;
    this.addNeighbour(a, b, sharedWeight);
    this.addNeighbour(b, a, sharedWeight);
  }

  private addNeighbour(a: number, b: number, sharedWeight: number): void {
    this.fill[a] += this.weights[b] * (this.neighbourWeight[a] - sharedWeight);
    this.neighbourWeight[a] += this.weights[b];
    this.cliqueBits[a] += this.bits[b];
    this.neighbours[a].add(b);
  }
}

/** `steps` is a count of the work done. */
export function greedyOrder(hypergraph: Hypergraph, options: GreedyOptions): Ordering & { readonly steps: number } {
  const { heuristic, jitter, prefix, limit } = options;
  const { sizes, variables } = hypergraph;
  const graph = new EliminationGraph(hypergraph, heuristic === 'weighted-fill' ? sizes : sizes.map(() => 1));
  const { neighbours, fill, cliqueBits, changed } = graph;
  const score = (v: number): number => {
    // A variable without fill-in is always safe to eliminate, so it goes first.
    if (fill[v] === 0) return -1 / (1 + cliqueBits[v]);
    return jitter() * (heuristic === 'size' ? 2 ** Math.min(cliqueBits[v], 999) : fill[v] + cliqueBits[v] / 64);
  };
  const heap = new ScoreHeap(sizes.length);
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
      return { order: order.concat(rest), entries: Infinity, steps: graph.steps };
    }
    graph.eliminate(v);
    order.push(v);
  }
  return { order, entries, steps: graph.steps };
}
