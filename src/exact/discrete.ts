/** Chooses how to answer a question about discrete variables exactly. */

import { variablesInOrder } from '../factors/factor-graph.ts';
import { ancestors } from '../model/graph.ts';
import type { Findings } from '../model/problem.ts';
import type { Network, StaticModel } from '../model/types.ts';
import { junctionTree, singleClique, WIDEST_CLIQUE } from './junction-tree.ts';
import { modelPass, type Pass, PLANNING_COST, REFUSED, type Scopes, tailoredPass } from './passes.ts';
import { forcesWidth } from './treewidth-bound.ts';

export type ExactMethod = 'enumeration' | 'elimination' | 'junction-tree';

export interface Question {
  readonly model: StaticModel;
  readonly findings: Findings;
  /** The groups of variables whose joint posteriors are wanted. */
  readonly scopes: Scopes;
  /** How many of the first scopes get weights when the plan runs. */
  readonly weighted: number;
}

export interface DiscretePlan extends Pass {
  readonly method: ExactMethod;
}

/** A junction tree this cheap is used without looking for something better. */
const CHEAP = 3e8;
/** At most this many variables are planned for in estimating the cost of elimination. */
const MAX_PLANNED = 1e4;
/** Compact nodes with this many parents in all are decomposed only if the graph leaves some hope. */
const MANY_LINKS = 5000;

function passFor({ model, findings }: Question, scopes: Scopes, build = junctionTree): Pass {
  const marked = model.kind === 'network' ? ancestors(model, [...findings.keys(), ...scopes.flat()]) : undefined;
  const kept = variablesInOrder(model, marked);
  if (model.kind === 'network') {
    const links = kept.reduce(
      (sum, v) => sum + (model.nodes[v].type === 'table' ? 0 : model.nodes[v].parents.length),
      0,
    );
    if (links > MANY_LINKS && forcesWidth(model, findings, kept, WIDEST_CLIQUE)) return REFUSED;
  }
  return tailoredPass(model, findings, kept, scopes, build);
}

/**
 * Splits the scopes so that no group needs more than one barren scope and its ancestors. The descendants of a
 * variable marry its relatives, so each group alone can be far narrower than all together.
 */
function barrenGroups(network: Network, { findings, scopes, weighted }: Question): number[][] {
  const groupOf = new Int32Array(network.nodes.length).fill(-1);
  const relevant = ancestors(network, [...findings.keys(), ...scopes.slice(0, weighted).flat()]);
  const groups: number[][] = [[]];
  const single = new Map<number, number[]>();
  scopes.forEach((scope, i) => {
    if (i < weighted) return;
    if (scope.every((v) => relevant[v])) groups[0].push(i);
    else if (scope.length === 1) single.set(scope[0], [...(single.get(scope[0]) ?? []), i]);
    else {
      for (const v of scope) groupOf[v] = groups.length;
      groups.push([i]);
    }
  });
  for (const v of network.order.toReversed()) {
    const asked = single.get(v);
    if (asked && groupOf[v] < 0) groupOf[v] = groups.push([]) - 1;
    if (groupOf[v] < 0) continue;
    if (asked) groups[groupOf[v]].push(...asked);
    for (const parent of network.nodes[v].parents) if (groupOf[parent] < 0) groupOf[parent] = groupOf[v];
  }
  return groups.length > 1 ? [groups[0].concat(groups[1]), ...groups.slice(2)] : groups;
}

/** One elimination for each group. Its cost is extrapolated from some of the groups if they are many. */
function eliminationPlan(question: Question, rival: number): DiscretePlan {
  const { model, scopes, weighted } = question;
  const method = 'elimination';
  const groups = model.kind === 'network' ? barrenGroups(model, question) : [];
  if (groups.length < 2) return { ...passFor(question, scopes), method };
  const passOf = (group: number[]): Pass =>
    passFor(question, [...scopes.slice(0, weighted), ...group.map((i) => scopes[i])]);
  const count = model.variables.length;
  const samples = Math.min(groups.length, Math.ceil(MAX_PLANNED / count));
  const planned = new Map<number[], Pass>();
  let cost = (groups.length * count * PLANNING_COST) / 4;
  for (let i = 0; i < samples && cost < rival; i++) {
    const group = groups[Math.floor((i * groups.length) / samples)];
    const pass = passOf(group);
    planned.set(group, pass);
    cost += (pass.cost * groups.length) / samples;
  }
  const run: Pass['run'] = (logWeights) => {
    const posteriors = new Array<Float64Array>(scopes.length);
    let logEvidence = 0;
    for (const group of groups) {
      const answer = (planned.get(group) ?? passOf(group)).run(logWeights);
      logEvidence = answer.logEvidence;
      for (const [k, posterior] of answer.posteriors.entries())
        posteriors[k < weighted ? k : group[k - weighted]] = posterior;
    }
    return { logEvidence, posteriors };
  };
  return { method, cost, run };
}

export function planDiscrete(question: Question, method: ExactMethod | 'exact'): DiscretePlan {
  const { model, findings, scopes, weighted } = question;
  if (method === 'enumeration') return { ...passFor(question, scopes, singleClique), method };
  if (method === 'elimination') return eliminationPlan(question, Infinity);
  const pass = (weighted === 0 ? modelPass(model, findings, scopes) : undefined) ?? passFor(question, scopes);
  const whole: DiscretePlan = { cost: pass.cost, run: pass.run, method: 'junction-tree' };
  if (whole.cost < (method === 'exact' ? CHEAP : Infinity)) return whole;
  const split = eliminationPlan(question, whole.cost);
  return split.cost < whole.cost ? split : whole;
}
