/** Checks on the plain data of a spec. A path such as `variables.Alarm.table[2]` says where a fault is. */
import { InputError, suggestion } from '../errors.ts';
import { configurationCount, normaliseRow } from '../rows.ts';
import type { Variable } from '../types.ts';

export type Fields = Readonly<Record<string, unknown>>;

export function fail(path: string, message: string): never {
  throw new InputError(path === '' ? message : `${path}: ${message}`);
}

/** Runs `action`, and puts the place before the message of any input error. */
export function within<T>(place: string | (() => string), action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError) fail(typeof place === 'string' ? place : place(), error.message);
    throw error;
  }
}

export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !isList(value);
}

export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}

function failExpecting(value: unknown, path: string, wanted: string): never {
  if (value === undefined) fail(path, `missing; give ${wanted}`);
  const plain = typeof value === 'string' ? JSON.stringify(value.slice(0, 40)) : undefined;
  const found = isList(value) ? 'a list' : isRecord(value) ? 'an object' : (plain ?? String(value));
  fail(path, `expected ${wanted}, not ${found}`);
}

/** An object, with none but the given keys. */
export function record(value: unknown, path: string, keys?: readonly string[]): Fields {
  if (!isRecord(value)) failExpecting(value, path, 'an object');
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (keys && unknown !== undefined) fail(path, `no key ${JSON.stringify(unknown)}${suggestion(unknown, keys)}`);
  return value;
}

export function list(value: unknown, path: string): readonly unknown[] {
  return isList(value) ? Array.from(value) : failExpecting(value, path, 'a list');
}

export function text(value: unknown, path: string): string {
  return typeof value === 'string' ? value : failExpecting(value, path, 'a name in quotes');
}

export function texts(value: unknown, path: string): string[] {
  return list(value, path).map((item, i) => text(item, `${path}[${i}]`));
}

export function finite(value: unknown, path: string): number {
  return typeof value === 'number' && Number.isFinite(value) ? value : failExpecting(value, path, 'a number');
}

export function nonNegative(value: unknown, path: string): number {
  return finite(value, path) >= 0 ? (value as number) : failExpecting(value, path, 'a number of 0 or more');
}

export function probabilityAt(value: unknown, path: string): number {
  if (typeof value === 'number' && value >= 0 && value <= 1) return value;
  failExpecting(value, path, 'a probability from 0 to 1');
}

export function normalised(values: ArrayLike<number>, path: string): Float64Array {
  const row = Float64Array.from(values);
  const fault = normaliseRow(row, 0, row.length);
  return fault ? fail(path, `the row ${fault}`) : row;
}

/** The one of `keys` that an object has. */
export function oneOf<Key extends string>(fields: Fields, path: string, keys: readonly Key[]): Key {
  const given = keys.filter((key) => fields[key] !== undefined);
  if (given.length === 1) return given[0];
  fail(path, given.length === 0 ? `give one of ${keys.join(', ')}` : `give only one of ${given.join(' and ')}`);
}

/** The values of an object in the order of `names`, with undefined for those left out. */
export function byName(value: unknown, path: string, names: readonly string[], what: string): unknown[] {
  const given = new Map(Object.entries(record(value, path)));
  const values = names.map((name) => given.get(name));
  for (const name of names) given.delete(name);
  for (const name of given.keys()) fail(path, `${JSON.stringify(name)} is no ${what}${suggestion(name, names)}`);
  return values;
}

export function byState(value: unknown, path: string, variable: Variable): unknown[] {
  return byName(value, path, variable.states, `state of ${variable.name}`);
}

export function stateAt(value: unknown, path: string, { name, states }: Variable): number {
  const state = text(value, path);
  if (states.includes(state)) return states.indexOf(state);
  fail(path, `${JSON.stringify(state)} is no state of ${name}${suggestion(state, states)}`);
}

export function statesAt(value: unknown, path: string, variable: Variable): number[] {
  return list(value, path).map((state) => stateAt(state, path, variable));
}

/** Reads a `ByConfiguration`: one leaf for each configuration of `scope`. `listed` is true for an item of a list. */
export function byConfiguration<T>(
  value: unknown,
  path: string,
  scope: readonly Variable[],
  leaf: (value: unknown, path: string, listed: boolean) => T,
): T[] {
  if (scope.length === 0) return [leaf(value, path, false)];
  if (scope.length > 100) fail(path, 'a table over more than 100 variables cannot be written out');
  const [first, ...rest] = scope;
  if (isList(value)) {
    const items = list(value, path);
    const count = configurationCount(scope);
    if (items.length === count) return items.map((item, i) => leaf(item, `${path}[${i}]`, true));
    if (items.length === first.states.length)
      return items.flatMap((item, i) => byConfiguration(item, `${path}[${i}]`, rest, leaf));
    const names = scope.map((variable) => variable.name).join(', ');
    fail(path, `has ${items.length} entries and needs ${count}, one for each configuration of ${names}`);
  }
  if (!isRecord(value)) failExpecting(value, path, `an entry for each state of ${first.name}`);
  const given = byName(value, path, [...first.states, '*'], `state of ${first.name}`);
  const others = value['*'] === undefined ? undefined : byConfiguration(value['*'], `${path}.*`, rest, leaf);
  return first.states.flatMap((state, i) => {
    if (given[i] !== undefined && state !== '*') return byConfiguration(given[i], `${path}.${state}`, rest, leaf);
    return others ?? fail(path, `no entry for ${first.name} = ${state}`);
  });
}

/** Checks the top level of a spec: its version and kind, and that it has only `keys` and those that all kinds share. */
export function header(spec: unknown, kind: string, keys: readonly string[]): Fields & { readonly name: string } {
  const { version = 1, kind: given = kind, name = kind } = record(spec, '');
  if (version !== 1) fail('version', `this Ergodic reads version 1, not ${JSON.stringify(version)}`);
  if (given !== kind) fail('kind', `expected "${kind}", not ${JSON.stringify(given)}`);
  const fields = record(spec, '', [...keys, 'name', 'label', 'description', 'kind', 'version', '$schema']);
  return { ...fields, name: text(name, 'name') };
}
