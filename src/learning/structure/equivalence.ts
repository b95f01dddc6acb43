/**
 * Which arcs of a graph have a direction that data can show. Graphs with the same pairs and the same v-structures
 * (A → C ← B, with A and B not joined) are Markov equivalent, and an arc is compelled if all of them agree on it.
 */
import type { ParentSets } from './search-graph.ts';

/**
 * For each variable, the parents whose arcs are compelled: the directed part of the completed partially directed graph.
 * It starts from the v-structures and the fixed arcs, and applies Meek's four rules until none adds an arc.
 * @param isFixed whether a constraint rules out the reverse of an arc
 */
export function compelledParents(
  parentSets: ParentSets,
  isFixed: (parent: number, child: number) => boolean,
): Set<number>[] {
  const neighbours = parentSets.map((parents) => new Set(parents));
  for (const [child, parents] of parentSets.entries()) for (const parent of parents) neighbours[parent].add(child);
  const apart = (a: number, b: number): boolean => a !== b && !neighbours[a].has(b);
  const compelled = parentSets.map(
    (parents, child) => new Set(parents.filter((a) => isFixed(a, child) || parents.some((b) => apart(a, b)))),
  );
  /** Whether turning a → b round would make a new v-structure or force a cycle. */
  const follows = (a: number, b: number): boolean => {
    if ([...compelled[a]].some((c) => apart(c, b))) return true;
    const shared = [...compelled[b]].filter((c) => neighbours[a].has(c));
    return shared.some(
      (c) =>
        compelled[c].has(a) ||
        shared.some((d) => apart(c, d) && !(compelled[a].has(c) && compelled[a].has(d))) ||
        [...compelled[c]].some((d) => neighbours[a].has(d) && apart(d, b)),
    );
  };
  for (let changed = true; changed; ) {
    changed = false;
    for (const [child, parents] of parentSets.entries()) {
      for (const parent of parents) {
        if (compelled[child].has(parent) || !follows(parent, child)) continue;
        compelled[child].add(parent);
        changed = true;
      }
    }
  }
  return compelled;
}
