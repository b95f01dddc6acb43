/** The graph and the size of any model, without its numbers. */
import { nameAt } from './spec/dynamic.ts';
import { allParents, type DynamicNetwork, type Model, type Node, type Variable } from './types.ts';

/** How often the graphs of resampled data join two variables, and the share of those in which the arc points this way. */
export interface ArcStrength {
  readonly from: string;
  readonly to: string;
  readonly strength: number;
  readonly direction: number;
}

export interface Outline {
  /** For a dynamic network: one slice, then the earlier variables that it depends on, such as Rain[t-1]. */
  readonly variables: readonly Variable[];
  readonly directed: boolean;
  /** From parent to child, or each pair of a field that shares a factor. */
  readonly edges: readonly (readonly [number, number])[];
}

/** The name of a variable of a dynamic network, some steps after (or before) the present. */
export function relativeName(name: string, steps: number): string {
  return steps === 0 ? name : nameAt(name, `t${steps > 0 ? '+' : ''}${steps}`);
}

function arcsOf(nodes: readonly Node[]): [number, number][] {
  return nodes.flatMap((node, v) => allParents(node).map((parent): [number, number] => [parent, v]));
}

function sliceOutline({ variables, transition }: DynamicNetwork): Outline {
  const n = variables.length;
  const arcs = arcsOf(transition);
  const past = [...new Set(arcs.map(([parent]) => parent))].filter((parent) => parent >= n).sort((a, b) => a - b);
  const places = new Map(past.map((parent, i) => [parent, n + i]));
  const earlier = past.map((u) => ({
    ...variables[u % n],
    name: relativeName(variables[u % n].name, -Math.floor(u / n)),
  }));
  const edges = arcs.map(([parent, child]): [number, number] => [places.get(parent) ?? parent, child]);
  return { variables: [...variables, ...earlier], directed: true, edges };
}

export function outlineOf(model: Model): Outline {
  const { variables } = model;
  if (model.kind === 'dynamic') return sliceOutline(model);
  if (model.kind === 'network') return { variables, directed: true, edges: arcsOf(model.nodes) };
  const edges = new Map<number, [number, number]>();
  for (const { scope } of model.factors) {
    for (const a of scope) for (const b of scope) if (a < b) edges.set(a * variables.length + b, [a, b]);
  }
  return { variables, directed: false, edges: [...edges.values()] };
}

function nodeParameters(node: Node, size: number): number {
  const linear = 1 + node.inputs.length;
  switch (node.type) {
    case 'table':
      return (node.probabilities.length / size) * (size - 1);
    case 'noisy-max': {
      const rows = [node.leak, ...node.effects];
      const absent = rows.flatMap((values) => [...values.filter((_, i) => i % size === node.ranking[0])]);
      // A row that is sure to produce nothing is the state "off" of its cause, and has no free parameter.
      return absent.filter((probability) => probability < 1).length * (size - 1);
    }
    case 'deterministic':
      return 0;
    case 'gaussian':
      return node.rows.length * (node.rows[0].length * (linear + 2) - 1);
    case 'softmax':
      return node.rows.length * (size - 1) * linear;
    default:
      return node.rows.length * linear;
  }
}

/** The number of free parameters; for a field, the entries of its factors. */
export function parameterCount(model: Model): number {
  if (model.kind === 'field') return model.factors.reduce((sum, { values }) => sum + values.length, 0);
  const nodes = model.kind === 'network' ? model.nodes : model.transition;
  const own = nodes.reduce((sum, node, v) => sum + nodeParameters(node, model.variables[v].states.length), 0);
  return model.kind === 'dynamic' ? own + parameterCount(model.prior) : own;
}
