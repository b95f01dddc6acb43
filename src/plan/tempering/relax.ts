/**
 * The path that tempering follows, from a distribution that is nearly flat to the posterior. A point on it is a number,
 * its `sharpness`, which goes from far below 0 to infinity. With β = 1 / (1 + exp(−sharpness)):
 *
 * - Every factor is raised to the power β, priors included, so that rare states are common at the start.
 * - An entry of 0 becomes a small one, which shrinks faster than the others. So hard evidence is relaxed by levels.
 * - The arguments of probit, logit and softmax nodes are multiplied by β.
 * - Every Gaussian gets extra noise. Raising it to a power would instead make a sharp sensor lose against a blunt one
 *   on the way, although it wins in the end.
 */
import { factorOfLogs, logEntriesOf } from '../../model/log-factors.ts';
import type { Factor, Linear, Network, Node } from '../../model/types.ts';
import type { PreparedProblem } from '../prepare.ts';

/** The extra noise of a hidden Gaussian has at most this many times its prior variance. */
const MAX_HIDDEN_NOISE = 100;
/** An entry of 0 starts out so many times as far below its factor's largest as any other entry of the model. */
const ZERO_DEPTH = 8;
const MAX_PENALTY = 1e4;
/** The path ends where it is within about this share of the posterior. */
const NEGLIGIBLE = 0.01;

export function powerAt(sharpness: number): number {
  return 1 / (1 + Math.exp(-sharpness));
}

/** The sharpness at which the path ends, if the log density can vary by about so much. */
export function pathEndFor(steepness: number): number {
  return Math.log(steepness / NEGLIGIBLE);
}

function depthOf(factor: Factor): number {
  return logEntriesOf(factor).reduce((depth, log) => (log > -Infinity ? Math.max(depth, -log) : depth), 0);
}

function scaledLinear({ intercept, coefficients }: Linear, by: number): Linear {
  return { intercept: by * intercept, coefficients: coefficients.map((c) => by * c) };
}

/** @param noise the variance that a Gaussian gains */
function relaxedNode(node: Node, power: number, noise: number): Node {
  if (node.type === 'gaussian') {
    const rows = node.rows.map((row) =>
      row.map((each) => ({ ...each, deviation: Math.sqrt(each.deviation ** 2 + noise) })),
    );
    return { ...node, rows };
  }
  if (node.type === 'softmax')
    return { ...node, rows: node.rows.map((row) => row.map((each) => scaledLinear(each, power))) };
  return 'rows' in node ? { ...node, rows: node.rows.map((each) => scaledLinear(each, power)) } : node;
}

export class TemperingPath {
  /** From this sharpness on, a problem hardly differs from the posterior. */
  readonly end: number;
  private readonly zeroDepth: number;

  constructor(readonly prepared: PreparedProblem) {
    const depths = prepared.reduced().factors.map(depthOf);
    this.zeroDepth = ZERO_DEPTH * depths.reduce((a, b) => Math.max(a, b), 1);
    let steepness = depths.reduce((a, b) => a + b, 1);
    for (const v of prepared.hybrid) {
      const node = (prepared.network as Network).nodes[v];
      for (const [{ deviation }] of node.type === 'gaussian' ? node.rows : []) {
        if (deviation > 0) steepness = Math.max(steepness, (prepared.standardisation.scales[v] / deviation) ** 2);
      }
    }
    this.end = pathEndFor(steepness);
  }

  /** The problem at a point of the path, with nothing to tally. Its variables keep their numbers and their scales. */
  at(sharpness: number): PreparedProblem {
    const { prepared } = this;
    const { network, hybrid, problem, standardisation } = prepared;
    const untallied = { ...prepared, problem: { ...problem, targets: [], joint: [] }, barren: [] };
    if (sharpness === Infinity) return untallied;
    const power = powerAt(sharpness);
    const penalty = Math.min(MAX_PENALTY + this.zeroDepth, this.zeroDepth * Math.exp(sharpness));
    // A factor over one variable keeps its zeros, since those states can never be part of a solution.
    const factors = prepared.reduced().factors.map((factor) => {
      const zero = factor.scope.length > 1 ? -penalty : -Infinity;
      return factorOfLogs(
        factor.scope,
        logEntriesOf(factor).map((log) => (log > -Infinity ? power * log : zero)),
      );
    });
    const reduced = { ...prepared.reduced(), factors };
    const nodes = [...(network?.nodes ?? [])];
    for (const v of hybrid) {
      const limit = problem.findings.get(v)?.type === 'value' ? Infinity : MAX_HIDDEN_NOISE;
      nodes[v] = relaxedNode(nodes[v], power, standardisation.scales[v] ** 2 * Math.min(limit, Math.exp(-sharpness)));
    }
    return { ...untallied, network: network && { ...network, nodes }, reduced: () => reduced };
  }
}
