/** The same distribution on another graph: as a Markov field, or as a network with its variables in another order. */

import { tableSize } from '../factors/loops.ts';
import { MAX_TABULATED, tabulate } from '../factors/tables.ts';
import { InputError } from '../model/errors.ts';
import { variableIndex } from '../model/evidence.ts';
import { reachable } from '../model/independence.ts';
import {
  type Field,
  isContinuous,
  type Network,
  type Schema,
  stateCounts,
  type TableNode,
  tableNode,
} from '../model/types.ts';
import { solveExact } from './solve.ts';

/** Reordering runs an exact query for each variable. */
const MAX_REORDERED = 1000;

function checkDiscrete({ variables }: Network, job: string): void {
  const continuous = variables.find(isContinuous);
  if (continuous)
    throw new InputError(`${job} needs a discrete network, but ${continuous.name} is continuous; discretise it first`);
}

/** The Markov field with the same distribution: one factor over each node and its parents. */
export function moralise<S extends Schema>(network: Network<S>): Field<S> {
  checkDiscrete(network, 'moralising');
  const factors = network.nodes.map(({ parents }, v) => ({
    scope: [...parents, v],
    values: tabulate(network, v).probabilities,
  }));
  return { kind: 'field', name: network.name, variables: network.variables, factors, logScale: 0 };
}

function completeOrder(network: Network, names: readonly string[]): number[] {
  const order = names.map((name) => variableIndex(network, name));
  const twice = order.find((v, i) => order.indexOf(v) !== i);
  if (twice !== undefined) throw new InputError(`the order has ${network.variables[twice].name} twice`);
  const missing = network.variables.find((_, v) => !order.includes(v));
  if (missing) throw new InputError(`the order must list every variable, and ${missing.name} is missing`);
  return order;
}

/** A row whose parents cannot occur together is uniform. */
function conditionalTable(network: Network, parents: number[], v: number): TableNode {
  const problem = { model: network, findings: new Map(), targets: [], joint: [...parents, v] };
  const probabilities = Float64Array.from(solveExact(problem, 'exact').posterior.joint ?? []);
  const size = network.variables[v].states.length;
  for (let start = 0; start < probabilities.length; start += size) {
    const row = probabilities.subarray(start, start + size);
    const total = row.reduce((a, b) => a + b);
    row.set(row.map((joint) => (total > 0 ? joint / total : 1 / size)));
  }
  return tableNode(parents, probabilities);
}

/**
 * The network that results from adding the variables in another order. Each gets as parents the fewest earlier ones
 * that d-separate it from the rest of the earlier ones, and the joint distribution stays the same.
 */
export function reorder<S extends Schema>(network: Network<S>, names: readonly (keyof S & string)[]): Network<S> {
  checkDiscrete(network, 'rebuilding in another order');
  if (network.variables.length > MAX_REORDERED) {
    throw new InputError(`only a network of up to ${MAX_REORDERED} variables can be rebuilt in another order`);
  }
  const order = completeOrder(network, names);
  const sizes = stateCounts(network);
  const parents = new Array<number[]>(order.length);
  let entries = 0;
  order.forEach((v, i) => {
    const earlier = order.slice(0, i);
    const reached = reachable(network, [v], earlier);
    parents[v] = earlier.filter((u) => reached.has(u));
    entries += tableSize([...parents[v], v], sizes);
    if (entries <= MAX_TABULATED) return;
    const { name } = network.variables[v];
    throw new InputError(
      `in this order ${name} needs ${parents[v].length} parents, and the tables pass ${MAX_TABULATED} entries`,
    );
  });
  return { ...network, order, nodes: parents.map((list, v) => conditionalTable(network, list, v)) };
}
