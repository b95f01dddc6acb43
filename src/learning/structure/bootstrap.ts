/** How far each arc can be trusted: the graphs of resampled data are counted (Friedman, Goldszmidt and Wyner, 1999). */
import { type Random, randomBelow } from '../../math/random.ts';
import type { ArcStrength } from '../../model/outline.ts';
import type { Variable } from '../../model/types.ts';
import { cellAt, type Dataset } from '../data/dataset.ts';
import { compelledParents } from './equivalence.ts';
import type { ParentSets } from './search-graph.ts';

/** As many rows as the data has, drawn from it with replacement. Each keeps its weight. */
export function resampleRows(data: Dataset, random: Random): Dataset {
  const rows = data.lines.map(() => randomBelow(random, data.lines.length));
  const columns = data.columns.map((column) => {
    const drawn = column.map((_, i) => column[rows[i]]);
    // Missing cells are imputed from the others, so a column that is nearly empty must keep one value.
    const hasValue = (cells: typeof column) => (_: number, row: number) => !Number.isNaN(cellAt(cells, row));
    if (!drawn.some(hasValue(drawn))) drawn[0] = column[column.findIndex(hasValue(column))];
    return drawn;
  });
  const { lines, weights } = data;
  return { ...data, columns, lines: rows.map((row) => lines[row]), weights: weights?.map((_, i) => weights[rows[i]]) };
}

/**
 * Both directions of every pair that `learned` or one of `graphs` joins. As in bnlearn's `boot.strength`, an arc that
 * could be turned round without a change of its graph's equivalence class counts half for each direction.
 * @param candidates the parents that each variable was free to gain or lose
 */
export function arcStrengthsOf(
  variables: readonly Variable[],
  learned: ParentSets,
  graphs: readonly ParentSets[],
  candidates: ParentSets,
): ArcStrength[] {
  const counts = variables.map(() => new Map<number, number>());
  const add = (from: number, to: number, forwards: number, backwards: number): void => {
    counts[from].set(to, (counts[from].get(to) ?? 0) + forwards);
    counts[to].set(from, (counts[to].get(from) ?? 0) + backwards);
  };
  const isFixed = (a: number, b: number): boolean => !(candidates[a].includes(b) && candidates[b].includes(a));
  for (const [child, parents] of learned.entries()) for (const parent of parents) add(parent, child, 0, 0);
  for (const graph of graphs) {
    const compelled = compelledParents(graph, isFixed);
    for (const [child, parents] of graph.entries()) {
      for (const parent of parents) {
        const share = compelled[child].has(parent) ? 1 : 0.5;
        add(parent, child, share, 1 - share);
      }
    }
  }
  return counts.flatMap((own, from) =>
    [...own]
      .sort(([a], [b]) => a - b)
      .map(([to, count]) => {
        const joined = count + (counts[to].get(from) as number);
        const names = { from: variables[from].name, to: variables[to].name };
        return { ...names, strength: joined / graphs.length, direction: count / (joined || 1) };
      }),
  );
}
