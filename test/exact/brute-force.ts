import type { Findings } from '../../src/model/problem.ts';
import type { Node, StaticModel } from '../../src/model/types.ts';

export const sizesOf = (model: StaticModel): number[] => model.variables.map((variable) => variable.states.length);

export const indexOf = (scope: readonly number[], sizes: readonly number[], states: ArrayLike<number>): number =>
  scope.reduce((index, v) => index * sizes[v] + states[v], 0);

export function* assignments(variables: readonly number[], sizes: readonly number[]): Generator<number[]> {
  const count = variables.reduce((total, v) => total * sizes[v], 1);
  for (let index = 0; index < count; index++) {
    const states = sizes.map(() => 0);
    let rest = index;
    for (const v of variables) {
      states[v] = rest % sizes[v];
      rest = Math.floor(rest / sizes[v]);
    }
    yield states;
  }
}

function conditional(node: Node, v: number, sizes: number[], states: number[]): number {
  if (node.type === 'table') return node.probabilities[indexOf([...node.parents, v], sizes, states)];
  if (node.type === 'deterministic') {
    const scores = node.parents.map((parent, i) => node.scores[i][states[parent]]);
    const score = node.combine === 'sum' ? scores.reduce((a, b) => a + b) : Math[node.combine](...scores);
    return Number(node.outcomes[node.cuts.filter((cut) => cut <= score).length] === states[v]);
  }
  if (node.type !== 'noisy-max') throw new Error(`not discrete: ${node.type}`);
  const rows = [node.leak, ...node.parents.map((parent, i) => node.effects[i].subarray(states[parent] * sizes[v]))];
  const weakest = (count: number) =>
    rows.reduce((all, row) => all * node.ranking.slice(0, count).reduce((sum, state) => sum + row[state], 0), 1);
  const rank = node.ranking.indexOf(states[v]);
  return weakest(rank + 1) - weakest(rank);
}

/** The joint weight of an assignment and the findings, straight from the definitions. */
export function weightOf(model: StaticModel, findings: Findings, states: number[]): number {
  const sizes = sizesOf(model);
  let weight =
    model.kind === 'network'
      ? model.nodes.reduce((all, node, v) => all * conditional(node, v, sizes, states), 1)
      : model.factors.reduce((all, f) => all * f.values[indexOf(f.scope, sizes, states)], Math.exp(model.logScale));
  for (const [v, finding] of findings) {
    if (finding.type === 'state') weight *= Number(states[v] === finding.state);
    if (finding.type === 'likelihood') weight *= finding.weights[states[v]];
  }
  return weight;
}

export function bruteForce(model: StaticModel, findings: Findings) {
  const sizes = sizesOf(model);
  const all = [...assignments([...sizes.keys()], sizes)];
  const weights = all.map((states) => weightOf(model, findings, states));
  const total = weights.reduce((a, b) => a + b);
  const posterior = (scope: readonly number[]): number[] => {
    const result = new Array(scope.reduce((count, v) => count * sizes[v], 1)).fill(0);
    for (const [i, states] of all.entries()) result[indexOf(scope, sizes, states)] += weights[i] / total;
    return result;
  };
  return { total, best: weights.reduce((a, b) => Math.max(a, b)), posterior };
}

export function distance(a: ArrayLike<number> | undefined, b: ArrayLike<number>): number {
  if (a?.length !== b.length) return Infinity;
  return Array.from(a).reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0);
}
