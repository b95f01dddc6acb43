/** GeNIe's XDSL. A dynamic network is unrolled over the slices that the file declares, as NAME[0], NAME[1], ... */

import { checkInteger } from '../../model/checks.ts';
import { InputError } from '../../model/errors.ts';
import { checkLimit, LIMITS } from '../../model/limits.ts';
import { notesOf, sliceNotes } from '../../model/notes.ts';
import { checkTableLength, configurationCount, identity } from '../../model/rows.ts';
import { nameAt } from '../../model/spec/dynamic.ts';
import { fail, stateAt } from '../../model/spec/shape.ts';
import type { DynamicNetwork, Network, Node } from '../../model/types.ts';
import { tableNode } from '../../model/types.ts';
import { NetworkBuilder, type Warn } from './network-builder.ts';
import { readXdslNotes, statesOf } from './xdsl-notes.ts';
import { childrenNamed, idOf, numbersOf, onlyChild, wordsOf, type XmlElement } from './xml.ts';

type NodeReader = (builder: NetworkBuilder, child: number, parents: readonly number[], element: XmlElement) => void;

const defineCpt: NodeReader = (builder, child, parents, element) =>
  builder.defineTable(child, parents, numbersOf(onlyChild(element, 'probabilities')));

const defineDeterministic: NodeReader = (builder, child, parents, element) => {
  const variable = builder.variables[child];
  const size = variable.states.length;
  const results = wordsOf(onlyChild(element, 'resultingstates'));
  const rows = configurationCount(builder.reserveRows(child, parents));
  if (results.length !== rows)
    throw new InputError(`${variable.name} has ${results.length} resulting states and needs ${rows}`);
  const probabilities = new Float64Array(rows * size);
  for (const [row, state] of results.entries()) probabilities[row * size + stateAt(state, '', variable)] = 1;
  builder.define(child, tableNode(parents, probabilities));
};

/** Each parent has a row for each state, in the order of its strengths, then the leak. The last state is "absent". */
const defineNoisyMax: NodeReader = (builder, child, parents, element) => {
  const { name, states } = builder.variables[child];
  const size = states.length;
  const sizes = parents.map((parent) => builder.variables[parent].states.length);
  const rows = sizes.reduce((a, b) => a + b, 0);
  const values = numbersOf(onlyChild(element, 'parameters'));
  checkTableLength(name, values.length, (rows + 1) * size);
  builder.reserve(values.length, name);
  for (let row = 0; row <= rows; row++) {
    const problem = builder.repairRow(values, row * size, builder.variables[child]);
    if (problem) throw new InputError(`row ${row + 1} of the parameters of ${name} ${problem}`);
  }
  const strengths = wordsOf(childrenNamed(element, 'strengths')[0]).map(Number);
  if (strengths.length !== rows) throw new InputError(`${name} has ${strengths.length} strengths and needs ${rows}`);
  let first = 0;
  const effects = sizes.map((count, i) => {
    const order = strengths.slice(first, first + count);
    if (order.toSorted((a, b) => a - b).some((state, rank) => state !== rank)) {
      throw new InputError(
        `the strengths of ${name} must list each state of ${builder.variables[parents[i]].name} once`,
      );
    }
    const effect = new Float64Array(count * size);
    for (const state of order) effect.set(values.subarray(first * size, ++first * size), state * size);
    return effect;
  });
  const ranking = states.map((_, rank) => size - 1 - rank);
  builder.define(child, { type: 'noisy-max', parents, inputs: [], ranking, effects, leak: values.slice(rows * size) });
};

const DEFINITIONS = new Map([
  ['cpt', defineCpt],
  ['deterministic', defineDeterministic],
  ['noisymax', defineNoisyMax],
]);

const parentsOf = (element: XmlElement): string[] => wordsOf(childrenNamed(element, 'parents')[0]);

function definitionOf(element: XmlElement): NodeReader {
  const define = DEFINITIONS.get(element.tag);
  if (define) return define;
  throw new InputError(
    `${idOf(element)} is a node of kind <${element.tag}>; only cpt, deterministic and noisymax nodes are read`,
  );
}

interface TemporalStructure {
  readonly slices: number;
  /** By node, whether it is in every slice (`plate`), before the first (`anchor`), or outside time. */
  readonly roles: ReadonlyMap<string, string | undefined>;
  /** By node, its tables for later slices, by ascending order. */
  readonly temporalTables: ReadonlyMap<string, readonly { readonly order: number; readonly element: XmlElement }[]>;
}

function structureOf(nodes: readonly XmlElement[], dynamic: XmlElement | undefined): TemporalStructure {
  const roles = new Map(nodes.map((node) => [idOf(node), node.attributes.get('dynamic')]));
  const temporalTables = new Map<string, { order: number; element: XmlElement }[]>();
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
      const tables = temporalTables.get(id) ?? [];
      if (tables.some((table) => table.order === order)) throw new InputError(`${id} has two tables of order ${order}`);
      tables.push({ order, element });
      tables.sort((a, b) => a.order - b.order);
      temporalTables.set(id, tables);
    });
  }
  return { slices, roles, temporalTables };
}

/** A slice takes the table of the highest order that it can. Ordinary parents come first, then the temporal ones. */
function defineAt(
  builder: NetworkBuilder,
  node: XmlElement,
  t: number,
  { roles, temporalTables }: TemporalStructure,
): void {
  const id = idOf(node);
  const tables = (temporalTables.get(id) ?? []).filter(({ order }) => order <= t);
  const element = tables.at(-1)?.element ?? node;
  const indexAt = (name: string, time: number): number =>
    builder.index(roles.get(name) === 'plate' ? nameAt(name, time) : name);
  element.at(() => {
    const ordinary = parentsOf(node).filter((name) => tables.length === 0 || roles.get(name) !== 'anchor');
    const temporal = tables.flatMap((table) => parentsOf(table.element).map((name) => indexAt(name, t - table.order)));
    definitionOf(element)(builder, indexAt(id, t), [...ordinary.map((name) => indexAt(name, t)), ...temporal], element);
  });
}

function contentsOf(root: XmlElement): { nodes: readonly XmlElement[]; structure: TemporalStructure } {
  const nodes = root.at(() => onlyChild(root, 'nodes')).children;
  for (const node of nodes) node.at(() => definitionOf(node));
  return { nodes, structure: structureOf(nodes, childrenNamed(root, 'dynamic')[0]) };
}

const TEMPORAL_ARCS = 'the temporal plate, which is unrolled';

const inPlate = (node: XmlElement): boolean => node.attributes.get('dynamic') === 'plate';

export function xdslNetwork(
  root: XmlElement,
  fileName: string,
  warn: Warn,
  { nodes, structure } = contentsOf(root),
): Network {
  const builder = new NetworkBuilder();
  builder.name = root.attributes.get('id') ?? '';
  const notesById = readXdslNotes(root, builder);
  const notesAt = sliceNotes([...notesById.values()]);
  if (structure.temporalTables.size > 0) builder.omitted.add(TEMPORAL_ARCS);
  const everySlice = Array.from({ length: nodes.some(inPlate) ? structure.slices : 0 }, (_, t) => t);
  // A node outside the plate sees its last slice.
  const timesOf = (node: XmlElement): number[] => (inPlate(node) ? everySlice : [structure.slices - 1]);
  for (const node of nodes) {
    node.at(() => {
      const id = idOf(node);
      const { states, stateLabels } = statesOf(node);
      const notes = { ...notesById.get(id), stateLabels };
      if (!inPlate(node)) builder.declare(id, states, notes);
      else for (const t of everySlice) builder.declare(nameAt(id, t), states, notesAt(notes, t));
    });
  }
  for (const node of nodes) for (const t of timesOf(node)) defineAt(builder, node, t, structure);
  return builder.finish(fileName, warn);
}

/** The table by which a variable keeps the state of its parent. */
function identityNode(parent: number, size: number): Node {
  checkLimit('table entries for a node outside the plate', size * size, LIMITS.writtenEntries);
  return tableNode([parent], identity(size));
}

/**
 * A temporal model for any number of steps. The slices that have tables of their own become the prior, the next one is
 * the transition, and a node outside the plate keeps its state. A file with no temporal arc is an ordinary network.
 */
export function xdslDynamic(root: XmlElement, fileName: string, warn: Warn): DynamicNetwork | Network {
  const { nodes, structure } = contentsOf(root);
  if (structure.temporalTables.size === 0) return xdslNetwork(root, fileName, warn);
  const lags = [...structure.temporalTables.values()].flat().reduce((max, { order }) => Math.max(max, order), 1);
  const final = nodes.find(
    (node) => !inPlate(node) && parentsOf(node).some((id) => structure.roles.get(id) === 'plate'),
  );
  if (final) fail(fileName, `${idOf(final)} depends on the last slice, which a series does not have; use query`);
  const over = (slices: number, onWarning: Warn): Network =>
    xdslNetwork(root, fileName, onWarning, { nodes, structure: { ...structure, slices } });
  const [prior, longer] = [over(lags, () => {}), over(lags + 1, warn)];
  const size = nodes.length;
  // Renumbers an unrolled network as a dynamic one does: node v of the slice k steps before `lags` is k * size + v.
  const places = (slices: number, outside: number): number[] =>
    nodes.flatMap((node, v) =>
      inPlate(node) ? Array.from({ length: slices }, (_, t) => (lags - t) * size + v) : outside + v,
    );
  const place = places(lags + 1, 0);
  const current = [...place.keys()].filter((i) => place[i] < size);
  const variables = current.map((i, v) => ({ ...longer.variables[i], name: idOf(nodes[v]) }));
  const transition = current.map((i, v) =>
    inPlate(nodes[v])
      ? { ...longer.nodes[i], parents: longer.nodes[i].parents.map((parent) => place[parent]) }
      : identityNode(size + v, variables[v].states.length),
  );
  const order = longer.order.map((i) => place[i]).filter((v) => v < size);
  warn(`${fileName}: t = 1 is GeNIe's slice ${lags}; the slices before it are the prior, and have no readings`);
  const omitted = longer.omitted?.filter((part) => part !== TEMPORAL_ARCS);
  const named = { name: prior.name, ...notesOf(prior), omitted };
  return { kind: 'dynamic', ...named, variables, lags, transition, order, prior, priorOf: places(lags, size) };
}
