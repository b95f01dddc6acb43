/** The most probable explanation (MPE), by max-product on a junction tree. */
import { entryOf, tableSize } from '../factors/loops.ts';
import { MAX_TABULATED, tabulate } from '../factors/tables.ts';
import { NoAnswerError } from '../model/errors.ts';
import { variablesInOrder } from '../model/graph.ts';
import { type ObservedModel, observedValue } from '../model/problem.ts';
import { isContinuous, type Network, stateCounts } from '../model/types.ts';
import { type DiscretePart, discretePart, isHybrid } from './hybrid.ts';
import { junctionTree } from './junction-tree.ts';
import { maximise } from './propagate.ts';
import { costOf, MAX_COST } from './solve.ts';
import { pruneModel } from './tree-plans.ts';

interface MostProbable {
  /** The state of every discrete variable, observed ones included. */
  readonly states: Map<number, number>;
  /** Of the assignment together with the evidence, likelihoods included. For a field it is not divided by Z. */
  readonly logProbability: number;
}

const tooLargeError = (): NoAnswerError =>
  new NoAnswerError('the most probable assignment is too large a problem for an exact method; use --method anneal');

/** The auxiliary variables of a noisy-max chain have to be summed, not maximised, so such a node becomes a table. */
function withoutNoisyChains(network: Network, { findings }: ObservedModel): Network {
  const sizes = stateCounts(network);
  let entries = 0;
  const chained = network.nodes.map((node, v) => {
    if (node.type !== 'noisy-max' || observedValue(findings, v) === node.ranking[0]) return false;
    entries += tableSize([...node.parents, v], sizes);
    return true;
  });
  if (entries > MAX_TABULATED) throw tooLargeError();
  return { ...network, nodes: network.nodes.map((node, v) => (chained[v] ? tabulate(network, v) : node)) };
}

/** Observed continuous variables as weights on their discrete parents; undefined for a discrete model. */
function observedPart({ model, findings }: ObservedModel): DiscretePart | undefined {
  const hidden = model.variables.find((variable, v) => isContinuous(variable) && findings.get(v)?.type !== 'value');
  if (hidden) throw new NoAnswerError(`${hidden.name} is continuous; the most probable assignment needs it observed`);
  if (model.kind === 'field' || !isHybrid(model)) return undefined;
  return discretePart(model, { model, findings, targets: model.order, joint: [] });
}

function plan(problem: ObservedModel): { cost: number; run(): MostProbable } {
  const part = observedPart(problem);
  const { model: given, findings } = part ?? problem;
  const scopes = part?.scopes ?? [];
  const model = given.kind === 'network' ? withoutNoisyChains(given, problem) : given;
  const { sizes, domains, graph, logScale, potentials } = pruneModel(
    { model, findings },
    variablesInOrder(model),
    scopes,
  );
  const tree = junctionTree(graph);
  const run = (): MostProbable => {
    const integrated = part?.integrate();
    const { logBest, states } = maximise(tree, potentials(integrated?.logWeights ?? []));
    const original = model.variables.map((_, v) => domains[v]?.[states[v]] ?? states[v]);
    const certain = scopes.map((scope) => {
      const posterior = new Float64Array(tableSize(scope, sizes));
      posterior[entryOf(scope, sizes, original)] = 1;
      return posterior;
    });
    const logProbability = logScale + logBest + (integrated?.mix(certain).logCorrection ?? 0);
    return { states: new Map(original.entries()), logProbability };
  };
  return { cost: tree.cost + (part?.cost ?? 0), run };
}

/** The estimated multiply-adds of `mostProbable`; infinite where it does not apply or does not fit. */
export function mostProbableCost(problem: ObservedModel): number {
  return costOf(() => plan(problem));
}

/** The most probable assignment of all variables given the findings. */
export function mostProbable(problem: ObservedModel): MostProbable {
  const { cost, run } = plan(problem);
  if (cost > MAX_COST) throw tooLargeError();
  return run();
}
