/** Data drawn from a model by the definitions of its distributions, with no help from the code under test. */

import { seededRandom } from '../../src/math/random.ts';
import { unroll } from '../../src/model/spec/dynamic.ts';

function pick(weights, random) {
  let rest = random() * [...weights].reduce((a, b) => a + b);
  for (const [i, weight] of weights.entries()) {
    rest -= weight;
    if (rest < 0) return i;
  }
  return weights.length - 1;
}

function drawNode({ variables, nodes }, v, values, random) {
  const node = nodes[v];
  const size = variables[v].states.length;
  const row = node.parents.reduce((index, parent) => index * variables[parent].states.length + values[parent], 0);
  const linear = (f) => node.inputs.reduce((sum, input, j) => sum + f.coefficients[j] * values[input], f.intercept);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const rowOf = (table, index) => table.subarray(index * size, (index + 1) * size);
  if (node.type === 'table') return pick(rowOf(node.probabilities, row), random);
  if (node.type === 'probit') return normal() < linear(node.rows[row]) ? 0 : 1;
  if (node.type === 'logit') return pick([Math.exp(linear(node.rows[row])), 1], random);
  if (node.type === 'softmax')
    return pick(
      node.rows[row].map((f) => Math.exp(linear(f))),
      random,
    );
  if (node.type === 'gaussian') {
    const component =
      node.rows[row][
        pick(
          node.rows[row].map(({ weight }) => weight),
          random,
        )
      ];
    return linear(component) + component.deviation * normal();
  }
  if (node.type === 'noisy-max') {
    const causes = [node.leak, ...node.effects.map((effect, j) => rowOf(effect, values[node.parents[j]]))];
    return node.ranking[Math.max(...causes.map((cause) => node.ranking.indexOf(pick(cause, random))))];
  }
  const scores = node.parents.map((parent, j) => node.scores[j][values[parent]]);
  const score = node.combine === 'sum' ? scores.reduce((a, b) => a + b) : Math[node.combine](...scores);
  return node.outcomes[node.cuts.filter((cut) => cut <= score).length];
}

function drawCase(network, random) {
  const values = [];
  for (const v of network.order) values[v] = drawNode(network, v, values, random);
  return values.map((value, v) => network.variables[v].states[value] ?? value);
}

/** An object for each row: cases of a network, or one series of a dynamic network. */
export function simulate(model, count, { seed = 1, missing = 0, hidden = [] } = {}) {
  const random = seededRandom(seed);
  const size = model.variables.length;
  const series = model.kind === 'dynamic' ? drawCase(unroll(model, count), random).slice(-count * size) : undefined;
  return Array.from({ length: count }, (_, row) => {
    const values = series?.slice(row * size, (row + 1) * size) ?? drawCase(model, random);
    const cells = model.variables.map(({ name }, v) => [name, random() < missing ? null : values[v]]);
    return Object.fromEntries(cells.filter(([name]) => !hidden.includes(name)));
  });
}

/** The same structure with numbers that say nothing. */
export function blank(model) {
  const flat = (f) => ({ ...f, intercept: 0, coefficients: f.coefficients.map(() => 0) });
  const blankNode = (node, v) => {
    const uniform = (table) => table.map(() => 1 / model.variables[v].states.length);
    if (node.type === 'table') return { ...node, probabilities: uniform(node.probabilities) };
    if (node.type === 'gaussian') {
      return {
        ...node,
        rows: node.rows.map((row) => row.map((f) => ({ ...flat(f), weight: 1 / row.length, deviation: 1 }))),
      };
    }
    if (node.type === 'noisy-max') {
      const size = node.ranking.length;
      const inert = (table, i) => table[i - (i % size) + node.ranking[0]] === 1;
      return {
        ...node,
        effects: node.effects.map((table) => table.map((p, i) => (inert(table, i) ? p : 1 / size))),
        leak: uniform(node.leak),
      };
    }
    if (node.type === 'softmax') return { ...node, rows: node.rows.map((row) => row.map(flat)) };
    return node.type === 'deterministic' ? node : { ...node, rows: node.rows.map(flat) };
  };
  const key = model.kind === 'dynamic' ? 'transition' : 'nodes';
  return { ...model, [key]: model[key].map(blankNode) };
}

/** Every number of a model's distributions. */
export function parameters(model) {
  const numbers = (value) =>
    typeof value === 'object'
      ? Object.keys(value)
          .sort((a, b) => a - b || a.localeCompare(b))
          .flatMap((key) => numbers(value[key]))
      : [value];
  return numbers(model.nodes ?? model.transition).filter((value) => typeof value === 'number');
}

export function largestGap(a, b) {
  const other = parameters(b);
  return Math.max(...parameters(a).map((value, i) => Math.abs(value - other[i])));
}
