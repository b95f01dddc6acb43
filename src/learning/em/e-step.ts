/**
 * What the methods of the E-step share. Each adds the expected cases of a component to the `expected` statistics
 * of its families, and returns the log probability of the observed cells that depend on the component.
 */
import type { Node } from '../../model/types.ts';
import type { SufficientStatistics } from '../estimators/estimator.ts';
import type { FamilyFit } from '../estimators/family-fit.ts';
import type { CaseFactor } from './missing-components.ts';

interface FamilyEStep extends Pick<FamilyFit, 'family' | 'estimator'> {
  /** The present parameters. */
  readonly node: Node;
  readonly expected: SufficientStatistics;
}

/** One iteration's E-step, with an entry for each family. */
export type EStep = readonly FamilyEStep[];

export function startEStep(fits: readonly FamilyFit[], nodes: readonly Node[]): EStep {
  // A spread would give each iteration's entries a new hidden class, and V8 would compile the hot loops again.
  return fits.map(({ family, estimator }, f) => ({ family, estimator, node: nodes[f], expected: estimator.empty() }));
}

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
