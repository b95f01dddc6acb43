/** Steps for noisy-max and deterministic nodes. They take in a few parents at a time, and never a whole table. */
import type { DeterministicNode, NoisyMaxNode } from '../../model/types.ts';
import { NO_ROW, type Script, type Step, step } from '../steps/program.ts';
import { storedLog } from './tables.ts';

/** One load serves as many parents as fit in a table of this size. */
const GROUP_ENTRIES = 64;

/** Folds a number for each parent's state, and `start`, into the kernel's `total`. */
function foldSteps(
  script: Script,
  parents: readonly number[],
  numbers: readonly (readonly number[])[],
  op: 'add' | 'addLargest',
  start = 0,
): Step[] {
  const combine = op === 'add' ? (a: number, b: number): number => a + b : Math.max;
  const steps: Step[] = [];
  let scope: number[] = [];
  let values = [start];
  const flush = (): void => {
    steps.push(
      step(
        op,
        script.numbers(scope, 1, (configuration) => [storedLog(values[configuration])]),
      ),
    );
    [scope, values] = [[], [0]];
  };
  parents.forEach((parent, i) => {
    if (scope.length > 0 && values.length * numbers[i].length > GROUP_ENTRIES) flush();
    scope.push(parent);
    values = values.flatMap((before) => numbers[i].map((number) => combine(before, number)));
  });
  flush();
  return steps;
}

/** Leaves the log probability of each of the child's states in the scores. */
export function noisyMaxScores(script: Script, { parents, ranking, effects, leak }: NoisyMaxNode): Step[] {
  const states = script.scored(ranking.length);
  const steps = ranking.slice(0, -1).flatMap((state, rank) => {
    const logUpTo = (rows: Float64Array, start: number): number => {
      const mass = (ranks: readonly number[]): number => ranks.reduce((sum, k) => sum + rows[start + k], 0);
      const above = mass(ranking.slice(rank + 1));
      return above < 0.5 ? Math.log1p(-above) : Math.log(mass(ranking.slice(0, rank + 1)));
    };
    const logs = effects.map((rows) =>
      Array.from({ length: rows.length / states }, (_, s) => logUpTo(rows, s * states)),
    );
    return [...foldSteps(script, parents, logs, 'add', logUpTo(leak, 0)), step('keepScore', NO_ROW, state)];
  });
  return [...steps, step('separateRanks', NO_ROW, script.table(Uint32Array.from(ranking).reverse()), states)];
}

/** The node as a sum of scores, or as the largest of small whole numbers, with cuts that float32 can apply. */
function asFold({ combine, scores, cuts, outcomes }: DeterministicNode) {
  if (combine === 'sum') {
    // A sum that lands on a cut must not be rounded to just below it.
    const whole = scores.flat().every(Number.isInteger);
    const slack = 3e-7 * scores.reduce((sum, row) => sum + Math.max(...row.map(Math.abs)), 0);
    return { op: 'add', scores, cuts: cuts.map((cut) => (whole ? Math.ceil(cut) : cut - slack)), outcomes } as const;
  }
  const passed = (score: number): number =>
    cuts.filter((cut) => (combine === 'max' ? cut <= score : cut > score)).length;
  return {
    op: 'addLargest',
    scores: scores.map((row) => row.map(passed)),
    cuts: cuts.map((_, i) => i + 1),
    outcomes: combine === 'max' ? outcomes : outcomes.toReversed(),
  } as const;
}

/** Sets `variable` to the node's outcome. */
export function deterministicSteps(script: Script, node: DeterministicNode, variable: number): Step[] {
  const { op, scores, cuts, outcomes } = asFold(node);
  const steps = foldSteps(script, node.parents, scores, op);
  const place = script.table(Float32Array.from(cuts));
  script.table(Uint32Array.from(outcomes));
  return [...steps, step('classify', NO_ROW, variable, place, cuts.length)];
}
