/**
 * Plans exact inference for many cases as a list of tensors, each a sum of products of two earlier ones.
 *
 * Eliminating the variables joins the factors two at a time, in a binary junction tree whose root is the probability of
 * the evidence. The message back to a tensor is the one to its parent times its sibling (Shenoy and Shafer 1990), so
 * nothing is divided. Only the messages on the way to a wanted factor are planned.
 */
import type { Hypergraph } from '../factors/greedy-ordering.ts';
import { tableSize } from '../factors/loops.ts';
import { eliminationOrder } from '../factors/ordering.ts';
import { unionOf } from '../factors/tables.ts';

/** A factor that is the same for every case. The index -1 stands for the number 1. */
interface TableTensor {
  readonly type: 'table';
  readonly factor: number;
}

/** A factor at each case's own states of the complete variables. */
interface SliceTensor {
  readonly type: 'slice';
  readonly factor: number;
}

/** 1 for each state of one variable that a case allows. */
interface EvidenceTensor {
  readonly type: 'evidence';
}

/** The product of two tensors, summed over the variables that are not in its scope. Only `right` may be a table. */
interface ProductTensor {
  readonly type: 'product';
  readonly left: Tensor;
  readonly right: Tensor;
}

export type Tensor = { readonly scope: readonly number[] } & (
  | TableTensor
  | SliceTensor
  | EvidenceTensor
  | ProductTensor
);

/** The factors of a model, and what the cases observe. */
export interface CaseGraph extends Hypergraph {
  /** The variables that have a column. */
  readonly observed: readonly number[];
  /** Those of them that a case must have. They are sliced out of the factors, which can make the tree far smaller. */
  readonly complete: ReadonlySet<number>;
  /** The factors whose posteriors are wanted. They are not sliced, so a complete variable in one must be there alone. */
  readonly wanted: readonly number[];
}

export interface Contractions {
  /** The sum of the product of all factors, and the tensors that it needs, in order. It is the last of them. */
  readonly collect: readonly Tensor[];
  /** The further tensors that the posteriors need, in order. */
  readonly distribute: readonly Tensor[];
  /** Proportional to the posterior of each wanted factor. */
  readonly posteriors: readonly Tensor[];
}

const ONE: Tensor = { type: 'table', factor: -1, scope: [] };
/** A longer sum in float32 would lose digits, and is done in stages. */
const MAX_TERMS = 256;
/** How many of a bucket's smallest tensors are tried as the partner of the very smallest. */
const MAX_PARTNERS = 16;

/** The variables that a product sums over. */
export function summedScope({ left, right, scope }: Tensor & ProductTensor): number[] {
  return unionOf([left.scope, right.scope]).filter((v) => !scope.includes(v));
}

/** Lists tensors in an order in which they can be computed. */
class TensorList {
  readonly tensors: Tensor[] = [];
  private readonly listed = new Set<Tensor>();

  constructor(private readonly sizes: readonly number[]) {}

  /** A leaf is listed just before its first use, so that it takes up memory for the shortest time. */
  add(tensor: Tensor): Tensor {
    if (tensor.type !== 'table' && !this.listed.has(tensor)) this.tensors.push(tensor);
    this.listed.add(tensor);
    return tensor;
  }

  product(a: Tensor, b: Tensor, scope: readonly number[]): Tensor {
    const [first, right] = a.type === 'table' ? [b, a] : [a, b];
    const left = this.add(first.type === 'table' ? { ...first, type: 'slice' } : first);
    const product = { type: 'product', left, right: this.add(right), scope } as const;
    const summed = summedScope(product);
    if (summed.length < 2 || tableSize(summed, this.sizes) <= MAX_TERMS) return this.add(product);
    const later = summed.slice(0, summed.length >> 1);
    return this.product(this.product(left, right, [...scope, ...later]), ONE, scope);
  }
}

function leavesOf({ scopes, observed, complete, wanted }: CaseGraph): Tensor[] {
  const isWanted = new Set(wanted);
  const factors = scopes.map((whole, factor): Tensor => {
    const scope = isWanted.has(factor) ? whole : whole.filter((v) => !complete.has(v));
    return { type: scope.length < whole.length ? 'slice' : 'table', factor, scope };
  });
  const unsliced = new Set(factors.flatMap(({ scope }) => scope));
  return [
    ...factors,
    ...observed.filter((v) => unsliced.has(v)).map((v): Tensor => ({ type: 'evidence', scope: [v] })),
  ];
}

/** For each tensor of the tree but the root, the one that it is multiplied by, and their product. */
type TreeLinks = Map<Tensor, { readonly sibling: Tensor; readonly parent: Tensor }>;

/** Multiplies all leaves together. A variable is summed out as soon as no other tensor has it. */
function collect(leaves: Tensor[], order: readonly number[], sizes: readonly number[], list: TensorList): TreeLinks {
  const links: TreeLinks = new Map();
  const holders = sizes.map(() => new Set<Tensor>());
  const scalars: Tensor[] = [];
  const enter = (tensor: Tensor): Tensor => {
    for (const v of tensor.scope) holders[v].add(tensor);
    return tensor;
  };
  const join = (a: Tensor, b: Tensor): Tensor => {
    for (const tensor of [a, b]) for (const v of tensor.scope) holders[v].delete(tensor);
    const scope = unionOf([a.scope, b.scope]).filter((v) => holders[v].size > 0);
    const parent = list.product(a, b, scope);
    links.set(a, { sibling: b, parent }).set(b, { sibling: a, parent });
    return enter(parent);
  };
  for (const leaf of leaves) if (enter(leaf).scope.length === 0) scalars.push(leaf);
  for (const v of order) {
    const bucket = [...holders[v]].sort((a, b) => tableSize(b.scope, sizes) - tableSize(a.scope, sizes));
    if (bucket.length === 1) bucket.push(ONE);
    while (bucket.length > 1) {
      const smallest = bucket.pop() as Tensor;
      const work = (i: number): number => tableSize(unionOf([bucket[i].scope, smallest.scope]), sizes);
      let best = bucket.length - 1;
      for (let i = best - 1; i >= Math.max(0, bucket.length - MAX_PARTNERS); i--) if (work(i) < work(best)) best = i;
      bucket[best] = join(bucket[best], smallest);
    }
    if (bucket[0]?.scope.length === 0) scalars.push(bucket[0]);
  }
  scalars.reduce(join, list.add({ type: 'slice', factor: -1, scope: [] }));
  return links;
}

/** @param maxEntries the most entries of all cliques together; there is no plan for a larger tree */
export function planContractions(graph: CaseGraph, maxEntries: number): Contractions | undefined {
  const { sizes } = graph;
  const leaves = leavesOf(graph);
  const scopes = leaves.map(({ scope }) => scope);
  const used = new Set(scopes.flat());
  const variables = graph.variables.filter((v) => used.has(v));
  const { order, entries } = eliminationOrder({ sizes, scopes, variables }, maxEntries);
  if (entries > maxEntries) return undefined;
  const list = new TensorList(sizes);
  const links = collect(leaves, order, sizes, list);
  const collected = list.tensors.length;
  const messages = new Map<Tensor, Tensor>();
  const posteriors = graph.wanted.map((factor) => {
    // The message to a single number only scales the posteriors below it, so 1 will do.
    const path: Tensor[] = [];
    let above = leaves[factor];
    for (; above.scope.length > 0 && !messages.has(above); above = links.get(above)?.parent as Tensor) path.push(above);
    let message = messages.get(above) ?? ONE;
    for (const tensor of path.reverse()) {
      const sibling = links.get(tensor)?.sibling as Tensor;
      const scope = tensor.scope.filter((v) => message.scope.includes(v) || sibling.scope.includes(v));
      message = list.product(message, sibling, scope);
      messages.set(tensor, message);
    }
    return list.product(message, leaves[factor], leaves[factor].scope);
  });
  return { collect: list.tensors.slice(0, collected), distribute: list.tensors.slice(collected), posteriors };
}
