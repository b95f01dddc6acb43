/** Joins a plan's slots with what is known of each target, so that the sums can be turned into estimates. */
import type { Problem } from '../model/problem.ts';
import type { PreparedProblem } from '../plan/prepare.ts';
import { inputRoundingOf, switchingReachOf } from '../plan/standardise.ts';
import { JOINT, type TallySlots } from '../plan/tallies.ts';
import type { TallyLayout, TargetLayout } from '../statistics/estimates.ts';

/** For each variable, 1 for each state that is not ruled out. */
export type PossibleStates = readonly ArrayLike<number>[];

function jointEntry({ joint }: Problem, possible: PossibleStates, slot?: number): TargetLayout {
  const states = joint.reduce((before, v) => before.flatMap((a) => Array.from(possible[v], (b) => a * b)), [1]);
  return { slot, possible: states, centre: 0, scale: 1 };
}

export function tallyLayoutOf(
  { problem, network, standardisation }: PreparedProblem,
  { slotOf, slots }: TallySlots,
  possible: PossibleStates,
): TallyLayout {
  const entries: TargetLayout[] = problem.targets.map((v) => ({
    slot: slotOf.get(v),
    possible: Array.from(possible[v]),
    centre: standardisation.centres[v] ?? 0,
    scale: standardisation.scales[v] ?? 1,
    grain: network && inputRoundingOf(network, standardisation, v),
    reach: (network && possible[v].length === 0 && switchingReachOf(network)[v]) || undefined,
  }));
  if (problem.joint.length > 0) entries.push(jointEntry(problem, possible, slotOf.get(JOINT)));
  return { entries, slots };
}

/** The continuous targets that are sampled, in the order of a quantile sketch's columns. */
export function sketchedVariables({ targets }: Problem, { entries }: TallyLayout): number[] {
  return targets.filter((_, i) => entries[i].slot !== undefined && entries[i].possible.length === 0);
}
