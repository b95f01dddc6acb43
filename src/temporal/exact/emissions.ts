/** How a variable depends on a table of discrete states: the likelihood of its readings, and its own posterior. */

import { LOG_ROOT_TWO_PI } from '../../math/normal.ts';
import { logDensity, tableOf } from '../../model/density.ts';
import { configurationStates } from '../../model/rows.ts';
import type { GaussianNode, Node, Variable } from '../../model/types.ts';

/**
 * The variable is either in the table, and then a row is one of its states, or it is a sensor whose parents are, and
 * then a row is one of their configurations.
 */
export interface Emission {
  readonly variable: number;
  /** The row of each entry of the table. */
  readonly rowOf: Int32Array;
  /** For each row, the log likelihood of a reading. The next call may overwrite it. */
  logs(reading: number): Float64Array;
  /** Writes the variable's estimate to `values[at]`, from the posterior of the table, which starts at `first`. */
  estimate(posterior: Float64Array, first: number, reading: number, values: Float64Array, at: number): void;
}

export function ownEmission(variable: number, states: number, rowOf: Int32Array): Emission {
  const logs = new Float64Array(states);
  return {
    variable,
    rowOf,
    logs(state) {
      logs.fill(-Infinity)[state] = 0;
      return logs;
    },
    estimate(posterior, first, _, values, at) {
      for (let j = 0; j < rowOf.length; j++) values[at + rowOf[j]] += posterior[first + j];
    },
  };
}

function discreteEmission(variable: number, table: Float64Array, states: number, rowOf: Int32Array): Emission {
  const rows = table.length / states;
  const logs: Float64Array[] = [];
  return {
    variable,
    rowOf,
    logs: (state) =>
      (logs[state] ??= Float64Array.from({ length: rows }, (_, row) => Math.log(table[row * states + state]))),
    estimate(posterior, first, reading, values, at) {
      if (!Number.isNaN(reading)) values[at + reading] = 1;
      else
        for (let j = 0; j < rowOf.length; j++)
          for (let k = 0; k < states; k++) values[at + k] += posterior[first + j] * table[rowOf[j] * states + k];
    },
  };
}

function gaussianLogs(parents: readonly Variable[], node: GaussianNode): Emission['logs'] {
  const logs = new Float64Array(node.rows.length);
  if (node.rows.every((row) => row.length === 1 && row[0].deviation > 0)) {
    const means = Float64Array.from(node.rows, ([{ intercept }]) => intercept);
    const inverseDeviations = Float64Array.from(node.rows, ([{ deviation }]) => 1 / deviation);
    const logPeaks = inverseDeviations.map((each) => Math.log(each) - LOG_ROOT_TWO_PI);
    return (reading) => {
      for (let row = 0; row < logs.length; row++) {
        const z = (reading - means[row]) * inverseDeviations[row];
        logs[row] = logPeaks[row] - 0.5 * z * z;
      }
      return logs;
    };
  }
  const local = { ...node, parents: parents.map((_, i) => i) };
  const configurations = node.rows.map((_, row) => configurationStates(parents, row));
  return (reading) => {
    for (let row = 0; row < logs.length; row++) logs[row] = logDensity(parents, local, configurations[row], reading);
    return logs;
  };
}

function gaussianEmission(
  variable: number,
  parents: readonly Variable[],
  node: GaussianNode,
  rowOf: Int32Array,
): Emission {
  const means = node.rows.map((row) => row.reduce((sum, { weight, intercept }) => sum + weight * intercept, 0));
  const variances = node.rows.map((row, i) =>
    row.reduce((sum, each) => sum + each.weight * (each.deviation ** 2 + (each.intercept - means[i]) ** 2), 0),
  );
  return {
    variable,
    rowOf,
    logs: gaussianLogs(parents, node),
    estimate(posterior, first, reading, values, at) {
      values[at] = reading;
      if (!Number.isNaN(reading)) return;
      const mean = rowOf.reduce((sum, row, j) => sum + posterior[first + j] * means[row], 0);
      const squares = (row: number): number => variances[row] + (means[row] - mean) ** 2;
      values[at] = mean;
      values[at + 1] = rowOf.reduce((sum, row, j) => sum + posterior[first + j] * squares(row), 0);
    },
  };
}

/** @param variables by the numbers that `node` uses for its parents */
export function sensorEmission(
  variables: readonly Variable[],
  node: Node,
  variable: number,
  rowOf: Int32Array,
): Emission {
  const parents = node.parents.map((parent) => variables[parent]);
  if (node.type === 'gaussian') return gaussianEmission(variable, parents, node, rowOf);
  return discreteEmission(variable, tableOf(variables, node, variable), variables[variable].states.length, rowOf);
}
