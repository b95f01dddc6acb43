import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { example, network, query, queryBatches, queryCases, queryColumns, readCases } from '../../src/index.ts';
import { hasAdapter } from '../backends.ts';
import { losingDevice } from '../lost-device.ts';

const model = example('sprinkler');
const probability = async (target, evidence) =>
  (await query(model, { evidence, method: 'enumeration' })).marginals[target].true;
const logEvidence = async (evidence) => (await query(model, { evidence, method: 'enumeration' })).logEvidence;

async function collect(stream) {
  const all = [];
  for await (const some of stream) all.push(some);
  return all.flat();
}

describe('a named target is predicted from the rest of its row', () => {
  const table = 'Rain,Sprinkler,WetGrass\ntrue,false,true\n';

  test.each(['auto', 'likelihood-weighting', 'importance', 'gibbs'])('by %s', async (method) => {
    const targets = ['Sprinkler', 'Cloudy', 'Rain'];
    const options = { targets, method, seed: 1, backend: 'cpu', threads: 1, tolerance: 0.005 };
    const [{ result }] = await collect(queryCases(model, await readCases(model, table), options));
    expect(Object.keys(result.marginals)).toEqual(targets);
    const row = { Rain: true, Sprinkler: false, WetGrass: true };
    for (const target of targets) {
      const truth = await probability(target, { ...row, [target]: undefined });
      expect(Math.abs(result.marginals[target].true - truth)).toBeLessThan(
        1e-12 + 6 * result.standardErrors[target].true,
      );
    }
    if (method !== 'gibbs') expect(result.logEvidence).toBeCloseTo(await logEvidence({ WetGrass: true }), 1);
  });

  test('even if the model rules its label out, which only the log likelihood shows', async () => {
    const columns = { Rain: [1, 0], Sprinkler: [1, 1], WetGrass: [0, 0] };
    const answers = await queryColumns(model, columns, { targets: ['WetGrass'], logLikelihood: true });
    expect(answers.errors.size).toBe(0);
    expect([...answers.marginals.WetGrass.true]).toEqual([0, expect.closeTo(0.9, 12)]);
    const whole = await logEvidence({ Rain: true, Sprinkler: false, WetGrass: true });
    expect([...answers.logLikelihood]).toEqual([-Infinity, expect.closeTo(whole, 12)]);
  });

  test('and so is a joint posterior', async () => {
    const joint = ['Rain', 'Sprinkler'];
    const answers = await queryColumns(model, { Rain: [0], WetGrass: [0] }, { joint });
    const { rows } = (await query(model, { evidence: { WetGrass: true }, joint })).joint;
    expect(answers.joint.map(([p]) => p)).toEqual(rows.map((row) => expect.closeTo(row.probability, 12)));
  });
});

test('a long table keeps its order, its bad rows and its impossible ones', async () => {
  const rows = ['true,,true', 'false,false,true', 'maybe,,', ',true,'];
  const text = `id,Rain,Sprinkler,WetGrass\n${Array.from({ length: 8000 }, (_, i) => `${i},${rows[i % 4]}\n`).join('')}`;
  const cases = await readCases(model, text, { name: 'long.csv', minBatchRows: 7000 });
  const truth = [
    await probability('Cloudy', { Rain: true, WetGrass: true }),
    0,
    0,
    await probability('Cloudy', { Sprinkler: true }),
  ];
  const seen = [];
  for await (const { lines, extras, marginals, errors } of queryBatches(model, cases, { threads: 1 })) {
    lines.forEach((line, row) => {
      const right = Math.abs(marginals.Cloudy.true[row] - truth[extras[row][0] % 4]) < 1e-6;
      seen.push(errors.get(row)?.message.startsWith(`long.csv:${line}: `) ? errors.get(row).name : right);
    });
  }
  expect(seen).toEqual(Array.from({ length: 8000 }, (_, i) => [true, 'NoAnswerError', 'InputError', true][i % 4]));
});

test.skipIf(!hasAdapter)('the kernel goes on with the CPU when the GPU is lost', async () => {
  const cases = await readCases(model, Readable.from(['WetGrass\ntrue\n', 'true\n']));
  const batches = await losingDevice((onProgress) =>
    collect(queryBatches(model, cases, { backend: 'gpu', onProgress })),
  );
  expect(batches.map(({ backend, warnings }) => [backend, warnings.length])).toEqual([
    ['gpu', 0],
    ['cpu', 1],
  ]);
  const truth = await probability('Rain', { WetGrass: true });
  for (const { marginals } of batches) expect(marginals.Rain.true[0]).toBeCloseTo(truth, 6);
});

test.each([
  [{ Rain: Uint8Array.of(0, 2) }, /Rain\[1\] is 2; it must be the index of a state, from 0 to 1/],
  [{ Rain: [0.5] }, /Rain\[0\] is 0.5/],
  [{ Rain: ['true'] }, /must be an array of numbers/],
  [{ Rian: [0] }, /no variable "Rian"/],
  [{ Rain: [0], Cloudy: [0, 1] }, /Rain has 1 rows, but Cloudy has 2/],
  [{}, /an array for each observed variable/],
])('queryColumns refuses %o', (columns, message) => expect(queryColumns(model, columns)).rejects.toThrow(message));

describe('cells that are not the name of a state', () => {
  const variables = {
    Port: { states: ['S', 'C'], table: { S: 0.7, C: 0.3 } },
    Age: { states: ['<18', '18..40.5', '>=40.5'], table: { '<18': 0.2, '18..40.5': 0.5, '>=40.5': 0.3 } },
  };
  const text = 'Port;Age\nQ;17,9\nS;18\nQ;40,5\nX;<18\nC;NA\n';

  test('for a learned model, an unknown value is missing and a number is its bin', async () => {
    const cases = await readCases(network({ variables, learned: true }), text, { name: 'test.csv' });
    const [{ values, errors }] = await collect(cases.batches);
    expect([errors.size, ...values]).toEqual([0, NaN, 0, 0, 1, NaN, 2, NaN, 0, 1, NaN]);
    expect(cases.warnings).toEqual(['test.csv: training never showed "Q", "X" for Port, so 3 cells count as missing']);
  });

  test('for another model, an unknown value is an error', async () => {
    const [{ errors }] = await collect((await readCases(network({ variables }), text)).batches);
    expect([...errors.keys()]).toEqual([0, 2, 3]);
    const [misspelt] = await collect((await readCases(network({ variables }), 'Age\n18-40.5\n')).batches);
    expect(misspelt.errors.get(0)).toMatch(/Age has no state "18-40.5"; did you mean "18..40.5"/);
  });
});
