/** The first pass over a spec: its variables, and what their states mean. */
import { checkVariable } from '../assemble.ts';
import { suggestion } from '../errors.ts';
import { checkLimit, LIMITS, type Reserve } from '../limits.ts';
import type { Variable } from '../types.ts';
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
const NODE_KEYS = ['states', 'parents', ...DISTRIBUTIONS, 'trueState', 'description'];

const TRUE_AND_FALSE = ['true/false', 'yes/no', 'on/off', 'present/absent', 'positive/negative', '1/0', 't/f', 'y/n'];

/** A variable, with the index of its true state if it has one. */
export interface Declared extends Variable {
  readonly truth?: number;
}

export interface Declaration extends Declared {
  readonly path: string;
  readonly fields: Fields;
  readonly distribution: (typeof DISTRIBUTIONS)[number];
}

/** A variable as a parent: under the name by which its child knows it, and with the number by which a node does. */
export interface Parent extends Declared {
  readonly index: number;
}

/** What a distribution is built from. */
export interface Family {
  readonly child: Declared;
  readonly parents: readonly Parent[];
  readonly inputs: readonly Parent[];
  readonly reserve: Reserve;
}

export type Lookup = (name: string, path: string) => Parent;

/** The true one of two states, if their names are a well-known pair. Their order never decides. */
export function truthByName(states: readonly string[]): number | undefined {
  if (states.length !== 2) return undefined;
  const index = [states, states.toReversed()].findIndex((pair) =>
    TRUE_AND_FALSE.includes(pair.join('/').toLowerCase()),
  );
  return index < 0 ? undefined : index;
}

export function truthOf({ name, states, truth }: Declared, path: string, otherwise?: string): number {
  if (truth !== undefined) return truth;
  if (states.length !== 2)
    fail(path, `${name} has ${states.length} states, not a true and a false one${otherwise ? `; ${otherwise}` : ''}`);
  fail(path, `which of "${states[0]}" and "${states[1]}" counts as true? Give ${name} a "trueState"`);
}

export function discreteVariable(name: string, states: unknown, path: string): Variable {
  const variable = { name, states: texts(states, path) };
  if (variable.states.length === 0) fail(path, 'give at least one state');
  within(path, () => checkVariable(variable));
  return variable;
}

/** `inherited` is the same variable in another slice, whose states are the default. */
export function declare(name: string, spec: unknown, path: string, inherited?: Declared): Declaration {
  const fields = record(spec, path, NODE_KEYS);
  const distribution = oneOf(fields, path, DISTRIBUTIONS);
  const declaration = { name, path, fields, distribution };
  if (distribution === 'gaussian' || distribution === 'mixture') {
    if ((fields.states ?? fields.trueState) !== undefined) fail(path, `${name} is continuous, so it has no states`);
    return { ...declaration, states: [] };
  }
  const variable = discreteVariable(name, fields.states ?? inherited?.states ?? ['true', 'false'], `${path}.states`);
  const { states } = variable;
  if (fields.trueState === undefined) return { ...declaration, states, truth: inherited?.truth ?? truthByName(states) };
  if (states.length !== 2)
    fail(`${path}.trueState`, `only one of two states can be the true one, and ${name} has ${states.length}`);
  return { ...declaration, states, truth: stateAt(fields.trueState, `${path}.trueState`, variable) };
}

export function variableEntries(specs: unknown, path: string): [string, unknown][] {
  const entries = Object.entries(record(specs, path));
  if (entries.length === 0) fail(path, 'the model has no variables');
  checkLimit('variables', entries.length, LIMITS.variables);
  return entries;
}

export function declareAll(specs: unknown): Declaration[] {
  return variableEntries(specs, 'variables').map(([name, spec]) => declare(name, spec, `variables.${name}`));
}

export function lookupIn(declared: readonly Declared[]): Lookup {
  const known = new Map(declared.map(({ name, states, truth }, index) => [name, { name, states, truth, index }]));
  return (name, path) =>
    known.get(name) ?? fail(path, `no variable ${JSON.stringify(name)}${suggestion(name, [...known.keys()])}`);
}

export function variableOf({ name, states }: Variable): Variable {
  return { name, states };
}

/** Reads a `RowSpec`. */
export function probabilityRow(value: unknown, path: string, child: Declared): Float64Array {
  const { name, states } = child;
  if (typeof value === 'number') {
    const truth = truthOf(child, path, 'give a probability for each');
    return Float64Array.from(states, (_, state) => (state === truth ? probabilityAt(value, path) : 1 - value));
  }
  if (!isList(value)) {
    return normalised(
      byState(value, path, child).map((p, i) => probabilityAt(p ?? 0, `${path}.${states[i]}`)),
      path,
    );
  }
  if (value.length !== states.length)
    fail(path, `has ${value.length} numbers, but ${name} has ${states.length} states`);
  return normalised(
    list(value, path).map((p, i) => probabilityAt(p, `${path}[${i}]`)),
    path,
  );
}

export function familyIndexes({ parents, inputs }: Family): { parents: number[]; inputs: number[] } {
  return { parents: parents.map(({ index }) => index), inputs: inputs.map(({ index }) => index) };
}

/** The values of an object in the order of some parents. */
export function byParent(value: unknown, path: string, parents: readonly Parent[], what: string): unknown[] {
  return byName(
    value ?? {},
    path,
    parents.map(({ name }) => name),
    what,
  );
}
