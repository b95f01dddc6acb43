import type { Findings } from '../model/problem.ts';
import type { Factor, Network, StaticModel } from '../model/types.ts';
import { absenceFactors, deterministicLinks, type Link, noisyMaxLinks } from './decompose.ts';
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

/** The variables of a model with parents first, or those of them that are marked. */
export function variablesInOrder(model: StaticModel, marked?: Uint8Array): readonly number[] {
  if (model.kind === 'field') return model.variables.map((_, v) => v);
  return marked ? model.order.filter((v) => marked[v]) : model.order;
}

function networkFactors(network: Network, findings: Findings, kept: readonly number[], sizes: number[]) {
  const factors: Factor[] = [];
  const place = new Map(kept.map((v, i) => [v, i]));
  const auxiliaries = new Map<number, number[]>();
  const addChain = (child: number, links: readonly Link[]): void => {
    let before: number[] = [];
    links.forEach(({ parent, size, values }, i) => {
      const after = i === links.length - 1 ? child : sizes.push(size) - 1;
      factors.push({ scope: [...before, parent, after], values });
      if (!auxiliaries.has(parent)) auxiliaries.set(parent, []);
      auxiliaries.get(parent)?.push(...before);
      before = [after];
    });
  };
  for (const v of kept) {
    const node = network.nodes[v];
    const { parents } = node;
    const finding = findings.get(v);
    const placeOf = (position: number): number => place.get(parents[position]) ?? 0;
    const turns = (): number[] => parents.map((_, i) => i).sort((a, b) => placeOf(a) - placeOf(b));
    if (node.type === 'table') factors.push({ scope: [...parents, v], values: node.probabilities });
    else if (node.type === 'deterministic') {
      addChain(v, deterministicLinks(node, turns(), sizes[v], network.variables[v].name));
    } else if (node.type === 'noisy-max') {
      if (parents.length === 0) factors.push({ scope: [v], values: node.leak });
      else if (finding?.type === 'state' && finding.state === node.ranking[0]) {
        for (const factor of absenceFactors(node)) factors.push(factor);
      } else addChain(v, noisyMaxLinks(node, turns()));
    }
  }
  return { factors, logScale: 0, variables: kept.flatMap((v) => [...(auxiliaries.get(v) ?? []), v]) };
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
  const sizes = model.variables.map((variable) => variable.states.length);
  const { factors, logScale, variables } =
    model.kind === 'field'
      ? { factors: [...model.factors], logScale: model.logScale, variables: kept }
      : networkFactors(model, findings, kept, sizes);
  const domains = sizes.map((): number[] | undefined => undefined);
  for (const [v, finding] of findings) {
    if (finding.type === 'state') domains[v] = [finding.state];
    if (finding.type === 'likelihood') factors.push({ scope: [v], values: Float64Array.from(finding.weights) });
  }
  return { sizes, factors, logScale, variables: variables.filter((v) => sizes[v] > 0), domains };
}
