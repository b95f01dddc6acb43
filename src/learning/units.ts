/** A model as a list of distributions to fit, and its data as rows on which they repeat. */
import { logDensity } from '../model/density.ts';
import { allParents, type DynamicNetwork, type Network, type Node, type Variable } from '../model/types.ts';
import { type Column, cellAt, type Dataset, type Spread, spreadOf } from './data/dataset.ts';

/** One variable of a family. Its value for the child in row r is in row r − lag of its column. */
export interface Member extends Spread {
  readonly name: string;
  readonly states: readonly string[];
  readonly column: number;
  readonly lag: number;
  /** No row has a value for it. */
  readonly hidden: boolean;
}

export interface Unit<N extends Node = Node> {
  /** The distribution that the model came with. */
  readonly node: N;
  /** The discrete parents, the continuous ones, and last the child. A family's "values" are in this order. */
  readonly family: readonly Member[];
  /** The rows that it applies to: 0 for rows of data, k for the row that stands for time 1 − k of each series. */
  readonly slice: number;
}

/** Data with the unseen past of each series written out as rows of missing cells. */
export interface Layout extends Dataset {
  readonly units: readonly Unit[];
  readonly slices: Uint16Array;
  /** Whether each row stands alone. Otherwise rows depend on those before them, back to the start of their series. */
  readonly independent: boolean;
}

export function childOf({ family }: Unit): Member {
  return family[family.length - 1];
}

/** The configuration of the discrete parents. */
export function configurationOf({ node, family }: Unit, values: ArrayLike<number>): number {
  let configuration = 0;
  for (let j = 0; j < node.parents.length; j++) configuration = configuration * family[j].states.length + values[j];
  return configuration;
}

/** A node's log density at its family's values, as the model defines it. */
export function definedLogDensity({ family }: Unit, node: Node, values: readonly number[]): number {
  return logDensity(family, { ...node, parents: node.parents.map((_, j) => j) }, values, values[values.length - 1]);
}

/** Reads a family's values at a row into `values`, and says whether none is missing. */
export function readFamily(columns: readonly Column[], { family }: Unit, row: number, values: number[]): boolean {
  let complete = true;
  for (let j = 0; j < family.length; j++) {
    values[j] = cellAt(columns[family[j].column], row - family[j].lag);
    if (Number.isNaN(values[j])) complete = false;
  }
  return complete;
}

function memberMaker(
  variables: readonly Variable[],
  { columns }: Dataset,
): (reference: number, slice: number) => Member {
  const count = variables.length;
  const spreads = columns.map((column) =>
    column instanceof Float64Array ? spreadOf(column) : { mean: 0, deviation: 1 },
  );
  const hidden = columns.map((column) => column.every((_, row) => Number.isNaN(cellAt(column, row))));
  return (reference, slice) => {
    const [column, back] = [reference % count, Math.floor(reference / count)];
    const { name, states } = variables[column];
    const time = slice > 0 ? `[${1 - back}]` : back > 0 ? `[t-${back}]` : '';
    return { name: name + time, states, column, lag: back - slice, hidden: hidden[column], ...spreads[column] };
  };
}

/** Puts `lags` copies of `filler` before each series. */
function padded<T extends Column | Int32Array>(column: T, starts: readonly number[], lags: number, filler: number): T {
  const result = new (column.constructor as new (length: number) => T)(column.length + starts.length * lags);
  result.fill(filler);
  for (const [i, start] of starts.entries()) result.set(column.subarray(start, starts[i + 1]), start + (i + 1) * lags);
  return result;
}

/** The units are the nodes of a network; or those of a dynamic network's transition, and then of its prior. */
export function layOut(model: Network | DynamicNetwork, data: Dataset): Layout {
  const member = memberMaker(model.variables, data);
  const units = (model.kind === 'network' ? model.nodes : model.transition).map((node, v): Unit => {
    return { node, family: [...allParents(node), v].map((reference) => member(reference, 0)), slice: 0 };
  });
  if (model.kind === 'network')
    return { ...data, units, slices: new Uint16Array(data.lines.length), independent: true };
  const { lags, prior, priorOf } = model;
  for (const [i, node] of prior.nodes.entries()) {
    const slice = Math.floor(priorOf[i] / model.variables.length);
    units.push({ node, family: [...allParents(node), i].map((each) => member(priorOf[each], slice)), slice });
  }
  const columns = data.columns.map((column) =>
    padded(column, data.starts, lags, column instanceof Int16Array ? -1 : Number.NaN),
  );
  const lines = padded(data.lines, data.starts, lags, 0);
  const starts = data.starts.map((start, i) => start + i * lags);
  const slices = new Uint16Array(lines.length);
  for (const start of starts) {
    for (let k = 0; k < lags; k++) slices[start + k] = lags - k;
    lines.fill(lines[start + lags], start, start + lags);
  }
  return { ...data, columns, lines, starts, units, slices, independent: false };
}

/** The model with these distributions, one for each unit. */
export function withNodes<M extends Network | DynamicNetwork>(model: M, nodes: readonly Node[]): M {
  if (model.kind === 'network') return { ...model, nodes };
  const count = model.variables.length;
  return { ...model, transition: nodes.slice(0, count), prior: { ...model.prior, nodes: nodes.slice(count) } };
}
