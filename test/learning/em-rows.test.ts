/** The E-step of whole rows on the kernel, against that of the missing components in float64. */
import { afterEach, describe, expect, test, vi } from 'vitest';
import { csvLine, fit as fitTo, network } from '../../src/index.ts';
import { RowEStep } from '../../src/learning/em/rows.ts';
import { backends } from '../backends.ts';
import { randomNetwork, seededRandom } from '../random-models.ts';
import { blank, simulate } from './simulate.ts';

afterEach(() => vi.restoreAllMocks());

/** Fits both ways, and returns what the kernel's first E-step left to the components. */
async function expectSameFit(model, data, options) {
  const steps = vi.spyOn(RowEStep.prototype, 'expect');
  const common = { seed: 1, threads: 1, maxIterations: 2, ...options };
  // So small a tolerance keeps the E-step in float64.
  const truth = await fitTo(model, data, { ...common, tolerance: 0 });
  expect(steps).not.toHaveBeenCalled();
  const fitted = await fitTo(model, data, common);
  expect(fitted.backend).toBe(options.backend);
  expect(fitted.history.map((log) => log / fitted.rows)).toEqual(
    truth.history.map((log) => expect.closeTo(log / truth.rows, 6)),
  );
  const entries = ({ nodes }) => nodes.flatMap(({ probabilities = [] }) => [...probabilities]);
  expect(entries(fitted.model)).toEqual(entries(truth.model).map((p) => expect.closeTo(p, 5)));
  return (await steps.mock.results[0].value).rest;
}

describe.each(backends)('EM over whole rows on the %s', (backend) => {
  test('fits weighted rows as the components do', async () => {
    const model = randomNetwork(4, { variables: 10, minStates: 3, maxStates: 3, maxParents: 2 });
    const random = seededRandom(1);
    const rows = simulate(model, 2600, { missing: 0.3 }).map((row) => ({ ...row, w: -random() }));
    expect(await expectSameFit(model, rows, { backend, logWeights: 'w' })).toEqual([]);
  });

  test('leaves the rows that float32 cannot hold to the components', async () => {
    const names = Array.from({ length: 26 }, (_, i) => `s${i}`);
    const sensor = (i) => ({
      parents: ['Cause'],
      table: i < 16 ? { true: 1e-20, false: 0.5 } : { true: 0.7, false: 0.4 },
    });
    const model = network({
      variables: { Cause: { table: 0.5 }, ...Object.fromEntries(names.map((s, i) => [s, sensor(i)])) },
    });
    const random = seededRandom(1);
    // Only a few rows have the sensors whose probabilities are tiny.
    const cell = (i, row) => (i < 16 ? (row % 50 ? '' : 'true') : ['true', 'false', ''][Math.floor(3 * random())]);
    const lines = Array.from({ length: 2500 }, (_, row) => csvLine(names.map((_, i) => cell(i, row))));
    const options = { backend, hidden: ['Cause'], restarts: 0, priorWeight: 100 };
    expect(await expectSameFit(model, csvLine(names) + lines.join(''), options)).toHaveLength(50);
  });
});

test('random starts on some of the rows find a hidden cause', async () => {
  const sensors = (table) =>
    Object.fromEntries(Array.from({ length: 14 }, (_, i) => [`s${i}`, { parents: ['Cause'], table }]));
  const truth = network({ variables: { Cause: { table: 0.3 }, ...sensors({ true: 0.8, false: 0.3 }) } });
  const rows = simulate(truth, 4000, { missing: 0.2, hidden: ['Cause'] });
  const trials = vi.spyOn(RowEStep.prototype, 'withRows');
  const options = { hidden: ['Cause'], seed: 1, threads: 1, backend: 'cpu' };
  const fitted = await fitTo(blank(truth), rows, { ...options, restarts: 2 });
  expect(trials).toHaveBeenCalled();
  const fromTruth = await fitTo(truth, rows, { ...options, restarts: 0 });
  expect(fitted.logLikelihood).toBeCloseTo(fromTruth.logLikelihood, 1);
});
