import { tableOf } from '../model/density.ts';
import type { Linear, Network, Node, TableNode } from '../model/types.ts';

/** The most entries of the tables that are written out for one job. */
export const MAX_TABULATED = 2 ** 22;

/** The same function with its inputs fixed at `values`. */
export function fixedLinear({ intercept, coefficients }: Linear, values: readonly number[]): Linear {
  return { intercept: coefficients.reduce((sum, c, j) => sum + c * values[j], intercept), coefficients: [] };
}

function withInputs(node: Node, values: readonly number[]): Node {
  const fix = (linear: Linear): Linear => fixedLinear(linear, values);
  if (node.type === 'softmax') return { ...node, inputs: [], rows: node.rows.map((row) => row.map(fix)) };
  return node.type === 'probit' || node.type === 'logit' ? { ...node, inputs: [], rows: node.rows.map(fix) } : node;
}

/** A discrete variable's node as a full table, with its continuous inputs fixed at `values`. */
export function tabulate({ nodes, variables }: Network, v: number, values: readonly number[] = []): TableNode {
  const probabilities = tableOf(variables, withInputs(nodes[v], values), v);
  return { type: 'table', parents: nodes[v].parents, inputs: [], probabilities };
}
