/**
 * The two ways to answer a discrete problem with one junction tree: prune the model by the findings and build a tree
 * for what is left, or reuse a tree of the whole model and enter the findings as factors.
 */

import { consistentDomains } from '../factors/arc-consistency.ts';
import { decomposesCheaply } from '../factors/decompose.ts';
import { factorise } from '../factors/factor-graph.ts';
import type { Hypergraph } from '../factors/greedy-ordering.ts';
import { tableSize } from '../factors/loops.ts';
import { type Potential, potentialOf, potentialOfFactor, potentialOfLogs } from '../factors/potentials.ts';
import { type Domains, freeScope, indicator, keptEntries, restrict } from '../factors/tables.ts';
import { memoised } from '../model/cache.ts';
import { NoAnswerError } from '../model/errors.ts';
import { type Scopes, scopesOf, variablesInOrder } from '../model/graph.ts';
import type { ObservedModel } from '../model/problem.ts';
import type { StaticModel } from '../model/types.ts';
import { type JunctionTree, junctionTree, MAX_STORED_ENTRIES } from './junction-tree.ts';
import { propagate } from './propagate.ts';

export interface DiscretePlan {
  /** Estimated multiply-adds; infinite if the plan cannot run. */
  readonly cost: number;
  /** Gives a posterior for each scope asked about. `logWeights` are further factors, over the first of those scopes. */
  run(logWeights: readonly Float64Array[]): { logEvidence: number; posteriors: Float64Array[] };
}

/** What it costs to prune a model and build its tree, for each factor, in multiply-adds. */
export const PLANNING_COST = 3e4;

export function tooLargeError(): NoAnswerError {
  return new NoAnswerError('the problem is too large for this exact method; use --method importance or --method gibbs');
}

export const TOO_LARGE_PLAN: DiscretePlan = {
  cost: Infinity,
  run() {
    throw tooLargeError();
  },
};

/** Part of a model, over only the states that the findings and arc consistency leave. */
interface PrunedModel {
  /** The number of states of each variable before pruning, and the states that are left. */
  readonly sizes: readonly number[];
  readonly domains: Domains;
  /** The scopes of the factors, then those asked about. */
  readonly graph: Hypergraph;
  readonly logScale: number;
  /** The tables of the graph's scopes, given the `logWeights` of a `DiscretePlan`. */
  potentials(logWeights: readonly Float64Array[]): Potential[];
}

export function pruneModel({ model, findings }: ObservedModel, kept: readonly number[], scopes: Scopes): PrunedModel {
  const { sizes, factors, variables, logScale, domains: observed } = factorise(model, findings, kept);
  const domains = consistentDomains(factors, sizes, observed);
  const graph: Hypergraph = {
    sizes: sizes.map((size, v) => domains[v]?.length ?? size),
    variables: freeScope(variables, sizes, domains),
    scopes: [...factors.map((factor) => factor.scope), ...scopes].map((scope) => freeScope(scope, sizes, domains)),
  };
  const potentials: PrunedModel['potentials'] = (logWeights) => [
    ...factors.map((factor) => potentialOfFactor(restrict(factor, sizes, domains))),
    ...logWeights.map((values, i) => potentialOfLogs(restrict({ scope: scopes[i], values }, sizes, domains).values)),
  ];
  return { sizes, domains, graph, logScale, potentials };
}

export function prunedTreePlan(pruned: PrunedModel, tree: JunctionTree, scopes: Scopes): DiscretePlan {
  const { sizes, domains, graph, logScale, potentials } = pruned;
  const fits = scopes.every((scope) => tableSize(scope, sizes) <= MAX_STORED_ENTRIES / 4);
  if (tree.cost === Infinity || !fits) return TOO_LARGE_PLAN;
  const withPrunedStates = (posterior: Float64Array, i: number): Float64Array => {
    const whole = new Float64Array(tableSize(scopes[i], sizes));
    for (const [k, entry] of keptEntries(scopes[i], sizes, domains).entries()) whole[entry] = posterior[k];
    return whole;
  };
  return {
    cost: tree.cost,
    run(logWeights) {
      const wanted = scopes.map((_, i) => graph.scopes.length - scopes.length + i);
      const { logTotal, posteriors } = propagate(tree, potentials(logWeights), wanted);
      return { logEvidence: logScale + logTotal, posteriors: posteriors.map(withPrunedStates) };
    },
  };
}

/** A tree of a whole model. Its scopes are the single variables, for findings and marginals, then the factors'. */
interface ModelTree {
  readonly tree: JunctionTree;
  readonly tables: readonly (Potential | undefined)[];
  readonly logScale: number;
  /** The index of each scope, by its variables as text. */
  readonly scopeIndexes: ReadonlyMap<string, number>;
}

/** A model whose scopes are longer than this in all is always pruned first. */
const MAX_SCOPE_ENTRIES = 20_000;

const modelTreeOf = memoised((model: StaticModel): ModelTree | undefined => {
  if (model.kind === 'network' && !model.nodes.every(decomposesCheaply)) return undefined;
  if (scopesOf(model).reduce((sum, scope) => sum + scope.length, 0) > MAX_SCOPE_ENTRIES) return undefined;
  const { sizes, factors, variables, logScale } = factorise(model, new Map(), variablesInOrder(model));
  const scopes = [...model.variables.map((_, v) => [v]), ...factors.map((factor) => factor.scope)];
  const maxCost = PLANNING_COST * factors.length;
  const tree = junctionTree({ sizes, scopes, variables }, maxCost / 4);
  if (tree.cost > maxCost) return undefined;
  const tables = [
    ...model.variables.map(() => undefined),
    ...factors.map((factor) => potentialOfFactor(restrict(factor, sizes, []))),
  ];
  return { tree, tables, logScale, scopeIndexes: new Map(scopes.map((scope, i) => [`${scope}`, i])) };
});

/** Undefined if the model's tree costs more to use than a pruned one costs to build, or lacks one of the scopes. */
export function modelTreePlan({ model, findings }: ObservedModel, scopes: Scopes): DiscretePlan | undefined {
  const whole = modelTreeOf(model);
  if (!whole) return undefined;
  const wanted = scopes.map((scope) => (scope.length === 1 ? scope[0] : (whole.scopeIndexes.get(`${scope}`) ?? -1)));
  if (wanted.includes(-1)) return undefined;
  return {
    cost: whole.tree.cost,
    run() {
      const tables = [...whole.tables];
      const { sizes } = whole.tree.graph;
      for (const [v, finding] of findings) {
        if (finding.type === 'state') tables[v] = potentialOf(indicator(v, sizes[v], [finding.state]).values);
        if (finding.type === 'likelihood') tables[v] = potentialOf(Float64Array.from(finding.weights));
      }
      const { logTotal, posteriors } = propagate(whole.tree, tables, wanted);
      return { logEvidence: whole.logScale + logTotal, posteriors };
    },
  };
}
