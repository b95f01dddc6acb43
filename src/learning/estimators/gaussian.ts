/**
 * Linear Gaussians by least squares, and their mixtures by EM. Each component of each row has the sums of products
 * of (1, inputs, child), all standardised so that a large mean costs no digits. A mixture keeps its cases as points
 * too, since they are shared out among the components anew at each step.
 */

import { regress } from '../../math/cholesky.ts';
import { LOG_ROOT_TWO_PI } from '../../math/normal.ts';
import { configurationStates } from '../../model/rows.ts';
import type { GaussianComponent, GaussianNode } from '../../model/types.ts';
import { childOf, configurationOf, type Unit } from '../units.ts';
import {
  ignoresHidden,
  inputsOf,
  linearAt,
  randomLinear,
  standardised,
  typicalInputs,
  unstandardised,
} from './linear.ts';
import { addPoint, type Estimator, eachPoint, emptyTally, normaliseLogs, type Tally } from './tally.ts';

type Row = readonly GaussianComponent[];

const MAX_STEPS = 500;
/** The gain in log likelihood, for each case, at which a mixture's steps end. */
const TOLERANCE = 1e-8;

/** The smallest deviation that is fitted. A mixture's is larger, so that no component lives on a few equal values. */
export function leastDeviation(unit: Unit<GaussianNode>): number {
  return childOf(unit).deviation * (unit.node.rows[0].length > 1 ? 1e-3 : 1e-6);
}

/** The log of a component's weight and density at a family's values. */
export function componentLogDensity(
  unit: Unit<GaussianNode>,
  component: GaussianComponent,
  values: readonly number[],
): number {
  const deviation = Math.max(component.deviation, leastDeviation(unit));
  const z = (values[values.length - 1] - linearAt(component, values, unit.node.parents.length)) / deviation;
  return Math.log(component.weight / deviation) - LOG_ROOT_TWO_PI - (z * z) / 2;
}

const terms: number[] = [1];

/** Adds a case to one component. Uncertain values are given as their means, with the covariance of any two members. */
export function addMoments(
  unit: Unit<GaussianNode>,
  sums: Float64Array,
  component: number,
  values: readonly number[],
  weight: number,
  covariance?: (i: number, j: number) => number,
): void {
  const { family, node } = unit;
  const before = node.parents.length - 1;
  const size = node.inputs.length + 2;
  const start = (configurationOf(unit, values) * node.rows[0].length + component) * size * size;
  for (let i = 1; i < size; i++)
    terms[i] = (values[before + i] - family[before + i].mean) / family[before + i].deviation;
  for (let i = 0; i < size; i++)
    for (let j = 0; j <= i; j++) sums[start + i * size + j] += weight * terms[i] * terms[j];
  for (let i = 1; covariance && i < size; i++) {
    for (let j = 1; j <= i; j++) {
      const scale = family[before + i].deviation * family[before + j].deviation;
      sums[start + i * size + j] += (weight * covariance(before + i, before + j)) / scale;
    }
  }
}

/** Leaves each component's share of a case in `shares`, and returns the log density. */
function shareOut(unit: Unit<GaussianNode>, row: Row, values: readonly number[], shares: Float64Array): number {
  for (let c = 0; c < row.length; c++) shares[c] = componentLogDensity(unit, row[c], values);
  return normaliseLogs(shares);
}

/** The best component for one block of sums. Too few cases to show a spread leave `current` as it is. */
function fitComponent(unit: Unit<GaussianNode>, block: Float64Array, current: GaussianComponent): GaussianComponent {
  const size = unit.node.inputs.length + 2;
  if (block[0] <= size - 1) return current;
  const { fit, squares } = regress(size, (i, j) => block[i * size + j]);
  const { mean, deviation } = childOf(unit);
  const linear = unstandardised(
    fit.map((term, j) => term * deviation + (j === 0 ? mean : 0)),
    inputsOf(unit),
  );
  return {
    ...linear,
    weight: current.weight,
    deviation: Math.max(Math.sqrt(squares / block[0]) * deviation, leastDeviation(unit)),
  };
}

function blockLogLikelihood(unit: Unit<GaussianNode>, block: Float64Array, component: GaussianComponent): number {
  if (block[0] === 0) return 0;
  const child = childOf(unit);
  const linear = standardised({ ...component, intercept: component.intercept - child.mean }, inputsOf(unit));
  const residual = [...linear, -child.deviation];
  let squares = 0;
  for (const [i, a] of residual.entries()) {
    for (let j = 0; j <= i; j++) squares += (i === j ? 1 : 2) * a * residual[j] * block[i * residual.length + j];
  }
  const deviation = Math.max(component.deviation, leastDeviation(unit));
  return (
    block[0] * (Math.log(component.weight / deviation) - LOG_ROOT_TWO_PI) - Math.max(0, squares) / (2 * deviation ** 2)
  );
}

export function gaussianEstimator(unit: Unit<GaussianNode>): Estimator<GaussianNode> {
  const { family, node: given } = unit;
  const components = given.rows[0].length;
  const inputs = inputsOf(unit);
  const blockSize = (inputs.length + 2) ** 2;
  const blockOf = (sums: Float64Array, row: number, c: number): Float64Array =>
    sums.subarray((row * components + c) * blockSize, (row * components + c + 1) * blockSize);
  const shares = new Float64Array(components);

  /** The sums with the points shared out among the components, and the log likelihood of each row. */
  const expectComponents = (rows: readonly Row[], tally: Tally): [Float64Array, number[]] => {
    const sums = tally.sums.slice();
    const logs = rows.map((row, r) =>
      row.reduce((sum, each, c) => sum + blockLogLikelihood(unit, blockOf(sums, r, c), each), 0),
    );
    eachPoint(tally.points, family.length, (values, weight) => {
      const r = configurationOf(unit, values);
      logs[r] += weight * shareOut(unit, rows[r], values, shares);
      for (let c = 0; c < components; c++) addMoments(unit, sums, c, values, weight * shares[c]);
    });
    return [sums, logs];
  };

  const fitRows = (rows: readonly Row[], seen: Float64Array, sums: Float64Array): Row[] =>
    rows.map((row, r) => {
      if (seen[r] === 0) return given.rows[r];
      const total = row.reduce((sum, _, c) => sum + blockOf(sums, r, c)[0], 0);
      return row.map((each, c) => ({
        ...fitComponent(unit, blockOf(sums, r, c), each),
        weight: blockOf(sums, r, c)[0] / total,
      }));
    });

  const converge = (start: readonly Row[], tally: Tally): [readonly Row[], number[]] => {
    const cases = tally.seen.reduce((sum, weight) => sum + weight, 0);
    for (let step = 0, rows = start, before = -Infinity; ; step++) {
      const [sums, logs] = expectComponents(rows, tally);
      const now = logs.reduce((sum, log) => sum + log, 0);
      if (step === MAX_STEPS || (step > 1 && !(now - before > TOLERANCE * cases))) return [rows, logs];
      [rows, before] = [fitRows(rows, tally.seen, sums), now];
    }
  };

  /** One regression for each row, split into components side by side. It owes nothing to the model's numbers. */
  const splitRows = (tally: Tally): Row[] => {
    const sums = new Float64Array(tally.sums.length);
    eachPoint(tally.points, family.length, (values, weight) => addMoments(unit, sums, 0, values, weight));
    return given.rows.map((row, r) => {
      const whole = fitComponent(unit, blockOf(sums, r, 0), row[0]);
      const offset = (c: number): number => whole.deviation * ((2 * c) / (components - 1) - 1);
      return row.map((_, c) => ({
        ...whole,
        weight: 1 / components,
        intercept: whole.intercept + offset(c),
        deviation: whole.deviation / components,
      }));
    });
  };

  return {
    empty: () => emptyTally(given.rows.length, given.rows.length * components * blockSize),
    add(tally, values, weight) {
      tally.seen[configurationOf(unit, values)] += weight;
      if (components > 1) addPoint(tally, values, weight);
      else addMoments(unit, tally.sums, 0, values, weight);
    },
    imagine({ sums }, weight = 0) {
      const typical = typicalInputs(inputs);
      for (const [r, row] of weight > 0 ? given.rows.entries() : []) {
        const states = configurationStates(family.slice(0, given.parents.length), r);
        for (const [c, component] of row.entries()) {
          const noise = (i: number, j: number): number =>
            i === j && i === family.length - 1 ? component.deviation ** 2 : 0;
          const share = (weight * component.weight) / typical.length;
          for (const at of typical)
            addMoments(unit, sums, c, [...states, ...at, linearAt(component, at, 0)], share, noise);
        }
      }
    },
    logDensity: (node, values) => shareOut(unit, node.rows[configurationOf(unit, values)], values, shares),
    logLikelihood: (node, tally) => expectComponents(node.rows, tally)[1].reduce((sum, log) => sum + log, 0),
    maximise(node, tally, hurried) {
      if (hurried || tally.points.length === 0)
        return { ...node, rows: fitRows(node.rows, tally.seen, expectComponents(node.rows, tally)[0]) };
      const [[own, ownLogs], [split, splitLogs]] = [converge(node.rows, tally), converge(splitRows(tally), tally)];
      // The model's own start keeps the order of its components, so the other must be clearly better.
      return { ...node, rows: own.map((row, r) => (splitLogs[r] > ownLogs[r] + 1 ? split[r] : row)) };
    },
    loosen(node, random) {
      if (!ignoresHidden(unit, given.rows)) return node;
      const { mean, deviation } = childOf(unit);
      const fresh = (): GaussianComponent => ({
        ...randomLinear(inputs, mean, deviation, random),
        weight: 1 / components,
        deviation,
      });
      return { ...node, rows: node.rows.map((row) => row.map(fresh)) };
    },
  };
}
