/** Gives the states that a random start has found the names of those states of the model that they resemble. */
import { configurationOf } from '../../model/density.ts';
import { configurationCount, configurationStates } from '../../model/rows.ts';
import type { Node } from '../../model/types.ts';
import type { Family } from '../data/families.ts';
import type { FamilyFit } from '../estimators/family-fit.ts';

const MAX_RELABELLED_STATES = 32;

/** Whether the states of a column can change places in a family without changing what the model rules out. */
function canRelabel({ node, child }: Family, column: number): boolean {
  if (node.type === 'table') return !node.probabilities.includes(0);
  return node.type !== 'noisy-max' && node.type !== 'deterministic' && child.column !== column;
}

/** The node in which states a and b of a column have changed places. */
function swapStates({ variables, parents }: Family, node: Node, column: number, a: number, b: number): Node {
  const scope = node.type === 'table' ? [...variables.keys()] : parents;
  const members = scope.map((j) => variables[j]);
  const sources = Array.from({ length: configurationCount(members) }, (_, index) => {
    const states = configurationStates(members, index).map((state, j) =>
      members[j].column === column && (state === a || state === b) ? a + b - state : state,
    );
    return configurationOf(variables, scope, states);
  });
  if (node.type === 'table')
    return { ...node, probabilities: node.probabilities.map((_, i) => node.probabilities[sources[i]]) };
  return 'rows' in node ? ({ ...node, rows: sources.map((row) => node.rows[row]) } as Node) : node;
}

/** Orders the states of each hidden variable to resemble the model's own, so that their names keep their meaning. */
export function relabel(fits: readonly FamilyFit[], found: readonly Node[]): readonly Node[] {
  const nodes = [...found];
  for (const { family } of fits) {
    const { column, hidden, states } = family.child;
    if (!hidden || family.slice > 0 || states.length > MAX_RELABELLED_STATES) continue;
    const involved = [...fits.keys()].filter(
      (f) => !fits[f].fixed && fits[f].family.variables.some((v) => v.column === column),
    );
    if (states.length < 2 || involved.length === 0 || !involved.every((f) => canRelabel(fits[f].family, column)))
      continue;
    // One case for each row, distributed as the model has it.
    const modelCases = involved.map((f) => {
      const cases = fits[f].estimator.empty();
      fits[f].estimator.addPseudoCounts(cases, 1, fits[f].complete);
      return cases;
    });
    const resemblance = (candidates: readonly Node[]): number =>
      involved.reduce((sum, f, i) => sum + fits[f].estimator.logLikelihood(candidates[i], modelCases[i]), 0);
    let best = resemblance(involved.map((f) => nodes[f]));
    for (let improved = true; improved; ) {
      improved = false;
      for (let a = 0; a < states.length; a++) {
        for (let b = a + 1; b < states.length; b++) {
          const swapped = involved.map((f) => swapStates(fits[f].family, nodes[f], column, a, b));
          const score = resemblance(swapped);
          if (!(score > best + 1e-9 * Math.abs(score))) continue;
          for (const [i, f] of involved.entries()) nodes[f] = swapped[i];
          [best, improved] = [score, true];
        }
      }
    }
  }
  return nodes;
}
