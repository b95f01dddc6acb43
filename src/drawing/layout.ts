import { parentsFirst } from '../model/assemble.ts';
import { InputError } from '../model/errors.ts';
import { type Outline, outlineOf } from '../model/outline.ts';
import type { Model, Variable } from '../model/types.ts';

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** By its top left corner. */
export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

export interface Layout {
  readonly outline: Outline;
  readonly width: number;
  readonly height: number;
  /** For each variable of the outline. */
  readonly boxes: readonly Box[];
  /** For each edge of the outline, from the border of one box to the border of the other. */
  readonly routes: readonly (readonly Point[])[];
}

export const TITLE_HEIGHT = 24;
export const ROW_HEIGHT = 16;
export const PADDING = 6;
export const BAR_WIDTH = 64;
export const NUMBER_WIDTH = 46;
export const COLUMNS_HEIGHT = 44;
/** A variable with more states is drawn as a histogram. */
export const MAX_ROWS = 10;

const MAX_VARIABLES = 1500;
const MAX_EDGES = 3000;
/** Routing costs far more than linear time in the layers that edges cross. Beyond this many, the longest go straight. */
const MAX_CROSSED = 8000;
const LONGEST_NAME = 28;
const LONGEST_STATE = 16;

function shortened(text: string, longest: number): string {
  const characters = [...text];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : text;
}

export const nameLabel = (name: string): string => shortened(name, LONGEST_NAME);
export const stateLabel = (state: string): string => shortened(state, LONGEST_STATE);

/** A generous guess, since the viewer chooses the font. */
function textWidth(text: string, fontSize: number): number {
  const ems = (character: string): number =>
    character >= '\u2e80' ? 1.05 : /[A-Zmw%@=<>]/.test(character) ? 0.76 : 0.6;
  return Math.ceil(fontSize * [...text].reduce((sum, character) => sum + ems(character), 0));
}

function boxSize({ name, states }: Variable, bars: boolean): { width: number; height: number } {
  const title = textWidth(nameLabel(name), 13) + 3 * PADDING;
  if (!bars) return { width: Math.max(44, title), height: TITLE_HEIGHT + PADDING };
  if (states.length === 0 || states.length > MAX_ROWS) {
    return { width: Math.max(184, title), height: TITLE_HEIGHT + COLUMNS_HEIGHT + ROW_HEIGHT + 2 * PADDING };
  }
  const labels = Math.max(...states.map((state) => textWidth(stateLabel(state), 11)));
  const width = Math.max(title, labels + BAR_WIDTH + NUMBER_WIDTH + 3 * PADDING);
  return { width, height: TITLE_HEIGHT + states.length * ROW_HEIGHT + PADDING };
}

/** The edges that are routed round the boxes: the shortest, as far as the budget goes. */
function routedEdges({ variables, edges }: Outline): Set<number> {
  const parents = variables.map((): number[] => []);
  for (const [from, to] of edges) parents[to].push(from);
  const layers = variables.map(() => 0);
  const order = parentsFirst(variables, parents);
  for (const v of order) layers[v] = Math.max(0, ...parents[v].map((parent) => layers[parent] + 1));
  // Each variable then sinks to just above its highest child.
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
    if (crossed <= MAX_CROSSED) routed.add(i);
  }
  return routed;
}

function straightRoute(from: Box, to: Box): Point[] {
  return [
    { x: from.x + from.width / 2, y: from.y + from.height },
    { x: to.x + to.width / 2, y: to.y },
  ];
}

async function arrange(model: Model, bars: boolean): Promise<Layout> {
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
  graph.setGraph({
    nodesep: 22,
    edgesep: 10,
    ranksep: 40,
    marginx: 10,
    marginy: 10,
    ranker: edges.length > 400 ? 'tight-tree' : 'network-simplex',
  });
  for (const [v, variable] of variables.entries()) graph.setNode(`${v}`, boxSize(variable, bars));
  const routed = routedEdges(outline);
  for (const [i, [from, to]] of edges.entries()) if (routed.has(i)) graph.setEdge(`${from}`, `${to}`, {});
  layout(graph);
  const boxes = variables.map((_, v): Box => {
    const { x, y, width, height } = graph.node(`${v}`);
    return { x: x - width / 2, y: y - height / 2, width, height };
  });
  const routes = edges.map(([from, to], i): Point[] =>
    routed.has(i) ? graph.edge(`${from}`, `${to}`).points : straightRoute(boxes[from], boxes[to]),
  );
  const { width, height } = graph.graph();
  return { outline, width, height, boxes, routes };
}

const plainLayouts = new WeakMap<Model, Promise<Layout>>();
const barLayouts = new WeakMap<Model, Promise<Layout>>();

/** Places the variables in layers, parents above children. With `bars`, each has room for its posterior. */
export function layoutModel(model: Model, { bars = false }: { readonly bars?: boolean } = {}): Promise<Layout> {
  const layouts = bars ? barLayouts : plainLayouts;
  const layout = layouts.get(model) ?? arrange(model, bars);
  layouts.set(model, layout);
  return layout;
}
