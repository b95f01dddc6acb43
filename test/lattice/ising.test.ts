/** The Ising model, against enumeration and Onsager's solution. */
import { describe, expect, it } from 'vitest';
import { devices, openBackend } from '../../src/backends/open.ts';
import { ising, openIsing } from '../../src/lattice/index.ts';
import { readBits } from '../../src/lattice/ising/spin-bits.ts';
import { Spins } from '../../src/lattice/ising/spins.ts';
import { backends } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { enumerate, torusEnergy } from './truth.ts';

const sweepsAt = (temperature, length) => Array.from({ length }, (_, index) => ({ index, temperature, averaged: 0 }));

const mean = (spins) => spins.reduce((sum, spin) => sum + spin, 0) / spins.length;

async function countsAfterEach(spins, sweeps, h = 0, from = 0) {
  await spins.sweep(sweeps, { h, beta: 1, eta: 0 }, from);
  return spins.counts.read(sweeps.length - from);
}

describe.each(backends)('ising on the %s', (backend) => {
  it.each([
    [2, 3, 0],
    [4, 2.5, 0],
    [4, 3, -0.3],
  ])('agrees with enumeration at size %d, temperature %d, field %d', async (size, temperature, field) => {
    const exact = enumerate(size * size, [1, -1], (spins) => torusEnergy(spins, size, field), temperature);
    const sweeps = backend === 'cpu' ? 10_000 : 1000;
    const result = await ising({ size, temperature, field, sweeps, replicas: 1, backend, seed: 1 });
    const { energy, magnetisation, signedMagnetisation } = result.standardErrors;
    expectWithinErrors([
      [result.energy, exact.mean((_, e) => e / size ** 2), energy],
      [result.magnetisation, exact.mean((spins) => Math.abs(mean(spins))), magnetisation],
      [result.signedMagnetisation, exact.mean(mean), signedMagnetisation],
    ]);
    expect(energy).toBeLessThan(3 / Math.sqrt(sweeps));
  });

  it.each([6, 62, 64, 66, 130, 514])('measures what its picture shows at size %d', async (size) => {
    const run = await openIsing({ size, temperature: 2.5, field: 0.1, start: 'random', backend, seed: 2 });
    await run.step(3);
    const spins = Array.from((await run.picture()).data, (level) => (level ? 1 : -1));
    const { energy, magnetisation } = await run.measure();
    await run.close();
    expect(energy).toBeCloseTo(torusEnergy(spins, size, 0.1) / size ** 2, 10);
    expect(magnetisation).toBeCloseTo(mean(spins), 10);
  });

  it('wraps round a lattice that is cut into bands', async () => {
    const device = await openBackend({ backend });
    const sweeps = sweepsAt(3, 3);
    const shape = { width: 100, height: 100, periodic: true, counterBits: 1 };
    const small = { bufferWords: 34 * (backend === 'cpu' ? 8 : 32) };
    const [whole, cut] = [{}, small].map((limits) => new Spins({ ...device, width: 2, ...limits }, shape, 1));
    expect(cut.grid.lattice.bands).toHaveLength(4);
    expect(await countsAfterEach(cut, sweeps)).toEqual(await countsAfterEach(whole, sweeps));
    device.close();
  });

  it('counts within a sweep what a separate count finds', async () => {
    const device = await openBackend({ backend });
    const spins = new Spins(device, { width: 198, height: 198, periodic: true, counterBits: 1 }, 1);
    const counts = await countsAfterEach(spins, sweepsAt(3, 3), 0.1, 1);
    expect(counts).toHaveLength(2);
    expect(counts[1]).toEqual(await spins.count(spins.state));
    device.close();
  });

  it('starts in the direction of the field, unless it is told otherwise', async () => {
    const run = await openIsing({ size: 70, temperature: 2, field: -0.5, backend });
    expect(await run.measure()).toEqual({ energy: -2.5, magnetisation: -1 });
    await run.set({ field: 0.25 });
    await run.restart();
    expect(await run.measure()).toEqual({ energy: -2.25, magnetisation: 1 });
    const against = await openIsing({ size: 70, temperature: 2, field: 0.5, start: 'down', backend });
    expect(await against.measure()).toEqual({ energy: -1.5, magnetisation: -1 });
    await Promise.all([run.close(), against.close()]);
  });

  it('follows a change of temperature, and starts again', async () => {
    const run = await openIsing({ size: 128, temperature: 100, backend, seed: 3 });
    await run.step(5);
    expect((await run.measure()).energy).toBeGreaterThan(-0.1);
    await run.set({ temperature: 1 });
    await run.step(50);
    expect((await run.measure()).energy).toBeLessThan(-1.6);
    expect(run.updates).toBe(55 * 128 ** 2);
    await run.restart();
    expect(await run.measure()).toEqual({ energy: -2, magnetisation: 1 });
    await run.close();
    await expect(run.step()).rejects.toThrow('closed');
  });
});

it("gives Onsager's values at 512²", async () => {
  const cold = await ising({ size: 512, temperature: 2, sweeps: 2000, backend: 'cpu', seed: 4 });
  const hot = await ising({ size: 512, temperature: 3, sweeps: 2000, start: 'random', backend: 'cpu', seed: 4 });
  expect(Math.abs(cold.energy + 1.74556458)).toBeLessThan(0.001);
  expect(Math.abs(cold.magnetisation - 0.91131938)).toBeLessThan(0.001);
  expect(Math.abs(hot.energy + 0.81730959)).toBeLessThan(0.001);
  expect(cold.diagnostics.converged && hot.diagnostics.converged).toBe(true);
});

// Each width gives the strips that start their random streams at the same rows as the tiles do.
it.runIf(backends.includes('gpu')).each([
  [2, 1, 0],
  [66, 1, 0],
  [200, 1, 0.1],
  [578, 2, 0],
  [1090, 2, 0],
  [1092, 4, 0],
])('sweeps size %d in tiles as it does a half sweep at a time', async (size, strip, h) => {
  const device = await openBackend({ backend: 'gpu' });
  const shape = { width: size, height: size, periodic: true, counterBits: 1 };
  const [tiled, plain] = [2 ** 18, (64 * size) / strip].map((width) => new Spins({ ...device, width }, shape, 7));
  plain.tiles = undefined;
  expect([tiled.tiles.tiling.streamRows, plain.grid.lattice.strip]).toEqual([strip, strip]);
  const sweeps = sweepsAt(3, tiled.tiles.tiling.halo || 5);
  expect(await countsAfterEach(tiled, sweeps, h, 1)).toEqual(await countsAfterEach(plain, sweeps, h, 1));
  const [a, b] = await Promise.all([tiled, plain].map(({ grid, state }) => readBits(grid, state)));
  expect(Buffer.compare(a, b)).toBe(0);
  device.close();
});

it.each([256, 1024, 2048, 4096, 8192, 32768])('gives a large GPU enough short invocations at size %d', (size) => {
  const device = { kind: 'gpu', width: 2 ** 18, bufferWords: 2 ** 29, buffer: (words) => ({ words }) };
  const { grid, tiles } = new Spins(device, { width: size, height: size, periodic: true, counterBits: 1 }, 1);
  const invocations = grid.sublattices[0].groups * grid.lattice.lanes;
  expect(invocations).toBeGreaterThanOrEqual(Math.min(2 ** 17, size ** 2 / 64));
  expect(tiles !== undefined).toBe(size <= 2048);
});

it('gives the same figures with any threads, and on a GPU whose strips are as long', async () => {
  const options = { size: 1030, temperature: 2.3, sweeps: 6, burnIn: 0, start: 'random', seed: 5 };
  const { energy, magnetisation } = await ising({ ...options, backend: 'cpu', threads: 1 });
  const software = (await devices()).adapters[0]?.software;
  for (const backend of software ? backends : ['cpu'])
    expect(await ising({ ...options, backend, threads: 3 })).toMatchObject({ energy, magnetisation });
});

it('does not trust a run that is still drifting', async () => {
  const result = await ising({ size: 256, temperature: 2.269, start: 'random', burnIn: 0, sweeps: 100, seed: 6 });
  expect(result.diagnostics.converged).toBe(false);
  expect(result.diagnostics.effectiveSampleSize).toBeLessThan(8);
  expect(result.warnings[0]).toMatch('more sweeps');
});

it.each([
  [{ size: 5, temperature: 2 }, 'must be even'],
  [{ size: 1e6, temperature: 2 }, 'the size'],
  [{ size: 4, temperature: 0 }, 'above 0'],
  [{ size: 4 }, 'the temperature'],
  [{ temperature: 2 }, 'the size'],
  [{ size: 4, temperature: 2, burnin: 5 }, 'ising has no option "burnin"; did you mean "burnIn"?'],
  [{ size: 4, temperature: 2, sweeps: 0 }, 'sweeps'],
  [{ size: 4, temperature: 2, start: 'sideways' }, 'no start'],
])('refuses %j', async (options, message) => {
  await expect(ising(options)).rejects.toThrow(message);
});

it('refuses a misspelt option of a stepped lattice', async () => {
  await expect(openIsing({ size: 4, temperature: 2, feld: 1 })).rejects.toThrow('did you mean "field"?');
  const run = await openIsing({ size: 4, temperature: 2, backend: 'cpu' });
  await expect(run.set({ field: 1, temprature: 3 })).rejects.toThrow('did you mean "temperature"?');
  expect(run.parameters).toEqual({ temperature: 2, field: 0 });
  await run.close();
});
