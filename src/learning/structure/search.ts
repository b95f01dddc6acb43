/**
 * Hill climbing with a tabu list, restarted from perturbed copies of the best graph.
 *
 * Greedy search mostly goes wrong by pointing an arc the wrong way early, and then adding arcs around the mistake. So
 * a restart rebuilds one neighbourhood, and may join only variables that the first climb left close together.
 *
 * It also misses a parity, where neither of two arcs gains without the other. So pairs of arcs are tried too.
 */
import { type Random, randomBelow } from '../../math/random.ts';
import type { LearningContext } from '../options.ts';
import type { Triple } from './interactions.ts';
import {
  type ArcMove,
  type ParentSets,
  SCORE_TOLERANCE,
  type ScoredGraph,
  SearchGraph,
  type SearchSpace,
} from './search-graph.ts';

interface TabuSearchOptions {
  /** How many moves a changed pair of variables stays tabu, and how many moves without a new best end a climb. */
  readonly tabu: number;
  readonly restarts: number;
  readonly random: Random;
  readonly context: LearningContext;
  /** Sets of three variables in which any two may tell much more of the third than each does alone. */
  readonly interactions: readonly Triple[];
  /** Is told how many restarts are done, from 0. */
  onRestart(done: number): void;
}

async function restore(graph: SearchGraph, parentSets: ParentSets, context: LearningContext): Promise<void> {
  context.throwIfAborted();
  for (const [child, parents] of parentSets.entries()) {
    if (graph.families[child]?.parents === parents) continue;
    graph.setParents(child, parents);
    if (context.pauseIsDue) await context.pause();
  }
}

function pairKey({ parent, child }: ArcMove): number {
  return Math.min(parent, child) * 2 ** 16 + Math.max(parent, child);
}

/** Takes the best move again and again, and returns the best graph seen. A tabu move is taken only if it beats that. */
async function climb(
  graph: SearchGraph,
  { tabu, context }: TabuSearchOptions,
  isAllowed = (_: ArcMove): boolean => true,
): Promise<ScoredGraph> {
  let best = graph.snapshot();
  let score = best.score;
  let movesSinceBest = 0;
  const tabuPairs: number[] = [];
  for (;;) {
    const gainToImprove = best.score - score + SCORE_TOLERANCE;
    const isTabu = (move: ArcMove): boolean => !(move.gain > gainToImprove) && tabuPairs.includes(pairKey(move));
    const move = graph.bestMove((each) => isAllowed(each) && !isTabu(each));
    if (move === undefined || (move.gain <= gainToImprove && movesSinceBest++ === tabu)) return best;
    graph.apply(move);
    if (tabuPairs.push(pairKey(move)) > tabu) tabuPairs.shift();
    score = graph.score;
    if (score > best.score + SCORE_TOLERANCE) [best, movesSinceBest] = [graph.snapshot(), 0];
    if (context.pauseIsDue) await context.pause();
  }
}

/** Keeps the candidates that are at most two arcs away in a graph. */
function narrowed({ score, candidates }: SearchSpace, parentSets: ParentSets): SearchSpace {
  const neighbours = parentSets.map((parents) => [...parents]);
  for (const [child, parents] of parentSets.entries()) for (const parent of parents) neighbours[parent].push(child);
  const near = neighbours.map((own) => new Set(own.flatMap((other) => [other, ...neighbours[other]])));
  return { score, candidates: candidates.map((own, child) => own.filter((other) => near[child].has(other))) };
}

/** Reverses covered arcs at random. That keeps the graph in its Markov equivalence class, and so keeps its score. */
function reverseCoveredArcs(graph: SearchGraph, random: Random): void {
  const { families } = graph;
  for (let tries = Math.min(2 * families.length, 200); tries > 0; tries--) {
    const child = randomBelow(random, families.length);
    const { parents } = families[child];
    if (parents.length === 0) continue;
    const parent = parents[randomBelow(random, parents.length)];
    const grandparents = families[parent].parents;
    const covered = grandparents.length === parents.length - 1 && grandparents.every((each) => parents.includes(each));
    if (covered && graph.canReverse(parent, child)) graph.apply({ kind: 'reverse', parent, child, gain: 0 });
  }
}

/**
 * Clears the arcs among a variable and its neighbours, and climbs back with all its arcs pointing out, or all in.
 * @param parities the triples that only a pair of arcs can join
 */
async function perturb(
  graph: SearchGraph,
  centre: number,
  parities: readonly Triple[],
  options: TabuSearchOptions,
): Promise<void> {
  const { families } = graph;
  reverseCoveredArcs(graph, options.random);
  const children = [...families.keys()].filter((v) => families[v].parents.includes(centre));
  const own = parities.filter((triple) => triple.includes(centre));
  const region = new Set([centre, ...families[centre].parents, ...children, ...own.flat()]);
  for (const v of region) {
    const { parents, gains } = families[v];
    // A parent that is no candidate is required.
    const remaining = parents.filter((parent) => !region.has(parent) || !gains.has(parent));
    graph.setParents(v, remaining);
  }
  const outwards = options.random() < 0.5;
  for (const triple of own) addPair(graph, triple, [centre]);
  await climb(graph, { ...options, tabu: 0 }, ({ kind, parent, child }) => {
    const from = kind === 'add' ? parent : child;
    const to = kind === 'add' ? child : parent;
    return kind === 'remove' || (outwards ? to : from) !== centre;
  });
}

/** Gives one of `children` the rest of the triple as parents, beside or in place of its own, if that gains. */
function addPair(graph: SearchGraph, triple: Triple, children: readonly number[] = triple): boolean {
  let best: { child: number; parents: number[] } | undefined;
  let gainToBeat = SCORE_TOLERANCE;
  for (const child of children) {
    const { parents: present, gains, score: presentScore } = graph.families[child];
    const added = triple.filter((v) => v !== child && !present.includes(v));
    if (added.length === 0 || !added.every((v) => gains.has(v)) || graph.isAncestor(child, [...added])) continue;
    // A parent that is no candidate is required.
    const needed = present.filter((v) => triple.includes(v) || !gains.has(v));
    for (const kept of [present, needed]) {
      const parents = [...kept, ...added];
      const gain = graph.space.score(child, parents) - presentScore;
      if (gain > gainToBeat) [best, gainToBeat] = [{ child, parents }, gain + SCORE_TOLERANCE];
    }
  }
  if (best) graph.setParents(best.child, best.parents);
  return best !== undefined;
}

/** Climbs, and climbs again whenever a pair of arcs has gained. It adds the triples of such pairs to `parities`. */
async function climbWithPairs(
  graph: SearchGraph,
  parities: Triple[],
  options: TabuSearchOptions,
): Promise<ScoredGraph> {
  const { interactions, context } = options;
  for (;;) {
    const best = await climb(graph, options);
    await restore(graph, best.parentSets, context);
    const known = parities.length;
    for (const triple of interactions) {
      if (addPair(graph, triple)) parities.push(triple);
      if (context.pauseIsDue) await context.pause();
    }
    if (parities.length === known) return best;
  }
}

export async function searchStructure(
  space: SearchSpace,
  start: ParentSets,
  options: TabuSearchOptions,
): Promise<ScoredGraph> {
  const { restarts, random, context, onRestart } = options;
  onRestart(0);
  const wide = new SearchGraph(space);
  await restore(wide, start, context);
  const parities: Triple[] = [];
  let best = await climbWithPairs(wide, parities, { ...options, tabu: 0 });
  const narrow = new SearchGraph(narrowed(space, best.parentSets));
  // The variables take turns as the centre of a restart, in a random order.
  const centres: number[] = [];
  for (let done = 1; done <= restarts; done++) {
    if (centres.length === 0) for (const v of start.keys()) centres.splice(randomBelow(random, v + 1), 0, v);
    await restore(narrow, best.parentSets, context);
    await perturb(narrow, centres.pop() as number, parities, options);
    const found = await climb(narrow, options);
    if (found.score > best.score - SCORE_TOLERANCE) best = found;
    onRestart(done);
    await context.pause();
  }
  await restore(wide, best.parentSets, context);
  return climbWithPairs(wide, parities, options);
}
