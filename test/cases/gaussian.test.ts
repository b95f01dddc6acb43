import { expect, test } from 'vitest';
import { GaussianCases } from '../../src/cases/gaussian.ts';
import { network, query, queryCases, queryColumns, readCases } from '../../src/index.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { seededRandom } from '../random-models.ts';

const model = network({
  variables: {
    Kind: { table: 0.3 },
    A: { gaussian: { mean: 1e4, deviation: 2 } },
    B: {
      parents: ['Kind', 'A'],
      gaussian: {
        true: { mean: 1 - 5e3, coefficients: { A: 0.5 }, deviation: 1 },
        false: { mean: 1e4, coefficients: { A: -1 }, deviation: 0.3 },
      },
    },
    C: { parents: ['A', 'B'], gaussian: { mean: -1e4, coefficients: { A: 1, B: 2 }, deviation: 0.01 } },
    D: { parents: ['B'], gaussian: { mean: 0, coefficients: { B: -1 }, deviation: 3 } },
  },
});
const names = ['Kind', 'A', 'B', 'C', 'D'];

/** Each of the 32 patterns of missing cells, twice. */
function patterns() {
  const random = seededRandom(1);
  const cell = (j) => (j === 0 ? Math.floor(2 * random()) : (j === 1 ? 1e4 : 0) + random());
  return names.map((_, j) => Float64Array.from({ length: 64 }, (_, row) => ((row >> j) & 1 ? Number.NaN : cell(j))));
}

test('rows that share their algebra agree with queries of their own', async () => {
  const columns = patterns();
  const all = [...names.keys()];
  const problem = { model, findings: new Map(), targets: all, joint: [], observed: all, omitsObserved: true };
  const shared = await GaussianCases.of(problem, true, new RunContext({})).answer({ rows: 64, columns });
  expect(shared.unsolved).toEqual([]);
  const answers = await queryColumns(model, Object.fromEntries(names.map((name, j) => [name, columns[j]])));
  for (let row = 0; row < 64; row++) {
    const given = all.filter((j) => !Number.isNaN(columns[j][row]));
    const evidence = Object.fromEntries(given.map((j) => [names[j], j ? columns[j][row] : !columns[j][row]]));
    const truth = await query(model, { evidence, targets: names, method: 'enumeration' });
    expect(answers.logEvidence[row]).toBeCloseTo(truth.logEvidence, 5);
    expect(answers.marginals.Kind.true[row]).toBeCloseTo(truth.marginals.Kind.true, 9);
    for (const name of names.slice(1)) {
      expect(answers.moments[name].mean[row]).toBeCloseTo(truth.moments[name].mean, 8);
      expect(answers.moments[name].variance[row]).toBeCloseTo(truth.moments[name].variance, 8);
    }
  }
});

test("a row's result has the quantiles of its own posterior, normal or not", async () => {
  const cases = await readCases(model, 'Kind,D\ntrue,1\n,1\n');
  for await (const rows of queryCases(model, cases, { targets: ['B'] })) {
    for (const { line, result } of rows) {
      const truth = await query(model, { evidence: { D: 1, ...(line === 2 && { Kind: true }) }, targets: ['B'] });
      expect(result.moments.B.quantiles[0.975]).toBeCloseTo(truth.moments.B.quantiles[0.975], 8);
    }
  }
  expect.assertions(2);
});
