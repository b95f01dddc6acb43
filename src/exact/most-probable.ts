import { variablesInOrder } from '../factors/factor-graph.ts';
import { tableSize } from '../factors/loops.ts';
import { potentialOfLogs } from '../factors/potentials.ts';
import { restrict } from '../factors/tables.ts';
import { MAX_TABULATED, tabulate } from '../factors/tabulate.ts';
import { NoAnswerError } from '../model/errors.ts';
import type { Problem } from '../model/problem.ts';
import { isContinuous, type Network } from '../model/types.ts';
import { type DiscretePart, discretePart } from './hybrid.ts';
import { junctionTree } from './junction-tree.ts';
import { narrowed } from './passes.ts';
import { maximise } from './propagate.ts';
import { costOf, MAX_COST } from './solve.ts';

export interface MostProbable {
  /** The state of every discrete variable, observed ones included. */
  readonly states: Map<number, number>;
  /** Of the assignment together with the evidence, likelihoods included. For a field it is not divided by Z. */
  readonly logProbability: number;
}

type Observed = Pick<Problem, 'model' | 'findings'>;

const tooLarge = (): NoAnswerError =>
  new NoAnswerError('the most probable assignment is too large a problem for an exact method; use --method anneal');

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
  if (entries > MAX_TABULATED) throw tooLarge();
  return { ...network, nodes: network.nodes.map((node, v) => (chained[v] ? tabulate(network, v) : node)) };
}

/** Observed continuous variables as weights on their discrete parents; nothing for a discrete model. */
function observedPart({ model, findings }: Observed): DiscretePart | undefined {
  const open = model.variables.find((variable, v) => isContinuous(variable) && findings.get(v)?.type !== 'value');
  if (open) throw new NoAnswerError(`${open.name} is continuous; the most probable assignment needs it observed`);
  if (model.kind === 'field' || !model.nodes.some((node) => 'rows' in node)) return undefined;
  return discretePart(model, { model, findings, targets: model.order, joint: [] });
}

function plan(problem: Observed): { cost: number; run(): MostProbable } {
  const part = observedPart(problem);
  const { model: given, findings } = part ?? problem;
  const scopes = part?.scopes ?? [];
  const model = given.kind === 'network' ? withoutNoisyChains(given, problem) : given;
  const { graph, domains, structure, potentials } = narrowed(model, findings, variablesInOrder(model), scopes);
  const { sizes } = graph;
  const tree = junctionTree(structure);
  const run = (): MostProbable => {
    const integrated = part?.integrate();
    const weights = (integrated?.logWeights ?? []).map((values, i) =>
      potentialOfLogs(restrict({ scope: scopes[i], values }, sizes, domains).values),
    );
    const { logBest, states } = maximise(tree, potentials().concat(weights));
    const original = model.variables.map((_, v) => domains[v]?.[states[v]] ?? states[v]);
    const certain = scopes.map((scope) => {
      const posterior = new Float64Array(tableSize(scope, sizes));
      posterior[scope.reduce((row, v) => row * sizes[v] + original[v], 0)] = 1;
      return posterior;
    });
    const logProbability = graph.logScale + logBest + (integrated?.mix(certain).logCorrection ?? 0);
    return { states: new Map(original.entries()), logProbability };
  };
  return { cost: tree.cost + (part?.cost ?? 0), run };
}

/** The estimated multiply-adds of `mostProbable`; infinite where it does not apply or does not fit. */
export function mostProbableCost(problem: Observed): number {
  return costOf(() => plan(problem));
}

/** The most probable assignment of all variables given the findings, by max-product on a junction tree. */
export function mostProbable(problem: Observed): MostProbable {
  const { cost, run } = plan(problem);
  if (cost > MAX_COST) throw tooLarge();
  return run();
}
