/** Reports what the data does not determine (rows with too few cases, Gaussians with no noise) and what it overrules. */
import { quoteSome } from '../../model/errors.ts';
import { configurationLabels } from '../../model/rows.ts';
import type { GaussianComponent, Node } from '../../model/types.ts';
import type { Family } from '../data/families.ts';
import type { ParameterEstimate } from '../em/em-run.ts';
import type { FamilyFit } from './family-fit.ts';
import { deviationFloor, type GaussianFamily } from './gaussian-component.ts';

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
/** A row with fewer cases counts as unseen. The bound is not 0 because EM gives nearly every row a small count. */
const MIN_CASES = 0.5;

function describeRow({ node, variables }: Family, row: number): Record<string, string> {
  const parents = variables.slice(0, node.parents.length);
  const pairs =
    node.type === 'noisy-max'
      ? [parents.flatMap(({ name, states }) => states.map((state) => [name, state]))[row]]
      : configurationLabels(parents, row).map((state, j) => [parents[j].name, state]);
  return Object.fromEntries(pairs);
}

export function unseenOf(fits: readonly FamilyFit[], { statistics }: ParameterEstimate): Unseen[] {
  return fits.flatMap(({ family, fixed }, f) => {
    const { rowCounts } = statistics[f];
    const rows = [...rowCounts.keys()].filter((row) => rowCounts[row] < MIN_CASES);
    if (rows.length === 0 || fixed) return [];
    const configurations = rows.slice(0, MAX_LISTED).map((row) => describeRow(family, row));
    return { variable: family.child.name, count: rows.length, of: rowCounts.length, configurations };
  });
}

export function gaussianWarnings(fits: readonly FamilyFit[], estimate: ParameterEstimate, priorWeight = 0): string[] {
  const [sparse, noiseless, warnings]: string[][] = [[], [], []];
  for (const [f, { family, fixed }] of fits.entries()) {
    const node = estimate.nodes[f];
    if (node.type !== 'gaussian' || fixed) continue;
    const tooFew = (cases: number): boolean => cases >= MIN_CASES && cases + priorWeight <= node.inputs.length + 1;
    if (estimate.statistics[f].rowCounts.some(tooFew)) sparse.push(family.child.name);
    const isAtFloor = (each: GaussianComponent): boolean =>
      each.deviation === deviationFloor(family as GaussianFamily, each);
    if (node.rows.some((row) => row.some(isAtFloor))) noiseless.push(family.child.name);
  }
  if (sparse.length > 0) {
    warnings.push(`some configurations have too few cases for a regression, and are not fitted: ${quoteSome(sparse)}`);
  }
  if (noiseless.length > 0) {
    warnings.push(
      `the data shows no noise beyond its rounding, so a deviation is set to its lower bound: ${quoteSome(noiseless)}`,
    );
  }
  return warnings;
}

function probabilitiesOf(node: Node): Float64Array[] {
  return node.type === 'table' ? [node.probabilities] : node.type === 'noisy-max' ? [...node.effects, node.leak] : [];
}

export function zeroWarnings(fits: readonly FamilyFit[], { nodes }: ParameterEstimate): string[] {
  const overruled = fits.filter(({ family }, f) => {
    const fitted = probabilitiesOf(nodes[f]);
    return probabilitiesOf(family.node).some((given, t) => given.some((p, i) => p === 0 && fitted[t][i] > 0));
  });
  const names = quoteSome(overruled.map(({ family }) => family.child.name));
  return overruled.length > 0 ? [`the data has cases that the model ruled out, which are now possible: ${names}`] : [];
}
