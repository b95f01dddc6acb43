/** What the readers share: a network whose variables are declared, and then given their distributions, in any order. */

import { assembleNetwork, checkScope, checkVariable } from '../../model/assemble.ts';
import { InputError, quoteSome, suggestion } from '../../model/errors.ts';
import { checkLimit, entryBudget, LIMITS } from '../../model/limits.ts';
import { notesOf } from '../../model/notes.ts';
import { checkTableLength, configurationCount, normaliseRow, rowName } from '../../model/rows.ts';
import { fail, within } from '../../model/spec/shape.ts';
import type { Network, Node, Notes, Variable, VariableNotes } from '../../model/types.ts';
import { tableNode } from '../../model/types.ts';
import { withLearnedProperties } from './learned-properties.ts';

export type Warn = (message: string) => void;

/** An editor that works out a row's last entry as one minus the rest, in float32, leaves errors below this. */
export const ROUNDING_ERROR = 1e-5;

/** The ways in which a reader changes the numbers of a file, each with its warning. */
const REPAIRS = {
  negative: (names: string) => `rows of ${names} hold rounding errors just below 0, which are read as 0`,
  zeros: (names: string) => `rows of ${names} hold only zeros, and are read as uniform`,
  counts: (names: string) => `rows of ${names} do not sum to 1, and are read as counts`,
  noTable: (names: string) => `no table for ${names}; as in Hugin, that means uniform`,
};

/** The name of a model whose file gives it none: the file's own, without folders and extensions. */
export function baseName(fileName: string): string {
  return (fileName.split(/[/\\]/).at(-1) ?? '').replace(/(\.\w+)?(\.gz)?$/i, '');
}

export class NetworkBuilder {
  name = '';
  notes: Notes = {};
  /** The properties in which `learn` stores what it knows. */
  readonly learned = new Map<string, string>();
  readonly variables: Variable[] = [];
  /** What the file holds and a model cannot, by the file's own name for it. */
  readonly omitted = new Set<string>();
  /** Counts table entries against the limit of a model, before their memory is taken. */
  readonly reserve = entryBudget();
  private stateCount = 0;
  private readonly nodes: (Node | undefined)[] = [];
  private readonly indexes = new Map<string, number>();
  /** For each kind of repair, the names of the variables that had it. */
  private readonly repaired = new Map<keyof typeof REPAIRS, Set<string>>();

  /** A continuous variable has no list of states. */
  declare(name: string, states?: readonly string[], notes?: VariableNotes): number {
    if (this.has(name)) throw new InputError(`the variable ${name} is declared twice`);
    if (states?.length === 0) throw new InputError(`${name} has no states`);
    const variable = { name, states: states ?? [], ...(notes && notesOf(notes)) };
    this.stateCount += variable.states.length;
    checkLimit('states of all variables together', this.stateCount, LIMITS.totalStates);
    checkVariable(variable);
    checkLimit('variables', this.variables.length + 1, LIMITS.variables);
    this.indexes.set(name, this.variables.length);
    this.nodes.push(undefined);
    return this.variables.push(variable) - 1;
  }

  has(name: string): boolean {
    return this.indexes.has(name);
  }

  index(name: string): number {
    const index = this.indexes.get(name);
    if (index !== undefined) return index;
    throw new InputError(`no variable ${JSON.stringify(name)}${suggestion(name, [...this.indexes.keys()])}`);
  }

  /** Checks discrete parents, reserves `width` entries for each of their configurations, and gives their variables. */
  reserveRows(child: number, parents: readonly number[], width = this.variables[child].states.length): Variable[] {
    const { name } = this.variables[child];
    checkScope(this.variables, parents, `the parents of ${name}`);
    const scope = parents.map((parent) => this.variables[parent]);
    this.reserve(configurationCount(scope) * width, name);
    return scope;
  }

  define(child: number, node: Node): void {
    if (this.nodes[child]) throw new InputError(`${this.variables[child].name} has two distributions`);
    this.nodes[child] = node;
  }

  noteRepair(kind: keyof typeof REPAIRS, { name }: Variable): void {
    this.repaired.set(kind, (this.repaired.get(kind) ?? new Set<string>()).add(name));
  }

  /**
   * Makes the row of `child` at `start` sum to one, or else says what is wrong with it. Editors and learners leave
   * zeros in the row of a configuration that cannot occur. With `counts`, a row may have any sum.
   */
  repairRow(values: Float64Array, start: number, child: Variable, counts = false): string | undefined {
    const size = child.states.length;
    if (normaliseRow(values, start, size) === undefined) return undefined;
    const row = values.subarray(start, start + size);
    for (const [state, value] of row.entries()) {
      if (!(value < 0 && value > -ROUNDING_ERROR)) continue;
      row[state] = 0;
      this.noteRepair('negative', child);
    }
    if (values.length > size && row.every((value) => value === 0)) {
      row.fill(1 / size);
      this.noteRepair('zeros', child);
    }
    const problem = normaliseRow(row, 0, size);
    if (problem === undefined || !counts) return problem;
    this.noteRepair('counts', child);
    return normaliseRow(row, 0, size, true);
  }

  /** Takes a table with the child fastest, and normalises it in place. */
  defineTable(child: number, parents: readonly number[], values: Float64Array, counts = false): void {
    const variable = this.variables[child];
    const size = variable.states.length;
    const scope = this.reserveRows(child, parents);
    checkTableLength(variable.name, values.length, size * configurationCount(scope));
    for (let start = 0; start < values.length; start += size) {
      const problem = this.repairRow(values, start, variable, counts);
      if (problem) throw new InputError(`${rowName(variable, scope, start / size)} ${problem}`);
    }
    this.define(child, tableNode(parents, values));
  }

  finish(fileName: string, warn: Warn): Network {
    const missing = this.nodes.indexOf(undefined);
    if (missing >= 0) fail(fileName, `${this.variables[missing].name} has no distribution; is the file cut off?`);
    const name = this.name || baseName(fileName);
    const network = within(fileName, () => assembleNetwork(name, this.variables, this.nodes as Node[]));
    for (const [kind, names] of this.repaired) warn(`${fileName}: ${REPAIRS[kind](quoteSome([...names]))}`);
    const { notes, learned, omitted } = this;
    return {
      ...withLearnedProperties(network, learned),
      ...notesOf(notes),
      ...(omitted.size > 0 && { omitted: [...omitted] }),
    };
  }
}

/** Turns a table whose child varies slowest into one where it varies fastest. */
export function childFastest(values: Float64Array, states: number): Float64Array {
  const rows = values.length / states;
  if (!Number.isInteger(rows)) return values.slice();
  return values.map((_, i) => values[(i % states) * rows + Math.floor(i / states)]);
}
