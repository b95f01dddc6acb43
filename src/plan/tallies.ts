/** Which slots of a kernel's sums belong to which target, and the steps that add a sample to them. */
import { tableSize } from '../factors/loops.ts';
import type { Problem } from '../model/problem.ts';
import type { ProgramBuilder } from './steps/builder.ts';
import { type Step, step } from './steps/program.ts';

/** Takes the place of a variable for the joint posterior, which is tallied as one variable with many states. */
export const JOINT = -1;

/**
 * A discrete target has a slot for every state but the last, whose sum is what the others leave of the total weight.
 * A continuous one has two, for its value and its square.
 */
export interface TallySlots {
  /** The first slot of each tallied variable, and of `JOINT`. */
  readonly slotOf: ReadonlyMap<number, number>;
  readonly slots: number;
  /** The variables whose values the kernel records, in the order of the records' columns. */
  readonly recorded: readonly number[];
}

/** Hands out slots in the order in which the steps will run, which is the order that the GPU's tally needs. */
export class TallyPlanner {
  private readonly slotOf = new Map<number, number>();
  /** The continuous targets, whose samples are recorded for their quantiles. */
  private readonly recorded: number[] = [];
  private readonly untallied: Set<number>;

  /** @param slots how many the kernel keeps for itself, before those of the targets */
  constructor(
    private readonly builder: ProgramBuilder,
    private readonly problem: Problem,
    private slots: number,
  ) {
    const isUnobserved = (v: number): boolean => !builder.known[v] && problem.findings.get(v)?.type !== 'value';
    this.untallied = new Set(problem.targets.filter(isUnobserved));
  }

  /** Gives slots to a target that has none yet, and returns the first. */
  claim(variable: number): number | undefined {
    return this.untallied.delete(variable) ? this.allocate(variable, this.builder.sizes[variable]) : undefined;
  }

  /** Tallies the variable's present value, if it is a target that is not yet tallied. */
  tally(variable: number): Step[] {
    const firstSlot = this.claim(variable);
    const states = this.builder.sizes[variable];
    if (firstSlot === undefined) return [];
    if (states > 0) return [step('tallyState', { variable, firstSlot, slots: states - 1 })];
    this.recorded.push(variable);
    return [step('tallyMoments', { variable, firstSlot })];
  }

  tallyJoint(): Step[] {
    const { builder } = this;
    const { joint } = this.problem;
    if (joint.length === 0) return [];
    const { terms } = builder.rowIndex(0, joint, 1);
    const base = terms.reduce((sum, [v, stride]) => sum + (builder.known[v]?.[0] ?? 0) * stride, 0);
    const row = { base, terms: terms.filter(([v]) => !builder.known[v]) };
    const states = tableSize(joint, builder.sizes);
    return [step('tallyIndex', { row, firstSlot: this.allocate(JOINT, states), slots: states - 1 })];
  }

  finish(): TallySlots {
    return { slotOf: this.slotOf, slots: this.slots, recorded: this.recorded };
  }

  private allocate(variable: number, states: number): number {
    const slot = this.slots;
    this.slotOf.set(variable, slot);
    this.slots += states === 0 ? 2 : states - 1;
    return slot;
  }
}
