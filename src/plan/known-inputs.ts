/** Folds continuous variables whose values are known into the intercepts of their children. */
import type { Findings } from '../model/problem.ts';
import type { Linear, Network, Node } from '../model/types.ts';

function withValues(node: Node, values: ReadonlyMap<number, number>): Node {
  if (!('rows' in node) || !node.inputs.some((input) => values.has(input))) return node;
  const folded = (linear: Linear): Linear => ({
    ...linear,
    intercept: node.inputs.reduce((sum, u, j) => sum + linear.coefficients[j] * (values.get(u) ?? 0), linear.intercept),
    coefficients: linear.coefficients.filter((_, j) => !values.has(node.inputs[j])),
  });
  const rows = node.rows.map((row) => ('intercept' in row ? folded(row) : row.map(folded)));
  return { ...node, inputs: node.inputs.filter((input) => !values.has(input)), rows } as Node;
}

/**
 * The same network with the continuous variables whose values are known, since they are observed, set or constant,
 * moved into their children's intercepts. Mixtures must be split first.
 */
export function withoutKnownInputs(network: Network, findings: Findings): Network {
  const values = new Map<number, number>();
  const nodes = [...network.nodes];
  for (const v of network.order) {
    const node = withValues(nodes[v], values);
    const finding = findings.get(v);
    nodes[v] = node;
    if (finding?.type === 'value') values.set(v, finding.value);
    else if (node.type === 'gaussian' && node.inputs.length === 0 && node.rows.length === 1) {
      const [[{ intercept, deviation }]] = node.rows;
      if (deviation === 0) values.set(v, intercept);
    }
  }
  return values.size === 0 ? network : { ...network, nodes };
}
