/** A quick part of the benchmark suite `adversarial`. */
import { expect, test } from 'vitest';
import { InputError, NoAnswerError, query } from '../../src/index.ts';
import { wrongFigure } from './case.ts';
import { adversarialCase } from './families.ts';

const options = { backend: 'cpu', threads: 1, seed: 1 };
const seeds = (count) => Array.from({ length: count }, (_, seed) => seed);

test.each([
  ['discreteNetwork', 6],
  ['rareCauses', 6],
  ['twoLatents', 1],
  ['manySensors', 3],
  ['wideSum', 1],
  ['stiffField', 4],
])('importance converges to the truth on %s', async (family, count) => {
  for (const seed of seeds(count)) {
    const truth = adversarialCase(family, seed);
    const result = await query(truth.model, {
      ...options,
      evidence: truth.evidence,
      method: 'importance',
      tolerance: 0.01,
    });
    expect({ seed, warnings: result.warnings, wrong: wrongFigure(result, truth) }).toEqual({ seed, warnings: [] });
  }
});

test.each(['rejection', 'likelihood-weighting', 'gibbs'])('%s never converges to a wrong answer', async (method) => {
  const verdicts = [];
  for (const truth of seeds(3).flatMap((seed) =>
    ['discreteNetwork', 'rareCauses'].map((family) => adversarialCase(family, seed)),
  )) {
    const result = await query(truth.model, { ...options, evidence: truth.evidence, method, samples: 2e4 }).catch(
      (error) => {
        if (!(error instanceof NoAnswerError || error instanceof InputError)) throw error;
      },
    );
    if (result?.diagnostics.converged) verdicts.push(wrongFigure(result, truth) ?? 'right');
  }
  expect([...new Set(verdicts)]).toEqual(['right']);
});
