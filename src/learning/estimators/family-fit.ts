/** Gives each family of a model its estimator, its prior, and the statistics of its cases that have no missing cell. */
import { NoAnswerError } from '../../model/errors.ts';
import type { Node } from '../../model/types.ts';
import { type Family, type FamilyData, readCase } from '../data/families.ts';
import { fitsThePast } from '../data/past.ts';
import type { LearningContext } from '../options.ts';
import type { Estimator, SufficientStatistics } from './estimator.ts';
import { gaussianEstimator } from './gaussian.ts';
import { noisyMaxEstimator } from './noisy-max.ts';
import { softmaxEstimator } from './softmax.ts';
import { countTable, deterministicEstimator, tableEstimator } from './table.ts';

export interface FamilyFit {
  readonly family: Family;
  readonly estimator: Estimator;
  readonly pseudoCounts: SufficientStatistics;
  readonly complete: SufficientStatistics;
  /** It is not fitted, and stays as the model has it. */
  readonly fixed: boolean;
}

function estimatorFor(family: Family): Estimator {
  const { node } = family;
  if (node.type === 'table') return tableEstimator({ ...family, node });
  if (node.type === 'noisy-max') return noisyMaxEstimator({ ...family, node });
  if (node.type === 'gaussian') return gaussianEstimator({ ...family, node });
  return node.type === 'deterministic' ? deterministicEstimator(family) : softmaxEstimator({ ...family, node });
}

function addCompleteCases(data: FamilyData, { family, estimator, complete }: FamilyFit): void {
  const { name, columns, slices, weights, lines } = data;
  const { node, child } = family;
  const values = family.variables.map(() => 0);
  for (let row = 0; row < slices.length; row++) {
    if (slices[row] !== family.slice || weights?.[row] === 0 || !readCase(columns, family, row, values)) continue;
    estimator.add(complete, values, weights ? weights[row] : 1);
    if (node.type === 'deterministic' && estimator.logDensity(node, values) === -Infinity) {
      const state = JSON.stringify(child.states[values[values.length - 1]]);
      const problem = `${child.name} is a function of its parents, and they do not give ${state}`;
      throw new NoAnswerError(`${name}:${lines[row]}: ${problem}`);
    }
  }
}

export async function familyFitsOf(
  data: FamilyData,
  priorWeight: number | undefined,
  context: LearningContext,
): Promise<FamilyFit[]> {
  const scratch = new Int32Array(data.slices.length);
  const fits: FamilyFit[] = [];
  for (const family of data.families) {
    const estimator = estimatorFor(family);
    const fixed = family.slice > 0 && !fitsThePast(data);
    const fit = { family, estimator, pseudoCounts: estimator.empty(), complete: estimator.empty(), fixed };
    if (family.node.type === 'table') countTable(data, family, fit.complete, scratch);
    else addCompleteCases(data, fit);
    estimator.addPseudoCounts(fit.pseudoCounts, priorWeight, fit.complete);
    fits.push(fit);
    await context.pause();
  }
  return fits;
}

/** The best distribution for the complete cases alone. */
export function fitComplete({ estimator, family, pseudoCounts, complete }: FamilyFit): Node {
  return estimator.maximise(family.node, pseudoCounts.plus(complete), false);
}

export function logLikelihoodOf(
  fits: readonly FamilyFit[],
  nodes: readonly Node[],
  of: 'complete' | 'pseudoCounts',
): number {
  return fits.reduce((sum, fit, f) => sum + (fit.fixed ? 0 : fit.estimator.logLikelihood(nodes[f], fit[of])), 0);
}
