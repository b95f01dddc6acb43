/**
 * A stand-in for a sum over many parents that has too many values to be written as factors. The scores are rounded to a
 * grid. Each state of the node then gets a factor that is 1 where the rounded sum gives that state, and that falls off
 * beyond as Hoeffding's bound on the rounding errors does. So it makes no state rarer than it is.
 */
import { decomposesCheaply } from '../../factors/decompose.ts';
import { type DeterministicNode, type Network, type TableNode, tableNode, type Variable } from '../../model/types.ts';

/** About how many entries the factors of one rounded sum have. */
const CHAIN_ENTRIES = 2 ** 21;
/** No factor is 0, so no state is ruled out by mistake. It is so small that even the rarest state outweighs it. */
const MIN_FACTOR = 1e-20;

const total = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);
const rangeOf = (row: readonly number[]): number => Math.max(...row) - Math.min(...row);

/** The chain keeps apart only the partial sums that can still end on either side of a cut. */
function gridOf({ scores, cuts }: DeterministicNode): number {
  const least = total(scores.map((row) => Math.min(...row)));
  const range = total(scores.map(rangeOf));
  const undecided = Math.min((cuts.at(-1) ?? least) - least, least + range - (cuts[0] ?? least), range);
  return Math.max(undecided, range / 8) / Math.sqrt(CHAIN_ENTRIES / scores.flat().length);
}

/** Whole steps of the grid above each parent's least score. Each error is carried on, so that they cancel in the sum. */
function roundedScores({ scores }: DeterministicNode, grid: number): number[][] {
  const carried: number[] = [];
  return scores.map((row) =>
    row.map((score, k) => {
      const steps = (score - Math.min(...row)) / grid;
      const rounded = steps === 0 ? 0 : Math.max(0, Math.round(steps + (carried[k] ?? 0)));
      carried[k] = (carried[k] ?? 0) + steps - rounded;
      return rounded;
    }),
  );
}

/** @returns the node of the rounded sum, and the factors of the original's states for each of its own */
function roundSum(node: DeterministicNode, states: number): { rounded: DeterministicNode; table: Float64Array } {
  const grid = gridOf(node);
  const scores = roundedScores(node, grid);
  // The true sum is the rounded one times the grid, plus one of each parent's errors.
  const errors = node.scores.map((row, i) => row.map((score, k) => score - grid * scores[i][k]));
  const slack = 1e-6 * total(node.scores.map((row) => Math.max(...row.map(Math.abs))));
  const meanError = total(errors.map((row) => Math.min(...row) + rangeOf(row) / 2));
  const deviation = Math.sqrt(total(errors.map((row) => rangeOf(row) ** 2))) / 2 + slack;
  const bounds = [-Infinity, ...node.cuts, Infinity];

  const rowAt = (sum: number): number[] => {
    const middle = grid * sum + meanError;
    const row = Array(states).fill(0);
    node.outcomes.forEach((state, i) => {
      const distance = Math.max(0, bounds[i] - middle, middle - bounds[i + 1]) / deviation;
      row[state] = Math.max(row[state], MIN_FACTOR, Math.exp(-0.5 * distance * distance));
    });
    return row;
  };
  // Neighbouring sums with the same row are one state.
  const rows = [rowAt(0)];
  const cuts: number[] = [];
  for (let sum = 1, last = total(scores.map((row) => Math.max(...row))); sum <= last; sum++) {
    const row = rowAt(sum);
    if (`${row}` === `${rows[cuts.length]}`) continue;
    rows.push(row);
    cuts.push(sum);
  }
  return { rounded: { ...node, scores, cuts, outcomes: [...rows.keys()] }, table: Float64Array.from(rows.flat()) };
}

/** The network with a stand-in for each wide sum among the variables. The rounded sums follow all the other variables. */
export function withRoundedSums(
  network: Network,
  among: readonly number[],
): { network: Network; standIns: Map<number, TableNode> } {
  const variables: Variable[] = [...network.variables];
  const nodes = [...network.nodes];
  const standIns = new Map<number, TableNode>();
  for (const v of among) {
    const node = nodes[v];
    if (node.type !== 'deterministic' || decomposesCheaply(node)) continue;
    const { rounded, table } = roundSum(node, variables[v].states.length);
    variables.push({ name: `the rounded sum of ${variables[v].name}`, states: rounded.outcomes.map(String) });
    const standIn = tableNode([nodes.push(rounded) - 1], table);
    nodes[v] = standIn;
    standIns.set(v, standIn);
  }
  const order = network.order.flatMap((v) => [...(standIns.get(v)?.parents ?? []), v]);
  return { network: { ...network, variables, nodes, order }, standIns };
}
