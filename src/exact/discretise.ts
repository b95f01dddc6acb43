/**
 * Continuous variables become ranges. Nodes are visited parents first. Each bin of an input stands for the mean and
 * variance of the values in it, so a child's row is again a normal distribution, to be cut at the child's own edges.
 */

import { fixedLinear, tabulate } from '../factors/tabulate.ts';
import { LOG_ROOT_TWO_PI, normalCdf } from '../math/normal.ts';
import { checkChoice, checkInteger } from '../model/checks.ts';
import { entryBudget } from '../model/limits.ts';
import { configurationCount, configurationStates } from '../model/rows.ts';
import {
  allParents,
  type GaussianNode,
  type Network,
  type Node,
  type SoftmaxNode,
  type ThresholdNode,
  type Variable,
} from '../model/types.ts';
import { type Mixture, massBelow, meanOf, type Normal, quantile, TAIL } from './mixture.ts';
import { exactCost, solveExact } from './solve.ts';

export interface DiscretiseOptions {
  /** For each continuous variable. The default is 8. */
  readonly bins?: number;
  /** Bins of equal prior probability (the default), or of equal width with the outer two open. */
  readonly by?: 'width' | 'mass';
}

/** The values in one bin. */
interface Spread {
  readonly mean: number;
  readonly variance: number;
}

/** One row of the new table: the row of the old node, and the bins of its inputs. */
interface Setting {
  readonly row: number;
  readonly inputs: readonly Spread[];
}

const MAX_BINS = 1000;
/** Beyond this cost the parents of a node count as independent in placing its edges. The rows do not depend on that. */
const MAX_JOINT_COST = 1e8;
/** A longer mixture is thinned to about this many parts. */
const MAX_PARTS = 2000;

const normalDensity = (z: number): number => Math.exp(-0.5 * z * z - LOG_ROOT_TWO_PI);

function mixtureAt(node: GaussianNode, { row, inputs }: Setting): Normal[] {
  const means = inputs.map((input) => input.mean);
  return node.rows[row].map((component) => {
    const inherited = component.coefficients.reduce((sum, c, j) => sum + c * c * inputs[j].variance, 0);
    const deviation = Math.sqrt(component.deviation ** 2 + inherited);
    return { weight: component.weight, mean: fixedLinear(component, means).intercept, deviation };
  });
}

/** Averages over two points for each input, which together have the bins' means and variances. */
function responseAt(network: Network, v: number, inputs: readonly Spread[]): Float64Array {
  const means = inputs.map((input) => input.mean);
  const points = inputs.flatMap(({ mean, variance }, j) =>
    [-1, 1].map((side) => means.with(j, mean + side * Math.sqrt(inputs.length * variance))),
  );
  const tables = (points.length > 0 ? points : [means]).map((point) => tabulate(network, v, point).probabilities);
  return tables[0].map((_, i) => tables.reduce((sum, table) => sum + table[i], 0) / tables.length);
}

/** Systematic resampling in order of the means. */
function thinned(parts: Normal[]): Mixture {
  if (parts.length <= MAX_PARTS) return parts;
  let mass = 0;
  return parts
    .sort((a, b) => a.mean - b.mean)
    .flatMap((part) => {
      const before = Math.round(mass);
      mass += part.weight * MAX_PARTS;
      return Math.round(mass) > before ? [{ ...part, weight: (Math.round(mass) - before) / MAX_PARTS }] : [];
    });
}

function edgesOf(prior: Mixture, bins: number, by: DiscretiseOptions['by']): number[] {
  const [low, high] = [quantile(prior, TAIL), quantile(prior, 1 - TAIL)];
  const edge = (share: number): number => (by === 'width' ? low + share * (high - low) : quantile(prior, share));
  return [...new Set(Array.from({ length: bins - 1 }, (_, i) => edge((i + 1) / bins)))];
}

/** The shortest numbers that move no edge by more than a small share of the narrowest bin. */
function shortened(edges: readonly number[], deviation: number): number[] {
  const gap = edges.slice(1).reduce((least, edge, i) => Math.min(least, edge - edges[i]), deviation);
  for (let digits = 1; digits < 17; digits++) {
    const short = edges.map((edge) => (Math.abs(edge) < gap / 1000 ? 0 : Number(edge.toPrecision(digits))));
    if (short.every((edge, i) => Math.abs(edge - edges[i]) <= gap / 1000)) return short;
  }
  return [...edges];
}

/** The mean and variance of a mixture between two edges, from the moments of truncated normals. */
function spreadBetween(prior: Mixture, low: number, high: number): Spread {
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

function cut(rows: readonly Mixture[], weights: ArrayLike<number>, bins: number, by: DiscretiseOptions['by']) {
  const parts = rows.flatMap((row, i) => row.map((part) => ({ ...part, weight: part.weight * weights[i] })));
  const prior = thinned(parts.filter((part) => part.weight > 0));
  const edges = shortened(edgesOf(prior, bins, by), quantile(prior, 0.84) - quantile(prior, 0.5));
  const bounds = [-Infinity, ...edges, Infinity];
  const probabilities = rows.flatMap((row) => {
    const below = [0, ...edges.map((edge) => massBelow(row, edge)), 1];
    return below.slice(1).map((upper, i) => Math.max(0, upper - below[i]));
  });
  return {
    states: [
      `<${edges[0]}`,
      ...edges.map((edge, i) => (i + 1 < edges.length ? `${edge}..${edges[i + 1]}` : `>=${edge}`)),
    ],
    spreads: bounds.slice(1).map((high, i) => spreadBetween(prior, bounds[i], high)),
    probabilities,
  };
}

/** The prior of some variables of a network that is discrete down to them. */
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
export function discretise(network: Network, { bins = 8, by = 'mass' }: DiscretiseOptions = {}): Network {
  checkInteger('bins', bins, 2, MAX_BINS);
  checkChoice('way to place bins', by, ['width', 'mass']);
  const variables: Variable[] = [...network.variables];
  const nodes: Node[] = [...network.nodes];
  const spreads: Spread[][] = [];
  const reserve = entryBudget();
  const converted = network.order.filter((v) => 'rows' in nodes[v]);
  const sizeOf = (v: number): number => network.variables[v].states.length || bins;
  for (const v of converted)
    reserve(
      allParents(nodes[v]).reduce((count, u) => count * sizeOf(u), sizeOf(v)),
      variables[v].name,
    );
  for (const v of converted) {
    const node = nodes[v] as GaussianNode | ThresholdNode | SoftmaxNode;
    const parents = allParents(node);
    const binned = node.inputs.map((input) => variables[input]);
    const count = configurationCount(binned);
    const settings = Array.from({ length: node.rows.length * count }, (_, i) => ({
      row: Math.floor(i / count),
      inputs: configurationStates(binned, i % count).map((bin, j) => spreads[node.inputs[j]][bin]),
    }));
    let probabilities: number[];
    if (node.type === 'gaussian') {
      const weights = jointPrior({ ...network, variables: [...variables], nodes: [...nodes] }, parents);
      const made = cut(
        settings.map((setting) => mixtureAt(node, setting)),
        weights,
        bins,
        by,
      );
      variables[v] = { name: variables[v].name, states: made.states };
      spreads[v] = made.spreads;
      probabilities = made.probabilities;
    } else {
      const tables = settings.slice(0, count).map(({ inputs }) => responseAt(network, v, inputs));
      const size = sizeOf(v);
      probabilities = settings.flatMap(({ row }, i) => [...tables[i % count].subarray(row * size, (row + 1) * size)]);
    }
    nodes[v] = { type: 'table', parents, inputs: [], probabilities: Float64Array.from(probabilities) };
  }
  return { ...network, variables, nodes };
}
