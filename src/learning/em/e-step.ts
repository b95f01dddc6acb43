/**
 * What the three methods of the E-step share. Each adds the expected cases of a component to the `expected` statistics
 * of its families, and returns the log probability of the observed cells that depend on the component.
 */
import type { Node } from '../../model/types.ts';
import type { SufficientStatistics } from '../estimators/estimator.ts';
import type { FamilyFit } from '../estimators/family-fit.ts';
import type { CaseFactor } from './missing-components.ts';

/** One iteration's E-step. Each family has its present parameters in `node`. */
export type EStep = readonly (FamilyFit & { readonly node: Node; readonly expected: SufficientStatistics })[];

/** A factor's values with the missing ones taken from `unknowns`, in which the component's first is at `offset`. */
export function completeCase(
  { values, missing }: CaseFactor,
  scope: readonly number[],
  unknowns: ArrayLike<number>,
  offset = 0,
): number[] {
  const complete = values.slice();
  for (let m = 0; m < missing.length; m++) complete[missing[m]] = unknowns[offset + scope[m]];
  return complete;
}
