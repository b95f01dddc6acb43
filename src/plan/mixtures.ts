/** Rewrites mixtures of Gaussians, so that the kernels need only single ones. */

import type { Network, Variable } from '../model/types.ts';
import { tableNode } from '../model/types.ts';

/** The same network with each mixture's component as a discrete variable of its own, after all the others. */
export function withoutMixtures(network: Network): Network {
  const variables: Variable[] = [...network.variables];
  const nodes = [...network.nodes];
  const order = network.order.flatMap((v) => {
    const node = nodes[v];
    if (node.type !== 'gaussian' || node.rows[0].length === 1) return [v];
    const components = node.rows.flat();
    const probabilities = Float64Array.from(components, ({ weight }) => weight);
    const component = nodes.push(tableNode(node.parents, probabilities)) - 1;
    variables.push({ name: `the component of ${variables[v].name}`, states: node.rows[0].map((_, k) => `${k}`) });
    const rows = components.map((each) => [{ ...each, weight: 1 }]);
    nodes[v] = { ...node, parents: [...node.parents, component], rows };
    return [component, v];
  });
  return nodes.length === network.nodes.length ? network : { ...network, variables, nodes, order };
}
