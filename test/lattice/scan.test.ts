/** Scans and replicas of spin models, against enumeration, Kaufman's torus and the known critical points. */
import { describe, expect, it, vi } from 'vitest';
import { drawScan, example, ising, readModel } from '../../src/index.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { backends } from '../backends.ts';
import { errorBound, expectWithinErrors } from '../error-bound.ts';
import { comparisonsOf, enumeratedFigures, FIGURES, kaufmanFigures, torusEdges } from './ising-truth.ts';

const CRITICAL = 2 / Math.asinh(1);
const run = (options) => ising({ backend: 'cpu', threads: 1, seed: 1, ...options });
const latticeTruth = (size, dimensions, field) =>
  enumeratedFigures(torusEdges(size, dimensions), Array(size ** dimensions).fill(field));

function expectRight({ scan, diagnostics, warnings, replicas }, truthAt) {
  expect([diagnostics.converged, warnings]).toEqual([true, []]);
  expectWithinErrors(comparisonsOf(scan, truthAt), { groups: Math.max(replicas, 16) });
}

/** The same energy as a Markov field in the UAI format. */
function fieldOf(edges, fields) {
  const scopes = [...edges.map(([i, j]) => `2 ${i} ${j}`), ...fields.map((_, i) => `1 ${i}`)];
  const logs = [...edges.map(([, , J]) => [J, -J, -J, J]), ...fields.map((h) => [h, -h])];
  const tables = logs.map((table) => `${table.length} ${table.map(Math.exp).join(' ')}`);
  const lines = ['MARKOV', fields.length, fields.map(() => 2).join(' '), scopes.length, ...scopes, ...tables];
  return readModel(lines.join('\n'), 'glass.uai');
}

/** Ten spins, every pair with a coupling of either sign. */
const glass = Array.from({ length: 10 }, (_, i) =>
  Array.from({ length: i }, (_, j) => [i, j, Math.sin(7 * i + j * j)]),
).flat();

describe.each(backends)('a scan on the %s', (backend) => {
  const sweeps = backend === 'cpu' ? 4000 : 500;

  it.each([
    [4, 2, 0, [3.5, 1.5, 2.5]],
    [4, 2, -0.05, [1.2, 2, 3, 4]],
    [2, 3, 0.1, [2.5, 4, 7]],
  ])(
    'agrees with enumeration at size %d in %d dimensions and a field of %d',
    async (size, dimensions, field, temperature) => {
      const result = await run({ size, dimensions, field, temperature, sweeps, backend });
      expect(result.scan.map((point) => point.temperature)).toEqual(temperature);
      expectRight(result, latticeTruth(size, dimensions, field));
      for (const { standardErrors } of result.scan) expect(standardErrors.energy).toBeLessThan(1 / Math.sqrt(sweeps));
    },
  );

  it('agrees with enumeration on a spin glass that only the exchanges can mix', async () => {
    const fields = Array.from({ length: 10 }, (_, i) => 0.1 * Math.cos(3 * i));
    const options = { model: await fieldOf(glass, fields), field: 0.02, sweeps: Math.max(sweeps, 1200), backend };
    const result = await run({ ...options, temperature: [0.25, 0.5, 0.9, 1.5, 2.5] });
    const withField = fields.map((field) => field + 0.02);
    expectRight(result, enumeratedFigures(glass, withField));
    expect(result.scan[0].diagnostics.exchangeRate).toBeGreaterThan(0.2);
    const alone = await run({ ...options, temperature: 0.25, sweeps: 300 });
    expect(alone.warnings).toEqual([expect.stringMatching('independent samples in each of')]);
  });

  // The sizes have rows of one word, of two and four with padding, and of three, which no workgroup holds whole.
  it.each([
    [10, [2, 2.27, 2.5], 32],
    [70, [1.5, 3.5, 3.52], 5],
    [130, [1.6, 4], 3],
    [198, [4], 2],
  ])("agrees with Kaufman's torus at size %d", async (size, temperature, replicas) => {
    const result = await run({ size, temperature, replicas, sweeps: size > 10 ? sweeps / 2 : 2000, backend });
    expectRight(result, (at) => kaufmanFigures(size, at));
  });
});

it.runIf(backends.includes('gpu')).each([
  [4, 2],
  [2, 3],
])('gives a large GPU more replicas of size %d in %d dimensions', async (size, dimensions) => {
  const { openBackend } = RunContext.prototype;
  const widened = vi.spyOn(RunContext.prototype, 'openBackend').mockImplementation(async function (...job) {
    return { ...(await openBackend.apply(this, job)), width: 2 ** 18 };
  });
  const options = { size, dimensions, temperature: [3.5, 4, 5], sweeps: 120, backend: 'gpu' };
  const result = await run(options).finally(() => widened.mockRestore());
  expect(result.replicas).toBe(256);
  expectRight(result, latticeTruth(size, dimensions, 0));
});

it("has the same truth by Kaufman's formula as by enumeration", () => {
  const { energy, heatCapacity } = latticeTruth(4, 2, 0)(2.1);
  expect(kaufmanFigures(4, 2.1)).toEqual({
    energy: expect.closeTo(energy, 6),
    heatCapacity: expect.closeTo(heatCapacity, 5),
  });
});

it.each([1, 4, 32])('gives errors that cover the truth as often as they should, with %d replicas', async (replicas) => {
  const truth = latticeTruth(4, 2, 0.1)(2.6);
  const seeds = 40;
  const squares = FIGURES.map(() => 0);
  for (let seed = 0; seed < seeds; seed++) {
    const result = await run({ size: 4, temperature: 2.6, field: 0.1, replicas, sweeps: 800, seed });
    for (const [i, name] of FIGURES.entries())
      squares[i] += ((result[name] - truth[name]) / result.standardErrors[name]) ** 2;
  }
  // The log of a root mean square of n normal deviates has the deviation 1 / √2n.
  for (const sum of squares) {
    expect(Math.abs(Math.log(sum / seeds) / 2)).toBeLessThan(errorBound(FIGURES.length) / Math.sqrt(2 * seeds));
  }
});

it('allows for the rare droplets that a short run below the critical temperature misses', async () => {
  const options = { size: 12, temperature: 1.9 };
  const long = await run({ ...options, sweeps: 40_000, seed: 1000 });
  const comparisons = [];
  for (let seed = 0; seed < 40; seed++) {
    const { susceptibility, standardErrors } = await run({ ...options, sweeps: 300, seed });
    comparisons.push([susceptibility, long.susceptibility, standardErrors.susceptibility]);
  }
  expectWithinErrors(comparisons);
});

it("goes on until it has converged, and finds Binder's critical cumulant", async () => {
  const result = await run({ size: 40, temperature: CRITICAL });
  expect(result.diagnostics.converged).toBe(true);
  expect(result.sweeps).toBeGreaterThan(4096);
  // Salas and Sokal (2000). This size is 0.0003 above the limit.
  const binder = [result.binder, 0.6106901 + 0.0003, result.standardErrors.binder];
  expectWithinErrors([binder, ...comparisonsOf([result], (at) => kaufmanFigures(40, at))], { groups: 32 });
  expect(result.standardErrors.binder).toBeLessThan(0.01);
});

it("has the cubic lattice's cumulants cross near 4.51", async () => {
  const options = { dimensions: 3, temperature: [4.25, 4.4, 4.6, 4.75], sweeps: 1200 };
  const [small, large] = [await run({ ...options, size: 4 }), await run({ ...options, size: 8 })];
  expect([0, 1, 2, 3].map((i) => Math.sign(large.scan[i].binder - small.scan[i].binder))).toEqual([1, 1, -1, -1]);
});

it('gives the same figures with any number of threads', async () => {
  for (const lattice of [{ size: 130 }, { size: 4, dimensions: 3 }]) {
    const options = { ...lattice, temperature: [3, 3.02, 3.04, 4, 5], sweeps: 70, burnIn: 3 };
    expect((await run({ ...options, threads: 3 })).scan).toEqual((await run(options)).scan);
  }
});

it('does not trust replicas that share the bias of their start', async () => {
  const result = await run({ size: 16, temperature: 2.6, replicas: 256, burnIn: 0, sweeps: 600 });
  expect(result.warnings).toEqual([expect.stringMatching('not forgotten their start')]);
});

it('ends at the time limit with its figures so far, or with an error if it has none', async () => {
  const result = await run({ size: 256, temperature: [CRITICAL, 2.3], timeLimit: 0 });
  expect(result).toMatchObject({ burnIn: 0, sweeps: 4, diagnostics: { converged: false } });
  expect(result.warnings.at(-1)).toMatch('time limit');
  await expect(run({ size: 8, temperature: 2, burnIn: 100, timeLimit: 0 })).rejects.toThrow('of burn-in');
});

it('draws a panel for each figure, with a bar for each point of each result', async () => {
  const scans = await Promise.all([4, 6].map((size) => run({ size, temperature: [2, 3, 4], sweeps: 1 })));
  const svg = drawScan(scans);
  expect(svg.match(/class="whisker"/g)).toHaveLength(5 * 2 * 3);
  expect(svg).toMatch(/6 × 6 spins.*not converged/s);
  expect(svg).not.toMatch(/NaN|Infinity|undefined/);
  expect(() => drawScan([])).toThrow('a result of ising');
});

it('refuses a shared start for a model with a field', async () => {
  const options = { model: await fieldOf([[0, 1, 1]], [0, 0]), temperature: 1, start: 'up', sweeps: 1 };
  await expect(run({ ...options, field: -0.1 })).rejects.toThrow('needs the start "random"');
});

it.each([
  [{ size: 4, temperature: [] }, 'from 1 to 256 temperatures'],
  [{ size: 4, temperature: [2, 3, 2] }, '2 is given twice'],
  [{ size: 4, temperature: [2, 0] }, 'above 0'],
  [{ size: 4, temperature: [2, '3'] }, 'must be a number'],
  [{ size: 4, temperature: 2, dimensions: 4 }, 'from 2 to 3'],
  [{ size: 130, temperature: 2, dimensions: 3 }, 'cubic lattice must be a whole number from 2 to 128'],
  [{ size: 65536, temperature: [2, 3], replicas: 64 }, 'fewer temperatures or replicas'],
  [{ size: 4, temperature: 2, model: example('burglary') }, 'no size'],
  [{ temperature: 2, model: example('burglary') }, 'not a spin model'],
])('refuses wrong call %#', async (options, message) => {
  await expect(run(options)).rejects.toThrow(message);
});
