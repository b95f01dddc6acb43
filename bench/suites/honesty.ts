/** Every sampler on every case, with too little time: is a run that says it converged ever wrong? */
import { InputError, NoAnswerError, query } from '../../src/index.ts';
import { gapsOf, networkCases, note, type Solved, uaiCases } from '../problems.ts';
import type { Suite } from '../suite.ts';

const METHODS = ['rejection', 'likelihood-weighting', 'importance', 'gibbs'] as const;

async function* allCases(): AsyncGenerator<Solved> {
  yield* networkCases();
  yield* uaiCases();
}

export const suite: Suite = async function* (backend) {
  for (const method of METHODS) {
    const tally = { runs: 0, converged: 0, wrong: 0 };
    const coverages: number[] = [];
    for await (const solved of allCases()) {
      // With no tolerance to miss, only the diagnostics stand between a wrong answer and "converged".
      const options = { evidence: solved.evidence, method, backend, timeLimit: 2, tolerance: 0, seed: tally.runs };
      const result = await query(solved.model, options).catch((error) => {
        if (error instanceof NoAnswerError) tally.runs++;
        else if (!(error instanceof InputError)) throw error;
      });
      if (!result) continue;
      tally.runs++;
      const gaps = gapsOf(result, solved);
      const worst = gaps.reduce((a, b) => (b.gap > a.gap ? b : a));
      const wrong = result.diagnostics.converged && gaps.some(({ gap, error }) => gap > 0.01 && gap > 6 * error);
      // The published answers have six digits, which cannot judge an error smaller than that.
      const judged = gaps.filter(({ error }) => error > 2e-6);
      const coverage = judged.filter(({ gap, error }) => gap <= 1.96 * error).length / judged.length;
      const figures = `error ${worst.gap.toPrecision(2)} ± ${worst.error.toPrecision(2)}, coverage ${coverage.toFixed(2)}`;
      note(solved.name, result, `${figures}${wrong ? ', WRONG' : ''}`);
      if (!result.diagnostics.converged) continue;
      tally.converged++;
      tally.wrong += Number(wrong);
      if (judged.length > 0) coverages.push(coverage);
    }
    yield { name: `${method} at 2 s: converged`, value: tally.converged, unit: `of ${tally.runs} cases` };
    yield { name: `${method} at 2 s: converged, yet off by 0.01 and 6 errors`, value: tally.wrong, unit: 'cases' };
    yield {
      name: `${method} at 2 s: coverage of 95% intervals`,
      value: (100 * coverages.reduce((a, b) => a + b)) / coverages.length,
      unit: '%',
    };
  }
};
