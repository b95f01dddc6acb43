/** What the readers share: a network whose variables are declared, and then given their distributions, in any order. */

import { assembleNetwork, checkScope, checkVariable } from '../../model/assemble.ts';
import { InputError, suggestion } from '../../model/errors.ts';
import { checkLimit, entryBudget, LIMITS } from '../../model/limits.ts';
import { configurationCount, normaliseTable } from '../../model/rows.ts';
import { fail, within } from '../../model/spec/shape.ts';
import type { Network, Node, Variable } from '../../model/types.ts';
import { tableNode } from '../../model/types.ts';

export type Warn = (message: string) => void;

/** The name of a model whose file gives it none: the file's own, without folders and extensions. */
export function baseName(fileName: string): string {
  return (fileName.split(/[/\\]/).at(-1) ?? '').replace(/(\.\w+)?(\.gz)?$/i, '');
}

export class NetworkBuilder {
  name = '';
  readonly variables: Variable[] = [];
  /** Counts table entries against the limit of a model, before their memory is taken. */
  readonly reserve = entryBudget();
  private stateCount = 0;
  private readonly nodes: (Node | undefined)[] = [];
  private readonly indexes = new Map<string, number>();

  /** A continuous variable has no list of states. */
  declare(name: string, states?: readonly string[]): number {
    if (this.has(name)) throw new InputError(`the variable ${name} is declared twice`);
    if (states?.length === 0) throw new InputError(`${name} has no states`);
    const variable = { name, states: states ?? [] };
    this.stateCount += variable.states.length;
    checkLimit('states of all variables together', this.stateCount, LIMITS.totalStates);
    checkVariable(variable);
    checkLimit('variables', this.variables.length + 1, LIMITS.variables);
    const garbled = [name, ...variable.states].find((each) => each.includes('\uFFFD'));
    if (garbled) throw new InputError(`the name ${garbled} is not in UTF-8; save the file with that encoding`);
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

  /** Takes a table with the child fastest, and normalises it in place. With `counts`, a row may have any sum. */
  defineTable(child: number, parents: readonly number[], values: Float64Array, counts = false): void {
    const scope = this.reserveRows(child, parents);
    this.define(child, tableNode(parents, normaliseTable(values, this.variables[child], scope, counts)));
  }

  finish(fileName: string): Network {
    const missing = this.nodes.indexOf(undefined);
    if (missing >= 0) fail(fileName, `${this.variables[missing].name} has no distribution; is the file cut off?`);
    const name = this.name || baseName(fileName);
    return within(fileName, () => assembleNetwork(name, this.variables, this.nodes as Node[]));
  }
}

/** Turns a table whose child varies slowest into one where it varies fastest. */
export function childFastest(values: Float64Array, states: number): Float64Array {
  const rows = values.length / states;
  if (!Number.isInteger(rows)) return values.slice();
  return values.map((_, i) => values[(i % states) * rows + Math.floor(i / states)]);
}
