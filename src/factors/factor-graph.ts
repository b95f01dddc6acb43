/** A model and its findings as a product of discrete factors. */

import { type Findings, observedValue } from '../model/problem.ts';
import { type Factor, type Network, type Node, type StaticModel, stateCounts } from '../model/types.ts';
import { absenceFactors, type ChainFactor, deterministicChain, noisyMaxChain } from './decompose.ts';
import type { Hypergraph } from './greedy-ordering.ts';
import { ranksOf } from './ordering.ts';
import type { Domains } from './tables.ts';

/** Part of a model and its findings, as exp(logScale) times a product of factors. */
export interface FactorGraph {
  /** The number of states of each of the model's variables (0 if continuous), then of each auxiliary variable. */
  readonly sizes: readonly number[];
  readonly factors: readonly Factor[];
  readonly logScale: number;
  /**
   * The variables to sum over, parents first. An auxiliary variable comes just before the parent that its chain takes
   * in next, so that eliminating in this order holds only one variable of each chain at a time.
   */
  readonly variables: readonly number[];
}

export function hypergraphOf({ sizes, factors, variables }: FactorGraph): Hypergraph {
  return { sizes, scopes: factors.map(({ scope }) => scope), variables };
}

function networkFactors(network: Network, findings: Findings, kept: readonly number[]): FactorGraph {
  const sizes = stateCounts(network);
  const factors: Factor[] = [];
  const ranks = ranksOf(kept, sizes.length);
  const auxiliariesBefore = new Map<number, number[]>();
  const chainOrder = ({ parents }: Node): number[] =>
    parents.map((_, i) => i).sort((a, b) => ranks[parents[a]] - ranks[parents[b]]);
  const addChain = (child: number, chain: readonly ChainFactor[]): void => {
    let before: number[] = [];
    chain.forEach(({ parent, size, values }, i) => {
      const after = i === chain.length - 1 ? child : sizes.push(size) - 1;
      factors.push({ scope: [...before, parent, after], values });
      if (!auxiliariesBefore.has(parent)) auxiliariesBefore.set(parent, []);
      auxiliariesBefore.get(parent)?.push(...before);
      before = [after];
    });
  };
  for (const v of kept) {
    const node = network.nodes[v];
    if (node.type === 'table')
      factors.push({ scope: [...node.parents, v], values: node.probabilities, logs: node.logs });
    else if (node.type === 'deterministic') {
      addChain(v, deterministicChain(node, chainOrder(node), sizes[v], network.variables[v].name));
    } else if (node.type === 'noisy-max') {
      if (node.parents.length === 0) factors.push({ scope: [v], values: node.leak });
      else if (observedValue(findings, v) !== node.ranking[0]) addChain(v, noisyMaxChain(node, chainOrder(node)));
      else for (const factor of absenceFactors(node)) factors.push(factor);
    }
  }
  return { sizes, factors, logScale: 0, variables: kept.flatMap((v) => [...(auxiliariesBefore.get(v) ?? []), v]) };
}

/**
 * The factors of the `kept` variables (parents first) and of the likelihood findings, as the model has them, and the
 * domains that the state findings leave. Nodes that involve continuous variables give no factor.
 */
export function factorise(
  model: StaticModel,
  findings: Findings,
  kept: readonly number[],
): FactorGraph & { readonly domains: Domains } {
  const graph =
    model.kind === 'network'
      ? networkFactors(model, findings, kept)
      : { ...model, sizes: stateCounts(model), variables: kept };
  const { sizes, logScale, variables } = graph;
  const factors = [...graph.factors];
  const domains = sizes.map((): number[] | undefined => undefined);
  for (const [v, finding] of findings) {
    if (finding.type === 'state') domains[v] = [finding.state];
    if (finding.type === 'likelihood') factors.push({ scope: [v], values: Float64Array.from(finding.weights) });
  }
  return { sizes, factors, logScale, variables: variables.filter((v) => sizes[v] > 0), domains };
}
