/** The first stage of every plan: a problem's variables, sorted by the part that they play in sampling. */

import { type ReducedProblem, reduceProblem } from '../factors/reduce.ts';
import { tabulate } from '../factors/tables.ts';
import { ancestors } from '../model/graph.ts';
import type { Finding, Problem } from '../model/problem.ts';
import type { Network, Node } from '../model/types.ts';
import { stateCounts } from '../model/types.ts';
import { withoutKnownInputs } from './known-inputs.ts';
import { type Likelihoods, likelihoodsOf } from './likelihoods.ts';
import { withoutMixtures } from './mixtures.ts';
import { NodeSteps } from './nodes/node-steps.ts';
import { type PosteriorCentres, type Standardisation, standardise } from './standardise.ts';
import { ProgramBuilder } from './steps/builder.ts';

/** Each list of variables has parents first. */
export interface PreparedProblem {
  readonly problem: Problem;
  /** The network with its mixtures split and its known inputs folded in; none for a field. */
  readonly network?: Network;
  readonly standardisation: Standardisation;
  /** The variables with a finding at or below them. */
  readonly relevant: readonly number[];
  /** The other variables that a target depends on. They are drawn forward, after the weight is known. */
  readonly barren: readonly number[];
  readonly likelihoods: Likelihoods;
  /** The other relevant nodes that involve a continuous variable, and so cannot be written as factors. */
  readonly hybrid: readonly number[];
  /** The other relevant nodes and the likelihoods' factors, reduced by the evidence. It is worked out on first use. */
  reduced(): ReducedProblem;
}

/** The discrete variables of hybrid nodes must not be dropped as barren, so each gets a likelihood of all ones. */
export function reduceDiscrete(
  network: Network,
  { findings }: Problem,
  hybrid: readonly number[],
  likelihoods: Likelihoods,
): ReducedProblem {
  const discrete = new Map<number, Finding>([...findings].filter(([v]) => network.nodes[v].type !== 'gaussian'));
  for (const v of hybrid.flatMap((child) => [...network.nodes[child].parents, child])) {
    const weights = network.variables[v].states.map(() => 1);
    if (weights.length > 0 && !discrete.has(v)) discrete.set(v, { type: 'likelihood', weights });
  }
  const reduced = reduceProblem({ model: network, findings: discrete });
  const factors = [...reduced.factors, ...likelihoods.factors];
  return { ...reduced, factors, logScale: reduced.logScale + likelihoods.logScale };
}

/** A probit, logit or softmax with no hidden input is a table, which proposals and Gibbs blocks can take in. */
function withThresholdTables(network: Network, isRelevant: Uint8Array): Network {
  const isTable = (node: Node, v: number): boolean =>
    isRelevant[v] === 1 && 'rows' in node && node.type !== 'gaussian' && node.inputs.length === 0;
  if (!network.nodes.some(isTable)) return network;
  return { ...network, nodes: network.nodes.map((node, v) => (isTable(node, v) ? tabulate(network, v) : node)) };
}

/** @param needed variables that must be drawn although no target depends on them */
export function prepareProblem(problem: Problem, needed: readonly number[] = []): PreparedProblem {
  const { model, findings, targets, joint } = problem;
  let reduced: ReducedProblem | undefined;
  if (model.kind === 'field') {
    const standardisation = { centres: new Float64Array(), scales: new Float64Array() };
    const relevant = [...model.variables.keys()];
    const likelihoods = { variables: new Set<number>(), logScale: 0, factors: [] };
    const reduce = (): ReducedProblem => (reduced ??= reduceProblem(problem));
    return { problem, standardisation, relevant, barren: [], likelihoods, hybrid: [], reduced: reduce };
  }
  const folded = withoutKnownInputs(withoutMixtures(model), findings);
  const isRelevant = ancestors(folded, findings.keys());
  const network = withThresholdTables(folded, isRelevant);
  const isNeeded = ancestors(network, [...targets, ...joint, ...needed]);
  const relevant = network.order.filter((v) => isRelevant[v]);
  const hybrid = relevant.filter((v) => 'rows' in network.nodes[v]);
  const likelihoods = likelihoodsOf(network, findings);
  return {
    problem,
    network,
    standardisation: standardise(network, findings),
    relevant,
    barren: network.order.filter((v) => isNeeded[v] && !isRelevant[v]),
    likelihoods,
    hybrid: hybrid.filter((v) => !likelihoods.variables.has(v)),
    reduced: () => (reduced ??= reduceDiscrete(network, problem, hybrid, likelihoods)),
  };
}

/** The same problem, with some of its continuous variables centred elsewhere. */
export function recentred(prepared: PreparedProblem, centres: PosteriorCentres): PreparedProblem {
  const { network, problem } = prepared;
  return network ? { ...prepared, standardisation: standardise(network, problem.findings, centres) } : prepared;
}

/** Starts a program. A plan that uses `reduced` needs the auxiliary variables into which that splits wide nodes. */
export function nodeStepsOf(prepared: PreparedProblem, withAuxiliaries: boolean, reduced?: ReducedProblem): NodeSteps {
  const { problem, network, standardisation } = prepared;
  const sizes = withAuxiliaries ? (reduced ?? prepared.reduced()).sizes : stateCounts(network as Network);
  const builder = new ProgramBuilder(sizes, problem.findings);
  return new NodeSteps(builder, network?.nodes ?? [], problem.findings, standardisation);
}
