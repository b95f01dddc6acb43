/**
 * Exact inference in conditional linear Gaussian networks. The continuous variables fall into groups that are
 * independent given the discrete ones. A group is jointly Gaussian in each "case": a configuration of its unobserved
 * discrete parents, together with a choice of one mixture component for each member.
 *
 * 1. Each group is conditioned on its observed members, in every case.
 * 2. The likelihood of those observations becomes a factor over the group's discrete parents, in a discrete problem.
 * 3. The posterior of that problem weights the cases, so each continuous target is a mixture of normals.
 */

import { gaussianGroup, POINT_MASS_LOG } from '../factors/linear-gaussian.ts';
import { entryOf, setStates, tableSize } from '../factors/loops.ts';
import { tabulate, unionOf } from '../factors/tables.ts';
import { softmax } from '../math/log-space.ts';
import { NoAnswerError } from '../model/errors.ts';
import { relevantVariables, type Scopes, scopeSearch } from '../model/graph.ts';
import type { Findings, Moments, Problem } from '../model/problem.ts';
import { type GaussianNode, isContinuous, type Network, stateCounts } from '../model/types.ts';
import { MAX_STORED_ENTRIES } from './junction-tree.ts';
import { type MixtureComponent, momentsOf } from './mixture.ts';

/** A problem with its continuous variables integrated out. */
export interface DiscretePart {
  readonly model: Network;
  readonly findings: Findings;
  /** For each group, its unobserved discrete parents. */
  readonly scopes: Scopes;
  /** Of the continuous part alone. */
  readonly cost: number;
  integrate(): IntegratedGroups;
}

interface IntegratedGroups {
  /** For each scope, the log likelihood of its group's observations. */
  readonly logWeights: Float64Array[];
  /** From the scopes' posteriors: the continuous targets, and what to add to the discrete log evidence. */
  mix(posteriors: readonly Float64Array[]): { moments: Map<number, Moments>; logCorrection: number };
}

interface GaussianGroup {
  /** Parents first. */
  readonly members: readonly number[];
  readonly scope: readonly number[];
  readonly targets: readonly number[];
  /** The number of ways to choose a mixture component for each member. */
  readonly choices: number;
}

interface HybridContext {
  readonly network: Network;
  readonly sizes: readonly number[];
  /** By variable. Observed states are fixed, and the others are overwritten for each case. */
  readonly states: Int32Array;
  readonly values: ReadonlyMap<number, number>;
}

/** In multiply-adds for each case: the fixed cost of a member, and that of a target's quantiles and histogram. */
const MEMBER_COST = 200;
const SUMMARY_COST = 10_000;
const MIN_COMPONENT_WEIGHT = 1e-18;

/** Whether any node is of a type that takes continuous parents. */
export function isHybrid({ nodes }: Network): boolean {
  return nodes.some((node) => 'rows' in node);
}

function refuse(reason: string): never {
  throw new NoAnswerError(
    `no exact method applies, since ${reason}; use --method likelihood-weighting or --method gibbs`,
  );
}

/** The observed values, and those of constants, such as an intervention leaves. */
function knownValues({ nodes, variables }: Network, findings: Findings): Map<number, number> {
  const values = new Map<number, number>();
  nodes.forEach((node, v) => {
    if (node.type !== 'gaussian' || node.inputs.length > 0 || node.rows.length > 1 || node.rows[0].length > 1) return;
    if (node.rows[0][0].deviation === 0) values.set(v, node.rows[0][0].intercept);
  });
  for (const [v, finding] of findings) {
    if (finding.type === 'interval') refuse(`the evidence on ${variables[v].name} is an interval`);
    if (finding.type === 'value') values.set(v, finding.value);
  }
  return values;
}

function groupsOf(
  { network, values }: HybridContext,
  kept: readonly number[],
  { findings, targets }: Problem,
): GaussianGroup[] {
  const { nodes } = network;
  const gaussians = kept.filter((v) => nodes[v].type === 'gaussian');
  // An observed variable is in one group with its hidden parents, but it does not join its children to that group.
  const families = gaussians.map((v) => [v, ...nodes[v].inputs.filter((input) => !values.has(input))]);
  const search = scopeSearch(families, new Uint8Array(nodes.length));
  const place = new Map(gaussians.map((v, i) => [v, i]));
  const wanted = new Set(targets);
  const found = gaussians.map((v) => search([v])).filter((members) => members.length > 0);
  return found.map((members) => ({
    members: members.sort((a, b) => (place.get(a) as number) - (place.get(b) as number)),
    scope: unionOf(members.map((v) => nodes[v].parents)).filter((v) => findings.get(v)?.type !== 'state'),
    targets: members.filter((v) => wanted.has(v) && !values.has(v)),
    choices: members.reduce((count, v) => count * (nodes[v] as GaussianNode).rows[0].length, 1),
  }));
}

function groupCost(
  { network, sizes, values }: HybridContext,
  { members, scope, targets, choices }: GaussianGroup,
): number {
  const cases = tableSize(scope, sizes) * choices;
  let hidden = 0;
  let work = targets.length * (SUMMARY_COST + members.length);
  for (const v of members) {
    work += MEMBER_COST + members.length + hidden * network.nodes[v].inputs.length;
    if (values.has(v)) work += 2 * hidden * hidden;
    else hidden++;
  }
  return hidden * hidden + cases * (2 * targets.length + 12) > MAX_STORED_ENTRIES / 2 ? Infinity : cases * work;
}

/** The cases are numbered with the choice of components varying fastest. */
interface SolvedGroup {
  /** For each configuration, the log likelihood of the observed members. */
  readonly logWeights: Float64Array;
  /** For each case, the posterior of its choice of components, given its configuration. */
  readonly choiceProbabilities: Float64Array;
  /** For each case, how many observed values are point masses. */
  readonly pointMasses: Float64Array;
  /** For each target and then each case, a mean and a deviation. */
  readonly normals: Float64Array;
}

function solveGroup({ network, sizes, states, values }: HybridContext, group: GaussianGroup): SolvedGroup {
  const { members, scope, targets, choices } = group;
  const condition = gaussianGroup(network.nodes, members, values);
  const logWeights = new Float64Array(tableSize(scope, sizes));
  const cases = logWeights.length * choices;
  const choiceProbabilities = new Float64Array(cases);
  const pointMasses = new Float64Array(cases);
  const normals = new Float64Array(cases * targets.length * 2);
  for (let configuration = 0; configuration < logWeights.length; configuration++) {
    setStates(scope, sizes, configuration, states);
    const rows = members.map((v) => {
      const node = network.nodes[v] as GaussianNode;
      return node.rows[entryOf(node.parents, sizes, states)];
    });
    const first = configuration * choices;
    for (let at = first; at < first + choices; at++) {
      let rest = at - first;
      const components = rows.map((row) => {
        const component = row[rest % row.length];
        rest = Math.floor(rest / row.length);
        return component;
      });
      const result = condition(components);
      choiceProbabilities[at] = components.reduce((sum, { weight }) => sum + Math.log(weight), result.logDensity);
      pointMasses[at] = result.pointMasses;
      for (const [t, v] of targets.entries()) {
        normals[2 * (t * cases + at)] = result.mean(v);
        normals[2 * (t * cases + at) + 1] = result.deviation(v);
      }
    }
    logWeights[configuration] = softmax(choiceProbabilities, first, first + choices);
  }
  return { logWeights, choiceProbabilities, pointMasses, normals };
}

/** The posterior of a group's target number `t`, from the posterior of each case. */
function targetMoments({ normals }: SolvedGroup, t: number, weights: Float64Array): Moments {
  const mixture: MixtureComponent[] = [];
  weights.forEach((weight, at) => {
    const place = 2 * (t * weights.length + at);
    if (weight > MIN_COMPONENT_WEIGHT) mixture.push({ weight, mean: normals[place], deviation: normals[place + 1] });
  });
  return momentsOf(mixture);
}

function integrate(context: HybridContext, groups: readonly GaussianGroup[], wanted: number[]): IntegratedGroups {
  const solved = groups.map((group) => solveGroup(context, group));
  const mix: IntegratedGroups['mix'] = (posteriors) => {
    const found = new Map<number, Moments>();
    let pointCount = 0;
    groups.forEach(({ targets, choices }, g) => {
      const { choiceProbabilities, pointMasses } = solved[g];
      const weights = choiceProbabilities.map((p, at) => p * posteriors[g][Math.floor(at / choices)]);
      pointCount += weights.reduce((sum, weight, at) => sum + weight * pointMasses[at], 0);
      for (const [t, v] of targets.entries()) found.set(v, targetMoments(solved[g], t, weights));
    });
    const point = (v: number): Moments =>
      momentsOf([{ weight: 1, mean: context.values.get(v) as number, deviation: 0 }]);
    const moments = new Map(wanted.map((v) => [v, found.get(v) ?? point(v)]));
    return { moments, logCorrection: -POINT_MASS_LOG * Math.round(pointCount) };
  };
  return { logWeights: solved.map(({ logWeights }) => logWeights), mix };
}

/** Refuses a network in which a relevant discrete variable depends on a hidden continuous one. */
export function discretePart(network: Network, problem: Problem): DiscretePart {
  const { variables } = network;
  const { findings, targets, joint } = problem;
  const values = knownValues(network, findings);
  const kept = relevantVariables(network, [...findings.keys(), ...targets, ...joint]);
  const isKept = new Set(kept);
  const nodes = network.nodes.map((node, v) => {
    if (!('rows' in node) || node.type === 'gaussian' || !isKept.has(v)) return node;
    const inputValue = (input: number): number =>
      values.get(input) ??
      refuse(`${variables[v].name} depends on ${variables[input].name}, which is continuous and not observed`);
    return tabulate(network, v, node.inputs.map(inputValue));
  });
  const sizes = stateCounts(network);
  const states = new Int32Array(sizes.length);
  for (const [v, finding] of findings) if (finding.type === 'state') states[v] = finding.state;
  const context = { network, sizes, states, values };
  const groups = groupsOf(context, kept, problem);
  const continuous = targets.filter((v) => isContinuous(variables[v]));
  return {
    model: { ...network, nodes },
    findings: new Map([...findings].filter(([v]) => sizes[v] > 0)),
    scopes: groups.map((group) => group.scope),
    cost: groups.reduce((sum, group) => sum + groupCost(context, group), 0),
    integrate: () => integrate(context, groups, continuous),
  };
}
