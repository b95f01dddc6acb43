/**
 * Linear Gaussians by least squares, and their mixtures by EM. Each component of each row has a block of the sums of
 * products of (1, inputs, child), all standardised so that a large mean costs no digits. The first sum is therefore its
 * count. A mixture keeps its cases too, since their responsibilities change at each step.
 */
import { regress } from '../../math/cholesky.ts';
import { softmax } from '../../math/log-space.ts';
import { logNormalDensity } from '../../math/normal.ts';
import { linearAt } from '../../model/density.ts';
import type { GaussianComponent, GaussianNode } from '../../model/types.ts';
import { type Family, rowOf } from '../data/families.ts';
import { type Estimator, SufficientStatistics } from './estimator.ts';
import { ignoresHidden, pseudoCases, randomLinear, standardise, unstandardise } from './linear.ts';

export type GaussianFamily = Family<GaussianNode>;
type GaussianRows = GaussianNode['rows'];

const MAX_STEPS = 500;
/** The gain in log likelihood, for each case, at which a mixture's steps end. */
const TOLERANCE = 1e-8;

/** The smallest deviation that is fitted. A mixture's is larger, so that no component collapses on equal values. */
export function minDeviation({ child, node }: GaussianFamily): number {
  return child.deviation * (node.rows[0].length > 1 ? 1e-3 : 1e-6);
}

/** The log of a component's weight times its density at a case. */
export function weightedLogDensity(
  family: GaussianFamily,
  component: GaussianComponent,
  values: readonly number[],
): number {
  const deviation = Math.max(component.deviation, minDeviation(family));
  const z = (values[values.length - 1] - linearAt(component, family.inputs, values)) / deviation;
  return Math.log(component.weight / deviation) + logNormalDensity(z);
}

/** Scratch space for the standardised (1, inputs, child) of a case. */
const standard: number[] = [1];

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
  const size = node.inputs.length + 2;
  const start = (rowOf(family, values) * node.rows[0].length + component) * size * size;
  for (let i = 1; i < size; i++) {
    standard[i] = (values[offset + i] - variables[offset + i].mean) / variables[offset + i].deviation;
  }
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) sums[start + i * size + j] += weight * standard[i] * standard[j];
  }
  for (let i = 1; covariance && i < size; i++) {
    for (let j = 1; j <= i; j++) {
      const scale = variables[offset + i].deviation * variables[offset + j].deviation;
      sums[start + i * size + j] += (weight * covariance(offset + i, offset + j)) / scale;
    }
  }
}

function blockOf({ node }: GaussianFamily, sums: Float64Array, row: number, component: number): Float64Array {
  const size = (node.inputs.length + 2) ** 2;
  const start = (row * node.rows[0].length + component) * size;
  return sums.subarray(start, start + size);
}

/** The log density of a case. It leaves the components' posterior probabilities in `responsibilities`. */
function mixtureLogDensity(
  family: GaussianFamily,
  row: readonly GaussianComponent[],
  values: readonly number[],
  responsibilities: Float64Array,
): number {
  for (let c = 0; c < row.length; c++) responsibilities[c] = weightedLogDensity(family, row[c], values);
  return softmax(responsibilities);
}

/** The best component for one block of sums. Too few cases to show a spread leave `current` as it is. */
function fitComponent(family: GaussianFamily, block: Float64Array, current: GaussianComponent): GaussianComponent {
  const size = family.inputs.length + 2;
  if (block[0] <= size - 1) return current;
  const regression = regress(size, (i, j) => block[i * size + j]);
  const { child } = family;
  const parameters = regression.coefficients.map((each, j) => each * child.deviation + (j === 0 ? child.mean : 0));
  const fitted = Math.sqrt(regression.residualSquares / block[0]) * child.deviation;
  const deviation = Math.max(fitted, minDeviation(family));
  const { intercept, coefficients } = unstandardise(family, parameters);
  return { intercept, coefficients, weight: current.weight, deviation };
}

function blockLogLikelihood(family: GaussianFamily, block: Float64Array, component: GaussianComponent): number {
  if (block[0] === 0) return 0;
  const { child } = family;
  const centred = { ...component, intercept: component.intercept - child.mean };
  const residual = [...standardise(family, centred), -child.deviation];
  let squares = 0;
  for (const [i, a] of residual.entries()) {
    for (let j = 0; j <= i; j++) squares += (i === j ? 1 : 2) * a * residual[j] * block[i * residual.length + j];
  }
  const deviation = Math.max(component.deviation, minDeviation(family));
  const logPeak = Math.log(component.weight / deviation) + logNormalDensity(0);
  return block[0] * logPeak - Math.max(0, squares) / (2 * deviation ** 2);
}

/** The E-step: the sums with each case added by its responsibilities, and the log likelihood of each row. */
function expectComponents(
  family: GaussianFamily,
  rows: GaussianRows,
  statistics: SufficientStatistics,
): { sums: Float64Array; logs: number[] } {
  const sums = statistics.sums.slice();
  const logs = rows.map((row, r) =>
    row.reduce((sum, each, c) => sum + blockLogLikelihood(family, blockOf(family, sums, r, c), each), 0),
  );
  const responsibilities = new Float64Array(rows[0].length);
  statistics.forEachCase(family.variables.length, (values, weight) => {
    const r = rowOf(family, values);
    logs[r] += weight * mixtureLogDensity(family, rows[r], values, responsibilities);
    for (let c = 0; c < responsibilities.length; c++) addMoments(family, sums, c, values, weight * responsibilities[c]);
  });
  return { sums, logs };
}

/** The M-step. A row with no real case stays as the model has it. */
function fitRows(
  family: GaussianFamily,
  rows: GaussianRows,
  rowCounts: Float64Array,
  sums: Float64Array,
): GaussianRows {
  return rows.map((row, r) => {
    if (rowCounts[r] === 0) return family.node.rows[r];
    const blocks = row.map((_, c) => blockOf(family, sums, r, c));
    const total = blocks.reduce((sum, block) => sum + block[0], 0);
    return blocks.map((block, c) => ({ ...fitComponent(family, block, row[c]), weight: block[0] / total }));
  });
}

/** Runs EM from `start`. It returns the rows, and the log likelihood of each. */
function fitMixture(
  family: GaussianFamily,
  start: GaussianRows,
  statistics: SufficientStatistics,
): { rows: GaussianRows; logs: number[] } {
  const cases = statistics.rowCounts.reduce((sum, count) => sum + count, 0);
  for (let step = 0, rows = start, before = -Infinity; ; step++) {
    const { sums, logs } = expectComponents(family, rows, statistics);
    const now = logs.reduce((sum, log) => sum + log, 0);
    if (step === MAX_STEPS || (step > 1 && !(now - before > TOLERANCE * cases))) return { rows, logs };
    [rows, before] = [fitRows(family, rows, statistics.rowCounts, sums), now];
  }
}

/** A start that does not depend on the model's numbers: one regression for each row, split into parallel components. */
function splitRegression(family: GaussianFamily, statistics: SufficientStatistics): GaussianRows {
  const sums = new Float64Array(statistics.sums.length);
  statistics.forEachCase(family.variables.length, (values, weight) => addMoments(family, sums, 0, values, weight));
  return family.node.rows.map((row, r) => {
    const whole = fitComponent(family, blockOf(family, sums, r, 0), row[0]);
    return row.map((_, c) => ({
      ...whole,
      weight: 1 / row.length,
      intercept: whole.intercept + whole.deviation * ((2 * c) / (row.length - 1) - 1),
      deviation: whole.deviation / row.length,
    }));
  });
}

export function gaussianEstimator(family: GaussianFamily): Estimator<GaussianNode> {
  const { variables, inputs, node: given } = family;
  const components = given.rows[0].length;
  const responsibilities = new Float64Array(components);
  const sumCount = given.rows.length * components * (inputs.length + 2) ** 2;
  return {
    empty: () => SufficientStatistics.empty(given.rows.length, sumCount),
    add(statistics, values, weight) {
      statistics.rowCounts[rowOf(family, values)] += weight;
      if (components > 1) statistics.addCase(values, weight);
      else addMoments(family, statistics.sums, 0, values, weight);
    },
    addPseudoCounts({ sums }, weight) {
      if (!weight) return;
      for (const [r, row] of given.rows.entries()) {
        const points = pseudoCases(family, r);
        for (const [c, component] of row.entries()) {
          const noise = (i: number, j: number): number =>
            i === j && i === variables.length - 1 ? component.deviation ** 2 : 0;
          const share = (weight * component.weight) / points.length;
          for (const point of points) {
            addMoments(family, sums, c, [...point, linearAt(component, inputs, point)], share, noise);
          }
        }
      }
    },
    logDensity: (node, values) => mixtureLogDensity(family, node.rows[rowOf(family, values)], values, responsibilities),
    logLikelihood(node, statistics) {
      return expectComponents(family, node.rows, statistics).logs.reduce((sum, log) => sum + log, 0);
    },
    maximise(node, statistics, partial) {
      if (partial || statistics.cases.length === 0) {
        const { sums } = expectComponents(family, node.rows, statistics);
        return { ...given, rows: fitRows(family, node.rows, statistics.rowCounts, sums) };
      }
      const own = fitMixture(family, node.rows, statistics);
      const split = fitMixture(family, splitRegression(family, statistics), statistics);
      // The model's own start keeps the order of its components, so the other must be clearly better.
      return { ...node, rows: own.rows.map((row, r) => (split.logs[r] > own.logs[r] + 1 ? split.rows[r] : row)) };
    },
    initialise(node, random) {
      if (!ignoresHidden(family, given.rows)) return node;
      const { mean, deviation } = family.child;
      const weight = 1 / components;
      const draw = (): GaussianComponent => ({ ...randomLinear(family, mean, deviation, random), weight, deviation });
      return { ...node, rows: node.rows.map((row) => row.map(draw)) };
    },
  };
}
