/** What the distributions with continuous parents share. They are fitted to inputs of mean 0 and deviation 1. */
import { type Random, randomNormal } from '../../math/random.ts';
import { configurationStates } from '../../model/rows.ts';
import type { Linear } from '../../model/types.ts';
import type { Family } from '../data/families.ts';

/** The intercept and then the coefficients, for standardised inputs. */
export function standardise({ variables, inputs }: Family, { intercept, coefficients }: Linear): number[] {
  const centre = coefficients.reduce((sum, each, j) => sum + each * variables[inputs[j]].mean, intercept);
  return [centre, ...coefficients.map((each, j) => each * variables[inputs[j]].deviation)];
}

export function unstandardise({ variables, inputs }: Family, parameters: ArrayLike<number>): Linear {
  const coefficients = inputs.map((input, j) => parameters[j + 1] / variables[input].deviation);
  const intercept = coefficients.reduce((sum, each, j) => sum - each * variables[inputs[j]].mean, parameters[0]);
  return { intercept, coefficients };
}

/** The parents' values for a row's pseudo-counts: sigma points, with the mean and deviation of each input's column. */
export function pseudoCases({ variables, parents, inputs }: Family, row: number): number[][] {
  const states = configurationStates(variables.slice(0, parents.length), row);
  if (inputs.length === 0) return [states];
  const radius = Math.sqrt(inputs.length);
  const point = (moved: number, step: number): number[] =>
    states.concat(inputs.map((j) => variables[j].mean + (j === moved ? step * variables[j].deviation : 0)));
  return inputs.flatMap((moved) => [point(moved, -radius), point(moved, radius)]);
}

export function hasHiddenParent({ variables }: Family): boolean {
  return variables.slice(0, -1).some(({ hidden }) => hidden);
}

/** Whether some hidden parent has no effect on the rows, each of which is a list of linear functions. */
export function ignoresHidden({ variables, parents, inputs }: Family, rows: readonly (readonly Linear[])[]): boolean {
  const hiddenParent = parents.some((j) => variables[j].hidden);
  if (hiddenParent && rows.every((row) => JSON.stringify(row) === JSON.stringify(rows[0]))) return true;
  const unused = (j: number): boolean => rows.every((row) => row.every(({ coefficients }) => coefficients[j] === 0));
  return inputs.some((input, j) => variables[input].hidden && unused(j));
}

/** A random function whose values lie about `scale` from `centre`. */
export function randomLinear(family: Family, centre: number, scale: number, random: Random): Linear {
  const length = family.inputs.length + 1;
  const parameters = Array.from({ length }, () => (scale * randomNormal(random)) / Math.sqrt(length));
  return unstandardise(family, parameters.with(0, centre + parameters[0]));
}
