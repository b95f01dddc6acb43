import { InputError, suggestion } from './errors.ts';
import type { Finding, Findings } from './problem.ts';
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

const indexes = new WeakMap<readonly Variable[], Map<string, number>>();

/** The one name that equals `name` but for letter case and outer spaces, or -1. */
function looseIndex(name: string, known: readonly string[]): number {
  const wanted = name.trim().toLowerCase();
  const matches = (each: string): boolean => each.toLowerCase() === wanted;
  const first = known.findIndex(matches);
  return first === known.findLastIndex(matches) ? first : -1;
}

/** The index of a variable, or -1. Letter case counts only where it tells two variables apart. */
function findVariable({ variables }: HasVariables, name: string): number {
  const index = indexes.get(variables) ?? new Map(variables.map((variable, i) => [variable.name, i]));
  indexes.set(variables, index);
  return index.get(name) ?? looseIndex(name, [...index.keys()]);
}

export function variableIndex(model: HasVariables, name: string): number {
  const index = findVariable(model, name);
  if (index >= 0) return index;
  const names = model.variables.map((variable) => variable.name);
  throw new InputError(`no variable ${JSON.stringify(name)}${suggestion(name, names)}`);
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

function continuousFinding({ name }: Variable, given: unknown): Finding {
  if (typeof given === 'object' && given !== null && !Array.isArray(given)) {
    const { low = -Infinity, high = Infinity, ...others } = given as Record<string, unknown>;
    if (Object.keys(others).length === 0 && typeof low === 'number' && typeof high === 'number') {
      if (low < high) return { type: 'interval', low, high };
      throw new InputError(`the interval for ${name} is empty: ${low} is not below ${high}`);
    }
  }
  const value = typeof given === 'string' && given.trim() !== '' ? Number(given) : given;
  if (typeof value === 'number' && Number.isFinite(value)) return { type: 'value', value };
  throw new InputError(`${name} is continuous: give a number or an interval, not ${JSON.stringify(given)}`);
}

function likelihoodOf(variable: Variable, given: unknown): number[] {
  const allow = (states: unknown[], listed: number): number[] => {
    const chosen = new Set(states.map((state) => stateIndex(variable, String(state))));
    return variable.states.map((_, i) => (chosen.has(i) ? listed : 1 - listed));
  };
  if (Array.isArray(given)) return allow(given, 1);
  const { not, likelihood } = (given ?? {}) as Record<string, unknown>;
  if (not !== undefined && likelihood === undefined) return allow([not].flat(), 0);
  if (not !== undefined || typeof likelihood !== 'object' || likelihood === null) {
    throw new InputError(`evidence on ${variable.name} must be a state, a list of states, {not} or {likelihood}`);
  }
  const weights = variable.states.map(() => Number.NaN);
  for (const [state, weight] of Object.entries(likelihood)) weights[stateIndex(variable, state)] = weight;
  const bad = weights.findIndex((weight) => !(Number.isFinite(weight) && weight >= 0));
  if (bad < 0) return weights;
  throw new InputError(`the likelihood of ${variable.name} needs a number of 0 or more for "${variable.states[bad]}"`);
}

export function findingOf(variable: Variable, given: unknown): Finding {
  if (isContinuous(variable)) return continuousFinding(variable, given);
  if (typeof given !== 'object') return { type: 'state', state: stateIndex(variable, String(given)) };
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
