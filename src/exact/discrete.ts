/** Plans exact inference on discrete variables: by enumeration, by one junction tree, or by several eliminations. */
import { ancestors, relevantVariables, type Scopes } from '../model/graph.ts';
import type { ObservedModel } from '../model/problem.ts';
import type { Network } from '../model/types.ts';
import { junctionTree, MAX_CLIQUE_BITS, singleClique } from './junction-tree.ts';
import {
  type DiscretePlan,
  modelTreePlan,
  PLANNING_COST,
  prunedTreePlan,
  pruneModel,
  TOO_LARGE_PLAN,
} from './tree-plans.ts';
import { treewidthAtLeast } from './treewidth.ts';

export type ExactMethod = 'enumeration' | 'elimination' | 'junction-tree';

interface DiscreteProblem extends ObservedModel {
  /** The groups of variables whose joint posteriors are wanted. */
  readonly scopes: Scopes;
  /** How many of the first scopes get `logWeights` when the plan runs. */
  readonly weighted: number;
}

/** A junction tree that costs less than this is used without looking for something better. */
const CHEAP_TREE_COST = 3e8;
/** The cost of elimination is estimated from a sample of its groups, with about this many variables in all. */
const MAX_SAMPLED_VARIABLES = 1e4;
/** Before noisy and deterministic nodes with this many parents in all are decomposed, the treewidth is checked. */
const MANY_CHAIN_FACTORS = 5000;

/** One tree for `scopes`, without the barren variables. */
function planScopes(problem: ObservedModel, scopes: Scopes, buildTree = junctionTree): DiscretePlan {
  const { model, findings } = problem;
  const kept = relevantVariables(model, [...findings.keys(), ...scopes.flat()]);
  if (model.kind === 'network') {
    let chainFactors = 0;
    for (const v of kept) if (model.nodes[v].type !== 'table') chainFactors += model.nodes[v].parents.length;
    if (chainFactors > MANY_CHAIN_FACTORS && treewidthAtLeast(model, findings, kept, MAX_CLIQUE_BITS))
      return TOO_LARGE_PLAN;
  }
  const pruned = pruneModel(problem, kept, scopes);
  return prunedTreePlan(pruned, buildTree(pruned.graph), scopes);
}

/**
 * Splits the indexes of the unweighted scopes into groups, each of which needs only one barren scope (one with no
 * finding at or below it) and its ancestors. Each barren variable that is kept joins its parents in the moral graph, so
 * one group can have a far smaller treewidth than all together.
 */
function barrenGroups(network: Network, { findings, scopes, weighted }: DiscreteProblem): number[][] {
  const groupOf = new Int32Array(network.nodes.length).fill(-1);
  const relevant = ancestors(network, [...findings.keys(), ...scopes.slice(0, weighted).flat()]);
  const groups: number[][] = [[]];
  const scopesOfVariable = new Map<number, number[]>();
  scopes.forEach((scope, i) => {
    if (i < weighted) return;
    if (scope.every((v) => relevant[v])) groups[0].push(i);
    else if (scope.length === 1) scopesOfVariable.set(scope[0], [...(scopesOfVariable.get(scope[0]) ?? []), i]);
    else {
      for (const v of scope) groupOf[v] = groups.length;
      groups.push([i]);
    }
  });
  // Children first: a variable joins the group of one of its descendants, which needs it anyway.
  for (const v of network.order.toReversed()) {
    const asked = scopesOfVariable.get(v);
    if (asked && groupOf[v] < 0) groupOf[v] = groups.push([]) - 1;
    if (groupOf[v] < 0) continue;
    if (asked) groups[groupOf[v]].push(...asked);
    for (const parent of network.nodes[v].parents) if (groupOf[parent] < 0) groupOf[parent] = groupOf[v];
  }
  return groups.length > 1 ? [groups[0].concat(groups[1]), ...groups.slice(2)] : groups;
}

/** One elimination for each group. Estimating its cost stops once that passes `costToBeat`. */
function eliminationPlan(problem: DiscreteProblem, costToBeat = Infinity): DiscretePlan {
  const { model, scopes, weighted } = problem;
  const groups = model.kind === 'network' ? barrenGroups(model, problem) : [];
  if (groups.length < 2) return planScopes(problem, scopes);
  const planGroup = (group: number[]): DiscretePlan =>
    planScopes(problem, [...scopes.slice(0, weighted), ...group.map((i) => scopes[i])]);
  const count = model.variables.length;
  const samples = Math.min(groups.length, Math.ceil(MAX_SAMPLED_VARIABLES / count));
  const planned = new Map<number[], DiscretePlan>();
  let cost = (groups.length * count * PLANNING_COST) / 4;
  for (let i = 0; i < samples && cost < costToBeat; i++) {
    const group = groups[Math.floor((i * groups.length) / samples)];
    const plan = planGroup(group);
    planned.set(group, plan);
    cost += (plan.cost * groups.length) / samples;
  }
  const run: DiscretePlan['run'] = (logWeights) => {
    const posteriors = new Array<Float64Array>(scopes.length);
    let logEvidence = 0;
    for (const group of groups) {
      const answer = (planned.get(group) ?? planGroup(group)).run(logWeights);
      logEvidence = answer.logEvidence;
      for (const [k, posterior] of answer.posteriors.entries())
        posteriors[k < weighted ? k : group[k - weighted]] = posterior;
    }
    return { logEvidence, posteriors };
  };
  return { cost, run };
}

/** `exact` takes the cheaper of the junction tree and elimination. So does `junction-tree` if no tree fits. */
export function planDiscrete(problem: DiscreteProblem, method: ExactMethod | 'exact'): [ExactMethod, DiscretePlan] {
  const { scopes, weighted } = problem;
  if (method === 'enumeration') return [method, planScopes(problem, scopes, singleClique)];
  if (method === 'elimination') return [method, eliminationPlan(problem)];
  const tree = (weighted === 0 ? modelTreePlan(problem, scopes) : undefined) ?? planScopes(problem, scopes);
  if (tree.cost < (method === 'exact' ? CHEAP_TREE_COST : Infinity)) return ['junction-tree', tree];
  const elimination = eliminationPlan(problem, tree.cost);
  return elimination.cost < tree.cost ? ['elimination', elimination] : ['junction-tree', tree];
}
