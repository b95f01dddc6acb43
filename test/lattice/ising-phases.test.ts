/** Below and near the critical temperature, a run of the Ising model is right or says that it has not converged. */
import { expect, it } from 'vitest';
import { ising } from '../../src/lattice/index.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { enumerate, torusEnergy } from './truth.ts';

const run = (options) => ising({ backend: 'cpu', threads: 1, seed: 1, ...options });
const mean = (spins) => spins.reduce((sum, spin) => sum + spin, 0) / spins.length;

/** The magnetisation of the phase that points with the field, by the low-temperature series up to three spins. */
function seriesMagnetisation(temperature, field) {
  const [u, z] = [Math.exp(-4 / temperature), Math.exp((-2 * Math.abs(field)) / temperature)];
  const reversed =
    u ** 2 * z + 2 * (2 * u ** 3 - 2.5 * u ** 4) * z ** 2 + 3 * (6 * u ** 4) * z ** 3 + 4 * u ** 4 * z ** 4;
  return Math.sign(field) * (1 - 2 * reversed);
}

it.each([-0.08, 0.03])('finds the phase of a field of %d', async (field) => {
  const { signedMagnetisation, standardErrors, diagnostics } = await run({ size: 48, temperature: 1.2, field });
  expect(diagnostics.converged).toBe(true);
  const comparison = [signedMagnetisation, seriesMagnetisation(1.2, field), standardErrors.signedMagnetisation];
  expectWithinErrors([comparison], { rounding: 2e-5 });
});

it.each([
  [1, 0.02],
  [0.9, -0.05],
  [1.8, 0.01],
])('counts both phases at temperature %d in a field of %d', async (temperature, field) => {
  const exact = enumerate(16, [1, -1], (spins) => torusEnergy(spins, 4, field), temperature);
  const result = await run({ size: 4, temperature, field, sweeps: 4000 });
  const errors = result.standardErrors;
  expect(result.diagnostics.converged).toBe(true);
  expectWithinErrors([
    [result.energy, exact.mean((_, energy) => energy / 16), errors.energy],
    [result.magnetisation, exact.mean((spins) => Math.abs(mean(spins))), errors.magnetisation],
    [result.signedMagnetisation, exact.mean(mean), errors.signedMagnetisation],
  ]);
  expect(errors.signedMagnetisation).toBeLessThan(0.003);
});

it('covers a signed magnetisation of 0 when there is no field', async () => {
  const { signedMagnetisation, standardErrors, diagnostics } = await run({ size: 32, temperature: 1.5, sweeps: 500 });
  expect(diagnostics.converged).toBe(true);
  expectWithinErrors([[signedMagnetisation, 0, standardErrors.signedMagnetisation]]);
});

it('gives a lattice that never moved an error that covers the flips it missed', async () => {
  const { energy, standardErrors } = await run({ size: 16, temperature: 0.45, sweeps: 500 });
  expectWithinErrors([[energy, -2 + 8 * Math.exp(-8 / 0.45), standardErrors.energy]]);
});

it.each([
  ['up', -0.04, '"down"'],
  ['down', 0.1, '"up"'],
])('does not trust the start %s in a field of %d', async (start, field, advice) => {
  const { diagnostics, warnings } = await run({ size: 40, temperature: 1.3, field, start, sweeps: 500 });
  expect(diagnostics.converged).toBe(false);
  expect(warnings).toEqual([expect.stringMatching(`wrong phase.*${advice}`)]);
});

it.each([0, 0.01])('trusts a cold random start in a field of %d only if it has become ordered', async (field) => {
  const options = { size: 16, temperature: 0.3, field, start: 'random', burnIn: 300, sweeps: 100, replicas: 1 };
  const results = await Promise.all(Array.from({ length: 30 }, (_, seed) => run({ ...options, seed })));
  const trusted = results.filter(({ diagnostics }) => diagnostics.converged);
  expect(trusted.length).toBeGreaterThan(5);
  for (const { energy } of trusted) expect(energy).toBeCloseTo(-2 - field, 4);
  expect(results.flatMap(({ warnings }) => warnings).join()).toMatch('stripes');
  expect((await run({ ...options, replicas: 32 })).warnings).toEqual([expect.stringMatching('stripes')]);
});

it('runs a small lattice long enough at the critical temperature, and does not trust a short run', async () => {
  const options = { size: 24, temperature: 2 / Math.asinh(1) };
  const { energy, standardErrors, diagnostics } = await run(options);
  expect(diagnostics.converged).toBe(true);
  // Ferdinand and Fisher (1969).
  expectWithinErrors([[energy, -Math.SQRT2 - 0.62244 / 24, standardErrors.energy]]);
  const short = await Promise.all([1, 2, 3, 4].map((seed) => run({ ...options, size: 96, sweeps: 400, seed })));
  for (const { warnings } of short) expect(warnings).toEqual([expect.stringMatching('more sweeps')]);
});

it('goes on until the last replica has left its stripes', async () => {
  const [random, ordered] = await Promise.all(
    ['random', 'up'].map((start) => run({ size: 32, temperature: 1.5, start })),
  );
  expect(random.diagnostics.converged).toBe(true);
  expect(random.susceptibility / ordered.susceptibility).toBeLessThan(1.5);
});
