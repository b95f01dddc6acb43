import { NoAnswerError } from '../model/errors.ts';
import type { Problem } from '../model/problem.ts';
import { isContinuous, type Network } from '../model/types.ts';
import { variablesInOrder } from './factor-graph.ts';
import { tableSize } from './loops.ts';
import { narrowed } from './passes.ts';
import { maximise } from './propagate.ts';
import { costOf, MOST_COST } from './solve.ts';
import { MOST_TABULATED, tabulate } from './tabulate.ts';
import { junctionTree } from './tree.ts';

export interface MostProbable {
  /** The state of every variable, observed ones included. */
  readonly states: Map<number, number>;
  /** Of the assignment together with the evidence, likelihoods included. For a field it is not divided by Z. */
  readonly logProbability: number;
}

type Observed = Pick<Problem, 'model' | 'findings'>;

const tooLarge = (): NoAnswerError =>
  new NoAnswerError('the most probable assignment is too large a problem for an exact method; use --method gibbs');

/** The auxiliary variables of a noisy-max chain have to be summed, not maximised, so such a node becomes a table. */
function withoutNoisyChains(network: Network, { findings }: Observed): Network {
  const sizes = network.variables.map((variable) => variable.states.length);
  let entries = 0;
  const chained = network.nodes.map((node, v) => {
    const finding = findings.get(v);
    if (node.type !== 'noisy-max' || (finding?.type === 'state' && finding.state === node.ranking[0])) return false;
    entries += tableSize([...node.parents, v], sizes);
    return true;
  });
  if (entries > MOST_TABULATED) throw tooLarge();
  return { ...network, nodes: network.nodes.map((node, v) => (chained[v] ? tabulate(network, v) : node)) };
}

function plan(problem: Observed): { cost: number; run(): MostProbable } {
  const continuous = problem.model.variables.find(isContinuous);
  if (continuous) {
    throw new NoAnswerError(`${continuous.name} is continuous; the most probable assignment needs a discrete model`);
  }
  const model = problem.model.kind === 'network' ? withoutNoisyChains(problem.model, problem) : problem.model;
  const { graph, domains, structure, potentials } = narrowed(model, problem.findings, variablesInOrder(model), []);
  const tree = junctionTree(structure);
  const run = (): MostProbable => {
    const { logBest, states } = maximise(tree, potentials());
    const original = model.variables.map((_, v): [number, number] => [v, domains[v]?.[states[v]] ?? states[v]]);
    return { states: new Map(original), logProbability: graph.logScale + logBest };
  };
  return { cost: tree.cost, run };
}

/** The estimated multiply-adds of `mostProbable`; infinite where it does not apply or does not fit. */
export function mostProbableCost(problem: Observed): number {
  return costOf(() => plan(problem));
}

/** The most probable assignment of all variables given the findings, by max-product on a junction tree. */
export function mostProbable(problem: Observed): MostProbable {
  const { cost, run } = plan(problem);
  if (cost > MOST_COST) throw tooLarge();
  return run();
}
