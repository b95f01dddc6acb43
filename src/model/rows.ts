/** The rows of a conditional table, one for each configuration of the parents: numbering, naming and normalising. */
import { InputError } from './errors.ts';
import type { Variable } from './types.ts';

/** Files round their numbers, so a row this close to one is renormalised. Three times 0.33 just passes. */
const ROW_TOLERANCE = 0.01 + 1e-9;

export function configurationCount(scope: readonly Variable[]): number {
  return scope.reduce((count, variable) => count * variable.states.length, 1);
}

/** The index of each variable's state in a configuration. */
export function configurationStates(scope: readonly Variable[], configuration: number): number[] {
  const states = new Array<number>(scope.length);
  for (let i = scope.length - 1, rest = configuration; i >= 0; i--) {
    states[i] = rest % scope[i].states.length;
    rest = Math.floor(rest / scope[i].states.length);
  }
  return states;
}

export function configurationLabels(scope: readonly Variable[], configuration: number): string[] {
  return configurationStates(scope, configuration).map((state, i) => scope[i].states[state]);
}

/** The table by which a child takes the state of its one parent, which is the identity matrix. */
export function identity(size: number): Float64Array {
  return Float64Array.from({ length: size * size }, (_, i) => Number(i % (size + 1) === 0));
}

/** "the row (LOW, TRUE) of CVP" */
export function rowName(child: Variable, parents: readonly Variable[], row: number): string {
  if (parents.length === 0) return `the table of ${child.name}`;
  return `the row (${configurationLabels(parents, row).join(', ')}) of ${child.name}`;
}

/** Scales `size` values to sum to one, or else says what is wrong with them. Counts may have any positive sum. */
export function normaliseRow(values: Float64Array, start: number, size: number, counts = false): string | undefined {
  let sum = 0;
  for (let i = start; i < start + size; i++) {
    if (!(values[i] >= 0 && values[i] < Infinity)) return `holds ${values[i]}, which is no probability`;
    sum += values[i];
  }
  if (counts ? sum === 0 || sum === Infinity : Math.abs(sum - 1) > ROW_TOLERANCE) {
    return `sums to ${Number(sum.toPrecision(6))}, not 1`;
  }
  // Dividing by a sum that is off by rounding alone would change the last digits on every trip through a file.
  if (Math.abs(sum - 1) > size * Number.EPSILON) for (let i = start; i < start + size; i++) values[i] /= sum;
  return undefined;
}

/** Refuses a table whose length does not fit its variables. */
export function checkTableLength(name: string, length: number, needed: number): void {
  if (length !== needed) throw new InputError(`the table of ${name} has ${length} numbers and needs ${needed}`);
}
