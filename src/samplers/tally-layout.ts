import type { Problem } from '../model/problem.ts';
import { grainOf } from '../plan/frame.ts';
import type { Subject } from '../plan/prepare.ts';
import { JOINT, type Tally } from '../plan/tallies.ts';
import type { Entry, Ledger } from '../statistics/estimates.ts';

/** For each variable, 1 for each state that is not ruled out. */
export type Possible = readonly ArrayLike<number>[];

function jointEntry({ joint }: Problem, possible: Possible, slot?: number): Entry {
  const states = joint.reduce((before, v) => before.flatMap((a) => Array.from(possible[v], (b) => a * b)), [1]);
  return { slot, possible: states, centre: 0, scale: 1 };
}

/** An entry for each target in turn, then one for the joint posterior if that is wanted. */
export function ledgerOf(
  { problem, network, frame }: Subject,
  { tallies, slots }: { readonly tallies: readonly Tally[]; readonly slots: number },
  possible: Possible,
): Ledger {
  const slotOf = new Map(tallies.map(({ variable, slot }) => [variable, slot]));
  const entries: Entry[] = problem.targets.map((v) => ({
    slot: slotOf.get(v),
    possible: Array.from(possible[v]),
    centre: frame.centres[v] ?? 0,
    scale: frame.scales[v] ?? 1,
    grain: network && grainOf(network, frame, v),
  }));
  if (problem.joint.length > 0) entries.push(jointEntry(problem, possible, slotOf.get(JOINT)));
  return { entries, slots };
}

/** The continuous targets that are sampled, in the ledger's order, which is the order of a sketch's columns. */
export function sketchedOf({ problem }: Subject, { entries }: Ledger): number[] {
  return problem.targets.filter((_, i) => entries[i].slot !== undefined && entries[i].possible.length === 0);
}
