import { linearAt } from '../model/density.ts';
import type { Findings } from '../model/problem.ts';
import type { GaussianComponent, Linear, Network, Node, Variable } from '../model/types.ts';

/** Kernels hold a continuous variable as (value − centre) / scale, so that float32 resolves what matters. */
export interface Frame {
  readonly centres: Float64Array;
  readonly scales: Float64Array;
}

/** Where a pilot run found some variables' posteriors to lie. */
export type Centres = ReadonlyMap<number, number>;

/** The probability of each configuration, as if the parents were independent. */
function configurationWeights(parents: readonly number[], marginals: readonly number[][]): number[] {
  return parents.reduce((weights, parent) => weights.flatMap((w) => marginals[parent].map((p) => w * p)), [1]);
}

function roughMarginal(node: Node, states: number, marginals: readonly number[][]): number[] {
  if (node.type !== 'table') return Array(states).fill(1 / states);
  const marginal = Array(states).fill(0);
  configurationWeights(node.parents, marginals).forEach((weight, row) => {
    for (let k = 0; k < states; k++) marginal[k] += weight * node.probabilities[row * states + k];
  });
  return marginal;
}

/** Centres each variable at its observed value, or else near its mean given the findings above it. */
export function frameOf(network: Network, findings: Findings, found: Centres = new Map()): Frame {
  const centres = new Float64Array(network.nodes.length);
  const scales = new Float64Array(network.nodes.length).fill(1);
  const marginals: number[][] = [];
  for (const v of network.nodes.some((node) => node.type === 'gaussian') ? network.order : []) {
    const node = network.nodes[v];
    const finding = findings.get(v);
    if (node.type !== 'gaussian') {
      const { states } = network.variables[v];
      const observed = finding?.type === 'state' && states.map((_, k) => Number(k === finding.state));
      marginals[v] = observed || roughMarginal(node, states.length, marginals);
      continue;
    }
    const weights = configurationWeights(node.parents, marginals);
    const average = (of: (component: GaussianComponent) => number): number =>
      node.rows.reduce((sum, row, i) => row.reduce((s, each) => s + weights[i] * each.weight * of(each), sum), 0);
    const meanOf = (linear: Linear): number => linearAt(linear, node.inputs, centres);
    const mean = average(meanOf);
    const variance = average((each) =>
      node.inputs.reduce(
        (sum, input, j) =>
          sum + (findings.get(input)?.type === 'value' ? 0 : each.coefficients[j] * scales[input]) ** 2,
        (meanOf(each) - mean) ** 2 + each.deviation ** 2,
      ),
    );
    scales[v] = Math.sqrt(variance) || 1;
    centres[v] = found.get(v) ?? mean;
    if (finding?.type === 'value') centres[v] = finding.value;
    if (finding?.type === 'interval') centres[v] = Math.min(finding.high, Math.max(finding.low, centres[v]));
  }
  return { centres, scales };
}

/** The rounding that a variable's inputs bring into it, in its frame. It shows when their terms cancel. */
export function grainOf({ nodes }: Network, { scales }: Frame, v: number): number {
  const node = nodes[v];
  if (node.type !== 'gaussian' || node.inputs.length < 2) return 0;
  const sizeOf = ([{ coefficients }]: readonly Linear[]): number =>
    node.inputs.reduce((sum, input, j) => sum + Math.abs(coefficients[j]) * scales[input], 0);
  return 2 ** -24 * Math.min(1, node.rows.reduce((most, row) => Math.max(most, sizeOf(row)), 0) / scales[v]);
}

/** A linear function of the inputs as the kernels hold them. */
export function framed(linear: Linear, inputs: readonly number[], { centres, scales }: Frame): Linear {
  return {
    intercept: linearAt(linear, inputs, centres),
    coefficients: inputs.map((input, j) => linear.coefficients[j] * scales[input]),
  };
}

/** The same network with each mixture's component as a discrete variable of its own, after all the others. */
export function withoutMixtures(network: Network): Network {
  const variables: Variable[] = [...network.variables];
  const nodes = [...network.nodes];
  const order = network.order.flatMap((v) => {
    const node = nodes[v];
    if (node.type !== 'gaussian' || node.rows[0].length === 1) return [v];
    const components = node.rows.flat();
    const probabilities = Float64Array.from(components, ({ weight }) => weight);
    const component = nodes.push({ type: 'table', parents: node.parents, inputs: [], probabilities }) - 1;
    variables.push({ name: `the component of ${variables[v].name}`, states: node.rows[0].map((_, k) => `${k}`) });
    const rows = components.map((each) => [{ ...each, weight: 1 }]);
    nodes[v] = { ...node, parents: [...node.parents, component], rows };
    return [component, v];
  });
  return nodes.length === network.nodes.length ? network : { ...network, variables, nodes, order };
}
