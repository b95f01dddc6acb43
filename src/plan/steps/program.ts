/** A plan as data: lists of steps, each a call of one of the operations, and the tables that they read. */
import { OPERATIONS, type OperationName, type ParameterOf, type StepConstants } from './operations.ts';

/** A number that differs from sample to sample: `base` plus, for each term, a variable's state times a stride. */
export interface RowIndex {
  readonly base: number;
  readonly terms: readonly (readonly [variable: number, stride: number])[];
}

export interface Step {
  readonly operation: OperationName;
  /** For an operation that takes one. It is most often the place of a row in the tables. */
  readonly row?: RowIndex;
  /** The operation's other parameters, in order. */
  readonly constants: readonly number[];
  /** The work of running it for one sample, in about nanoseconds of a CPU core. */
  readonly cost: number;
  /** The condition under which it runs, from `guarded`. */
  readonly guard?: number;
}

export interface StepProgram {
  /**
   * The kernel calls a phase such as `weigh` as `weighSteps(part)`. Most phases have one part. The parts of a large
   * Gibbs sweep run in different workgroups.
   */
  readonly phases: Readonly<Record<string, readonly (readonly Step[])[]>>;
  readonly tables: Uint32Array;
  /** The number of states of each variable, and 0 for a continuous one. */
  readonly sizes: readonly number[];
  /** The most states that a step scores at once. */
  readonly maxScores: number;
}

type StepArguments<Name extends OperationName> = StepConstants<ParameterOf<Name>> &
  ('row' extends ParameterOf<Name> ? { readonly row: RowIndex } : unknown);

const TERM_COST = 0.1;

export function step<Name extends OperationName>(operation: Name, args: StepArguments<Name>): Step {
  const { parameters, cost } = OPERATIONS[operation];
  const { row } = args as { row?: RowIndex };
  const constants: number[] = [];
  for (const name of parameters) if (name !== 'row') constants.push((args as Record<string, number>)[name]);
  return { operation, row, constants, cost: cost(args as never) + TERM_COST * (row?.terms.length ?? 0) };
}

/** The steps, to run only for a case that observes a column, or only for one that does not. See `cases.wgsl`. */
export function guarded(steps: readonly Step[], column: number, observed: boolean): Step[] {
  return steps.map((each) => ({ ...each, guard: 2 * (column + 1) + Number(observed) }));
}

export function shifted({ base, terms }: RowIndex, by: number): RowIndex {
  return { base: base + by, terms };
}

/** The work of running the steps once for one sample. */
export function costOf(steps: readonly Step[]): number {
  return steps.reduce((sum, { cost }) => sum + cost, 0);
}
