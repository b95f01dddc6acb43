import { tableSize } from '../factors/loops.ts';
import type { Problem } from '../model/problem.ts';
import { NO_ROW, type Script, type Step, step } from './steps/program.ts';

export const JOINT = -1;

/**
 * Where a kernel's sums for one target lie. A discrete one has a slot for every state but the last, which is what is
 * left of the total weight. A continuous one has `states` 0, and slots for its value and its square.
 */
export interface Tally {
  /** A variable, or `JOINT`. */
  readonly variable: number;
  readonly states: number;
  readonly slot: number;
}

/** Hands out the slots of a program's sums, in the order in which it tallies them. */
export class Readout {
  readonly tallies: Tally[] = [];
  /** The continuous targets, whose samples are recorded for quantiles. */
  readonly recorded: number[] = [];
  private readonly pending: Set<number>;
  /** The first slot of the part that is being planned. Steps number their slots from it. */
  partStart = 0;

  constructor(
    private readonly script: Script,
    private readonly problem: Problem,
    public slots: number,
  ) {
    const open = (v: number): boolean => !script.known[v] && problem.findings.get(v)?.type !== 'value';
    this.pending = new Set(problem.targets.filter(open));
  }

  /** The first of the slots of a target that has none yet, in this part's numbering. */
  claim(variable: number): number | undefined {
    return this.pending.delete(variable) ? this.take(variable, this.script.sizes[variable]) : undefined;
  }

  /** Tallies the variable's present value, if it is a target that is not yet tallied. */
  count(v: number): Step[] {
    const slot = this.claim(v);
    const states = this.script.sizes[v];
    if (slot === undefined) return [];
    if (states > 0) return [step('countStates', NO_ROW, v, slot, states - 1)];
    this.recorded.push(v);
    return [step('countMoments', NO_ROW, v, slot)];
  }

  countJoint(): Step[] {
    const { script } = this;
    const { joint } = this.problem;
    if (joint.length === 0) return [];
    const { terms } = script.rowOf(0, joint, 1);
    const base = terms.reduce((sum, [v, stride]) => sum + (script.known[v]?.[0] ?? 0) * stride, 0);
    const states = tableSize(joint, script.sizes);
    return [
      step('count', { base, terms: terms.filter(([v]) => !script.known[v]) }, this.take(JOINT, states), states - 1),
    ];
  }

  private take(variable: number, states: number): number {
    const slot = this.slots;
    this.tallies.push({ variable, states, slot });
    this.slots += states === 0 ? 2 : states - 1;
    return slot - this.partStart;
  }
}
