/** Which columns of `values` a particle kernel summarises, and where each one's records lie in a summary. */

import type { RecordLayout } from '../../backends/layout.ts';
import type { ProgramBuilder } from '../steps/builder.ts';
import { MISSING } from '../steps/layouts.ts';
import { CONTINUOUS, DISCRETE, MASS, MASSES, MOMENTS, VALUES } from './layouts.ts';

export interface SummaryLayout {
  /** For each estimated variable of a slice, the word in a summary of its MOMENTS, or of its first state's MASS. */
  readonly wordOf: ReadonlyMap<number, number>;
  readonly valueColumns: number;
  /** The members of the kernels' `Params` that describe it. */
  readonly params: Readonly<
    Record<'summaryWords' | 'masses' | 'firstStratum' | `${'discrete' | 'continuous'}${'List' | 'Columns'}`, number>
  >;
}

function listOf<Member extends string>(layout: RecordLayout<Member>, records: Record<Member, number>[]): Uint32Array {
  const members = Object.keys(layout.offsets) as Member[];
  return Uint32Array.from(records.flatMap((record) => members.map((member) => record[member])));
}

export class SummaryPlanner {
  private readonly discrete: Record<keyof typeof DISCRETE.offsets, number>[] = [];
  private readonly continuous: Record<keyof typeof CONTINUOUS.offsets, number>[] = [];
  private readonly firstMassOf = new Map<number, number>();
  private readonly momentsOf = new Map<number, number>();
  private columns = VALUES.words;
  private masses = MASSES.words;

  /**
   * Returns the new column.
   * @param budget the share of the weight that its rare states are boosted to
   * @param v the variable of a slice that it estimates, if any
   */
  addDiscrete(states: number, budget: number, v?: number): number {
    const [bits] = new Uint32Array(Float32Array.of(budget).buffer);
    this.discrete.push({ column: this.columns, states, firstMass: this.masses, budget: bits });
    if (v !== undefined) this.firstMassOf.set(v, this.masses);
    this.masses += states;
    return this.columns++;
  }

  /** Returns the first of two new columns, for the means and the variances of a variable of a slice. */
  addContinuous(v: number, regionColumn = MISSING): number {
    this.momentsOf.set(v, this.continuous.length);
    this.continuous.push({ column: this.columns, regionColumn });
    this.columns += 2;
    return this.columns - 2;
  }

  finish(builder: ProgramBuilder): SummaryLayout {
    const { discrete, continuous, masses } = this;
    const momentsAt = (i: number): number => masses * MASS.words + i * MOMENTS.words;
    const wordOf = new Map<number, number>();
    for (const [v, mass] of this.firstMassOf) wordOf.set(v, mass * MASS.words);
    for (const [v, i] of this.momentsOf) wordOf.set(v, momentsAt(i));
    const firstStratum = builder.sizes.length;
    const maxStates = discrete.reduce((max, { states }) => Math.max(max, states), 0);
    for (let i = 0; i < maxStates * MASS.words; i++) builder.addVariable(0);
    const params = {
      firstStratum,
      summaryWords: momentsAt(continuous.length),
      masses,
      discreteList: builder.addTable(listOf(DISCRETE, discrete)),
      discreteColumns: discrete.length,
      continuousList: builder.addTable(listOf(CONTINUOUS, continuous)),
      continuousColumns: continuous.length,
    };
    return { wordOf, valueColumns: this.columns, params };
  }
}
