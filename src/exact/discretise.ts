/**
 * Replaces continuous variables by bins, parents first. A bin of a parent stands for the prior mean and variance of the
 * values in it. So each row of a Gaussian child is again a mixture of normals, and is integrated over the child's bins.
 */

import { tableSize } from '../factors/loops.ts';
import { tabulate } from '../factors/tables.ts';
import { normalCdf, normalDensity } from '../math/normal.ts';
import { intervalNames } from '../model/bins.ts';
import { entryBudget } from '../model/limits.ts';
import { configurationCount, configurationStates } from '../model/rows.ts';
import { allParents, type GaussianComponent, type Network, stateCounts, tableNode } from '../model/types.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import { binMasses, type Mixture, type MixtureComponent, massBelow, meanOf, quantile, TAIL_MASS } from './mixture.ts';
import { exactCost, solveExact } from './solve.ts';

export interface DiscretiseOptions {
  /** For each continuous variable. The default is 8. */
  readonly bins?: number;
  /** Bins of equal prior probability (the default), or of equal width with the outer two open. */
  readonly by?: 'width' | 'mass';
}

/** Of the values in one bin, under the prior. */
interface BinMoments {
  readonly mean: number;
  readonly variance: number;
}

const DISCRETISE_OPTIONS: OptionChecks<DiscretiseOptions> = {
  bins: option.integer('bins', 2, 1000),
  by: option.choice('way to place bins', ['width', 'mass']),
};

/** If the joint prior of a node's parents costs more than this, its edges are placed as if they were independent. */
const MAX_JOINT_COST = 1e8;
/** A longer mixture is thinned to about this many components. */
const MAX_COMPONENTS = 2000;

/** A row of a Gaussian node, with each continuous parent replaced by a normal with the moments of its bin. */
function mixtureAt(row: readonly GaussianComponent[], inputs: readonly BinMoments[]): Mixture {
  return row.map(({ weight, intercept, coefficients, deviation }) => {
    const mean = coefficients.reduce((sum, c, j) => sum + c * inputs[j].mean, intercept);
    const inherited = coefficients.reduce((sum, c, j) => sum + c * c * inputs[j].variance, 0);
    return { weight, mean, deviation: Math.sqrt(deviation ** 2 + inherited) };
  });
}

/** A node's table, averaged over sigma points: two for each input, which match the bins' means and variances. */
function averageTable(network: Network, v: number, inputs: readonly BinMoments[]): Float64Array {
  const means = inputs.map((input) => input.mean);
  const points = inputs.flatMap(({ mean, variance }, j) =>
    [-1, 1].map((side) => means.with(j, mean + side * Math.sqrt(inputs.length * variance))),
  );
  const tables = (points.length > 0 ? points : [means]).map((point) => tabulate(network, v, point).probabilities);
  return tables[0].map((_, i) => tables.reduce((sum, table) => sum + table[i], 0) / tables.length);
}

/** Systematic resampling in order of the means. */
function thinned(parts: MixtureComponent[]): Mixture {
  if (parts.length <= MAX_COMPONENTS) return parts;
  let mass = 0;
  return parts
    .sort((a, b) => a.mean - b.mean)
    .flatMap((part) => {
      const before = Math.round(mass);
      mass += part.weight * MAX_COMPONENTS;
      return Math.round(mass) > before ? [{ ...part, weight: (Math.round(mass) - before) / MAX_COMPONENTS }] : [];
    });
}

function edgesOf(prior: Mixture, { bins, by }: Required<DiscretiseOptions>): number[] {
  const [low, high] = [quantile(prior, TAIL_MASS), quantile(prior, 1 - TAIL_MASS)];
  const edge = (share: number): number => (by === 'width' ? low + share * (high - low) : quantile(prior, share));
  return [...new Set(Array.from({ length: bins - 1 }, (_, i) => edge((i + 1) / bins)))];
}

/** Rounds to the fewest digits that move no edge by more than a thousandth of the narrowest bin. */
function roundedEdges(edges: readonly number[], deviation: number): number[] {
  const gap = edges.slice(1).reduce((min, edge, i) => Math.min(min, edge - edges[i]), deviation);
  for (let digits = 1; digits < 17; digits++) {
    const short = edges.map((edge) => (Math.abs(edge) < gap / 1000 ? 0 : Number(edge.toPrecision(digits))));
    if (short.every((edge, i) => Math.abs(edge - edges[i]) <= gap / 1000)) return short;
  }
  return [...edges];
}

/** The mean and variance of a mixture between two edges, from the moments of truncated normals. */
function momentsBetween(prior: Mixture, low: number, high: number): BinMoments {
  const origin = [low, high, meanOf(prior)].find(Number.isFinite) as number;
  let [mass, first, second] = [0, 0, 0];
  for (const { weight, mean, deviation } of prior) {
    const standard = (edge: number): number =>
      Math.max(-40, Math.min(40, deviation > 0 ? (edge - mean) / deviation : edge > mean ? 40 : -40));
    const [a, b, shift] = [standard(low), standard(high), mean - origin];
    const inside = normalCdf(b) - normalCdf(a);
    const tilt = deviation * (normalDensity(a) - normalDensity(b));
    const square = deviation ** 2 * (inside + a * normalDensity(a) - b * normalDensity(b));
    mass += weight * inside;
    first += weight * (shift * inside + tilt);
    second += weight * (shift * shift * inside + 2 * shift * tilt + square);
  }
  if (mass < 1e-12) return { mean: Number.isFinite(high - low) ? (low + high) / 2 : origin, variance: 0 };
  return { mean: origin + first / mass, variance: Math.max(0, second / mass - (first / mass) ** 2) };
}

interface BinnedNode {
  readonly states: string[];
  readonly moments: BinMoments[];
  readonly probabilities: number[];
}

/** Places the bins of a Gaussian node, given the prior probability of each of its rows, and integrates the rows. */
function binRows(
  rows: readonly Mixture[],
  weights: ArrayLike<number>,
  options: Required<DiscretiseOptions>,
): BinnedNode {
  const parts = rows.flatMap((row, i) => row.map((part) => ({ ...part, weight: part.weight * weights[i] })));
  const prior = thinned(parts.filter((part) => part.weight > 0));
  const edges = roundedEdges(edgesOf(prior, options), quantile(prior, 0.84) - quantile(prior, 0.5));
  const bounds = [-Infinity, ...edges, Infinity];
  return {
    states: intervalNames(bounds),
    moments: bounds.slice(1).map((high, i) => momentsBetween(prior, bounds[i], high)),
    probabilities: rows.flatMap((row) => binMasses([0, ...edges.map((edge) => massBelow(row, edge)), 1])),
  };
}

/** The joint prior of some variables, which must be discrete, as must their ancestors. */
function jointPrior(model: Network, joint: readonly number[]): ArrayLike<number> {
  const problem = { model, findings: new Map(), targets: [], joint };
  if (joint.length === 0) return [1];
  if (exactCost(problem) <= MAX_JOINT_COST) return solveExact(problem, 'exact').posterior.joint ?? [];
  const { marginals } = solveExact({ ...problem, targets: joint, joint: [] }, 'exact').posterior;
  const times = (weights: number[], v: number): number[] =>
    weights.flatMap((w) => Array.from(marginals.get(v) ?? [], (p) => w * p));
  return joint.reduce(times, [1]);
}

/** A discrete network that approximates a continuous or hybrid one. Its new states have names such as `4.5..5.5`. */
export function discretise(network: Network, options: DiscretiseOptions = {}): Network {
  checkOptions('discretise', options, DISCRETISE_OPTIONS);
  const { bins = 8, by = 'mass' } = options;
  const variables = [...network.variables];
  const nodes = [...network.nodes];
  const binMoments: BinMoments[][] = [];
  const reserve = entryBudget();
  const converted = network.order.filter((v) => 'rows' in nodes[v]);
  const sizes = stateCounts(network).map((size) => size || bins);
  for (const v of converted) reserve(tableSize([v, ...allParents(nodes[v])], sizes), variables[v].name);
  for (const v of converted) {
    const node = nodes[v];
    const parents = allParents(node);
    const binned = node.inputs.map((input) => variables[input]);
    // Each old row becomes one new row for each configuration of the bins of the continuous parents.
    const inputBins = Array.from({ length: configurationCount(binned) }, (_, i) =>
      configurationStates(binned, i).map((bin, j) => binMoments[node.inputs[j]][bin]),
    );
    let probabilities: number[] = [];
    if (node.type === 'gaussian') {
      const rows = node.rows.flatMap((row) => inputBins.map((inputs) => mixtureAt(row, inputs)));
      const weights = jointPrior({ ...network, variables: [...variables], nodes: [...nodes] }, parents);
      const result = binRows(rows, weights, { bins, by });
      variables[v] = { ...variables[v], states: result.states };
      binMoments[v] = result.moments;
      probabilities = result.probabilities;
    } else {
      const tables = inputBins.map((inputs) => averageTable(network, v, inputs));
      for (let start = 0; start < tables[0].length; start += sizes[v]) {
        for (const table of tables) probabilities.push(...table.subarray(start, start + sizes[v]));
      }
    }
    nodes[v] = tableNode(parents, Float64Array.from(probabilities));
  }
  return { ...network, variables, nodes };
}
