import { describe, expect, test } from 'vitest';
import { example, explain, query, queryCases, readCases } from '../../src/index.ts';
import { seededRandom } from '../../src/math/random.ts';
import { evidenceOf, expectAgreement } from '../agreement.ts';
import { backends } from '../backends.ts';
import { randomField, randomFindings, randomNetwork } from '../random-models.ts';

async function answers(model, csv, options) {
  const rows = [];
  for await (const batch of queryCases(model, await readCases(model, csv), options)) rows.push(...batch);
  return rows;
}

describe.each(backends)('cases weighted together on the %s', (backend) => {
  const options = { method: 'likelihood-weighting', backend, samples: 10_000, seed: 1 };

  test('rows with different cells missing agree with enumeration', async () => {
    const model = randomNetwork(3, { variables: 8, maxStates: 3, zeros: 0, compact: false });
    const random = seededRandom(1);
    const columns = model.variables.slice(0, 3);
    const cells = Array.from({ length: 20 }, () =>
      columns.map(({ states }) => states[Math.floor(random() * (states.length + 1))]),
    );
    const csv = [['id', ...columns.map(({ name }) => name)], ...cells.map((row, i) => [i, ...row])].join('\n');
    const rows = await answers(model, csv, options);
    expect(rows.map(({ extras }) => Number(extras[0]))).toEqual([...cells.keys()]);
    for (const [i, { result }] of rows.entries()) {
      const evidence = Object.fromEntries(columns.map(({ name }, j) => [name, cells[i][j]]));
      const truth = await query(model, { evidence, method: 'enumeration' });
      expect(Object.keys(result.marginals)).toEqual(Object.keys(truth.marginals));
      // The errors come from 20 blocks, so the bound is Student's.
      expectAgreement(result, truth, { groups: 20 });
    }
  });

  test('rejection keeps only what agrees with each row', async () => {
    const rows = await answers(example('sprinkler'), 'Sprinkler,WetGrass\ntrue,true\n,?\nfalse,\n', {
      ...options,
      method: 'rejection',
    });
    for (const [i, evidence] of [{ Sprinkler: true, WetGrass: true }, { Sprinkler: false }].entries()) {
      const { result } = rows.at(-i);
      expect(result.method).toBe('rejection');
      expectAgreement(result, await query(example('sprinkler'), { evidence }), { groups: 20 });
    }
  });

  test('measurements and an impossible row', async () => {
    const [measured] = await answers(example('harvest'), 'Cost\n5.5\n', {
      ...options,
      targets: ['Subsidy', 'Harvest'],
    });
    expectAgreement(
      measured.result,
      await query(example('harvest'), { evidence: { Cost: 5.5 }, targets: ['Subsidy', 'Harvest'] }),
    );
    const rows = await answers(
      example('sprinkler'),
      'Rain,Sprinkler,WetGrass\nfalse,false,true\n,true,true\n',
      options,
    );
    expect(rows[0].error.message).toMatch(/:2: no sample had any weight/);
    expect(rows[1].result.marginals.Rain.true).toBeCloseTo(0.32, 1);
  });
});

test.each([1, 2, 3])('annealing finds the most probable assignment that max-product finds (%d)', async (seed) => {
  for (const model of [
    randomNetwork(seed, { variables: 14, zeros: 0, compact: false }),
    randomField(seed, { variables: 14, zeros: 0 }),
  ]) {
    const evidence = evidenceOf(model, randomFindings(seed, model, 3, 0.3));
    const exact = await explain(model, { evidence, method: 'exact' });
    expect((await explain(model, { evidence, method: 'anneal', seed })).logProbability).toBeCloseTo(
      exact.logProbability,
      9,
    );
  }
});

test('a title row does not change seeded results', async () => {
  const options = { method: 'likelihood-weighting', samples: 2000, seed: 1 };
  const [[plain], [titled]] = await Promise.all(
    ['', 'Ward 3\n\n'].map((title) => answers(example('burglary'), `${title}id,JohnCalls\n1,true\n`, options)),
  );
  expect(titled.result.marginals).toEqual(plain.result.marginals);
});
