/** GeNIe's XDSL. A dynamic network is unrolled over the slices that the file declares, as NAME[0], NAME[1], ... */
import { checkInteger } from '../../model/checks.ts';
import { nameAt } from '../../model/dynamic.ts';
import { InputError } from '../../model/errors.ts';
import { checkLimit, LIMITS } from '../../model/limits.ts';
import { checkTableLength, configurationCount, normaliseRow } from '../../model/rows.ts';
import { fail, stateAt } from '../../model/spec/shape.ts';
import type { DynamicNetwork, Network, Node } from '../../model/types.ts';
import { Draft, tableNode, type Warn } from './draft.ts';
import { childrenNamed, type Element, numbersOf, onlyChild, wordsOf } from './xml.ts';

type Define = (draft: Draft, child: number, parents: readonly number[], element: Element) => void;

const defineCpt: Define = (draft, child, parents, element) =>
  draft.defineTable(child, parents, numbersOf(onlyChild(element, 'probabilities')));

const defineDeterministic: Define = (draft, child, parents, element) => {
  const variable = draft.variables[child];
  const size = variable.states.length;
  const results = wordsOf(onlyChild(element, 'resultingstates'));
  const rows = configurationCount(draft.family(child, parents));
  if (results.length !== rows)
    throw new InputError(`${variable.name} has ${results.length} resulting states and needs ${rows}`);
  const probabilities = new Float64Array(rows * size);
  for (const [row, state] of results.entries()) probabilities[row * size + stateAt(state, '', variable)] = 1;
  draft.define(child, { type: 'table', parents, inputs: [], probabilities });
};

/** Each parent has a row for each state, in the order of its strengths. The leak follows. The last state is "absent". */
const defineNoisyMax: Define = (draft, child, parents, element) => {
  const { name, states } = draft.variables[child];
  const size = states.length;
  const sizes = parents.map((parent) => draft.variables[parent].states.length);
  const rows = sizes.reduce((a, b) => a + b, 0);
  const values = numbersOf(onlyChild(element, 'parameters'));
  checkTableLength(name, values.length, (rows + 1) * size);
  draft.reserve(values.length, name);
  for (let row = 0; row <= rows; row++) {
    const fault = normaliseRow(values, row * size, size);
    if (fault) throw new InputError(`row ${row + 1} of the parameters of ${name} ${fault}`);
  }
  const strengths = wordsOf(childrenNamed(element, 'strengths')[0]).map(Number);
  if (strengths.length !== rows) throw new InputError(`${name} has ${strengths.length} strengths and needs ${rows}`);
  let first = 0;
  const effects = sizes.map((count, i) => {
    const order = strengths.slice(first, first + count);
    if (order.toSorted((a, b) => a - b).some((state, rank) => state !== rank)) {
      throw new InputError(`the strengths of ${name} must list each state of ${draft.variables[parents[i]].name} once`);
    }
    const effect = new Float64Array(count * size);
    for (const state of order) effect.set(values.subarray(first * size, ++first * size), state * size);
    return effect;
  });
  const ranking = states.map((_, rank) => size - 1 - rank);
  draft.define(child, { type: 'noisy-max', parents, inputs: [], ranking, effects, leak: values.slice(rows * size) });
};

const DEFINITIONS = new Map([
  ['cpt', defineCpt],
  ['deterministic', defineDeterministic],
  ['noisymax', defineNoisyMax],
]);

const idOf = (element: Element): string => element.attributes.get('id') ?? '';
const parentsOf = (element: Element): string[] => wordsOf(childrenNamed(element, 'parents')[0]);

function definitionOf(element: Element): Define {
  const define = DEFINITIONS.get(element.tag);
  if (define) return define;
  throw new InputError(
    `${idOf(element)} is a node of kind <${element.tag}>; only cpt, deterministic and noisymax nodes are read`,
  );
}

/** When the nodes of a file live: in every slice (`plate`), before the first (`anchor`), or once. */
interface Timeline {
  readonly slices: number;
  readonly roles: ReadonlyMap<string, string | undefined>;
  /** By node, its tables for later slices, by ascending order. */
  readonly later: ReadonlyMap<string, readonly { readonly order: number; readonly element: Element }[]>;
}

function timelineOf(nodes: readonly Element[], dynamic: Element | undefined): Timeline {
  const roles = new Map(nodes.map((node) => [idOf(node), node.attributes.get('dynamic')]));
  const later = new Map<string, { order: number; element: Element }[]>();
  const slices = Number(dynamic?.attributes.get('numslices') ?? 1);
  dynamic?.at(() => {
    checkInteger('numslices', slices, 1);
    checkLimit('variables', slices * [...roles.values()].filter((role) => role === 'plate').length, LIMITS.variables);
  });
  for (const element of dynamic?.children ?? []) {
    element.at(() => {
      const [id, order] = [idOf(element), Number(element.attributes.get('order'))];
      checkInteger('order', order, 1, LIMITS.lags);
      const outside = [id, ...parentsOf(element)].find((name) => roles.get(name) !== 'plate');
      if (outside !== undefined)
        throw new InputError(`a temporal arc needs ${JSON.stringify(outside)} to be a node of the plate`);
      const tables = later.get(id) ?? [];
      if (tables.some((table) => table.order === order)) throw new InputError(`${id} has two tables of order ${order}`);
      later.set(
        id,
        [...tables, { order, element }].sort((a, b) => a.order - b.order),
      );
    });
  }
  return { slices, roles, later };
}

/** A slice takes the table of the highest order that it can. Ordinary parents come first, then the temporal ones. */
function defineAt(draft: Draft, node: Element, t: number, { roles, later }: Timeline): void {
  const id = idOf(node);
  const tables = (later.get(id) ?? []).filter(({ order }) => order <= t);
  const element = tables.at(-1)?.element ?? node;
  const indexAt = (name: string, time: number): number =>
    draft.index(roles.get(name) === 'plate' ? nameAt(name, time) : name);
  element.at(() => {
    const ordinary = parentsOf(node).filter((name) => tables.length === 0 || roles.get(name) !== 'anchor');
    const temporal = tables.flatMap((table) => parentsOf(table.element).map((name) => indexAt(name, t - table.order)));
    definitionOf(element)(draft, indexAt(id, t), [...ordinary.map((name) => indexAt(name, t)), ...temporal], element);
  });
}

function contentsOf(root: Element): { nodes: readonly Element[]; timeline: Timeline } {
  const nodes = root.at(() => onlyChild(root, 'nodes')).children;
  for (const node of nodes) node.at(() => definitionOf(node));
  return { nodes, timeline: timelineOf(nodes, childrenNamed(root, 'dynamic')[0]) };
}

const inPlate = (node: Element): boolean => node.attributes.get('dynamic') === 'plate';

export function xdslNetwork(root: Element, fileName: string, { nodes, timeline } = contentsOf(root)): Network {
  const draft = new Draft();
  draft.name = root.attributes.get('id') ?? '';
  const everySlice = Array.from({ length: nodes.some(inPlate) ? timeline.slices : 0 }, (_, t) => t);
  // A node outside the plate sees its last slice.
  const timesOf = (node: Element): number[] => (inPlate(node) ? everySlice : [timeline.slices - 1]);
  for (const node of nodes) {
    const states = childrenNamed(node, 'state').map(idOf);
    for (const t of timesOf(node))
      node.at(() => draft.declare(inPlate(node) ? nameAt(idOf(node), t) : idOf(node), states));
  }
  for (const node of nodes) for (const t of timesOf(node)) defineAt(draft, node, t, timeline);
  return draft.finish(fileName);
}

/** The table by which a variable keeps the state of its parent. */
function keeping(parent: number, size: number): Node {
  checkLimit('table entries for a node outside the plate', size * size, LIMITS.writtenEntries);
  return tableNode(
    [parent],
    Float64Array.from({ length: size * size }, (_, i) => Number(i % (size + 1) === 0)),
  );
}

/**
 * A temporal model for any number of steps. The slices that have tables of their own become the prior, the next one is
 * the transition, and a node outside the plate keeps its state. A file with no temporal arc is an ordinary network.
 */
export function xdslDynamic(root: Element, fileName: string, warn: Warn): DynamicNetwork | Network {
  const { nodes, timeline } = contentsOf(root);
  if (timeline.later.size === 0) return xdslNetwork(root, fileName);
  const lags = [...timeline.later.values()].flat().reduce((most, { order }) => Math.max(most, order), 1);
  const final = nodes.find(
    (node) => !inPlate(node) && parentsOf(node).some((id) => timeline.roles.get(id) === 'plate'),
  );
  if (final) fail(fileName, `${idOf(final)} depends on the last slice, which a series does not have; use query`);
  const over = (slices: number): Network => xdslNetwork(root, fileName, { nodes, timeline: { ...timeline, slices } });
  const [prior, longer] = [over(lags), over(lags + 1)];
  const size = nodes.length;
  // For each variable of a network over these slices, its number as seen from the slice `lags`.
  const places = (slices: number, outside: number): number[] =>
    nodes.flatMap((node, v) =>
      inPlate(node) ? Array.from({ length: slices }, (_, t) => (lags - t) * size + v) : outside + v,
    );
  const place = places(lags + 1, 0);
  const current = [...place.keys()].filter((i) => place[i] < size);
  const variables = current.map((i, v) => ({ name: idOf(nodes[v]), states: longer.variables[i].states }));
  const transition = current.map((i, v) =>
    inPlate(nodes[v])
      ? { ...longer.nodes[i], parents: longer.nodes[i].parents.map((parent) => place[parent]) }
      : keeping(size + v, variables[v].states.length),
  );
  const order = longer.order.map((i) => place[i]).filter((v) => v < size);
  warn(`${fileName}: t = 1 is GeNIe's slice ${lags}; the slices before it are the prior, and have no readings`);
  return { kind: 'dynamic', name: prior.name, variables, lags, transition, order, prior, priorOf: places(lags, size) };
}
