/**
 * A stand-in for a sum over many parents that has too many values to be written as factors. The scores are rounded to a
 * grid, and the node's state follows the rounded sum with the doubt that the rounding leaves.
 */
import { decomposesCheaply } from '../../factors/decompose.ts';
import { normalCdf } from '../../math/normal.ts';
import { type DeterministicNode, type Network, type TableNode, tableNode, type Variable } from '../../model/types.ts';

/** About how many entries the factors of one rounded sum have. */
const CHAIN_ENTRIES = 2 ** 21;
/** A state that the rounding allows at all gets at least this probability. */
const MIN_PROBABILITY = 1e-9;

const total = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);
const rangeOf = (row: readonly number[]): number => Math.max(...row) - Math.min(...row);

/** @returns the node of the rounded sum, and the probabilities of the original's states for each of its own */
function roundSum(node: DeterministicNode, states: number): { rounded: DeterministicNode; table: Float64Array } {
  const gridPoints = 2 * Math.sqrt((3 * CHAIN_ENTRIES) / node.scores.flat().length);
  const grid = total(node.scores.map(rangeOf)) / gridPoints;
  const scores = node.scores.map((row) => row.map((score) => Math.round((score - Math.min(...row)) / grid)));
  // The true sum is the rounded one times the grid, plus one of each parent's errors.
  const errors = node.scores.map((row, i) => row.map((score, k) => score - grid * scores[i][k]));
  const slack = 1e-6 * total(node.scores.map((row) => Math.max(...row.map(Math.abs))));
  const leastError = total(errors.map((row) => Math.min(...row))) - slack;
  const mostError = total(errors.map((row) => Math.max(...row))) + slack;
  const deviation = Math.sqrt(total(errors.map((row) => rangeOf(row) ** 2))) / 2 + slack;
  const bounds = [-Infinity, ...node.cuts, Infinity];

  const rowAt = (sum: number): number[] => {
    const [least, most] = [grid * sum + leastError, grid * sum + mostError];
    const below = (bound: number): number =>
      normalCdf(Math.max(-9, Math.min(9, (bound - (least + most) / 2) / deviation)));
    const row = Array(states).fill(0);
    node.outcomes.forEach((state, i) => {
      if (bounds[i] > most || bounds[i + 1] <= least) return;
      row[state] += Math.max(MIN_PROBABILITY, below(bounds[i + 1]) - below(bounds[i]));
    });
    const mass = total(row);
    return row.map((probability) => probability / mass);
  };
  // Neighbouring sums with the same row are one state.
  const rows = [rowAt(0)];
  const cuts: number[] = [];
  for (let sum = 1, last = total(scores.map(rangeOf)); sum <= last; sum++) {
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
