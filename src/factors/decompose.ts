/**
 * A noisy-max or deterministic node as a chain of small, non-negative factors. Each factor takes in one parent, and an
 * auxiliary variable carries the result so far to the next. A chain's `order` lists the positions of the node's parents
 * in the order in which it takes them.
 */
import { NoAnswerError } from '../model/errors.ts';
import type { DeterministicNode, Factor, Node, NoisyMaxNode } from '../model/types.ts';

/** A table over (result so far, parent, new result). In the first factor, the result so far has a single state. */
export interface ChainFactor {
  readonly parent: number;
  /** The number of states of the new result. */
  readonly size: number;
  readonly values: Float64Array;
}

/** The most entries in the chain of one deterministic node. */
const MAX_ENTRIES = 2 ** 25;

export function noisyMaxChain(node: NoisyMaxNode, order: readonly number[]): ChainFactor[] {
  const { parents, ranking, effects, leak } = node;
  const size = ranking.length;
  return order.map((position, step) => {
    const effect = effects[position];
    const values = new Float64Array((step === 0 ? 1 : size) * effect.length);
    ranking.forEach((before, beforeRank) => {
      const start = step === 0 ? 0 : before * effect.length;
      const weight = step === 0 ? leak[before] : 1;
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

/** The number of cuts at or below a score, by binary search. */
function intervalOf(cuts: readonly number[], score: number): number {
  let low = 0;
  for (let high = cuts.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (cuts[middle] <= score) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A finite automaton that reads one parent in each step. Its states are the distinct scores so far. */
interface ScoreAutomaton {
  /** The next state, by step, state and the parent's state. */
  readonly transitions: number[][][];
  /** The child's state for each final state. */
  readonly outcomes: number[];
}

function scoreAutomaton(node: DeterministicNode, scores: DeterministicNode['scores'], name: string): ScoreAutomaton {
  const { start, apply } = combiners[node.combine];
  // The range of the combined scores of the parents from each step onwards.
  const minRest = new Float64Array(scores.length + 1).fill(start);
  const maxRest = minRest.slice();
  for (let step = scores.length - 1; step >= 0; step--) {
    minRest[step] = apply(minRest[step + 1], Math.min(...scores[step]));
    maxRest[step] = apply(maxRest[step + 1], Math.max(...scores[step]));
  }
  const slack = node.combine === 'sum' ? 1e-9 * (1 + Math.abs(minRest[0]) + Math.abs(maxRest[0])) : 0;
  let partialScores = [start];
  let entries = 0;
  const transitions = scores.map((row, step) => {
    const states = new Map<number | string, number>();
    const next: number[] = [];
    const stateOf = (score: number): number => {
      // Scores whose outcome no later parent can change are one state.
      const interval = intervalOf(node.cuts, apply(score, minRest[step + 1]) - slack);
      const key = interval === intervalOf(node.cuts, apply(score, maxRest[step + 1]) + slack) ? `${interval}` : score;
      if (!states.has(key)) states.set(key, next.push(score) - 1);
      return states.get(key) as number;
    };
    const successors = partialScores.map((partial) => row.map((score) => stateOf(apply(partial, score))));
    entries += partialScores.length * row.length * next.length;
    if (entries > MAX_ENTRIES) {
      throw new NoAnswerError(`${name} has too many partial sums for this method; use --method likelihood-weighting`);
    }
    partialScores = next;
    return successors;
  });
  return { transitions, outcomes: partialScores.map((score) => node.outcomes[intervalOf(node.cuts, score)]) };
}

/** The chain of the smallest automaton that reads the parents and ends in the child's state. */
export function deterministicChain(
  node: DeterministicNode,
  preferredOrder: readonly number[],
  size: number,
  name: string,
): ChainFactor[] {
  // A sum of fractions is rounded differently in another order, which could move it across a cut.
  const order = node.scores.flat().every(Number.isInteger) ? preferredOrder : node.parents.map((_, i) => i);
  const scores = order.map((position) => node.scores[position]);
  const { transitions, outcomes } = scoreAutomaton(node, scores, name);
  const chain: ChainFactor[] = [];
  // Minimise from the last step backwards: states with the same successors form one class.
  let classes = outcomes;
  let count = size;
  for (let step = order.length - 1; step >= 0; step--) {
    const known = new Map<string, number>();
    const rows: number[][] = [];
    classes = transitions[step]
      .map((successors) => successors.map((state) => classes[state]))
      .map((row) => {
        if (!known.has(`${row}`)) known.set(`${row}`, rows.push(row) - 1);
        return known.get(`${row}`) as number;
      });
    const values = new Float64Array(rows.length * scores[step].length * count);
    for (const [i, next] of rows.flat().entries()) values[i * count + next] = 1;
    chain.push({ parent: node.parents[order[step]], size: count, values });
    count = rows.length;
  }
  return chain.reverse();
}

/** Whether a node has only discrete parents, and is sure to give factors of a modest size. */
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
