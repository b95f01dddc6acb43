/** A series of readings, from a user's CSV or simulated from the model. */
import {
  type Cases,
  type DynamicNetwork,
  InputError,
  type Observations,
  readCases,
  simulate,
  textOf,
} from '../../src/index.ts';
import { bytesOf } from '../engine/sources.ts';

/** For each step, a state's index or a number; null where there is none. */
export type Column = (number | null)[];

export interface Readings {
  readonly steps: number;
  /** By the index of each variable that has a column of readings. */
  readonly sensors: ReadonlyMap<number, Column>;
  /** The indexes of the variables to estimate. */
  readonly hidden: readonly number[];
  /** For each variable, what it really was, in a simulation. */
  readonly truth?: readonly Column[];
  /** What the file holds that may not be what was meant. */
  readonly warnings: readonly string[];
}

export interface Series {
  readonly readings: Readings;
  /** The readings as the library takes them, anew for each task. */
  observations(): Promise<Observations>;
}

export interface Simulation {
  readonly steps: number;
  readonly seed: number;
  /** Whether the readings are lost for an eighth of the steps. */
  readonly gap: boolean;
}

/** None of a table's columns is a variable of the model, so it may belong to another. */
export class ForeignTableError extends InputError {}

/** A plot holds no more than this. */
const MAX_STEPS = 20_000;
/** Columns that only number the rows, and that nobody expects to be read. */
const ROW_LABEL = /^(?:t|step|time|date|day|id|row)?$/i;

/** The variables that nothing depends on play the sensors. */
export function simulated(model: DynamicNetwork, { steps, seed, gap }: Simulation): Series {
  const { variables, transition } = model;
  const { columns } = simulate(model, steps, { seed });
  const truth = variables.map(({ name }) => [...columns[name]]);
  const causes = new Set(
    transition.flatMap(({ parents, inputs }) => [...parents, ...inputs].map((v) => v % variables.length)),
  );
  const isLost = (t: number): boolean => gap && t >= 0.5 * steps && t < 0.625 * steps;
  const all = [...variables.keys()];
  const leaves = all.filter((v) => !causes.has(v));
  const sensors = new Map(leaves.map((v) => [v, truth[v].map((value, t) => (isLost(t) ? null : value))]));
  const hidden = causes.size > 0 ? all.filter((v) => causes.has(v)) : all;
  const given = [...sensors].map(([v, column]) => [variables[v].name, column.map((value) => value ?? Number.NaN)]);
  return {
    readings: { steps, truth, sensors, hidden, warnings: [] },
    observations: async () => ({ columns: Object.fromEntries(given) }),
  };
}

async function openCases(model: DynamicNetwork, text: string, name: string): Promise<Cases> {
  return readCases(model, text, { name, series: true }).catch((error: Error) => {
    if (!error.message.startsWith(`${name} has no header`)) throw error;
    const names = model.variables.slice(0, 8).map((variable) => variable.name);
    const cause = `no column is named after a variable of the model ${model.name} (${names.join(', ')})`;
    throw new ForeignTableError(`${name}: ${cause}. Open its own model first, or name the columns in its first line`);
  });
}

async function columnsOf({ name, observed, batches }: Cases): Promise<Column[]> {
  const columns = observed.map((): Column => []);
  for await (const { values, errors } of batches) {
    for (const message of errors.values()) throw new InputError(message);
    for (const [i, value] of values.entries()) columns[i % observed.length].push(Number.isNaN(value) ? null : value);
    if (columns[0].length > MAX_STEPS) throw new InputError(`${name}: this page plots up to ${MAX_STEPS} steps`);
  }
  if (!columns[0]?.length) throw new InputError(`${name}: there are no readings under the header`);
  return columns;
}

function warningsOf({ name, variables, observed, extraColumns }: Cases, columns: readonly Column[]): string[] {
  const warnings: string[] = [];
  const ignored = extraColumns.filter((column) => !ROW_LABEL.test(column));
  if (ignored.length > 0) {
    const unread = variables.filter((_, v) => !observed.includes(v)).map((variable) => variable.name);
    const lacking = unread.length > 0 ? ` These variables have no column: ${unread.join(', ')}.` : '';
    warnings.push(`${name}: these columns are not variables, and are ignored: ${ignored.join(', ')}.${lacking}`);
  }
  const lastRead = Math.max(...columns.map((column) => column.findLastIndex((value) => value !== null)));
  if (lastRead + 1 < columns[0].length) {
    warnings.push(`${name} has no readings after step ${lastRead + 1}, but each of its empty rows counts as a step.`);
  }
  return warnings;
}

/** A variable is hidden if any step has no reading of it. */
export async function tabulated(model: DynamicNetwork, file: File): Promise<Series> {
  const text = await textOf(await bytesOf(file), file.name);
  const observations = (): Promise<Cases> => openCases(model, text, file.name);
  const cases = await observations();
  const columns = await columnsOf(cases);
  const steps = columns[0].length;
  const sensors = new Map(cases.observed.map((v, j) => [v, columns[j]]));
  const all = [...model.variables.keys()];
  const unread = all.filter((v) => sensors.get(v)?.includes(null) ?? true);
  const hidden = unread.length > 0 ? unread : all;
  return { readings: { steps, sensors, hidden, warnings: warningsOf(cases, columns) }, observations };
}
