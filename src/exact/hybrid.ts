/**
 * Conditional linear Gaussian networks. The hidden continuous variables fall into groups that are independent given
 * the discrete ones. Each group is solved for every configuration of its unobserved discrete parents, and its
 * likelihood becomes a factor of a discrete problem, whose posterior then mixes the Gaussian answers.
 */

import { tableSize } from '../factors/loops.ts';
import { unionOf } from '../factors/tables.ts';
import { tabulate } from '../factors/tabulate.ts';
import { NoAnswerError } from '../model/errors.ts';
import { ancestors, scopeSearch } from '../model/graph.ts';
import type { Findings, Moments, Problem } from '../model/problem.ts';
import { type GaussianNode, isContinuous, type Network } from '../model/types.ts';
import { MAX_STORED } from './junction-tree.ts';
import { gaussianGroup, POINT_MASS_LOG } from './linear-gaussian.ts';
import { momentsOf, type Normal } from './mixture.ts';

/** A problem with its continuous variables integrated out. */
export interface DiscretePart {
  readonly model: Network;
  readonly findings: Findings;
  /** For each group, its unobserved discrete parents. */
  readonly scopes: readonly (readonly number[])[];
  /** Of the continuous part alone. */
  readonly cost: number;
  integrate(): Integrated;
}

export interface Integrated {
  /** For each scope, the log likelihood of its group's observations. */
  readonly logWeights: Float64Array[];
  /** From the scopes' posteriors: the continuous targets, and what to add to the discrete log evidence. */
  mix(posteriors: readonly Float64Array[]): { moments: Map<number, Moments>; logCorrection: number };
}

interface Group {
  readonly members: readonly number[];
  readonly scope: readonly number[];
  readonly targets: readonly number[];
  /** The number of ways to choose a mixture component for each member. */
  readonly choices: number;
}

interface Context {
  readonly network: Network;
  readonly sizes: readonly number[];
  /** Holds the observed states; the others are overwritten as configurations are visited. */
  readonly states: Int32Array;
  readonly values: ReadonlyMap<number, number>;
}

/** The multiply-adds of a member apart from its algebra, and of one component in a target's quantiles and histogram. */
const MEMBER_COST = 200;
const SUMMARY_COST = 10_000;
const NEGLIGIBLE = 1e-18;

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

function groupsOf({ network, values }: Context, kept: readonly number[], { findings, targets }: Problem): Group[] {
  const { nodes } = network;
  const gaussians = kept.filter((v) => nodes[v].type === 'gaussian');
  // An observed node stands for its own likelihood here: its children do not list it.
  const links = gaussians.map((v) => [v, ...nodes[v].inputs.filter((input) => !values.has(input))]);
  const search = scopeSearch(links, new Uint8Array(nodes.length));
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

function groupCost({ network, sizes, values }: Context, { members, scope, targets, choices }: Group): number {
  const cases = tableSize(scope, sizes) * choices;
  let hidden = 0;
  let work = targets.length * (SUMMARY_COST + members.length);
  for (const v of members) {
    work += MEMBER_COST + members.length + hidden * network.nodes[v].inputs.length;
    if (values.has(v)) work += 2 * hidden * hidden;
    else hidden++;
  }
  return hidden * hidden + cases * (2 * targets.length + 12) > MAX_STORED / 2 ? Infinity : cases * work;
}

/** Conditions a group in each case: a configuration of its scope, and then a choice of mixture components. */
function solveGroup({ network, sizes, states, values }: Context, { members, scope, targets, choices }: Group) {
  const condition = gaussianGroup(network.nodes, members, values);
  const configurations = tableSize(scope, sizes);
  const logWeights = new Float64Array(configurations);
  const shares = new Float64Array(configurations * choices);
  const pointMasses = new Float64Array(shares.length);
  const normals = new Float64Array(shares.length * targets.length * 2);
  for (let configuration = 0; configuration < configurations; configuration++) {
    for (let i = scope.length - 1, rest = configuration; i >= 0; rest = Math.floor(rest / sizes[scope[i--]])) {
      states[scope[i]] = rest % sizes[scope[i]];
    }
    const rows = members.map((v) => {
      const node = network.nodes[v] as GaussianNode;
      return node.rows[node.parents.reduce((row, parent) => row * sizes[parent] + states[parent], 0)];
    });
    const logs = shares.subarray(configuration * choices, (configuration + 1) * choices);
    for (let choice = 0; choice < choices; choice++) {
      let rest = choice;
      const components = rows.map((row) => {
        const component = row[rest % row.length];
        rest = Math.floor(rest / row.length);
        return component;
      });
      const result = condition(components);
      const at = configuration * choices + choice;
      logs[choice] = components.reduce((sum, { weight }) => sum + Math.log(weight), result.logDensity);
      pointMasses[at] = result.pointMasses;
      for (const [t, v] of targets.entries()) {
        normals[2 * (t * shares.length + at)] = result.mean(v);
        normals[2 * (t * shares.length + at) + 1] = result.deviation(v);
      }
    }
    const peak = logs.reduce((a, b) => Math.max(a, b));
    const total = peak > -Infinity ? peak + Math.log(logs.reduce((sum, log) => sum + Math.exp(log - peak), 0)) : peak;
    logWeights[configuration] = total;
    logs.set(logs.map((log) => (total > -Infinity ? Math.exp(log - total) : 0)));
  }
  return { logWeights, shares, pointMasses, normals };
}

function integrate(context: Context, groups: readonly Group[], wanted: readonly number[]): Integrated {
  const solved = groups.map((group) => solveGroup(context, group));
  const mix: Integrated['mix'] = (posteriors) => {
    const found = new Map<number, Moments>();
    let pointCount = 0;
    groups.forEach(({ targets, choices }, g) => {
      const { shares, pointMasses, normals } = solved[g];
      const weights = shares.map((share, at) => share * posteriors[g][Math.floor(at / choices)]);
      pointCount += weights.reduce((sum, weight, at) => sum + weight * pointMasses[at], 0);
      targets.forEach((v, t) => {
        const mixture: Normal[] = [];
        weights.forEach((weight, at) => {
          const place = 2 * (t * weights.length + at);
          if (weight > NEGLIGIBLE) mixture.push({ weight, mean: normals[place], deviation: normals[place + 1] });
        });
        found.set(v, momentsOf(mixture));
      });
    });
    const point = (v: number): Moments =>
      momentsOf([{ weight: 1, mean: context.values.get(v) as number, deviation: 0 }]);
    const moments = new Map(wanted.map((v) => [v, found.get(v) ?? point(v)]));
    return { moments, logCorrection: -POINT_MASS_LOG * Math.round(pointCount) };
  };
  return { logWeights: solved.map(({ logWeights }) => logWeights), mix };
}

/** Refuses a network in which a discrete variable that matters depends on a hidden continuous one. */
export function discretePart(network: Network, problem: Problem): DiscretePart {
  const { variables } = network;
  const { findings, targets, joint } = problem;
  const values = knownValues(network, findings);
  const relevant = ancestors(network, [...findings.keys(), ...targets, ...joint]);
  const kept = network.order.filter((v) => relevant[v]);
  const nodes = network.nodes.map((node, v) => {
    if (
      !relevant[v] ||
      node.type === 'gaussian' ||
      node.type === 'table' ||
      node.type === 'noisy-max' ||
      node.type === 'deterministic'
    )
      return node;
    const hidden = node.inputs.find((input) => !values.has(input));
    if (hidden !== undefined)
      refuse(`${variables[v].name} depends on ${variables[hidden].name}, which is continuous and not observed`);
    return tabulate(
      network,
      v,
      node.inputs.map((input) => values.get(input) as number),
    );
  });
  const sizes = variables.map((variable) => variable.states.length);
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
