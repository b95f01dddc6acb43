/** The first pass over a spec: its variables, and what their states mean. */
import { checkVariable } from '../assemble.ts';
import { suggestion } from '../errors.ts';
import { entriesInOrder } from '../key-order.ts';
import { checkLimit, type EntryBudget, LIMITS } from '../limits.ts';
import { NOTE_KEYS } from '../notes.ts';
import type { Variable } from '../types.ts';
import { variableNotes } from './read-notes.ts';
import {
  byName,
  byState,
  type Fields,
  fail,
  isList,
  list,
  normalised,
  oneOf,
  probabilityAt,
  record,
  stateAt,
  texts,
  within,
} from './shape.ts';

const DISTRIBUTIONS = [
  'table',
  'noisyOr',
  'noisyMax',
  'deterministic',
  'gaussian',
  'mixture',
  'probit',
  'logit',
  'softmax',
] as const;
const NODE_KEYS = ['states', 'parents', ...DISTRIBUTIONS, 'trueState', 'missing', ...NOTE_KEYS];

const TRUE_AND_FALSE = ['true/false', 'yes/no', 'on/off', 'present/absent', 'positive/negative', '1/0', 't/f', 'y/n'];

/** A variable, with the index of its true state if it has one. */
export interface SpecVariable extends Variable {
  readonly trueIndex?: number;
}

/** A variable with its spec, and the key under which the spec gives the distribution. */
export interface Declaration extends SpecVariable {
  readonly path: string;
  readonly fields: Fields;
  readonly distribution: (typeof DISTRIBUTIONS)[number];
}

/** A parent, with the name that its child's spec uses, such as `Rain[t-1]`, and the index that the node stores. */
export interface SpecParent extends SpecVariable {
  readonly index: number;
}

/** What a node is built from, besides the spec of its distribution. */
export interface NodeContext {
  readonly child: SpecVariable;
  readonly parents: readonly SpecParent[];
  readonly inputs: readonly SpecParent[];
  readonly reserve: EntryBudget;
}

export type ParentLookup = (name: string, path: string) => SpecParent;

/** The true one of two states, if their names are a well-known pair. Their order never decides. */
export function trueIndexByName(states: readonly string[]): number | undefined {
  if (states.length !== 2) return undefined;
  if (TRUE_AND_FALSE.includes(`${states[0]}/${states[1]}`.toLowerCase())) return 0;
  return TRUE_AND_FALSE.includes(`${states[1]}/${states[0]}`.toLowerCase()) ? 1 : undefined;
}

/** @param advice ends the message for a variable that does not have two states */
export function trueIndexOf({ name, states, trueIndex }: SpecVariable, path: string, advice?: string): number {
  if (trueIndex !== undefined) return trueIndex;
  if (states.length !== 2)
    fail(path, `${name} has ${states.length} states, not a true and a false one${advice ? `; ${advice}` : ''}`);
  fail(path, `which of "${states[0]}" and "${states[1]}" counts as true? Give ${name} a "trueState"`);
}

export function discreteVariable(name: string, states: unknown, path: string): Variable {
  const variable = { name, states: texts(states, path) };
  if (variable.states.length === 0) fail(path, 'give at least one state');
  within(path, () => checkVariable(variable));
  return variable;
}

/** `inherited` is the same variable in another slice, whose states are the default. */
export function declare(name: string, spec: unknown, path: string, inherited?: SpecVariable): Declaration {
  const fields = record(spec, path, NODE_KEYS);
  const distribution = oneOf(fields, path, DISTRIBUTIONS);
  const declaration = { name, path, fields, distribution };
  if (distribution === 'gaussian' || distribution === 'mixture') {
    if ((fields.states ?? fields.trueState) !== undefined) fail(path, `${name} is continuous, so it has no states`);
    return { ...declaration, states: [] };
  }
  const variable = discreteVariable(name, fields.states ?? inherited?.states ?? ['true', 'false'], `${path}.states`);
  const { states } = variable;
  if (fields.trueState === undefined)
    return { ...declaration, states, trueIndex: inherited?.trueIndex ?? trueIndexByName(states) };
  if (states.length !== 2)
    fail(`${path}.trueState`, `only one of two states can be the true one, and ${name} has ${states.length}`);
  return { ...declaration, states, trueIndex: stateAt(fields.trueState, `${path}.trueState`, variable) };
}

export function variableEntries(specs: unknown, path: string): [string, unknown][] {
  const entries = entriesInOrder(record(specs, path));
  if (entries.length === 0) fail(path, 'the model has no variables');
  checkLimit('variables', entries.length, LIMITS.variables);
  return entries;
}

export function declareAll(specs: unknown): Declaration[] {
  return variableEntries(specs, 'variables').map(([name, spec]) => declare(name, spec, `variables.${name}`));
}

export function lookupIn(declared: readonly SpecVariable[]): ParentLookup {
  const known = new Map(
    declared.map(({ name, states, trueIndex }, index) => [name, { name, states, trueIndex, index }]),
  );
  return (name, path) =>
    known.get(name) ?? fail(path, `no variable ${JSON.stringify(name)}${suggestion(name, [...known.keys()])}`);
}

export function variableOf({ name, states, fields, path }: Declaration): Variable {
  const hasNotes = NOTE_KEYS.some((key) => fields[key] !== undefined);
  const missing = fields.missing === undefined ? undefined : texts(fields.missing, `${path}.missing`);
  return { name, states, ...(missing && { missing }), ...(hasNotes && variableNotes(fields, path, { name, states })) };
}

/** Reads a `RowSpec`. */
export function probabilityRow(value: unknown, path: string, child: SpecVariable): Float64Array {
  const { name, states } = child;
  if (typeof value === 'number') {
    const trueIndex = trueIndexOf(child, path, 'give a probability for each');
    return Float64Array.from(states, (_, state) => (state === trueIndex ? probabilityAt(value, path) : 1 - value));
  }
  if (!isList(value)) {
    const row = byState(value, path, child).map((p, i) => probabilityAt(p ?? 0, `${path}.${states[i]}`));
    return normalised(row, path);
  }
  if (value.length !== states.length)
    fail(path, `has ${value.length} numbers, but ${name} has ${states.length} states`);
  const row = list(value, path).map((p, i) => probabilityAt(p, `${path}[${i}]`));
  return normalised(row, path);
}

export function parentIndexes({ parents, inputs }: NodeContext): { parents: number[]; inputs: number[] } {
  return { parents: parents.map(({ index }) => index), inputs: inputs.map(({ index }) => index) };
}

/** The values of an object in the order of `parents`, which by default are the discrete ones. */
export function byParent(value: unknown, path: string, context: NodeContext, parents = context.parents): unknown[] {
  const names = parents.map(({ name }) => name);
  return byName(value ?? {}, path, names, `parent of ${context.child.name}`);
}
