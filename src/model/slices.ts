/** How a slice of a dynamic network depends on earlier ones. Variable v, k steps earlier, is numbered k·n + v. */
import { allParents, type DynamicNetwork } from './types.ts';

/** The earlier values that this step or a later one depends on: all that a filter has to remember. */
export function laggedVariables({ variables, transition }: DynamicNetwork): number[] {
  const n = variables.length;
  const past = new Set<number>();
  for (const parent of transition.flatMap(allParents)) for (let id = parent; id >= n; id -= n) past.add(id);
  return [...past].sort((a, b) => a - b);
}

/** Whether nothing depends on each variable, now or later. Such a variable is a sensor. */
export function childless({ variables, transition }: DynamicNetwork): boolean[] {
  const isChildless = variables.map(() => true);
  for (const parent of transition.flatMap(allParents)) isChildless[parent % variables.length] = false;
  return isChildless;
}
