/**
 * Linear Gaussians by least squares, and their mixtures by EM. A mixture keeps its cases, since their responsibilities
 * change at each step.
 */
import { indexOfLargest, softmax } from '../../math/log-space.ts';
import type { Random } from '../../math/random.ts';
import { linearAt } from '../../model/density.ts';
import type { GaussianComponent, GaussianNode } from '../../model/types.ts';
import { rowOf } from '../data/families.ts';
import { type Estimator, SufficientStatistics } from './estimator.ts';
import {
  addMoments,
  blockLogLikelihood,
  blockOf,
  blockSize,
  fitComponent,
  type GaussianFamily,
  type GaussianRows,
  weightedLogDensity,
} from './gaussian-component.ts';
import { mergeBlocks } from './least-squares.ts';
import { hasHiddenParent, ignoresHidden, pseudoCases, randomLinear } from './linear.ts';
import { mixtureStarts, randomClusters } from './mixture-starts.ts';

const MAX_STEPS = 500;
/** The steps after which the starts of a mixture are compared. */
const TRIAL_STEPS = 8;
/** The gain in log likelihood, for each case, at which a mixture's steps end. */
const TOLERANCE = 1e-8;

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
  maxSteps: number,
): { rows: GaussianRows; logs: number[] } {
  const cases = statistics.rowCounts.reduce((sum, count) => sum + count, 0);
  for (let step = 0, rows = start, before = -Infinity; ; step++) {
    const { sums, logs } = expectComponents(family, rows, statistics);
    const now = logs.reduce((sum, log) => sum + log, 0);
    if (step === maxSteps || (step > 1 && !(now - before > TOLERANCE * cases))) return { rows, logs };
    [rows, before] = [fitRows(family, rows, statistics.rowCounts, sums), now];
  }
}

/** Runs EM from the model's components, and from the best of the starts that the data suggests. */
function fitFromAllStarts(family: GaussianFamily, given: GaussianRows, statistics: SufficientStatistics): GaussianRows {
  const own = fitMixture(family, given, statistics, MAX_STEPS);
  const trials = mixtureStarts(family, statistics).map((start) => fitMixture(family, start, statistics, TRIAL_STEPS));
  const best = given.map((_, r) => trials[indexOfLargest(trials.map(({ logs }) => logs[r]))].rows[r]);
  const other = fitMixture(family, best, statistics, MAX_STEPS);
  // The model's own start keeps the meaning of its components, so the other must be clearly better.
  return own.rows.map((row, r) => (other.logs[r] > own.logs[r] + 1 ? other.rows[r] : row));
}

/** Random Gaussians around the child's values. A component of weight 0 in the model keeps it. */
function randomRows(family: GaussianFamily, random: Random): GaussianRows {
  const { node, child, variables, parents, inputs } = family;
  const width = node.rows[0].length;
  // If the hidden parents alone choose the Gaussian, each can be put on a group of the child's values.
  const isClustering = !child.hidden && inputs.length === 0 && parents.every((j) => variables[j].hidden);
  const clusters = isClustering ? randomClusters(family, node.rows.length * width, random) : [];
  return node.rows.map((row, r) => {
    const used = row.filter(({ weight }) => weight > 0).length;
    return row.map(({ weight }, c) => {
      const drawn = isClustering
        ? { ...clusters[r * width + c], coefficients: [] }
        : { ...randomLinear(family, child.mean, child.deviation, random), deviation: child.deviation };
      return { ...drawn, weight: Math.sign(weight) / used };
    });
  });
}

export function gaussianEstimator(family: GaussianFamily): Estimator<GaussianNode> {
  const { variables, inputs, node: given } = family;
  const components = given.rows[0].length;
  const responsibilities = new Float64Array(components);
  const sumCount = given.rows.length * components * blockSize(family) ** 2;
  const merge = (a: Float64Array, b: Float64Array): Float64Array => {
    const sums = a.slice();
    mergeBlocks(sums, b, blockSize(family));
    return sums;
  };
  return {
    empty: () => SufficientStatistics.empty(given.rows.length, sumCount, merge),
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
      return { ...node, rows: fitFromAllStarts(family, node.rows, statistics) };
    },
    initialise(node, random, afresh) {
      const isRandom = afresh ? hasHiddenParent(family) : ignoresHidden(family, given.rows);
      return isRandom ? { ...node, rows: randomRows(family, random) } : node;
    },
  };
}
