/** What the data left open. */
import { configurationStates } from '../model/rows.ts';
import type { GaussianNode } from '../model/types.ts';
import { quoteSome } from './data/dataset.ts';
import type { Estimate } from './em/em.ts';
import { leastDeviation } from './estimators/gaussian.ts';
import type { Part } from './parts.ts';
import { childOf, type Unit } from './units.ts';

/** The configurations of one variable's discrete parents that the data never showed. */
export interface Unseen {
  readonly variable: string;
  readonly count: number;
  /** How many configurations there are. A noisy-OR or noisy-MAX has one for each state of each parent. */
  readonly of: number;
  /** The first 1,000. */
  readonly configurations: readonly Readonly<Record<string, string>>[];
}

const MAX_LISTED = 1000;
/** EM expects a sliver of a case almost everywhere. */
const MIN_CASES = 0.5;

function describeRow({ node, family }: Unit, row: number): Record<string, string> {
  const parents = family.slice(0, node.parents.length);
  const pairs =
    node.type === 'noisy-max'
      ? [parents.flatMap(({ name, states }) => states.map((state) => [name, state]))[row]]
      : configurationStates(parents, row).map((state, j) => [parents[j].name, parents[j].states[state]]);
  return Object.fromEntries(pairs);
}

export function unseenOf(parts: readonly Part[], { tallies }: Estimate): Unseen[] {
  return parts.flatMap(({ unit, kept }, u) => {
    const { seen } = tallies[u];
    const rows = [...seen.keys()].filter((row) => seen[row] < MIN_CASES);
    if (rows.length === 0 || kept) return [];
    const configurations = rows.slice(0, MAX_LISTED).map((row) => describeRow(unit, row));
    return { variable: childOf(unit).name, count: rows.length, of: seen.length, configurations };
  });
}

export function gaussianWarnings(parts: readonly Part[], { nodes, tallies }: Estimate, priorWeight = 0): string[] {
  const [sparse, exact]: string[][] = [[], []];
  for (const [u, { unit, kept }] of parts.entries()) {
    const node = nodes[u];
    if (node.type !== 'gaussian' || kept) continue;
    const { name } = childOf(unit);
    if (tallies[u].seen.some((cases) => cases >= MIN_CASES && cases + priorWeight <= node.inputs.length + 1))
      sparse.push(name);
    const least = leastDeviation(unit as Unit<GaussianNode>);
    if (node.rows.some((row) => row.some(({ deviation }) => deviation === least))) exact.push(name);
  }
  return [
    ...(sparse.length > 0
      ? [`some configurations have too few cases for a regression, and are not fitted: ${quoteSome(sparse)}`]
      : []),
    ...(exact.length > 0
      ? [`the data shows no noise, so the deviation is set to its lower bound: ${quoteSome(exact)}`]
      : []),
  ];
}
