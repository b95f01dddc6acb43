import { seededRandom } from '../../src/math/random.ts';
import type { Findings, Problem } from '../../src/model/problem.ts';
import type { Factor, Field, Network, Node, StaticModel } from '../../src/model/types.ts';

const binary = (_: unknown, v: number) => ({ name: `V${v}`, states: ['no', 'yes'] });

export function table(parents: number[], probabilities: number[]): Node {
  return { type: 'table', parents, inputs: [], probabilities: Float64Array.from(probabilities) };
}

export function noisyOr(parents: number[], strength: number, leak: number): Node {
  const effects = parents.map(() => Float64Array.of(1, 0, 1 - strength, strength));
  return { type: 'noisy-max', parents, inputs: [], ranking: [0, 1], effects, leak: Float64Array.of(1 - leak, leak) };
}

/** Nodes are given parents first. Gaussian ones are continuous, and the others have two states. */
export function binaryNetwork(nodes: Node[]): Network {
  const variables = nodes.map((node, v) =>
    node.type === 'gaussian' ? { name: `V${v}`, states: [] } : binary(node, v),
  );
  return { kind: 'network', name: 'test', variables, nodes, order: [...nodes.keys()] };
}

/** A square lattice with random pair factors. */
export function gridField(side: number): Field {
  const random = seededRandom(side);
  const factors: Factor[] = [];
  const pair = (a: number, b: number) =>
    factors.push({ scope: [a, b], values: Float64Array.from({ length: 4 }, () => Math.exp(2 * random())) });
  for (let v = 0; v < side * side; v++) {
    if (v % side > 0) pair(v - 1, v);
    if (v >= side) pair(v - side, v);
  }
  return { kind: 'field', name: 'grid', variables: Array.from({ length: side * side }, binary), factors, logScale: 0 };
}

export function observed(states: number[][]): Findings {
  return new Map(states.map(([v, state]) => [v, { type: 'state', state }]));
}

export function everything(model: StaticModel, findings: Findings = new Map()): Problem {
  return { model, findings, targets: [...model.variables.keys()], joint: [] };
}

/** 600 diseases and 4,000 noisy-OR findings, of which the first 10 are positive and the next 100 negative. */
export function diagnosisProblem(causes: number): Problem {
  const random = seededRandom(causes);
  const diseases = Array.from({ length: 600 }, () => table([], [0.99, 0.01]));
  const parents = () => [...new Set(Array.from({ length: causes }, () => Math.floor(600 * random())))];
  const symptoms = Array.from({ length: 4000 }, () => noisyOr(parents(), 0.2 + 0.7 * random(), 0.01));
  const findings = observed(Array.from({ length: 110 }, (_, i) => [600 + i, Number(i < 10)]));
  return everything(binaryNetwork([...diseases, ...symptoms]), findings);
}
