import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { query, readModel } from '../../src/index.ts';
import { expectAgreement } from '../agreement.ts';
import { backends, casesOn } from '../backends.ts';
import { corpus, corpusText, hasCorpus } from '../corpus.ts';
import { expectWithinErrors } from '../error-bound.ts';

async function load(name) {
  const { cases } = JSON.parse(corpusText(`answers/${name}.json`));
  return { model: await readModel(corpusText(`networks/${name}.bif`), `${name}.bif`), cases };
}

const names = hasCorpus ? readdirSync(join(corpus, 'networks')).map((file) => file.split('.')[0]) : [];

describe.skipIf(!hasCorpus)('the corpus', () => {
  describe.each(backends)('on the %s', (backend) => {
    const networks = names.filter((name) => name !== 'diagnosis');
    test.each(casesOn(backend, networks, ['alarm', 'hailfinder']))('the prior of %s', async (name) => {
      const { model, cases } = await load(name);
      const samples = backend === 'cpu' ? 1e6 : 4096;
      const { marginals } = await query(model, {
        method: 'likelihood-weighting',
        backend,
        samples,
        seed: 1,
      });
      const comparisons = Object.entries(cases[0].marginals).flatMap(([variable, states]) =>
        Object.entries(states).map(([state, p]) => [marginals[variable][state], p, Math.sqrt((p * (1 - p)) / samples)]),
      );
      // The count of a rare state is far from normal, so a few samples' worth is allowed besides.
      expectWithinErrors(comparisons, { rounding: 5 / samples });
    });
  });

  test.each([
    ['importance', 'pigs'],
    ['importance', 'andes'],
    ['gibbs', 'insurance'],
    ['gibbs', 'hepar2'],
  ])('%s on the hard case of %s', async (method, name) => {
    const { model, cases } = await load(name);
    const hard = cases.find((each) => each.name === 'hard');
    const result = await query(model, { evidence: hard.evidence, method, backend: 'cpu', seed: 1 });
    expect(result.diagnostics.converged).toBe(true);
    expectAgreement(result, hard);
  });
});
