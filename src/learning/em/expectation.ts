import type { Node } from '../../model/types.ts';
import type { Estimator, Tally } from '../estimators/tally.ts';
import type { Unit } from '../units.ts';
import type { Piece, Term } from './missing-components.ts';

/** One E-step of EM. The lists have an entry for each unit. */
export interface Step {
  readonly units: readonly Unit[];
  readonly estimators: readonly Estimator[];
  readonly nodes: readonly Node[];
  /** Takes the cases that the missing cells are expected to hold. */
  readonly tallies: readonly Tally[];
}

/** Adds a piece's expected cases to the step's tallies, and returns the log probability of what it observes. */
export type Expect = (piece: Piece) => number;

/** A term's values with its holes filled from `unknowns`, in which the piece's first is at `from`. */
export function filled(
  { values, holes }: Term,
  scope: readonly number[],
  unknowns: ArrayLike<number>,
  from = 0,
): number[] {
  const whole = values.slice();
  for (let h = 0; h < holes.length; h++) whole[holes[h]] = unknowns[from + scope[h]];
  return whole;
}
