/** Centres and scales for the continuous variables, worked out in float64 so that the kernels can use float32. */
import { memoised } from '../model/cache.ts';
import { linearAt } from '../model/density.ts';
import type { Findings } from '../model/problem.ts';
import type { GaussianComponent, Linear, Network, Node } from '../model/types.ts';

/** Kernels hold a continuous variable as (value − centre) / scale, so that float32 resolves what matters. */
export interface Standardisation {
  readonly centres: Float64Array;
  readonly scales: Float64Array;
}

/** The posterior means that a pilot run found, for the variables that lie far from their prior means. */
export type PosteriorCentres = ReadonlyMap<number, number>;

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
export function standardise(
  network: Network,
  findings: Findings,
  found: PosteriorCentres = new Map(),
): Standardisation {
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

/** The float32 rounding that a variable's inputs bring into it, in units of its scale. It matters when they cancel. */
export function inputRoundingOf({ nodes }: Network, { scales }: Standardisation, v: number): number {
  const node = nodes[v];
  if (node.type !== 'gaussian' || node.inputs.length < 2) return 0;
  const sizeOf = ([{ coefficients }]: readonly Linear[]): number =>
    node.inputs.reduce((sum, input, j) => sum + Math.abs(coefficients[j]) * scales[input], 0);
  return 2 ** -24 * Math.min(1, node.rows.reduce((most, row) => Math.max(most, sizeOf(row)), 0) / scales[v]);
}

/**
 * For each continuous variable, about how far the states of its discrete ancestors can move it: by the gap between the
 * means of its rows, or between three of their deviations.
 */
export const switchingReachOf = memoised(({ nodes, order }: Network): Float64Array => {
  // The ranges of each variable's mean and deviation, over all those states.
  const [lowest, highest, narrowest, widest] = [0, 1, 2, 3].map(() => new Float64Array(nodes.length));
  for (const v of order) {
    const node = nodes[v];
    if (node.type !== 'gaussian') continue;
    [lowest[v], highest[v], narrowest[v]] = [Infinity, -Infinity, Infinity];
    for (const [{ intercept, coefficients, deviation }] of node.rows) {
      const endOf = (ifPositive: Float64Array, ifNegative: Float64Array): number =>
        node.inputs.reduce(
          (sum, u, j) => sum + coefficients[j] * (coefficients[j] > 0 ? ifPositive : ifNegative)[u],
          intercept,
        );
      const spreadOf = (deviations: Float64Array): number =>
        node.inputs.reduce((spread, u, j) => Math.hypot(spread, coefficients[j] * deviations[u]), deviation);
      lowest[v] = Math.min(lowest[v], endOf(lowest, highest));
      highest[v] = Math.max(highest[v], endOf(highest, lowest));
      narrowest[v] = Math.min(narrowest[v], spreadOf(narrowest));
      widest[v] = Math.max(widest[v], spreadOf(widest));
    }
  }
  return highest.map((high, v) => high - lowest[v] + 3 * (widest[v] - narrowest[v]));
});

/** A linear function of the inputs as the kernels hold them. */
export function standardisedLinear(
  linear: Linear,
  inputs: readonly number[],
  { centres, scales }: Standardisation,
): Linear {
  return {
    intercept: linearAt(linear, inputs, centres),
    coefficients: inputs.map((input, j) => linear.coefficients[j] * scales[input]),
  };
}
