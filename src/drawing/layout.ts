/** Where a drawing's boxes and edges go: a layered (Sugiyama) layout, computed by dagre. */
import { parentsFirst } from '../model/assemble.ts';
import { memoised } from '../model/cache.ts';
import { InputError } from '../model/errors.ts';
import { type Outline, outlineOf } from '../model/outline.ts';
import type { Model } from '../model/types.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import { boxSize } from './boxes.ts';

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** x and y are its top left corner. */
export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

type LayoutOptions = { readonly bars?: boolean; readonly edgeLabels?: boolean };

export interface Layout {
  readonly outline: Outline;
  readonly width: number;
  readonly height: number;
  /** For each variable of the outline. */
  readonly boxes: readonly Box[];
  /** For each edge of the outline, from the border of one box to the border of the other. */
  readonly routes: readonly (readonly Point[])[];
  /** For each edge, the centre of its label. Only `edgeLabels` leaves room there. */
  readonly labels: readonly Point[];
}

const MAX_VARIABLES = 1500;
const MAX_EDGES = 3000;
const EDGE_LABEL = { width: 68, height: 14, labelpos: 'c' } as const;
/** Routing slows sharply with the layers that all edges cross. Past this many, the longest edges are drawn straight. */
const MAX_CROSSED_LAYERS = 8000;

/** The edges that are routed round the boxes: the shortest, as far as the budget goes. */
function routedEdges({ variables, edges }: Outline): Set<number> {
  const parents = variables.map((): number[] => []);
  for (const [from, to] of edges) parents[to].push(from);
  const layers = variables.map(() => 0);
  const order = parentsFirst(variables, parents);
  for (const v of order) layers[v] = Math.max(0, ...parents[v].map((parent) => layers[parent] + 1));
  // Then move each variable down to just above its highest child.
  const lowest = variables.map(() => Infinity);
  for (const v of order.toReversed()) {
    if (lowest[v] < Infinity) layers[v] = lowest[v];
    for (const parent of parents[v]) lowest[parent] = Math.min(lowest[parent], layers[v] - 1);
  }
  const spans = edges.map(([from, to]) => layers[to] - layers[from] - 1);
  const routed = new Set<number>();
  let crossed = 0;
  for (const i of [...edges.keys()].sort((a, b) => spans[a] - spans[b])) {
    crossed += spans[i];
    if (crossed <= MAX_CROSSED_LAYERS) routed.add(i);
  }
  return routed;
}

function straightRoute(from: Box, to: Box): Point[] {
  return [
    { x: from.x + from.width / 2, y: from.y + from.height },
    { x: to.x + to.width / 2, y: to.y },
  ];
}

async function arrange(model: Model, bars: boolean, edgeLabels: boolean): Promise<Layout> {
  const outline = outlineOf(model);
  const { variables, edges } = outline;
  if (variables.length > MAX_VARIABLES || edges.length > MAX_EDGES) {
    const size = `${variables.length} variables and ${edges.length} edges`;
    throw new InputError(
      `a drawing holds ${MAX_VARIABLES} variables and ${MAX_EDGES} edges, not ${size}; write DOT instead`,
    );
  }
  const { Graph, layout } = await import('@dagrejs/dagre');
  const graph = new Graph();
  const ranker = edges.length > 400 ? 'tight-tree' : 'network-simplex';
  graph.setGraph({ nodesep: 22, edgesep: 10, ranksep: 40, marginx: 10, marginy: 10, ranker });
  for (const [v, variable] of variables.entries()) graph.setNode(`${v}`, boxSize(variable, bars));
  const routed = routedEdges(outline);
  for (const [i, [from, to]] of edges.entries())
    if (routed.has(i)) graph.setEdge(`${from}`, `${to}`, edgeLabels ? { ...EDGE_LABEL } : {});
  layout(graph);
  const boxes = variables.map((_, v): Box => {
    const { x, y, width, height } = graph.node(`${v}`);
    return { x: x - width / 2, y: y - height / 2, width, height };
  });
  const routes = edges.map(([from, to], i): Point[] =>
    routed.has(i) ? graph.edge(`${from}`, `${to}`).points : straightRoute(boxes[from], boxes[to]),
  );
  const { width, height } = graph.graph();
  const labels = edges.map(([from, to], i): Point => {
    const [first, last] = [routes[i][0], routes[i][routes[i].length - 1]];
    const { x = (first.x + last.x) / 2, y = (first.y + last.y) / 2 } = graph.edge(`${from}`, `${to}`) ?? {};
    return { x, y };
  });
  return { outline, width, height, boxes, routes, labels };
}

const LAYOUT_OPTIONS: OptionChecks<LayoutOptions> = { bars: option.boolean, edgeLabels: option.boolean };
const layoutsOf = memoised((_: Model) => new Map<string, Promise<Layout>>());

/** Places the variables in layers, parents above children. With `bars`, each has room for its posterior. */
export async function layoutModel(model: Model, options: LayoutOptions = {}): Promise<Layout> {
  checkOptions('layoutModel', options, LAYOUT_OPTIONS);
  const { bars = false, edgeLabels = false } = options;
  const [layouts, key] = [layoutsOf(model), `${bars} ${edgeLabels}`];
  const layout = layouts.get(key) ?? arrange(model, bars, edgeLabels);
  layouts.set(key, layout);
  return layout;
}
