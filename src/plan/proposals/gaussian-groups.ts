/**
 * Sorts the nodes that involve hidden continuous variables into groups, which are independent given the discrete
 * variables. A group is fitted once for each configuration of its discrete variables, so a large one is cut down to the
 * part that is affordable. Costs are in about nanoseconds of one CPU core.
 */
import { tableSize } from '../../factors/loops.ts';
import { ranksOf } from '../../factors/ordering.ts';
import { unionOf } from '../../factors/tables.ts';
import { scopeSearch } from '../../model/graph.ts';
import { type GaussianNode, type Network, stateCounts } from '../../model/types.ts';
import type { PreparedProblem } from '../prepare.ts';

export interface HybridGroup {
  /** Parents first. It has every input of each. */
  readonly members: readonly number[];
  /** The unobserved discrete variables among the members and their parents. */
  readonly scope: readonly number[];
  /** The members that are drawn from the group's Gaussian, and those whose observed values it is conditioned on. */
  readonly hidden: readonly number[];
  readonly measured: readonly number[];
  /** The members that are discrete, or observed within an interval. An interval that is not `hidden` is drawn afterwards. */
  readonly thresholds: readonly number[];
  readonly cost: number;
}

/** A sample costs the square of this. */
const MAX_HIDDEN = 400;
const MAX_TABLE_ENTRIES = 2 ** 23;
/** Every group may cost this much, however many there are. */
const MIN_GROUP_BUDGET = 1e6;
/** A group stops growing when so many of its observations did not fit. */
const MAX_MISFITS = 16;
/** One update of one term by expectation propagation, and the usual number of updates when there are several terms. */
const TERM_COST = 15_000;
const SWEEPS = 4;
/** An interval narrower than this share of its variable's own deviation is too narrow for a truncated draw in float32. */
const MIN_TRUNCATED_WIDTH = 1e-3;

/** How precisely a node's finding pins down the combination of its inputs, in its sharpest row; infinite for a threshold. */
function resolutionOf({ network, problem }: PreparedProblem, v: number): number {
  const finding = problem.findings.get(v);
  if (finding?.type !== 'value' && finding?.type !== 'interval') return Infinity;
  const { rows } = (network as Network).nodes[v] as GaussianNode;
  const deviation = rows.reduce((least, [row]) => Math.min(least, row.deviation), Infinity);
  return deviation + (finding.type === 'interval' ? finding.high - finding.low : 0);
}

/**
 * About the share of samples that meet a node's finding in its sharpest row, when some of its inputs are drawn blindly.
 * @param isBlind whether an input is drawn from its own node
 */
export function hitRateOf(prepared: PreparedProblem, v: number, isBlind: (input: number) => boolean): number {
  const resolution = resolutionOf(prepared, v);
  if (resolution === Infinity) return 1;
  const { inputs, rows } = (prepared.network as Network).nodes[v] as GaussianNode;
  const { scales } = prepared.standardisation;
  const spreadOf = (coefficients: readonly number[]): number =>
    inputs.reduce((sum, input, j) => sum + (isBlind(input) ? Math.abs(coefficients[j]) * scales[input] : 0), 0);
  const spread = rows.reduce((most, [row]) => Math.max(most, spreadOf(row.coefficients)), 0);
  return spread > resolution ? resolution / spread : 1;
}

function groupOf(prepared: PreparedProblem, members: readonly number[], sizes: readonly number[]): HybridGroup {
  const { nodes } = prepared.network as Network;
  const { findings } = prepared.problem;
  const inputs = new Set(members.flatMap((v) => nodes[v].inputs));
  const isHidden = (v: number): boolean => {
    const [node, finding] = [nodes[v], findings.get(v)];
    if (node.type !== 'gaussian' || finding?.type === 'value') return false;
    if (finding?.type !== 'interval' || inputs.has(v)) return true;
    const width = finding.high - finding.low;
    return node.rows.some(([{ deviation }]) => deviation === 0 || width < MIN_TRUNCATED_WIDTH * deviation);
  };
  const hidden = members.filter(isHidden);
  const measured = members.filter((v) => findings.get(v)?.type === 'value');
  const thresholds = members.filter((v) => sizes[v] > 0 || findings.get(v)?.type === 'interval');
  const discrete = unionOf(members.map((v) => (sizes[v] > 0 ? [...nodes[v].parents, v] : nodes[v].parents)));
  const scope = discrete.filter((v) => findings.get(v)?.type !== 'state');

  const terms = thresholds.reduce((sum, v) => sum + Math.max(1, sizes[v] - 1), 0);
  const square = hidden.length ** 2;
  const fitting = terms * (terms > 1 ? SWEEPS : 1) * (TERM_COST + 20 * Math.min(square, terms * terms));
  const algebra = 500 * members.length + square * (40 + 3 * (members.length + terms));
  const configurations = tableSize(scope, sizes);
  const fits = hidden.length <= MAX_HIDDEN && configurations * (square + 8 * hidden.length) <= MAX_TABLE_ENTRIES;
  const cost = fits ? configurations * (3000 + algebra + fitting) : Infinity;
  return { members, scope, hidden, measured, thresholds, cost };
}

/** The part of a group that the budget allows. Its findings join with their ancestors, the sharpest first. */
function affordablePart(prepared: PreparedProblem, whole: HybridGroup, sizes: number[], budget: number): HybridGroup {
  const { nodes } = prepared.network as Network;
  const rates = new Map([...whole.measured, ...whole.thresholds].map((v) => [v, hitRateOf(prepared, v, () => true)]));
  let part = groupOf(prepared, [], sizes);
  let misfits = 0;
  for (const [v] of [...rates].sort((a, b) => a[1] - b[1])) {
    const joined = new Set([...part.members, v]);
    for (const member of joined) for (const input of nodes[member].inputs) joined.add(input);
    const members = whole.members.filter((member) => joined.has(member));
    const grown = groupOf(prepared, members, sizes);
    if (grown.cost <= budget) part = grown;
    else if (++misfits === MAX_MISFITS) break;
  }
  return part;
}

/** The groups, or parts of them, that can be fitted for about `budget` in all. */
export function hybridGroups(prepared: PreparedProblem, budget: number): HybridGroup[] {
  const { network, hybrid } = prepared;
  if (!network || hybrid.length === 0) return [];
  const sizes = stateCounts(network);
  const families = hybrid.map((v) => [v, ...network.nodes[v].inputs]);
  const search = scopeSearch(families, new Uint8Array(sizes.length));
  const ranks = ranksOf(hybrid, sizes.length);
  const components = hybrid.map((v) => search([v]).sort((a, b) => ranks[a] - ranks[b]));
  const wholes = components.flatMap((members) => (members.length > 0 ? groupOf(prepared, members, sizes) : []));
  // The cheap groups come first, and leave the rest of their shares to the others.
  let left = budget;
  const groups = wholes
    .sort((a, b) => a.cost - b.cost || 0)
    .map((whole, i) => {
      const share = Math.max(MIN_GROUP_BUDGET, left / (wholes.length - i));
      const group = whole.cost <= share ? whole : affordablePart(prepared, whole, sizes, share);
      left -= group.cost;
      return group;
    });
  return groups.filter(({ members }) => members.length > 0);
}
