/** How often particles converge on generated series with rare faults, and how often they converge to a wrong answer. */
import { filter, smooth } from '../../src/index.ts';
import { comparisonsWith, HARD_FAMILIES, hardSeries } from '../../test/temporal/hard-series.ts';
import type { Suite } from '../suite.ts';

const SEEDS = 20;
const FIRST_SEED = 1001;
/** An answer is wrong if it is off both by so many standard errors, and by so much of a probability or a deviation. */
const [WRONG_ERRORS, WRONG_GAP] = [6, 0.01];

export const suite: Suite = async function* (backend) {
  const counts = { runs: 0, converged: 0, wrong: 0, seconds: 0 };
  for (const family of HARD_FAMILIES) {
    const before = counts.converged;
    for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
      const { model, readings, truth } = await hardSeries(family, seed);
      for (const name of ['filter', 'smooth'] as const) {
        const result = await { filter, smooth }[name](model, readings, {
          method: 'particles',
          backend,
          seed,
          timeLimit: 15,
        });
        const isWrong = ([estimate, right, error, unit]: number[]): boolean =>
          Math.abs(estimate - right) > Math.max(WRONG_ERRORS * error, WRONG_GAP * unit);
        counts.runs++;
        counts.seconds += result.seconds;
        if (!result.diagnostics.converged) continue;
        counts.converged++;
        counts.wrong += Number(comparisonsWith(result, truth[name]).some(isWrong));
      }
    }
    yield { name: `converged, ${family}`, value: (100 * (counts.converged - before)) / (2 * SEEDS), unit: '%' };
  }
  yield { name: `converged, of ${counts.runs} runs`, value: (100 * counts.converged) / counts.runs, unit: '%' };
  yield { name: 'converged with a wrong answer', value: counts.wrong, unit: 'runs' };
  yield { name: 'a run, on average', value: counts.seconds / counts.runs, unit: 's' };
};
