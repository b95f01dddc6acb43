/** What the findings leave of a discrete model: the factors that bear on them, and the states that stay possible. */

import { ImpossibleEvidenceError } from '../model/errors.ts';
import { barrenVariables, relevantVariables, variablesInOrder } from '../model/graph.ts';
import { scaledFactor } from '../model/log-factors.ts';
import type { ObservedModel } from '../model/problem.ts';
import { edgeListOriginOf } from '../model/spec/edge-list.ts';
import type { Factor, NoisyMaxNode } from '../model/types.ts';
import { consistentDomains } from './arc-consistency.ts';
import { decomposesCheaply } from './decompose.ts';
import { type FactorGraph, factorise } from './factor-graph.ts';
import { indicator, restrict } from './tables.ts';

/** The part of a discrete problem that bears on its findings. Every factor has a largest entry of 1. */
export interface ReducedProblem extends FactorGraph {
  /** The variables with no finding at or below them, parents first. They can be drawn forward afterwards. */
  readonly barren: readonly number[];
}

/**
 * Slices out the observed variables. States keep their numbers: those that arc consistency rules out get a unary
 * factor of 0, and a variable that is left with one state is in no other factor.
 */
export function reduceProblem({ model, findings }: ObservedModel): ReducedProblem {
  const graph = factorise(model, findings, relevantVariables(model, findings.keys()));
  const { sizes } = graph;
  const domains = consistentDomains(graph.factors, sizes, graph.domains);
  const fixed = domains.map((states) => (states?.length === 1 ? states : undefined));
  const variables = graph.variables.filter((v) => graph.domains[v] === undefined);
  const factors: Factor[] = [];
  let { logScale } = graph;
  for (const whole of graph.factors) {
    const scaled = scaledFactor(restrict(whole, sizes, fixed));
    if (scaled.logScale === -Infinity) throw new ImpossibleEvidenceError();
    logScale += scaled.logScale;
    if (scaled.factor.values.some((value) => value < 1)) factors.push(scaled.factor);
  }
  for (const v of variables) {
    const states = domains[v];
    if (states) factors.push(indicator(v, sizes[v], states));
  }
  return { sizes, factors, logScale, variables, barren: barrenVariables(model, findings.keys()) };
}

/** Clears the states of a noisy-max child that its parents' possible states cannot produce. */
function pruneNoisyMax({ ranking, parents, effects, leak }: NoisyMaxNode, v: number, possible: Uint8Array[]): void {
  const produced = new Uint8Array(ranking.length);
  // The child is at least as strong as the weakest state that each cause, the leak included, can produce.
  let weakest = 0;
  [leak, ...effects].forEach((rows, source) => {
    let minRank = ranking.length;
    for (let row = 0; row * ranking.length < rows.length; row++) {
      if (source > 0 && !possible[parents[source - 1]][row]) continue;
      for (let rank = 0; rank < ranking.length; rank++) {
        if (rows[row * ranking.length + ranking[rank]] === 0) continue;
        produced[rank] = 1;
        minRank = Math.min(minRank, rank);
      }
    }
    weakest = Math.max(weakest, minRank);
  });
  for (const [rank, state] of ranking.entries()) if (rank < weakest || !produced[rank]) possible[v][state] = 0;
}

/**
 * For each variable, 0 for each state that arc consistency rules out and 1 for the others, which may still be
 * impossible. A continuous variable has an empty list.
 */
export function possibleStates({ model, findings }: ObservedModel): Uint8Array[] {
  // The factors of an edge list have no zeros, so they need not be made.
  if (edgeListOriginOf(model)) {
    const { name, variables } = model;
    return possibleStates({ model: { kind: 'field', name, variables, factors: [], logScale: 0 }, findings });
  }
  const nodes = model.kind === 'network' ? model.nodes : undefined;
  // A barren node says nothing about its parents, so thousands of unobserved noisy nodes need not be decomposed.
  const barrenNoisy = new Set(barrenVariables(model, findings.keys()).filter((v) => nodes?.[v].type === 'noisy-max'));
  const kept = variablesInOrder(model).filter((v) => !nodes || (!barrenNoisy.has(v) && decomposesCheaply(nodes[v])));
  const graph = factorise(model, findings, kept);
  const domains = consistentDomains(graph.factors, graph.sizes, graph.domains);
  const possible = model.variables.map(({ states }, v) => {
    const allowed = new Uint8Array(states.length).fill(domains[v] ? 0 : 1);
    for (const state of domains[v] ?? []) allowed[state] = 1;
    return allowed;
  });
  for (const v of barrenNoisy) pruneNoisyMax(nodes?.[v] as NoisyMaxNode, v, possible);
  return possible;
}
