/** The search for a cheap elimination order, and the cliques that an order makes. */
import { scopeSearch } from '../model/graph.ts';
import { greedyOrder, type Hypergraph, type OrderHeuristic, type Ordering } from './greedy-ordering.ts';
import { tableSize } from './loops.ts';

/** No search looks at orders with more entries than this: no method could use them whole. */
const MAX_ENTRIES = 2 ** 70;
/** Above this many entries, randomised restarts will not make a problem small enough to solve. */
const MAX_ENTRIES_TO_RESTART = 2 ** 44;
/** The steps of search allowed for each entry of the best order, so that searching takes less time than solving. */
const STEPS_PER_ENTRY = 0.1;
const MAX_STEPS = 1.2e7;
const HEURISTICS: readonly OrderHeuristic[] = ['weighted-fill', 'fill', 'size'];

/** Each variable's place in an order. */
export function ranksOf(order: readonly number[], count: number): Int32Array {
  const ranks = new Int32Array(count);
  for (let i = 0; i < order.length; i++) ranks[order[i]] = i;
  return ranks;
}

/** The place of the variable of a scope that is eliminated first; `none` for an empty scope. */
export function firstRank(scope: readonly number[], ranks: Int32Array, none: number): number {
  let first = none;
  for (const v of scope) if (ranks[v] < first) first = ranks[v];
  return first;
}

/** The clique of each variable in turn, with the variable itself first. */
export function* eliminationCliques({ sizes, scopes }: Hypergraph, order: readonly number[]): Generator<number[]> {
  const ranks = ranksOf(order, sizes.length);
  const buckets = order.map((): (readonly number[])[] => []);
  for (const scope of scopes) buckets[firstRank(scope, ranks, order.length)]?.push(scope);
  const seen = new Int32Array(sizes.length).fill(-1);
  for (const [i, v] of order.entries()) {
    const others: number[] = [];
    seen[v] = i;
    for (const scope of buckets[i]) {
      for (const u of scope) {
        if (seen[u] !== i) others.push(u);
        seen[u] = i;
      }
    }
    buckets[i] = [];
    buckets[firstRank(others, ranks, order.length)]?.push(others);
    yield [v, ...others];
  }
}

function withEntries(graph: Hypergraph, order: readonly number[], limit: number): Ordering {
  let entries = 0;
  for (const clique of eliminationCliques(graph, order)) {
    entries += tableSize(clique, graph.sizes);
    if (entries > limit) return { order, entries: Infinity };
  }
  return { order, entries };
}

/** Crosses each connected component breadth first, from one of its far ends. On grids this beats every greedy order. */
export function breadthFirstOrder({ sizes, scopes, variables }: Hypergraph): number[] {
  const outward = scopeSearch(scopes, new Uint8Array(sizes.length));
  const back = scopeSearch(scopes, new Uint8Array(sizes.length));
  return variables.flatMap((v) => back(outward([v]).slice(-1)));
}

/**
 * The best of the given order, a breadth-first one, and greedy ones with randomised restarts. The effort grows with
 * what the best order so far would cost to use. It is counted in steps, so the result is the same on every run.
 */
export function eliminationOrder(graph: Hypergraph, limit = MAX_ENTRIES): Ordering {
  const first = greedyOrder(graph, { heuristic: 'weighted-fill', jitter: () => 1, prefix: [], limit });
  let best: Ordering = first;
  let bestGreedy: Ordering = first;
  let steps = first.steps;
  const budget = (): number => Math.min(MAX_STEPS, best.entries * STEPS_PER_ENTRY);
  if (budget() < steps / 4 && best.entries < Infinity) return best;
  for (const order of [graph.variables, breadthFirstOrder(graph)]) {
    const candidate = withEntries(graph, order, Math.min(limit, best.entries));
    if (candidate.entries < best.entries) best = candidate;
  }
  // Lehmer's generator. Another would give other orders, and so other proposals and results for the same seed.
  let state = 1;
  const random = (): number => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  for (let run = 1; steps + first.steps < budget() && (run < 3 || best.entries < MAX_ENTRIES_TO_RESTART); run++) {
    const noise = run < 3 ? 0 : random() ** 2;
    // The large cliques come last, so most restarts keep the start of the best order and redo its end.
    const kept = run < 6 || run % 4 === 0 ? 0 : Math.floor(bestGreedy.order.length * (1 - 0.7 * random() ** 2));
    const next = greedyOrder(graph, {
      heuristic: HEURISTICS[run % 3],
      jitter: () => 1 + noise * random(),
      prefix: bestGreedy.order.slice(0, kept),
      limit: Math.min(limit, bestGreedy.entries),
    });
    steps += next.steps;
    if (next.entries < bestGreedy.entries) bestGreedy = next;
    if (next.entries < best.entries) best = next;
  }
  return best;
}
