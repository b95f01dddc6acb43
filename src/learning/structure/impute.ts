/** Imputes missing cells for structural EM. `missing` lists, for each column, the rows in which it is missing. */
import { softmax } from '../../math/log-space.ts';
import { type Random, randomBelow, randomIndex, randomNormal } from '../../math/random.ts';
import { childrenOf } from '../../model/graph.ts';
import type { Network } from '../../model/types.ts';
import { cellAt, type Dataset } from '../data/dataset.ts';
import { familyDataOf, readCase } from '../data/families.ts';
import { familyFitsOf, fitComplete } from '../estimators/family-fit.ts';
import type { LearningContext } from '../options.ts';

const GIBBS_SWEEPS = 2;

/** A copy of the data in which each missing cell holds the value of a random other row. */
export function imputeAtRandom(data: Dataset, missing: readonly (readonly number[])[], random: Random): Dataset {
  const columns = data.columns.map((column, v) => {
    const observed = column.filter((_, row) => !Number.isNaN(cellAt(column, row)));
    const imputed = column.slice();
    for (const row of missing[v]) imputed[row] = observed[randomBelow(random, observed.length)];
    return imputed;
  });
  return { ...data, columns };
}

/** Fits the structure to the imputed data, and overwrites each imputed cell by Gibbs sampling within its row. */
export async function resampleImputed(
  structure: Network,
  imputed: Dataset,
  missing: readonly (readonly number[])[],
  random: Random,
  context: LearningContext,
): Promise<void> {
  const { columns } = imputed;
  const fits = await familyFitsOf(familyDataOf(structure, imputed), undefined, context);
  const nodes = fits.map(fitComplete);
  const values = fits.map(({ family }) => family.variables.map(() => 0));
  const familiesWith = childrenOf(structure).map((children, v) => [v, ...children]);
  /** Sets a cell, and returns the log of its full conditional, up to a constant. */
  const tryValue = (v: number, row: number, value: number): number => {
    columns[v][row] = value;
    let log = 0;
    for (const f of familiesWith[v]) {
      readCase(columns, fits[f].family, row, values[f]);
      log += fits[f].estimator.logDensity(nodes[f], values[f]);
    }
    return log;
  };
  const drawState = (v: number, row: number, weights: Float64Array): number => {
    for (let state = 0; state < weights.length; state++) weights[state] = tryValue(v, row, state);
    softmax(weights);
    return randomIndex(random, weights);
  };
  // Among linear Gaussians the log density of one number is a parabola, which three points fix.
  const drawNumber = (v: number, row: number): number => {
    const [now, step] = [columns[v][row], fits[v].family.child.spread];
    const [left, middle, right] = [tryValue(v, row, now - step), tryValue(v, row, now), tryValue(v, row, now + step)];
    const precision = 2 * middle - left - right;
    if (!(precision > 0)) return now;
    return now + step * ((right - left) / (2 * precision) + randomNormal(random) / Math.sqrt(precision));
  };
  for (let sweep = 0; sweep < GIBBS_SWEEPS; sweep++) {
    for (const v of structure.order) {
      const weights = new Float64Array(structure.variables[v].states.length);
      for (const row of missing[v])
        columns[v][row] = weights.length > 0 ? drawState(v, row, weights) : drawNumber(v, row);
      await context.pause();
    }
  }
}
