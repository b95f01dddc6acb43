import { scopeSearch } from '../model/graph.ts';
import { greedyOrder, type Heuristic, type Structure } from './greedy-ordering.ts';
import { tableSize } from './loops.ts';

export interface Ordering {
  readonly order: readonly number[];
  /** The entries of all cliques; infinite beyond the limit of the search. */
  readonly entries: number;
}

/** No search looks at orders with more entries than this: no method could use them whole. */
const HOPELESS = 2 ** 70;
/** Above this many entries, restarts will not bring a problem within reach. */
const OUT_OF_REACH = 2 ** 44;
/** A clique entry costs about as much to use as this many steps of a search, so searching takes a fraction of that. */
const STEPS_PER_ENTRY = 0.1;
const MAX_STEPS = 1.2e7;
const HEURISTICS: readonly Heuristic[] = ['weighted-fill', 'fill', 'size'];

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
export function* eliminationCliques({ sizes, scopes }: Structure, order: readonly number[]): Generator<number[]> {
  const ranks = ranksOf(order, sizes.length);
  const buckets = order.map((): (readonly number[])[] => []);
  const file = (scope: readonly number[]): unknown => buckets[firstRank(scope, ranks, order.length)]?.push(scope);
  scopes.forEach(file);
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
    file(others);
    yield [v, ...others];
  }
}

function measured(structure: Structure, order: readonly number[], limit: number): Ordering {
  let entries = 0;
  for (const clique of eliminationCliques(structure, order)) {
    entries += tableSize(clique, structure.sizes);
    if (entries > limit) return { order, entries: Infinity };
  }
  return { order, entries };
}

/** A front that crosses each component from one far end to the other. On grids this beats every greedy order. */
export function frontOrder({ sizes, scopes, variables }: Structure): number[] {
  const outward = scopeSearch(scopes, new Uint8Array(sizes.length));
  const back = scopeSearch(scopes, new Uint8Array(sizes.length));
  return variables.flatMap((v) => back(outward([v]).slice(-1)));
}

/**
 * The best of several greedy orders, two sweeps and randomised restarts. The effort grows with what the best order so
 * far would cost to use, and is counted in steps, so the result is the same on every run.
 */
export function eliminationOrder(structure: Structure, limit = HOPELESS): Ordering {
  const first = greedyOrder(structure, { heuristic: 'weighted-fill', jitter: () => 1, prefix: [], limit });
  let best: Ordering = first;
  let greedy: Ordering = first;
  let steps = first.steps;
  const budget = (): number => Math.min(MAX_STEPS, best.entries * STEPS_PER_ENTRY);
  if (budget() < steps / 4 && best.entries < Infinity) return best;
  for (const order of [structure.variables, frontOrder(structure)]) {
    const sweep = measured(structure, order, Math.min(limit, best.entries));
    if (sweep.entries < best.entries) best = sweep;
  }
  let state = 1;
  const random = (): number => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  for (let run = 1; steps + first.steps < budget() && (run < 3 || best.entries < OUT_OF_REACH); run++) {
    const noise = run < 3 ? 0 : random() ** 2;
    // The large cliques come last, so most restarts keep the start of the best order and redo its end.
    const kept = run < 6 || run % 4 === 0 ? 0 : Math.floor(greedy.order.length * (1 - 0.7 * random() ** 2));
    const next = greedyOrder(structure, {
      heuristic: HEURISTICS[run % 3],
      jitter: () => 1 + noise * random(),
      prefix: greedy.order.slice(0, kept),
      limit: Math.min(limit, greedy.entries),
    });
    steps += next.steps;
    if (next.entries < greedy.entries) greedy = next;
    if (next.entries < best.entries) best = next;
  }
  return best;
}
