/** Interventions: Pearl's do-operator. */

import { InputError } from './errors.ts';
import type { Findings } from './problem.ts';
import { observedValue } from './problem.ts';
import type { Network, Node, Variable } from './types.ts';
import { tableNode } from './types.ts';

/** A node with no parents that always has one value: the index of a state, or a number. */
export function constantNode({ states }: Variable, value: number): Node {
  if (states.length > 0) return tableNode([], new Float64Array(states.length).fill(1, value, value + 1));
  const point = { weight: 1, intercept: value, coefficients: [], deviation: 0 };
  return { type: 'gaussian', parents: [], inputs: [], rows: [[point]] };
}

/** The network in which the given variables are set from outside: they are constant, and have no parents. */
export function intervene(network: Network, findings: Findings): Network {
  if (findings.size === 0) return network;
  const nodes = [...network.nodes];
  for (const v of findings.keys()) {
    const [variable, value] = [network.variables[v], observedValue(findings, v)];
    if (value === undefined) throw new InputError(`an intervention sets ${variable.name} to one state or one number`);
    nodes[v] = constantNode(variable, value);
  }
  return { ...network, nodes };
}
