/** Guesses for missing cells, which the search for a structure takes as data and renews as the structure improves. */

import { type Random, randomBelow, randomNormal } from '../../math/random.ts';
import { childrenOf } from '../../model/graph.ts';
import type { Network } from '../../model/types.ts';
import { cellAt, type Dataset } from '../data/dataset.ts';
import { normaliseLogs } from '../estimators/tally.ts';
import type { Pace } from '../pace.ts';
import { fitComplete, partsOf } from '../parts.ts';
import { childOf, layOut, readFamily } from '../units.ts';

const SWEEPS = 2;

/** For each column, the rows in which it is missing. */
export function gapsOf({ columns }: Dataset): number[][] {
  return columns.map((column) => {
    const rows: number[] = [];
    for (let row = 0; row < column.length; row++)
      if (!(column[row] >= 0) && Number.isNaN(cellAt(column, row))) rows.push(row);
    return rows;
  });
}

/** A copy of the data in which each gap holds the value of a random other row. */
export function firstGuesses(data: Dataset, gaps: readonly (readonly number[])[], random: Random): Dataset {
  const columns = data.columns.map((column, v) => {
    const known = column.filter((_, row) => !Number.isNaN(cellAt(column, row)));
    const whole = column.slice();
    for (const row of gaps[v]) whole[row] = known[randomBelow(random, known.length)];
    return whole;
  });
  return { ...data, columns };
}

/** Fits the structure to the guessed data, and draws each guess again given the rest of its row. It overwrites them. */
export async function renewGuesses(
  structure: Network,
  guessed: Dataset,
  gaps: readonly (readonly number[])[],
  random: Random,
  pace: Pace,
): Promise<void> {
  const { columns } = guessed;
  const parts = await partsOf(layOut(structure, guessed), undefined, pace);
  const nodes = parts.map(fitComplete);
  const values = parts.map(({ unit }) => unit.family.map(() => 0));
  const touched = childrenOf(structure).map((children, v) => [v, ...children]);
  const logAt = (v: number, row: number, value: number): number => {
    columns[v][row] = value;
    let log = 0;
    for (const u of touched[v]) {
      readFamily(columns, parts[u].unit, row, values[u]);
      log += parts[u].estimator.logDensity(nodes[u], values[u]);
    }
    return log;
  };
  const drawState = (v: number, row: number, shares: Float64Array): number => {
    for (let state = 0; state < shares.length; state++) shares[state] = logAt(v, row, state);
    normaliseLogs(shares);
    let state = 0;
    for (let rest = random() - shares[0]; rest > 0 && state < shares.length - 1; rest -= shares[state]) state++;
    return state;
  };
  // Among linear Gaussians the log density of one number is a parabola, which three points fix.
  const drawNumber = (v: number, row: number): number => {
    const [now, step] = [columns[v][row], childOf(parts[v].unit).deviation];
    const [left, middle, right] = [logAt(v, row, now - step), logAt(v, row, now), logAt(v, row, now + step)];
    const precision = 2 * middle - left - right;
    return precision > 0
      ? now + step * ((right - left) / (2 * precision) + randomNormal(random) / Math.sqrt(precision))
      : now;
  };
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const v of structure.order) {
      const shares = new Float64Array(structure.variables[v].states.length);
      for (const row of gaps[v]) columns[v][row] = shares.length > 0 ? drawState(v, row, shares) : drawNumber(v, row);
      if (pace.due()) await pace.rest();
    }
  }
}
