/** What the user says about the arcs, checked and turned into a start and a set of moves for the search. */

import { parentsFirst } from '../../model/assemble.ts';
import { InputError, quoteSome } from '../../model/errors.ts';
import { variableIndex } from '../../model/evidence.ts';
import { allParents, isContinuous, type Network, type Variable } from '../../model/types.ts';
import { type OptionChecks, option } from '../../runtime/options.ts';
import type { ParentSets } from './search-graph.ts';

/** The names of a parent and its child. */
export type Arc = readonly [string, string];

export interface ArcOptions {
  /** The search starts from its arcs. It also fixes the variables and their states. */
  readonly start?: Network;
  readonly required?: readonly Arc[];
  /** Each rules out one direction. */
  readonly forbidden?: readonly Arc[];
}

const arcsOption = option.that(
  'a list of pairs of names',
  (arcs) => Array.isArray(arcs) && arcs.every((arc) => Array.isArray(arc) && arc.length === 2),
);

export const ARC_OPTIONS: OptionChecks<ArcOptions> = {
  start: option.that('a Bayesian network', (model) => (model as Network)?.kind === 'network'),
  required: arcsOption,
  forbidden: arcsOption,
};

export interface ArcConstraints {
  readonly start: ParentSets;
  /** The parents that each variable may gain or lose. */
  readonly candidates: ParentSets;
  readonly warnings: readonly string[];
}

function isAncestor(parents: ParentSets, ancestor: number, variable: number): boolean {
  const reached = new Set([variable]);
  for (const each of reached) for (const parent of parents[each]) reached.add(parent);
  return reached.has(ancestor);
}

export function constraintsOf(variables: readonly Variable[], options: ArcOptions): ArcConstraints {
  const [required, forbidden] = [options.required, options.forbidden].map((arcs = []) => {
    const parents = variables.map(() => new Set<number>());
    for (const [from, to] of arcs) parents[variableIndex({ variables }, to)].add(variableIndex({ variables }, from));
    return parents;
  });
  const label = (parent: number, child: number): string => `${variables[parent].name} -> ${variables[child].name}`;
  const obstacle = (parent: number, child: number): string | undefined => {
    if (parent === child) return 'it joins a variable to itself';
    if (forbidden[child].has(parent)) return 'it is also forbidden';
    const mixed = isContinuous(variables[parent]) && !isContinuous(variables[child]);
    return mixed
      ? `learn gives no discrete variable a continuous parent; bin ${variables[parent].name} with --bins or --cuts`
      : undefined;
  };
  const start = required.map((parents) => [...parents]);
  for (const [child, parents] of start.entries()) {
    const bad = parents.find((parent) => obstacle(parent, child));
    if (bad !== undefined)
      throw new InputError(`the arc ${label(bad, child)} cannot be required: ${obstacle(bad, child)}`);
  }
  try {
    parentsFirst(variables, start);
  } catch (error) {
    throw new InputError(`among the required arcs, ${(error as Error).message}`);
  }
  const dropped: string[] = [];
  for (const [child, node] of options.start?.nodes.entries() ?? []) {
    for (const parent of allParents(node).filter((each) => !required[child].has(each))) {
      if (obstacle(parent, child) || isAncestor(start, child, parent)) dropped.push(label(parent, child));
      else start[child].push(parent);
    }
  }
  const all = [...variables.keys()];
  return {
    start,
    candidates: all.map((child) => all.filter((parent) => !obstacle(parent, child) && !required[child].has(parent))),
    warnings: dropped.length > 0 ? [`arcs of the start that are not allowed are dropped: ${quoteSome(dropped)}`] : [],
  };
}
