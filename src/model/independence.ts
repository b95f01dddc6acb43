/** What the graph of a model says about independence, by name. */
import { InputError } from './errors.ts';
import { variableIndex } from './evidence.ts';
import { ancestors, scopeSearch, scopesOf } from './graph.ts';
import { relativeName } from './outline.ts';
import { allParents, type DynamicNetwork, type Model, type Schema, type StaticModel } from './types.ts';

type NameOrNames<S extends Schema> = (keyof S & string) | readonly (keyof S & string)[];

/** Variable v, k steps earlier, is numbered k·n + v here, with a negative k for the future. */
function dynamicBlanket({ variables, transition, lags }: DynamicNetwork, v: number): string[] {
  const n = variables.length;
  const blanket = new Set<number>();
  for (let ahead = 0; ahead <= lags; ahead++) {
    transition.forEach((node, child) => {
      const family = [...allParents(node), child].map((u) => u - ahead * n);
      if (family.includes(v)) for (const u of family) blanket.add(u);
    });
  }
  blanket.delete(v);
  const lag = (u: number): number => Math.floor(u / n);
  const byTime = [...blanket].sort((a, b) => lag(b) - lag(a) || a - b);
  return byTime.map((u) => relativeName(variables[u - lag(u) * n].name, -lag(u)));
}

/**
 * A variable's parents, children and children's other parents; in a field, its neighbours. In a dynamic network those
 * at other times have names such as Rain[t+1].
 */
export function markovBlanket<S extends Schema>(model: Model<S>, name: keyof S & string): string[] {
  const v = variableIndex(model, name);
  if (model.kind === 'dynamic') return dynamicBlanket(model, v);
  const blanket = new Set(scopesOf(model).flatMap((scope) => (scope.includes(v) ? scope : [])));
  return model.variables.filter((_, u) => u !== v && blanket.has(u)).map((variable) => variable.name);
}

/**
 * The variables that paths from `starts` reach in the moral graph of the ancestors of `starts`, `given` and `ends`.
 * A path may end at a variable of `given`, but not pass through it.
 */
export function reachable(
  model: StaticModel,
  starts: readonly number[],
  given: readonly number[],
  ends: readonly number[] = [],
): Set<number> {
  const relevant = model.kind === 'network' ? ancestors(model, [...starts, ...given, ...ends]) : undefined;
  const scopes = scopesOf(model).filter((_, v) => relevant?.[v] ?? true);
  const blocked = new Uint8Array(model.variables.length);
  for (const v of given) blocked[v] = 1;
  const open = new Set(scopeSearch(scopes, blocked)(starts));
  return new Set([...open, ...scopes.filter((scope) => scope.some((v) => open.has(v))).flat()]);
}

/**
 * Whether the graph makes `first` independent of `second` once `given` is known, whatever the numbers: d-separation
 * in a network, and separation in a field.
 */
export function separated<S extends Schema>(
  model: StaticModel<S>,
  first: NameOrNames<S>,
  second: NameOrNames<S>,
  given: NameOrNames<S> = [],
): boolean {
  const indexes = (names: NameOrNames<S>): number[] =>
    (typeof names === 'string' ? [names] : names).map((name) => variableIndex(model, name));
  const [starts, ends, known] = [first, second, given].map(indexes);
  const isKnown = new Set(known);
  const both = [...starts, ...ends].find((v) => isKnown.has(v));
  if (both !== undefined) throw new InputError(`${model.variables[both].name} is both asked about and given`);
  const reached = reachable(model, starts, known, ends);
  return !ends.some((v) => reached.has(v));
}
