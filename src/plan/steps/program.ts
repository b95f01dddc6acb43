import { freeScope, keptEntries } from '../../factors/tables.ts';
import type { Findings } from '../../model/problem.ts';

/** A constant plus, for each term, a variable's state times a stride. */
export interface Row {
  readonly base: number;
  readonly terms: readonly (readonly [variable: number, stride: number])[];
}

/** A call of the function `op` of `shaders/`, with the row and up to three constants. */
export interface Step {
  readonly op: string;
  readonly row: Row;
  readonly args: readonly number[];
  /** Runs only where a column of the case is observed, or only where it is not: see `cases.wgsl`. */
  readonly guard?: number;
}

/** What a kernel runs: for each of its phases, one or more parts, each a list of steps. */
export interface StepProgram {
  readonly phases: Readonly<Record<string, readonly (readonly Step[])[]>>;
  readonly tables: Uint32Array;
  readonly variables: number;
  /** The most states that a step scores at once. */
  readonly states: number;
}

export const NO_ROW: Row = { base: 0, terms: [] };

/** The same constants as in `discrete.wgsl`. */
export const LOG_ZERO = -1e30;
export const DEAD = -1e29;

export function step(op: string, row: Row, ...args: number[]): Step {
  return { op, row, args };
}

/** The steps, to run only where a column of the case is observed, or only where it is not. */
export function guarded(steps: readonly Step[], column: number, observed: boolean): Step[] {
  return steps.map((each) => ({ ...each, guard: 2 * column + 2 + Number(observed) }));
}

export function shifted({ base, terms }: Row, by: number): Row {
  return { base: base + by, terms };
}

/** The steps whose last constant is the length of a short loop. */
const LOOPS = new Set(['count', 'countStates', 'expectRow', 'classify', 'separateRanks']);

/** The work of running steps once for one chain, in units of about one draw from a table. */
export function costOf(steps: readonly Step[]): number {
  let cost = 0;
  for (const { op, row, args } of steps) {
    const states = op === 'choose' ? 1.5 * args[1] : op.endsWith('Scores') ? 0.5 * (args.at(-1) ?? 2) : 0.6;
    cost += Math.max(states, LOOPS.has(op) ? 0.1 * args[args.length - 1] : 0) + 0.1 * row.terms.length;
  }
  return cost;
}

/** The one state of each observed discrete variable. */
export function knownStates(findings: Findings): (readonly number[] | undefined)[] {
  const known: number[][] = [];
  for (const [v, finding] of findings) if (finding.type === 'state') known[v] = [finding.state];
  return known;
}

/** Gathers the tables of a program, and knows its variables: the model's, then any that the plan adds. */
export class Script {
  readonly sizes: number[];
  /** The one state of each observed variable. Tables are sliced at it, so it takes no part in any row. */
  readonly known: (readonly number[] | undefined)[];
  private readonly chunks: Uint32Array[] = [];
  private words = 0;
  private states = 2;

  constructor(sizes: readonly number[], findings: Findings = new Map()) {
    this.sizes = [...sizes];
    this.known = knownStates(findings);
  }

  addVariable(size: number): number {
    return this.sizes.push(size) - 1;
  }

  /** Notes that a step will score this many states, and returns the number. */
  scored(states: number): number {
    this.states = Math.max(this.states, states);
    return states;
  }

  /** Adds a table, and returns where it starts. */
  table(data: Uint32Array | Float32Array): number {
    this.chunks.push(new Uint32Array(data.buffer, data.byteOffset, data.length));
    this.words += data.length;
    return this.words - data.length;
  }

  /** The row that numbers the configurations of `scope` from `base`, `width` apart. */
  rowOf(base: number, scope: readonly number[], width: number): Row {
    const terms: [number, number][] = [];
    for (let i = scope.length - 1, stride = width; i >= 0; stride *= this.sizes[scope[i--]]) {
      if (this.sizes[scope[i]] > 1) terms.push([scope[i], stride]);
    }
    return { base, terms };
  }

  /** A table with `width` numbers for each configuration of `scope` that the observed states leave. */
  numbers(scope: readonly number[], width: number, rowAt: (configuration: number) => ArrayLike<number>): Row {
    const configurations = keptEntries(scope, this.sizes, this.known);
    const data = new Float32Array(configurations.length * width);
    for (const [i, configuration] of configurations.entries()) data.set(rowAt(configuration), i * width);
    return this.rowOf(this.table(data), freeScope(scope, this.sizes, this.known), width);
  }

  finish(phases: StepProgram['phases']): StepProgram {
    const tables = new Uint32Array(this.words);
    let at = 0;
    for (const chunk of this.chunks) {
      tables.set(chunk, at);
      at += chunk.length;
    }
    return { phases, tables, variables: this.sizes.length, states: this.states };
  }
}
