/** A series of readings, from a user's CSV or simulated from the model. */
import { type DynamicNetwork, InputError, readCases, simulate } from '../../src/index.ts';

/** For each step, a state's index or a number; null where there is none. */
export type Column = (number | null)[];

export interface Readings {
  readonly steps: number;
  /** By the index of each observed variable. */
  readonly sensors: ReadonlyMap<number, Column>;
  /** For each variable, what it really was, in a simulation. */
  readonly truth?: readonly Column[];
}

export interface Simulation {
  readonly steps: number;
  readonly seed: number;
  /** Whether the readings are lost for an eighth of the steps. */
  readonly gap: boolean;
}

/** A plot holds no more than this. The command line streams a series of any length. */
const MAX_STEPS = 20_000;

/** The variables that nothing depends on play the sensors. */
export function simulated(model: DynamicNetwork, { steps, seed, gap }: Simulation): Readings {
  const { variables, transition } = model;
  const { columns } = simulate(model, steps, { seed });
  const truth = variables.map(({ name }) => [...columns[name]]);
  const causes = new Set(
    transition.flatMap(({ parents, inputs }) => [...parents, ...inputs].map((v) => v % variables.length)),
  );
  const isLost = (t: number): boolean => gap && t >= 0.5 * steps && t < 0.625 * steps;
  const read = (v: number): Column => truth[v].map((value, t) => (isLost(t) ? null : value));
  const leaves = [...variables.keys()].filter((v) => !causes.has(v));
  return { steps, truth, sensors: new Map(leaves.map((v) => [v, read(v)])) };
}

export async function tabulated(model: DynamicNetwork, file: File): Promise<Readings> {
  const content = new Uint8Array(await file.arrayBuffer());
  const { observed, batches } = await readCases(model, content, { name: file.name, series: true });
  if (observed.length === 0) throw new InputError(`${file.name}: no column is named after a variable of ${model.name}`);
  const columns = observed.map((): Column => []);
  for await (const { values, errors } of batches) {
    for (const message of errors.values()) throw new InputError(message);
    for (const [i, value] of values.entries()) columns[i % observed.length].push(Number.isNaN(value) ? null : value);
    if (columns[0].length > MAX_STEPS) {
      throw new InputError(
        `${file.name}: this page plots up to ${MAX_STEPS} steps; the command "ergodic smooth" takes more`,
      );
    }
  }
  if (columns[0].length === 0) throw new InputError(`${file.name}: there are no readings under the header`);
  return { steps: columns[0].length, sensors: new Map(observed.map((v, j) => [v, columns[j]])) };
}
