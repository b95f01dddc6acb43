/**
 * One linear Gaussian of a family. Each component of each row has a block of least squares in the family's `sums`, of
 * cases that are taken relative to their columns' medians so that a large mean costs no digits.
 */
import { logNormalDensity } from '../../math/normal.ts';
import { linearAt } from '../../model/density.ts';
import type { GaussianComponent, GaussianNode, Linear } from '../../model/types.ts';
import { type Family, rowOf } from '../data/families.ts';
import { addCovariance, addToBlock, solveBlock, sumOfSquares } from './least-squares.ts';

export type GaussianFamily = Family<GaussianNode>;
export type GaussianRows = GaussianNode['rows'];

/** Where two numbers of a case are missing, the E-step loses a noise below this share of what the inputs explain. */
const MIN_RELATIVE_NOISE = 1e-6;

/** The length of (1, inputs, child). */
export function blockSize({ inputs }: GaussianFamily): number {
  return inputs.length + 2;
}

export function blockOf(family: GaussianFamily, sums: Float64Array, row: number, component: number): Float64Array {
  const length = blockSize(family) ** 2;
  const start = (row * family.node.rows[0].length + component) * length;
  return sums.subarray(start, start + length);
}

/** The smallest deviation that a component with these coefficients is given. */
export function deviationFloor({ variables, inputs, minDeviation }: GaussianFamily, { coefficients }: Linear): number {
  if (variables.filter(({ states, incomplete }) => incomplete && states.length === 0).length < 2) return minDeviation;
  const explained = Math.hypot(...inputs.map((input, j) => coefficients[j] * variables[input].spread));
  return Math.max(minDeviation, MIN_RELATIVE_NOISE * explained);
}

/** The log of a component's weight times its density at a case. */
export function weightedLogDensity(
  family: GaussianFamily,
  component: GaussianComponent,
  values: readonly number[],
): number {
  const deviation = component.deviation || deviationFloor(family, component);
  const z = (values[values.length - 1] - linearAt(component, family.inputs, values)) / deviation;
  return Math.log(component.weight / deviation) + logNormalDensity(z);
}

/** Scratch space for the centred (1, inputs, child) of a case. */
const centred: number[] = [1];

/** Adds a case to one component. Uncertain values are given as their means, with the covariance of any two of them. */
export function addMoments(
  family: GaussianFamily,
  sums: Float64Array,
  component: number,
  values: readonly number[],
  weight: number,
  covariance?: (i: number, j: number) => number,
): void {
  const { variables, node } = family;
  const offset = node.parents.length - 1;
  const size = blockSize(family);
  const start = (rowOf(family, values) * node.rows[0].length + component) * size * size;
  for (let i = 1; i < size; i++) centred[i] = values[offset + i] - variables[offset + i].median;
  addToBlock(sums, start, size, centred, weight);
  if (covariance) addCovariance(sums, start, size, (i, j) => covariance(offset + i, offset + j), weight);
}

/** What centring takes from the intercept. */
function centringOf({ variables, inputs, child }: GaussianFamily, coefficients: readonly number[]): number {
  return coefficients.reduce((sum, each, j) => sum - each * variables[inputs[j]].median, child.median);
}

/** The best component for one block. Too few cases to show a spread leave `current` as it is. */
export function fitComponent(
  family: GaussianFamily,
  block: Float64Array,
  current: GaussianComponent,
): GaussianComponent {
  const size = blockSize(family);
  // A component that closes in on a single case still has a sliver of the others.
  if (block[0] <= size - 1 + (family.choosesCases ? 0.5 : 0)) return current;
  const regression = solveBlock(block, size);
  const [constant, ...coefficients] = regression.coefficients;
  const intercept = constant + centringOf(family, coefficients);
  const fitted = Math.sqrt(regression.residualSquares / block[0]);
  const deviation = Math.max(fitted, deviationFloor(family, { intercept, coefficients }));
  return { intercept, coefficients, weight: current.weight, deviation };
}

export function blockLogLikelihood(family: GaussianFamily, block: Float64Array, component: GaussianComponent): number {
  if (block[0] === 0) return 0;
  const { intercept, coefficients, weight } = component;
  const squares = sumOfSquares(block, [intercept - centringOf(family, coefficients), ...coefficients, -1]);
  const deviation = component.deviation || deviationFloor(family, component);
  return block[0] * (Math.log(weight / deviation) + logNormalDensity(0)) - squares / (2 * deviation ** 2);
}
