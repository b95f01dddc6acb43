/**
 * Which variables a Gibbs sweep draws together. A block is drawn exactly, given everything outside it, by eliminating
 * its variables in turn. So it can grow only while the tables over its variables and their Markov blanket stay small.
 */
import { hypergraphOf } from '../../factors/factor-graph.ts';
import { tableSize } from '../../factors/loops.ts';
import { eliminationCliques, eliminationOrder } from '../../factors/ordering.ts';
import type { ReducedProblem } from '../../factors/reduce.ts';
import { scopesByVariable } from '../../model/graph.ts';
import type { Factor } from '../../model/types.ts';

/** Variables in the order of elimination. The last is drawn first, and may have any number of tables. */
export type GibbsBlock = readonly number[];

/** Single-site updates mix slowly across a factor whose coupling is this strong. */
export const STRONG_COUPLING = 0.8;
const MAX_BLOCK_VARIABLES = 24;
/** A block stops growing when so many of the factors around it did not fit. */
const MAX_MISFITS = 3;

/** The most that a factor's other variables can change the probability of one state of one of its variables. */
function couplingOf({ scope, values }: Factor, sizes: readonly number[]): number {
  let coupling = 0;
  for (let i = scope.length - 1, stride = 1; i >= 0 && scope.length > 1; stride *= sizes[scope[i--]]) {
    const states = sizes[scope[i]];
    const low = new Float64Array(states).fill(1);
    const high = new Float64Array(states);
    for (let row = 0; row < values.length / states; row++) {
      const start = (row - (row % stride)) * states + (row % stride);
      let sum = 0;
      for (let k = 0; k < states; k++) sum += values[start + k * stride];
      for (let k = 0; k < states && sum > 0; k++) {
        low[k] = Math.min(low[k], values[start + k * stride] / sum);
        high[k] = Math.max(high[k], values[start + k * stride] / sum);
      }
    }
    for (let k = 0; k < states; k++) coupling = Math.max(coupling, high[k] - low[k]);
  }
  return coupling;
}

/** The whole problem as one block, if its tables fit within the cap. Each sweep is then an independent draw. */
export function singleBlock(reduced: ReducedProblem, cap: number): GibbsBlock | undefined {
  const { sizes, variables } = reduced;
  const structure = hypergraphOf(reduced);
  const { order, entries } = eliminationOrder(structure, 16 * cap + 16 * variables.length);
  if (entries === Infinity) return undefined;
  for (const clique of eliminationCliques(structure, order)) if (tableSize(clique, sizes) > cap) return undefined;
  return order;
}

/** What is needed to tell whether some variables can be a block. */
interface BlockLimits {
  readonly sizes: readonly number[];
  readonly cap: number;
  /** Variables that are also in a node which is not a factor. Such a one cannot be eliminated, so it must come last. */
  readonly mustBeLast: ReadonlySet<number>;
  /** The variables that share a factor with one. */
  neighboursOf(v: number): readonly number[];
}

/** Orders the members by eliminating the one with the smallest table first. Nothing, if they cannot be a block. */
function orderBlock(members: readonly number[], limits: BlockLimits): GibbsBlock | undefined {
  const { sizes, cap, mustBeLast, neighboursOf } = limits;
  if (members.length > MAX_BLOCK_VARIABLES || members.filter((v) => mustBeLast.has(v)).length > 1) return undefined;
  const cliques = new Map(members.map((v) => [v, new Set([v, ...neighboursOf(v)])]));
  const order: number[] = [];
  while (cliques.size > 1) {
    let smallest = { variable: -1, entries: Infinity };
    for (const [variable, clique] of cliques) {
      const entries = mustBeLast.has(variable) ? Infinity : tableSize([...clique], sizes);
      if (entries < smallest.entries) smallest = { variable, entries };
    }
    if (smallest.entries > cap) return undefined;
    eliminate(cliques, smallest.variable);
    order.push(smallest.variable);
  }
  return [...order, ...cliques.keys()];
}

/** Takes a variable out, and joins its neighbours to each other. */
function eliminate(cliques: Map<number, Set<number>>, variable: number): void {
  const neighbours = [...(cliques.get(variable) as Set<number>)].filter((u) => u !== variable);
  cliques.delete(variable);
  for (const clique of cliques.values()) {
    if (clique.delete(variable)) for (const u of neighbours) clique.add(u);
  }
}

/** Blocks around the strongly coupled factors, which may overlap, and then each remaining variable alone. */
export function coupledBlocks(reduced: ReducedProblem, mustBeLast: ReadonlySet<number>, cap: number): GibbsBlock[] {
  const { sizes, factors, variables } = reduced;
  const scopes = factors.map(({ scope }) => scope);
  const factorsOf = scopesByVariable(scopes, sizes.length);
  const limits = { sizes, cap, mustBeLast, neighboursOf: (v: number) => factorsOf[v].flatMap((f) => scopes[f]) };
  const couplings = factors.map((factor) => couplingOf(factor, sizes));
  /** The strongly coupled factors that no block holds yet. */
  const uncovered = new Set([...factors.keys()].filter((f) => couplings[f] >= STRONG_COUPLING));
  const strongestFirst = (among: readonly number[]): number[] =>
    among.filter((f) => uncovered.has(f)).sort((a, b) => couplings[b] - couplings[a]);

  /** A breadth-first search from one factor, which takes in each uncovered factor that fits. */
  const growFrom = (first: number): GibbsBlock => {
    let block: GibbsBlock = [];
    let misfits = 0;
    const queue = new Set([first]);
    for (const f of queue) {
      const members = [...new Set([...block, ...scopes[f]])];
      const grown = members.length === block.length ? block : orderBlock(members, limits);
      if (grown) {
        block = grown;
        uncovered.delete(f);
        for (const near of strongestFirst(scopes[f].flatMap((v) => factorsOf[v]))) queue.add(near);
      } else if (++misfits === MAX_MISFITS) break;
    }
    return block;
  };

  const blocks: GibbsBlock[] = [];
  for (const f of strongestFirst([...uncovered])) {
    const block = uncovered.has(f) ? growFrom(f) : [];
    if (block.length > 0) blocks.push(block);
  }
  const inBlocks = new Set(blocks.flat());
  return [...blocks, ...variables.filter((v) => sizes[v] > 0 && !inBlocks.has(v)).map((v) => [v])];
}
