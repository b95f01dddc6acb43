/** What the distributions with continuous parents share. They are fitted to inputs of mean 0 and deviation 1. */

import { type Random, randomNormal } from '../../math/random.ts';
import type { Linear } from '../../model/types.ts';
import type { Member, Unit } from '../units.ts';

export function inputsOf({ node, family }: Unit): Member[] {
  return family.slice(node.parents.length, -1);
}

/** The intercept and then the coefficients, for standardised inputs. */
export function standardised({ intercept, coefficients }: Linear, inputs: readonly Member[]): number[] {
  const centre = coefficients.reduce((sum, each, j) => sum + each * inputs[j].mean, intercept);
  return [centre, ...coefficients.map((each, j) => each * inputs[j].deviation)];
}

export function unstandardised(terms: ArrayLike<number>, inputs: readonly Member[]): Linear {
  const coefficients = inputs.map(({ deviation }, j) => terms[j + 1] / deviation);
  return { intercept: coefficients.reduce((sum, each, j) => sum - each * inputs[j].mean, terms[0]), coefficients };
}

/** The linear function of the inputs, which start at `values[from]`. */
export function linearAt({ intercept, coefficients }: Linear, values: readonly number[], from: number): number {
  let sum = intercept;
  for (let j = 0; j < coefficients.length; j++) sum += coefficients[j] * values[from + j];
  return sum;
}

/** The inputs of imaginary cases: equally weighted points with the mean and the deviation of each input's column. */
export function typicalInputs(inputs: readonly Member[]): number[][] {
  if (inputs.length === 0) return [[]];
  const reach = Math.sqrt(inputs.length);
  return inputs.flatMap((_, moved) =>
    [-reach, reach].map((step) => inputs.map(({ mean, deviation }, j) => mean + (j === moved ? step * deviation : 0))),
  );
}

/** Whether some parent is hidden, and the rows (each a list of linear functions) depend on no hidden parent. */
export function ignoresHidden(unit: Unit, rows: readonly (readonly Linear[])[]): boolean {
  const inputs = inputsOf(unit);
  const hiddenParent = unit.family.slice(0, unit.node.parents.length).some((member) => member.hidden);
  if (hiddenParent && rows.every((row) => JSON.stringify(row) === JSON.stringify(rows[0]))) return true;
  const unused = (j: number): boolean => rows.every((row) => row.every(({ coefficients }) => coefficients[j] === 0));
  return inputs.some((input, j) => input.hidden && unused(j));
}

/** A random function whose values lie about `scale` from `centre`. */
export function randomLinear(inputs: readonly Member[], centre: number, scale: number, random: Random): Linear {
  const terms = Array.from(
    { length: inputs.length + 1 },
    () => (scale * randomNormal(random)) / Math.sqrt(inputs.length + 1),
  );
  return unstandardised(terms.with(0, centre + terms[0]), inputs);
}
