/**
 * Hill climbing with a tabu list, restarted from perturbed copies of the best graph.
 *
 * Greedy search mostly goes wrong by pointing an arc the wrong way early, and then adding arcs around the mistake. So
 * a restart rebuilds one neighbourhood, and may join only variables that the first climb left close together.
 */

import { type Random, randomBelow } from '../../math/random.ts';
import type { Pace } from '../pace.ts';
import { type Move, SAME_SCORE, type SearchGraph, type SearchSpace, searchGraph } from './search-graph.ts';

export interface Structure {
  readonly parents: readonly (readonly number[])[];
  readonly score: number;
}

export interface SearchOptions {
  /** How many moves a changed pair of variables stays tabu, and how many moves without a new best end a climb. */
  readonly tabu: number;
  readonly restarts: number;
  readonly random: Random;
  readonly pace: Pace;
}

function snapshot(graph: SearchGraph): Structure {
  return { parents: graph.families.map((family) => family.parents), score: graph.score() };
}

async function restore(graph: SearchGraph, parents: Structure['parents'], pace: Pace): Promise<SearchGraph> {
  for (const [child, own] of parents.entries()) {
    if (graph.families[child]?.parents !== own) graph.setParents(child, own);
    if (pace.due()) await pace.rest();
  }
  return graph;
}

function pairOf({ parent, child }: Pick<Move, 'parent' | 'child'>): number {
  return Math.min(parent, child) * 2 ** 16 + Math.max(parent, child);
}

/** The best graph on a walk that takes the best move, except that a tabu move must beat all seen so far. */
async function climb(
  graph: SearchGraph,
  { tabu, pace }: SearchOptions,
  allowed = (_: Move): boolean => true,
): Promise<Structure> {
  let best = snapshot(graph);
  let score = best.score;
  const recent: number[] = [];
  for (let fruitless = 0; ; ) {
    const record = best.score - score + SAME_SCORE;
    const move = graph.bestMove((each) => allowed(each) && (each.gain > record || !recent.includes(pairOf(each))));
    if (move === undefined || (move.gain <= record && fruitless++ === tabu)) return best;
    graph.apply(move);
    if (recent.push(pairOf(move)) > tabu) recent.shift();
    score = graph.score();
    if (score > best.score + SAME_SCORE) [best, fruitless] = [snapshot(graph), 0];
    if (pace.due()) await pace.rest();
  }
}

function neighboursOf(parents: Structure['parents']): number[][] {
  const neighbours = parents.map((own) => [...own]);
  for (const [child, own] of parents.entries()) for (const parent of own) neighbours[parent].push(child);
  return neighbours;
}

/** Keeps the candidates that are at most two arcs away. */
function narrowed({ score, candidates }: SearchSpace, { parents }: Structure): SearchSpace {
  const neighbours = neighboursOf(parents);
  const near = neighbours.map((own) => new Set(own.flatMap((other) => [other, ...neighbours[other]])));
  return { score, candidates: candidates.map((own, child) => own.filter((other) => near[child].has(other))) };
}

/** Reverses arcs at random where that leaves the same independences, and so the same score. */
function wander(graph: SearchGraph, random: Random): void {
  const { families } = graph;
  for (let tries = Math.min(2 * families.length, 200); tries > 0; tries--) {
    const child = randomBelow(random, families.length);
    const { parents } = families[child];
    if (parents.length === 0) continue;
    const parent = parents[randomBelow(random, parents.length)];
    const above = families[parent].parents;
    const covered = above.length === parents.length - 1 && above.every((each) => parents.includes(each));
    if (covered && graph.canReverse(parent, child)) graph.apply({ kind: 'reverse', parent, child, gain: 0 });
  }
}

/** Clears the arcs among a variable and its neighbours, and climbs back with all its arcs pointing one way. */
async function perturb(graph: SearchGraph, centre: number, options: SearchOptions): Promise<void> {
  const { families } = graph;
  wander(graph, options.random);
  const children = [...families.keys()].filter((v) => families[v].parents.includes(centre));
  const region = new Set([centre, ...families[centre].parents, ...children]);
  for (const v of region) {
    const { parents, gains } = families[v];
    graph.setParents(
      v,
      parents.filter((parent) => !(region.has(parent) && gains.has(parent))),
    );
  }
  const source = options.random() < 0.5;
  const allowed = ({ kind, parent, child }: Move): boolean =>
    kind === 'remove' || (source === (kind === 'add') ? child : parent) !== centre;
  await climb(graph, { ...options, tabu: 0 }, allowed);
}

export async function searchStructure(
  space: SearchSpace,
  start: Structure['parents'],
  options: SearchOptions,
): Promise<Structure> {
  const { restarts, random, pace } = options;
  await pace.report({ stage: 'searching', done: 0, total: restarts });
  const wide = await restore(searchGraph(space), start, pace);
  let best = await climb(wide, { ...options, tabu: 0 });
  const narrow = searchGraph(narrowed(space, best));
  const centres: number[] = [];
  for (let done = 1; done <= restarts; done++) {
    if (centres.length === 0) for (const v of start.keys()) centres.splice(randomBelow(random, v + 1), 0, v);
    await perturb(await restore(narrow, best.parents, pace), centres.pop() as number, options);
    const found = await climb(narrow, options);
    if (found.score > best.score - SAME_SCORE) best = found;
    await pace.report({ stage: 'searching', done, total: restarts });
  }
  return climb(await restore(wide, best.parents, pace), options);
}
