import { describe, expect, test } from 'vitest';
import { solveExact } from '../../src/exact/solve.ts';
import { hasCorpus } from '../corpus.ts';
import { corpusCases, corpusModel, largestError, problemOf } from './corpus-cases.ts';

async function check(modelFile: string, answerFile: string, method: 'exact' | 'elimination'): Promise<void> {
  const model = await corpusModel(modelFile);
  for (const each of corpusCases(answerFile)) {
    const problem = problemOf(model, each);
    const { posterior } = solveExact(problem, method);
    expect(posterior.marginals.size + posterior.moments.size).toBe(problem.targets.length);
    expect(largestError(model, each, posterior)).toBeLessThan(1e-6);
  }
}

describe.skipIf(!hasCorpus)('the corpus', () => {
  test.each(['asia', 'alarm', 'hailfinder', 'win95pts', 'andes', 'water', 'pathfinder', 'pigs', 'munin3'])(
    '%s',
    (name) => check(`networks/${name}.bif`, `answers/${name}.json`, 'exact'),
  );

  test.each(['insurance', 'hepar2'])('%s by elimination', (name) =>
    check(`networks/${name}.bif`, `answers/${name}.json`, 'elimination'),
  );

  test.each(['ecoli70', 'magic-niab', 'magic-irri', 'arth150', 'healthcare', 'sangiovese', 'mehra'])('%s', (name) =>
    check(`gaussian/${name}.json`, `gaussian/answers/${name}.json`, 'exact'),
  );
});
