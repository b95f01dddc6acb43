import { ImpossibleEvidenceError } from '../model/errors.ts';
import { ancestors } from '../model/graph.ts';
import type { Problem } from '../model/problem.ts';
import type { Factor, Network } from '../model/types.ts';
import { decomposesCheaply } from './decompose.ts';
import { type FactorGraph, factorise, variablesInOrder } from './factor-graph.ts';
import { consistentDomains } from './support.ts';
import { indicator, restrict } from './tables.ts';

/** The part of a discrete problem that bears on its findings. Every factor has a largest entry of 1. */
export interface ReducedProblem extends FactorGraph {
  /** The variables with no finding at or below them, parents first. They can be drawn forward afterwards. */
  readonly barren: readonly number[];
}

type Observed = Pick<Problem, 'model' | 'findings'>;

/**
 * Slices out the observed variables. States keep their numbers: those that arc consistency rules out get a unary
 * factor of 0, and a variable that is left with one state is in no other factor.
 */
export function reduceProblem({ model, findings }: Observed): ReducedProblem {
  const relevant = model.kind === 'network' ? ancestors(model, findings.keys()) : undefined;
  const graph = factorise(model, findings, variablesInOrder(model, relevant));
  const { sizes } = graph;
  const domains = consistentDomains(graph.factors, sizes, graph.domains);
  const fixed = domains.map((states) => (states?.length === 1 ? states : undefined));
  const variables = graph.variables.filter((v) => graph.domains[v] === undefined);
  const factors: Factor[] = [];
  let { logScale } = graph;
  for (const whole of graph.factors) {
    const { scope, values } = restrict(whole, sizes, fixed);
    const most = values.reduce((a, b) => Math.max(a, b));
    if (most === 0) throw new ImpossibleEvidenceError();
    logScale += Math.log(most);
    if (values.some((value) => value < most)) factors.push({ scope, values: values.map((value) => value / most) });
  }
  for (const v of variables) {
    const states = domains[v];
    if (states) factors.push(indicator(v, sizes[v], states));
  }
  const barren = relevant ? variablesInOrder(model).filter((v) => !relevant[v]) : [];
  return { sizes, factors, logScale, variables, barren };
}

/** Clears the states of a noisy-max child that its parents' possible states cannot produce. */
function narrowNoisyMax({ nodes }: Network, v: number, possible: readonly Uint8Array[]): void {
  const node = nodes[v];
  if (node.type !== 'noisy-max') return;
  const { ranking, parents, effects, leak } = node;
  const produced = new Uint8Array(ranking.length);
  let weakest = 0;
  [leak, ...effects].forEach((rows, source) => {
    let least = ranking.length;
    for (let row = 0; row * ranking.length < rows.length; row++) {
      if (source > 0 && !possible[parents[source - 1]][row]) continue;
      for (let rank = 0; rank < ranking.length; rank++) {
        if (rows[row * ranking.length + ranking[rank]] === 0) continue;
        produced[rank] = 1;
        least = Math.min(least, rank);
      }
    }
    weakest = Math.max(weakest, least);
  });
  for (const [rank, state] of ranking.entries()) if (rank < weakest || !produced[rank]) possible[v][state] = 0;
}

/**
 * For each variable, 0 for each state that arc consistency rules out and 1 for the others, which may still be
 * impossible. A continuous variable has an empty list.
 */
export function possibleStates({ model, findings }: Observed): Uint8Array[] {
  let kept = variablesInOrder(model);
  let forward: number[] = [];
  if (model.kind === 'network') {
    // A barren node says nothing about its parents, so thousands of noisy findings need not be decomposed.
    const relevant = ancestors(model, findings.keys());
    const isForward = (v: number): boolean => !relevant[v] && model.nodes[v].type === 'noisy-max';
    forward = kept.filter(isForward);
    kept = kept.filter((v) => !isForward(v) && decomposesCheaply(model.nodes[v]));
  }
  const graph = factorise(model, findings, kept);
  const domains = consistentDomains(graph.factors, graph.sizes, graph.domains);
  const possible = model.variables.map(({ states }, v) => {
    const allowed = new Uint8Array(states.length).fill(domains[v] ? 0 : 1);
    for (const state of domains[v] ?? []) allowed[state] = 1;
    return allowed;
  });
  if (model.kind === 'network') for (const v of forward) narrowNoisyMax(model, v, possible);
  return possible;
}
