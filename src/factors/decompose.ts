/**
 * A noisy-max or deterministic node as a chain of small, non-negative factors. Each link takes in one parent, and an
 * auxiliary variable carries the result so far to the next link.
 */
import { NoAnswerError } from '../model/errors.ts';
import type { DeterministicNode, Factor, Node, NoisyMaxNode } from '../model/types.ts';

/** A table over (result so far, parent, new result). The first link starts from a single state. */
export interface Link {
  readonly parent: number;
  readonly size: number;
  readonly values: Float64Array;
}

/** The most entries in the links of one deterministic node. */
const MAX_ENTRIES = 2 ** 25;

/** `turns` lists the positions of the node's parents in the order in which the chain takes them. */
export function noisyMaxLinks({ parents, ranking, effects, leak }: NoisyMaxNode, turns: readonly number[]): Link[] {
  const size = ranking.length;
  return turns.map((position, turn) => {
    const effect = effects[position];
    const values = new Float64Array((turn === 0 ? 1 : size) * effect.length);
    ranking.forEach((before, beforeRank) => {
      const start = turn === 0 ? 0 : before * effect.length;
      const weight = turn === 0 ? leak[before] : 1;
      for (let row = 0; row < effect.length; row += size) {
        for (let rank = 0; rank < size; rank++) {
          values[start + row + ranking[Math.max(rank, beforeRank)]] += weight * effect[row + ranking[rank]];
        }
      }
    });
    return { parent: parents[position], size, values };
  });
}

/** A noisy-max child in its weakest state was produced by no parent, so its likelihood is a product over them. */
export function absenceFactors({ parents, ranking, effects, leak }: NoisyMaxNode): Factor[] {
  const absent = (rows: Float64Array): Float64Array => rows.filter((_, i) => i % ranking.length === ranking[0]);
  const causes = parents.map((parent, i) => ({ scope: [parent], values: absent(effects[i]) }));
  return [{ scope: [], values: absent(leak) }, ...causes];
}

const combiners = {
  sum: { start: 0, apply: (a: number, b: number): number => a + b },
  min: { start: Infinity, apply: Math.min },
  max: { start: -Infinity, apply: Math.max },
};

function cellOf(cuts: readonly number[], score: number): number {
  let low = 0;
  for (let high = cuts.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (cuts[middle] <= score) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** For each turn, the next state for each state and score; and the child's state for each final state. */
function scoreAutomaton(node: DeterministicNode, scores: readonly (readonly number[])[], name: string) {
  const { start, apply } = combiners[node.combine];
  const least = new Float64Array(scores.length + 1).fill(start);
  const most = least.slice();
  for (let turn = scores.length - 1; turn >= 0; turn--) {
    least[turn] = apply(least[turn + 1], Math.min(...scores[turn]));
    most[turn] = apply(most[turn + 1], Math.max(...scores[turn]));
  }
  const slack = node.combine === 'sum' ? 1e-9 * (1 + Math.abs(least[0]) + Math.abs(most[0])) : 0;
  let partials = [start];
  let entries = 0;
  const moves = scores.map((row, turn) => {
    const states = new Map<number | string, number>();
    const next: number[] = [];
    const stateOf = (score: number): number => {
      // Scores whose outcome no later parent can change are one state.
      const cell = cellOf(node.cuts, apply(score, least[turn + 1]) - slack);
      const key = cell === cellOf(node.cuts, apply(score, most[turn + 1]) + slack) ? `${cell}` : score;
      if (!states.has(key)) states.set(key, next.push(score) - 1);
      return states.get(key) as number;
    };
    const move = partials.map((partial) => row.map((score) => stateOf(apply(partial, score))));
    entries += partials.length * row.length * next.length;
    if (entries > MAX_ENTRIES) {
      throw new NoAnswerError(`${name} has too many partial sums for this method; use --method likelihood-weighting`);
    }
    partials = next;
    return move;
  });
  return { moves, outcomes: partials.map((score) => node.outcomes[cellOf(node.cuts, score)]) };
}

/** The links of the smallest automaton that reads the parents and ends in the child's state. */
export function deterministicLinks(
  node: DeterministicNode,
  turns: readonly number[],
  size: number,
  name: string,
): Link[] {
  // A sum of fractions is rounded differently in another order, which could move it across a cut.
  const order = node.scores.flat().every(Number.isInteger) ? turns : node.parents.map((_, i) => i);
  const scores = order.map((position) => node.scores[position]);
  const { moves, outcomes } = scoreAutomaton(node, scores, name);
  const links: Link[] = [];
  let classes = outcomes;
  let count = size;
  for (let turn = order.length - 1; turn >= 0; turn--) {
    const known = new Map<string, number>();
    const rows: number[][] = [];
    classes = moves[turn]
      .map((move) => move.map((state) => classes[state]))
      .map((row) => {
        if (!known.has(`${row}`)) known.set(`${row}`, rows.push(row) - 1);
        return known.get(`${row}`) as number;
      });
    const values = new Float64Array(rows.length * scores[turn].length * count);
    for (const [i, next] of rows.flat().entries()) values[i * count + next] = 1;
    links.push({ parent: node.parents[order[turn]], size: count, values });
    count = rows.length;
  }
  return links.reverse();
}

/** Whether a node is discrete throughout, and sure to give factors of a modest size. */
export function decomposesCheaply(node: Node): boolean {
  if (node.type !== 'deterministic') return node.type === 'table' || node.type === 'noisy-max';
  if (node.combine !== 'sum') return true;
  let sums = 1;
  let span = 1;
  let entries = 0;
  for (const scores of node.scores) {
    span += scores.every(Number.isInteger) ? Math.max(...scores) - Math.min(...scores) : Infinity;
    sums = Math.min(sums * scores.length, span);
    entries += sums * sums * scores.length;
  }
  return entries <= MAX_ENTRIES / 4;
}
