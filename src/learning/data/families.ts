/** A model as a list of families (a child and its parents), each bound to the columns and rows that hold its cases. */
import { configurationOf, logDensity } from '../../model/density.ts';
import { allParents, type DynamicNetwork, type Network, type Node, type Variable } from '../../model/types.ts';
import { type ColumnScale, minDeviationOf, scaleOf, withoutOutliers } from './column-scale.ts';
import { cellAt, type DataColumn, type Dataset, missingValue } from './dataset.ts';

/** A variable of a family. In the case whose child is in row r, its value is in row r − lag of its column. */
export interface FamilyVariable extends Variable, ColumnScale {
  readonly column: number;
  readonly lag: number;
  /** No row has a value for it. */
  readonly hidden: boolean;
  /** Some row has none. */
  readonly incomplete: boolean;
}

export interface Family<N extends Node = Node> {
  /** The distribution that the model came with. */
  readonly node: N;
  /** The discrete parents, the continuous ones, and last the child. The `values` of a case are in this order. */
  readonly variables: readonly FamilyVariable[];
  readonly child: FamilyVariable;
  /** The places in `variables` of the discrete parents, and of the continuous ones. */
  readonly parents: readonly number[];
  readonly inputs: readonly number[];
  /** The rows that it applies to: 0 for rows of data, k for the row that stands for time 1 − k of each series. */
  readonly slice: number;
  /** It is a mixture, or has a hidden discrete parent, so that EM decides which of its Gaussians gets which case. */
  readonly choosesCases: boolean;
  /** The smallest deviation that a continuous child is given. */
  readonly minDeviation: number;
}

/** Data with its families. The time before each series is written out as rows of missing cells. */
export interface FamilyData extends Dataset {
  /** One for each node of a network; or of a dynamic network's transition, and then of its prior. */
  readonly families: readonly Family[];
  /** For each row, the `slice` of the families that apply to it. */
  readonly slices: Uint16Array;
  /** Whether each row stands alone. Otherwise rows depend on those before them, back to the start of their series. */
  readonly independent: boolean;
}

/** A hidden variable has no unit but the one that the model gives it, which is taken to be about 1. */
const MIN_HIDDEN_DEVIATION = 1e-6;

/** The row of the family's distribution that a case falls in. */
export function rowOf({ variables, parents }: Family, values: readonly number[]): number {
  return configurationOf(variables, parents, values);
}

/** A node's log density at a case, by the model's general definition. */
export function nodeLogDensity({ variables, parents }: Family, node: Node, values: readonly number[]): number {
  return logDensity(variables, { ...node, parents }, values, values[values.length - 1]);
}

/** Reads a family's case at a row into `values`, and says whether none of them is missing. */
export function readCase(
  columns: readonly DataColumn[],
  { variables }: Family,
  row: number,
  values: number[],
): boolean {
  let complete = true;
  for (let j = 0; j < variables.length; j++) {
    values[j] = cellAt(columns[variables[j].column], row - variables[j].lag);
    if (Number.isNaN(values[j])) complete = false;
  }
  return complete;
}

function familiesOf(model: Network | DynamicNetwork, { columns }: Dataset): Family[] {
  const count = model.variables.length;
  const scales = columns.map(scaleOf).map(withoutOutliers);
  const hidden = columns.map((column) => column.every((_, row) => Number.isNaN(cellAt(column, row))));
  const incomplete = columns.map((column) => column.includes(missingValue(column)));
  // A reference to the variable v, k steps earlier, is k · count + v.
  const familyOf = (node: Node, references: readonly number[]): Family => {
    const slice = Math.floor(references[references.length - 1] / count);
    const variables = references.map((reference): FamilyVariable => {
      const [column, back] = [reference % count, Math.floor(reference / count)];
      const { name, states } = model.variables[column];
      const time = slice > 0 ? `[${1 - back}]` : back > 0 ? `[t-${back}]` : '';
      const cells = { hidden: hidden[column], incomplete: incomplete[column], ...scales[column] };
      return { name: name + time, states, column, lag: back - slice, ...cells };
    });
    const parents = node.parents.map((_, j) => j);
    const inputs = node.inputs.map((_, j) => parents.length + j);
    const child = variables[variables.length - 1];
    const choosesCases =
      node.type === 'gaussian' && (node.rows[0].length > 1 || parents.some((j) => variables[j].hidden));
    const minDeviation = child.hidden
      ? MIN_HIDDEN_DEVIATION
      : minDeviationOf(columns[child.column], child, choosesCases);
    return { node, variables, child, parents, inputs, slice, choosesCases, minDeviation };
  };
  const nodes = model.kind === 'network' ? model.nodes : model.transition;
  const families = nodes.map((node, v) => familyOf(node, [...allParents(node), v]));
  if (model.kind === 'network') return families;
  for (const [i, node] of model.prior.nodes.entries()) {
    const references = [...allParents(node), i].map((each) => model.priorOf[each]);
    families.push(familyOf(node, references));
  }
  return families;
}

/** Puts `lags` copies of `filler` before each series. */
function padded<T extends DataColumn | Int32Array>(column: T, { seriesStarts }: Dataset, lags: number, filler = 0): T {
  const result = new (column.constructor as new (length: number) => T)(column.length + seriesStarts.length * lags);
  result.fill(filler);
  for (const [i, start] of seriesStarts.entries()) {
    result.set(column.subarray(start, seriesStarts[i + 1]), start + (i + 1) * lags);
  }
  return result;
}

export function familyDataOf(model: Network | DynamicNetwork, data: Dataset): FamilyData {
  const families = familiesOf(model, data);
  if (model.kind === 'network') {
    return { ...data, families, slices: new Uint16Array(data.lines.length), independent: true };
  }
  const { lags } = model;
  const columns = data.columns.map((column) => padded(column, data, lags, missingValue(column)));
  const lines = padded(data.lines, data, lags);
  const seriesStarts = data.seriesStarts.map((start, i) => start + i * lags);
  const slices = new Uint16Array(lines.length);
  for (const start of seriesStarts) {
    for (let k = 0; k < lags; k++) slices[start + k] = lags - k;
    lines.fill(lines[start + lags], start, start + lags);
  }
  return { ...data, columns, lines, seriesStarts, families, slices, independent: false };
}

/** The model with these distributions, one for each family. */
export function withNodes<M extends Network | DynamicNetwork>(model: M, nodes: readonly Node[]): M {
  if (model.kind === 'network') return { ...model, nodes };
  const count = model.variables.length;
  return { ...model, transition: nodes.slice(0, count), prior: { ...model.prior, nodes: nodes.slice(count) } };
}
