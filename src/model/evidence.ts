/** Evidence as users write it, with names, and its translation into findings, with indexes. */
import { binOf, intervalBounds } from './bins.ts';
import { memoised } from './cache.ts';
import { InputError, suggestion } from './errors.ts';
import type { Finding, Findings } from './problem.ts';
import { isRecord } from './spec/shape.ts';
import { isContinuous, type Schema, type Variable } from './types.ts';

type DiscreteObservation<State extends string> =
  | State
  | readonly State[]
  | { readonly not: readonly State[] }
  | { readonly likelihood: Partial<Record<State, number>> };

type ContinuousObservation = number | { readonly low?: number; readonly high?: number };

/** A state, a list of allowed states, states ruled out or a likelihood; a number or an interval. */
export type Observation<Value = string | number> =
  | ([Extract<Value, string>] extends [never] ? never : DiscreteObservation<Extract<Value, string>>)
  | ('true' extends Value ? boolean : never)
  | (number extends Value ? ContinuousObservation : never);

export type Evidence<S extends Schema = Schema> = { readonly [Name in keyof S]?: Observation<S[Name]> };

interface HasVariables {
  readonly variables: readonly Variable[];
}

const INTERVAL_KEYS = ['low', 'high'];
const LIKELIHOOD_KEYS = ['not', 'likelihood'];
const indexesByName = memoised((variables: readonly Variable[]) => new Map(variables.map(({ name }, v) => [name, v])));

/** The one name that equals `name` but for letter case and outer spaces, or -1. */
function looseIndex(name: string, known: readonly string[]): number {
  const wanted = name.trim().toLowerCase();
  const matches = (each: string): boolean => each.toLowerCase() === wanted;
  const first = known.findIndex(matches);
  return first === known.findLastIndex(matches) ? first : -1;
}

/** The index of a variable. Letter case counts only where it tells two variables apart. */
export function variableIndex({ variables }: HasVariables, name: string): number {
  const byName = indexesByName(variables);
  const index = byName.get(name) ?? looseIndex(name, [...byName.keys()]);
  if (index >= 0) return index;
  throw new InputError(`no variable ${JSON.stringify(name)}${suggestion(name, [...byName.keys()])}`);
}

export function variableNamed(model: HasVariables, name: string): Variable {
  return model.variables[variableIndex(model, name)];
}

/** The index of a state. Letter case counts only where it tells two states apart. */
function stateIndex({ name, states }: Variable, state: string): number {
  const index = states.includes(state) ? states.indexOf(state) : looseIndex(state, states);
  if (index >= 0) return index;
  throw new InputError(`${name} has no state ${JSON.stringify(state)}${suggestion(state, states)}`);
}

/** The state that is named or, for a binned variable, the bin that holds the number. */
function observedState(variable: Variable, given: string): number {
  const { name, states } = variable;
  const bounds = Number.isFinite(Number(given)) && given.trim() !== '' ? intervalBounds(states) : undefined;
  if (bounds === undefined) return stateIndex(variable, given);
  const bin = binOf(bounds, Number(given));
  if (bin >= 0) return bin;
  throw new InputError(`${given} is in no bin of ${name}, which go from ${bounds[0]} to ${bounds.at(-1)}`);
}

/** The end of a message about the first key of an observation that is not among `keys`; empty if there is none. */
function unknownKeyMessage(given: unknown, keys: readonly string[]): string {
  const key = isRecord(given) ? Object.keys(given).find((each) => !keys.includes(each)) : undefined;
  return key === undefined ? '' : `; there is no key ${JSON.stringify(key)}${suggestion(key, keys)}`;
}

function continuousFinding({ name }: Variable, given: unknown): Finding {
  const unknown = unknownKeyMessage(given, INTERVAL_KEYS);
  if (isRecord(given) && !unknown) {
    const { low = -Infinity, high = Infinity } = given;
    if (typeof low === 'number' && typeof high === 'number') {
      if (low < high) return { type: 'interval', low, high };
      throw new InputError(`the interval for ${name} is empty: ${low} is not below ${high}`);
    }
  }
  const value = typeof given === 'string' && given.trim() !== '' ? Number(given) : given;
  if (typeof value === 'number' && Number.isFinite(value)) return { type: 'value', value };
  throw new InputError(`${name} is continuous: give a number or an interval, not ${JSON.stringify(given)}${unknown}`);
}

function likelihoodOf(variable: Variable, given: unknown): number[] {
  const indicator = (states: unknown[], weightIfListed: 0 | 1): number[] => {
    const chosen = new Set(states.map((state) => stateIndex(variable, String(state))));
    return variable.states.map((_, i) => (chosen.has(i) ? weightIfListed : 1 - weightIfListed));
  };
  if (Array.isArray(given)) return indicator(given, 1);
  const { not, likelihood } = (given ?? {}) as Record<string, unknown>;
  const unknown = unknownKeyMessage(given, LIKELIHOOD_KEYS);
  if (!unknown && not !== undefined && likelihood === undefined) return indicator([not].flat(), 0);
  if (unknown || not !== undefined || typeof likelihood !== 'object' || likelihood === null) {
    const forms = 'a state, a list of states, {not} or {likelihood}';
    throw new InputError(`evidence on ${variable.name} must be ${forms}${unknown}`);
  }
  const weights = variable.states.map(() => Number.NaN);
  for (const [state, weight] of Object.entries(likelihood)) weights[stateIndex(variable, state)] = weight;
  const bad = weights.findIndex((weight) => !(Number.isFinite(weight) && weight >= 0));
  if (bad < 0) return weights;
  throw new InputError(`the likelihood of ${variable.name} needs a number of 0 or more for "${variable.states[bad]}"`);
}

export function findingOf(variable: Variable, given: unknown): Finding {
  if (isContinuous(variable)) return continuousFinding(variable, given);
  if (typeof given !== 'object') return { type: 'state', state: observedState(variable, String(given)) };
  const weights = likelihoodOf(variable, given);
  if (weights.some((weight) => weight > 0)) return { type: 'likelihood', weights };
  throw new InputError(`the evidence on ${variable.name} rules out every state`);
}

/** Turns names into indexes. The findings come in the order of the model's variables. */
export function resolveEvidence(model: HasVariables, evidence: Readonly<Record<string, unknown>> = {}): Findings {
  // A Map has no entries of its own, and would pass for no evidence at all.
  if (Symbol.iterator in Object(evidence))
    throw new InputError('evidence must be a plain object, such as { Alarm: "true" }');
  const findings = new Map<number, Finding>();
  for (const [name, given] of Object.entries(evidence)) {
    if (given === undefined) continue;
    const index = variableIndex(model, name);
    if (findings.has(index)) throw new InputError(`${model.variables[index].name} is given twice`);
    findings.set(index, findingOf(model.variables[index], given));
  }
  return new Map([...findings].sort(([a], [b]) => a - b));
}
