import { describe, expect, test } from 'vitest';
import { rowProblem } from '../../src/cases/columns.ts';
import { DiscreteCases } from '../../src/cases/discrete.ts';
import { solveExact } from '../../src/exact/solve.ts';
import { network, queryColumns } from '../../src/index.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { backends } from '../backends.ts';
import { randomField, randomFindings, randomNetwork, seededRandom } from '../random-models.ts';

function randomColumns(seed, model, observed, rows, missing) {
  const random = seededRandom(seed);
  const cell = (v) => (random() < missing(v) ? -1 : Math.floor(random() * model.variables[v].states.length));
  return { rows, columns: observed.map((v) => Int8Array.from({ length: rows }, () => cell(v))) };
}

/** Every row that the kernel answers agrees with float64, and it leaves only those that are impossible. */
async function expectExact(problem, findings, backend) {
  const context = new RunContext({ backend, threads: 1 });
  const solver = DiscreteCases.of(problem, context);
  solver.prepare(findings);
  const { answers, unsolved } = await context.closeAfter(() => solver.answer(findings));
  for (let row = 0; row < findings.rows; row++) {
    const solve = () => solveExact(rowProblem(problem, findings, row), 'elimination').posterior;
    if (unsolved.includes(row)) {
      expect(solve).toThrow(/impossible/);
      continue;
    }
    const { logEvidence, marginals, joint } = solve();
    expect(answers.logEvidence[row]).toBeCloseTo(logEvidence, 5);
    const errors = [...marginals.values(), ...(joint ? [joint] : [])].flatMap((truth, t) =>
      [...truth].map((p, k) => Math.abs(answers.posteriors[t][k * findings.rows + row] - p) - 1e-5 * p),
    );
    expect(Math.max(0, ...errors)).toBe(0);
  }
  return findings.rows - unsolved.length;
}

describe.each(backends)('exact propagation of many cases on the %s', (backend) => {
  test('agrees with float64 on random networks and fields, with shared findings and a joint posterior', async () => {
    let solved = 0;
    for (let seed = 1; seed <= 12; seed++) {
      const model = (seed % 4 ? randomNetwork : randomField)(seed, { variables: 10, maxStates: 3 });
      const findings = randomFindings(seed, model, seed % 3, 0.5);
      const all = [...model.variables.keys()];
      const observed = all.filter((v) => (v + seed) % 3 === 0 && !findings.has(v));
      const targets = seed % 2 ? all : [seed % 10];
      const problem = { model, findings, targets, joint: seed % 3 ? [] : [7, 2, 3], observed, omitsObserved: false };
      solved += await expectExact(
        problem,
        randomColumns(seed, model, observed, 35, () => 0.4),
        backend,
      );
    }
    expect(solved).toBeGreaterThan(150);
  });

  test('columns that are never missing are sliced out of a tree that would be too large', async () => {
    const random = seededRandom(5);
    const name = (i) => `x${i}`;
    const table = (depth) => (depth === 0 ? 0.1 + 0.8 * random() : { true: table(depth - 1), false: table(depth - 1) });
    const node = (i) => {
      const parents = i < 40 ? [] : [...new Set([1, 2, 3].map(() => Math.floor(random() * i)))].map(name);
      return [name(i), { parents, table: table(parents.length) }];
    };
    const model = network({ variables: Object.fromEntries(Array.from({ length: 160 }, (_, i) => node(i))) });
    const observed = [...model.variables.keys()].filter((v) => v !== 3);
    const problem = { model, findings: new Map(), targets: [3, 10, 11], joint: [], observed, omitsObserved: false };
    const gaps = randomColumns(1, model, observed, 8, (v) => (v % 10 ? 0 : 0.5));
    expect(await expectExact(problem, gaps, backend)).toBe(8);
    const oneGap = randomColumns(1, model, observed, 100, () => 0);
    oneGap.columns[7][42] = -1;
    const context = new RunContext({ backend });
    const solver = DiscreteCases.of(problem, context);
    solver.prepare(oneGap);
    expect((await context.closeAfter(() => solver.answer(oneGap))).unsolved).toEqual([42]);
    const scattered = randomColumns(1, model, observed, 100, () => 0.1);
    expect(DiscreteCases.of(problem, new RunContext({})).prepare(scattered)).toBe(Infinity);
  });

  test('a row that float32 cannot hold is solved in float64', async () => {
    const sensors = Array.from({ length: 60 }, (_, i) => `s${i}`);
    const sensor = { parents: ['Cause'], table: { true: 0.999, false: 0.001 } };
    const model = network({
      variables: { Cause: { table: 0.3 }, ...Object.fromEntries(sensors.map((s) => [s, sensor])) },
    });
    // In row r, the first r % 61 sensors are on and the others off.
    const rows = 61 * 7;
    const columns = sensors.map((s, i) => [s, Uint8Array.from({ length: rows }, (_, r) => Number(i >= r % 61))]);
    const { marginals, errors } = await queryColumns(model, Object.fromEntries(columns), {
      targets: ['Cause'],
      backend,
    });
    expect(errors.size).toBe(0);
    for (let on = 0; on <= 60; on++) {
      const odds = (0.3 / 0.7) * 999 ** (2 * on - 60);
      expect(marginals.Cause.true[on] / (odds / (1 + odds))).toBeCloseTo(1, 5);
      expect(marginals.Cause.false[on] * (1 + odds)).toBeCloseTo(1, 5);
    }
  });
});
