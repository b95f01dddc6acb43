/** Gathers the tables of a program while its steps are planned. */
import { freeScope, keptEntries } from '../../factors/tables.ts';
import type { Findings } from '../../model/problem.ts';
import type { RowIndex, StepProgram } from './program.ts';

/** For each observed discrete variable, a list of its one state. */
export function knownStates(findings: Findings): (readonly number[] | undefined)[] {
  const known: number[][] = [];
  for (const [v, finding] of findings) if (finding.type === 'state') known[v] = [finding.state];
  return known;
}

export class ProgramBuilder {
  /** The number of states of each variable: the model's, and then any that the plan adds. 0 for a continuous one. */
  readonly sizes: number[];
  /** Tables are sliced at the states of the observed variables, so no row depends on those. */
  readonly known: (readonly number[] | undefined)[];
  private readonly tables: Uint32Array[] = [];
  private words = 0;
  private maxScores = 2;

  constructor(sizes: readonly number[], findings: Findings = new Map()) {
    this.sizes = [...sizes];
    this.known = knownStates(findings);
  }

  addVariable(size: number): number {
    return this.sizes.push(size) - 1;
  }

  /** Makes room in the kernel's scores for so many states, and returns that number. */
  reserveScores(states: number): number {
    this.maxScores = Math.max(this.maxScores, states);
    return states;
  }

  /** Returns the word at which the table starts. */
  addTable(data: Uint32Array | Float32Array): number {
    this.tables.push(new Uint32Array(data.buffer, data.byteOffset, data.length));
    this.words += data.length;
    return this.words - data.length;
  }

  /** Numbers the configurations of `scope` from `base`, `width` apart, with the last variable fastest. */
  rowIndex(base: number, scope: readonly number[], width: number): RowIndex {
    const terms: [number, number][] = [];
    for (let i = scope.length - 1, stride = width; i >= 0; stride *= this.sizes[scope[i--]]) {
      if (this.sizes[scope[i]] > 1) terms.push([scope[i], stride]);
    }
    return { base, terms };
  }

  /** Adds a row of `width` numbers for each configuration of `scope` that agrees with the observed states. */
  addRows(scope: readonly number[], width: number, rowAt: (configuration: number) => ArrayLike<number>): RowIndex {
    const configurations = keptEntries(scope, this.sizes, this.known);
    const data = new Float32Array(configurations.length * width);
    for (const [i, configuration] of configurations.entries()) data.set(rowAt(configuration), i * width);
    return this.rowIndex(this.addTable(data), freeScope(scope, this.sizes, this.known), width);
  }

  finish(phases: StepProgram['phases']): StepProgram {
    const tables = new Uint32Array(this.words);
    let at = 0;
    for (const table of this.tables) {
      tables.set(table, at);
      at += table.length;
    }
    return { phases, tables, sizes: [...this.sizes], maxScores: this.maxScores };
  }
}
