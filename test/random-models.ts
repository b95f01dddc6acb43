import { type Random, seededRandom } from '../src/math/random.ts';
import type { Finding, Findings } from '../src/model/problem.ts';
import type { Factor, Field, Network, Node, StaticModel, Variable } from '../src/model/types.ts';

/** The benchmarks make their inputs with the tests' helpers, so they get the generator from here too. */
export { seededRandom };

export interface ModelShape {
  readonly variables?: number;
  readonly minStates?: number;
  readonly maxStates?: number;
  /** Of a node; a factor has one variable more. */
  readonly maxParents?: number;
  /** The share of table entries that are 0. */
  readonly zeros?: number;
  /** Whether some nodes are noisy-max or deterministic. */
  readonly compact?: boolean;
}

const below = (random: Random, count: number): number => Math.floor(random() * count);

function shuffled(random: Random, count: number): number[] {
  const items = Array.from({ length: count }, (_, i) => i);
  for (let i = count - 1; i > 0; i--) {
    const j = below(random, i + 1);
    [items[i], items[j]] = [items[j], items[i]];
  }
  return items;
}

function distinct(random: Random, wanted: number, count: number): number[] {
  const chosen = new Set<number>();
  while (chosen.size < Math.min(wanted, count)) chosen.add(below(random, count));
  return [...chosen];
}

function rows(random: Random, count: number, width: number, zeros: number): Float64Array {
  const values = new Float64Array(count * width);
  for (let start = 0; start < values.length; start += width) {
    const kept = below(random, width);
    const row = Array.from({ length: width }, (_, i) => (i !== kept && random() < zeros ? 0 : 0.05 + random() ** 2));
    const total = row.reduce((a, b) => a + b);
    for (let i = 0; i < width; i++) values[start + i] = row[i] / total;
  }
  return values;
}

function randomVariables(random: Random, { variables = 7, minStates = 2, maxStates = 3 }: ModelShape): Variable[] {
  return Array.from({ length: variables }, (_, v) => ({
    name: `V${v}`,
    states: Array.from({ length: minStates + below(random, maxStates - minStates + 1) }, (_, s) => `s${s}`),
  }));
}

function randomNode(random: Random, size: number, parents: number[], sizes: number[], shape: ModelShape): Node {
  const { zeros = 0.1, compact = false } = shape;
  const family = { parents, inputs: [] };
  const kind = compact && parents.length > 0 ? below(random, 3) : 0;
  if (kind === 1) {
    const effects = sizes.map((count) => rows(random, count, size, zeros));
    return {
      type: 'noisy-max',
      ...family,
      ranking: shuffled(random, size),
      effects,
      leak: rows(random, 1, size, zeros),
    };
  }
  if (kind === 2) {
    const combine = (['sum', 'min', 'max'] as const)[below(random, 3)];
    const scores = sizes.map((count) => shuffled(random, count));
    const cuts = Array.from({ length: size - 1 }, (_, i) => i + 1);
    const outcomes = shuffled(random, size);
    return { type: 'deterministic', ...family, operator: combine, combine, scores, cuts, outcomes };
  }
  const count = sizes.reduce((a, b) => a * b, 1);
  return { type: 'table', ...family, probabilities: rows(random, count, size, zeros) };
}

/** A discrete network with asymmetric tables, whose variables V0, V1, ... are not in topological order. */
export function randomNetwork(seed: number, shape: ModelShape = {}): Network {
  const random = seededRandom(seed);
  const variables = randomVariables(random, shape);
  const order = shuffled(random, variables.length);
  const nodes = new Array<Node>(variables.length);
  order.forEach((v, place) => {
    const parents = distinct(random, below(random, (shape.maxParents ?? 3) + 1), place).map((i) => order[i]);
    const sizes = parents.map((parent) => variables[parent].states.length);
    nodes[v] = randomNode(random, variables[v].states.length, parents, sizes, shape);
  });
  return { kind: 'network', name: `random-${seed}`, variables, nodes, order };
}

/** A field with about as many factors as variables. At least one assignment has positive weight. */
export function randomField(seed: number, shape: ModelShape = {}): Field {
  const random = seededRandom(seed);
  const variables = randomVariables(random, shape);
  const sizes = variables.map((variable) => variable.states.length);
  const witness = sizes.map((size) => below(random, size));
  const factors = Array.from({ length: variables.length + 1 }, (): Factor => {
    const scope = distinct(random, 1 + below(random, (shape.maxParents ?? 2) + 1), variables.length);
    const length = scope.reduce((count, v) => count * sizes[v], 1);
    const kept = scope.reduce((index, v) => index * sizes[v] + witness[v], 0);
    const draw = (i: number): number => (i !== kept && random() < (shape.zeros ?? 0.1) ? 0 : 0.1 + 3 * random() ** 2);
    return { scope, values: Float64Array.from({ length }, (_, i) => draw(i)) };
  });
  return { kind: 'field', name: `random-${seed}`, variables, factors, logScale: random() - 0.5 };
}

/** Findings on `count` variables, a share `soft` of them likelihoods. With zeros in the model they may be impossible. */
export function randomFindings(seed: number, { variables }: StaticModel, count: number, soft = 0): Findings {
  const random = seededRandom(seed ^ 0x5bd1e995);
  const observed = distinct(random, count, variables.length).sort((a, b) => a - b);
  const finding = (size: number): Finding =>
    random() < soft
      ? { type: 'likelihood', weights: Array.from(rows(random, 1, size, 0.3), (weight) => 2 * weight) }
      : { type: 'state', state: below(random, size) };
  return new Map(observed.map((v) => [v, finding(variables[v].states.length)]));
}
