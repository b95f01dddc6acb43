/** Steps for noisy-max and deterministic nodes. They take in a few parents at a time, and never build a whole table. */
import type { DeterministicNode, NoisyMaxNode } from '../../model/types.ts';
import type { ProgramBuilder } from '../steps/builder.ts';
import { type Step, step } from '../steps/program.ts';
import { storedLog } from './tables.ts';

/** One load serves as many parents as fit in a table of this size. */
const MAX_GROUP_ENTRIES = 64;

/** How the numbers of the parents' states are combined in the kernel's `total`: by their sum, or by their maximum. */
type FoldOperation = 'addToTotal' | 'raiseTotal';

/** Combines `start`, and a number for the state of each parent, in the kernel's `total`. */
function foldSteps(
  builder: ProgramBuilder,
  parents: readonly number[],
  numbers: readonly (readonly number[])[],
  operation: FoldOperation,
  start = 0,
): Step[] {
  const combine = operation === 'addToTotal' ? (a: number, b: number): number => a + b : Math.max;
  const steps: Step[] = [];
  let scope: number[] = [];
  let values = [start];
  const endGroup = (): void => {
    const row = builder.addRows(scope, 1, (configuration) => [storedLog(values[configuration])]);
    steps.push(step(operation, { row }));
    [scope, values] = [[], [0]];
  };
  parents.forEach((parent, i) => {
    if (scope.length > 0 && values.length * numbers[i].length > MAX_GROUP_ENTRIES) endGroup();
    scope.push(parent);
    values = values.flatMap((before) => numbers[i].map((number) => combine(before, number)));
  });
  endGroup();
  return steps;
}

/**
 * Leaves the log probability of each of the child's states in the scores. The child is at most as strong as a state
 * when every cause's effect is, so the logs of those cumulative probabilities add up over the parents.
 */
export function noisyMaxScores(builder: ProgramBuilder, { parents, ranking, effects, leak }: NoisyMaxNode): Step[] {
  const states = builder.reserveScores(ranking.length);
  const steps = ranking.slice(0, -1).flatMap((state, rank) => {
    const logCumulative = (rows: Float64Array, start: number): number => {
      const mass = (ranks: readonly number[]): number => ranks.reduce((sum, k) => sum + rows[start + k], 0);
      const above = mass(ranking.slice(rank + 1));
      return above < 0.5 ? Math.log1p(-above) : Math.log(mass(ranking.slice(0, rank + 1)));
    };
    const logs = effects.map((rows) =>
      Array.from({ length: rows.length / states }, (_, s) => logCumulative(rows, s * states)),
    );
    return [
      ...foldSteps(builder, parents, logs, 'addToTotal', logCumulative(leak, 0)),
      step('storeScore', { k: state }),
    ];
  });
  const strongestFirst = builder.addTable(Uint32Array.from(ranking).reverse());
  return [...steps, step('differenceRanks', { ranking: strongestFirst, states })];
}

/** The node as a sum of scores, or as the largest of small whole numbers, with cuts that float32 can apply. */
function asFold({
  combine,
  scores,
  cuts,
  outcomes,
}: DeterministicNode): Pick<DeterministicNode, 'scores' | 'cuts' | 'outcomes'> & { operation: FoldOperation } {
  if (combine === 'sum') {
    // A sum that lands on a cut must not be rounded to just below it.
    const areIntegers = scores.flat().every(Number.isInteger);
    const slack = 3e-7 * scores.reduce((sum, row) => sum + Math.max(...row.map(Math.abs)), 0);
    const safeCuts = cuts.map((cut) => (areIntegers ? Math.ceil(cut) : cut - slack));
    return { operation: 'addToTotal', scores, cuts: safeCuts, outcomes };
  }
  // Each score becomes the number of cuts that it passes. For a minimum they are counted from the top.
  const cutsPassed = (score: number): number =>
    cuts.filter((cut) => (combine === 'max' ? cut <= score : cut > score)).length;
  return {
    operation: 'raiseTotal',
    scores: scores.map((row) => row.map(cutsPassed)),
    cuts: cuts.map((_, i) => i + 1),
    outcomes: combine === 'max' ? outcomes : outcomes.toReversed(),
  };
}

/** Sets `variable` to the node's outcome. */
export function deterministicSteps(builder: ProgramBuilder, node: DeterministicNode, variable: number): Step[] {
  const { operation, scores, cuts, outcomes } = asFold(node);
  const steps = foldSteps(builder, node.parents, scores, operation);
  const firstCut = builder.addTable(Float32Array.from(cuts));
  builder.addTable(Uint32Array.from(outcomes));
  return [...steps, step('classify', { variable, firstCut, cuts: cuts.length })];
}
