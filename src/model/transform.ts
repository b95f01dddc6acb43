/** Interventions: Pearl's do-operator. */
import { InputError } from './errors.ts';
import type { Finding, Findings } from './problem.ts';
import type { Network, Node, Variable } from './types.ts';

function constantNode({ name, states }: Variable, finding: Finding): Node {
  if (finding.type === 'state') {
    const probabilities = Float64Array.from(states, (_, state) => Number(state === finding.state));
    return { type: 'table', parents: [], inputs: [], probabilities };
  }
  if (finding.type !== 'value') throw new InputError(`an intervention sets ${name} to one state or one number`);
  const point = { weight: 1, intercept: finding.value, coefficients: [], deviation: 0 };
  return { type: 'gaussian', parents: [], inputs: [], rows: [[point]] };
}

/** The network in which the given variables are set from outside: they are constant, and have no parents. */
export function intervene(network: Network, findings: Findings): Network {
  if (findings.size === 0) return network;
  const nodes = [...network.nodes];
  for (const [v, finding] of findings) nodes[v] = constantNode(network.variables[v], finding);
  return { ...network, nodes };
}
