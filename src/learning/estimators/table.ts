/** Tables, by counting; and deterministic nodes, which have nothing to fit. */

import { randomNormal } from '../../math/random.ts';
import type { DeterministicNode, TableNode } from '../../model/types.ts';
import { childOf, configurationOf, definedLogDensity, type Layout, type Unit } from '../units.ts';
import { countsLogLikelihood, type Estimator, emptyTally, normaliseRows, type Tally } from './tally.ts';

/** The probability that EM starts with where the model has 0, so that no row of data is impossible. */
const MIN_START = 1e-6;

export function tableEstimator(unit: Unit<TableNode>): Estimator<TableNode> {
  const own = unit.node.probabilities;
  const width = childOf(unit).states.length;
  const last = unit.family.length - 1;
  return {
    empty: () => emptyTally(own.length / width, own.length),
    add({ seen, sums }, values, weight) {
      const row = configurationOf(unit, values);
      seen[row] += weight;
      sums[row * width + values[last]] += weight;
    },
    imagine: ({ sums }, weight) => sums.set(own.map((p) => (weight === undefined ? 1 / width : weight * p))),
    logDensity: (node, values) => Math.log(node.probabilities[configurationOf(unit, values) * width + values[last]]),
    logLikelihood: (node, { sums }) => countsLogLikelihood(sums, node.probabilities),
    maximise(node, { seen, sums }) {
      const counts = sums.map((count, i) => (seen[Math.floor(i / width)] > 0 ? count : 0));
      return { ...node, probabilities: normaliseRows(counts, width, own) };
    },
    loosen(node, random) {
      const hiddenParent = unit.family.slice(0, -1).some((member) => member.hidden);
      const flat = hiddenParent && own.every((p, i) => p === own[i % width]);
      const loose = node.probabilities.map((p) => (p + MIN_START) * (flat ? Math.exp(randomNormal(random) / 2) : 1));
      return { ...node, probabilities: normaliseRows(loose, width, own) };
    },
  };
}

/** Counts a table's complete rows a column at a time. `cells` is scratch space with a place for each row. */
export function countTable(
  { columns, slices, weights }: Layout,
  unit: Unit,
  { seen, sums }: Tally,
  cells: Int32Array,
): void {
  for (let row = 0; row < cells.length; row++) cells[row] = slices[row] === unit.slice ? 0 : -1;
  for (const { column, lag, states } of unit.family) {
    const cellsOf = columns[column] as Int16Array;
    for (let row = 0; row < cells.length; row++) {
      if (cells[row] >= 0) cells[row] = cellsOf[row - lag] < 0 ? -1 : cells[row] * states.length + cellsOf[row - lag];
    }
  }
  for (let row = 0; row < cells.length; row++) if (cells[row] >= 0) sums[cells[row]] += weights ? weights[row] : 1;
  const width = sums.length / seen.length;
  for (let cell = 0; cell < sums.length; cell++) seen[Math.floor(cell / width)] += sums[cell];
}

export function deterministicEstimator(unit: Unit): Estimator<DeterministicNode> {
  return {
    empty: () => emptyTally(0, 0),
    add() {},
    imagine() {},
    logDensity: (node, values) => definedLogDensity(unit, node, values),
    logLikelihood: () => 0,
    maximise: (node) => node,
    loosen: (node) => node,
  };
}
