import { type Reduced, reduceProblem } from '../factors/reduce.ts';
import { ancestors } from '../model/graph.ts';
import type { Finding, Problem } from '../model/problem.ts';
import type { Network, Node } from '../model/types.ts';
import { type Centres, type Frame, frameOf, withoutMixtures } from './frame.ts';
import { withoutKnownInputs } from './known-inputs.ts';
import { type Likelihoods, likelihoodsOf } from './likelihoods.ts';
import { NodeSteps } from './nodes/node-steps.ts';
import { Script } from './steps/program.ts';

/** A problem, sorted into the parts that the plans treat differently. Each list has parents first. */
export interface Subject {
  readonly problem: Problem;
  /** The network with its mixtures split and its known inputs folded in; none for a field. */
  readonly network?: Network;
  readonly frame: Frame;
  /** The variables with a finding at or below them. */
  readonly relevant: readonly number[];
  /** The other variables that a target depends on. They are drawn forward, after the weight is known. */
  readonly barren: readonly number[];
  readonly likelihoods: Likelihoods;
  /** The other relevant nodes that involve a continuous variable, and so are no factors. */
  readonly hybrid: readonly number[];
  /** The rest of the relevant nodes, as factors; all but the remainders of the likelihoods. */
  reduced(): Reduced;
}

function isHybrid({ type }: Node): boolean {
  return type !== 'table' && type !== 'noisy-max' && type !== 'deterministic';
}

/** Keeps the discrete variables of hybrid nodes in the reduced problem, by a finding that says nothing. */
function reduceDiscrete(
  network: Network,
  { findings }: Problem,
  hybrid: readonly number[],
  likelihoods: Likelihoods,
): Reduced {
  const discrete = new Map<number, Finding>([...findings].filter(([v]) => network.nodes[v].type !== 'gaussian'));
  for (const v of hybrid.flatMap((child) => [...network.nodes[child].parents, child])) {
    const weights = network.variables[v].states.map(() => 1);
    if (weights.length > 0 && !discrete.has(v)) discrete.set(v, { type: 'likelihood', weights });
  }
  const reduced = reduceProblem({ model: network, findings: discrete });
  const factors = [...reduced.factors, ...likelihoods.factors];
  return { ...reduced, factors, logScale: reduced.logScale + likelihoods.logScale };
}

/** @param needed variables that must be drawn although no target depends on them */
export function subjectOf(problem: Problem, centres?: Centres, needed: readonly number[] = []): Subject {
  const { model, findings, targets, joint } = problem;
  let reduced: Reduced | undefined;
  if (model.kind === 'field') {
    const frame = { centres: new Float64Array(), scales: new Float64Array() };
    const relevant = [...model.variables.keys()];
    const likelihoods = { variables: new Set<number>(), logScale: 0, factors: [], remainders: [] };
    return {
      problem,
      frame,
      relevant,
      barren: [],
      likelihoods,
      hybrid: [],
      reduced: () => (reduced ??= reduceProblem(problem)),
    };
  }
  const network = withoutKnownInputs(withoutMixtures(model), findings);
  const isRelevant = ancestors(network, findings.keys());
  const isNeeded = ancestors(network, [...targets, ...joint, ...needed]);
  const relevant = network.order.filter((v) => isRelevant[v]);
  const hybrid = relevant.filter((v) => isHybrid(network.nodes[v]));
  const likelihoods = likelihoodsOf(network, findings);
  return {
    problem,
    network,
    frame: frameOf(network, findings, centres),
    relevant,
    barren: network.order.filter((v) => isNeeded[v] && !isRelevant[v]),
    likelihoods,
    hybrid: hybrid.filter((v) => !likelihoods.variables.has(v)),
    reduced: () => (reduced ??= reduceDiscrete(network, problem, hybrid, likelihoods)),
  };
}

/** A fresh script for a subject, with the auxiliary variables of its reduced form or without. */
export function nodeStepsOf(subject: Subject, withAuxiliaries: boolean): NodeSteps {
  const { problem, network, frame } = subject;
  const sizes = withAuxiliaries
    ? subject.reduced().sizes
    : (network as Network).variables.map(({ states }) => states.length);
  return new NodeSteps(new Script(sizes, problem.findings), network?.nodes ?? [], problem.findings, frame);
}
