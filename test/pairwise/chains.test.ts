import { describe, expect, test } from 'vitest';
import { RunningMoments } from '../../src/math/moments.ts';
import { energyOfSpins } from '../../src/model/spin-system.ts';
import { SpinChains } from '../../src/pairwise/chains.ts';
import { spinGraphOf } from '../../src/pairwise/graph.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { backends } from '../backends.ts';
import { expectWithinErrors } from '../error-bound.ts';
import { enumerateSpins, randomSystem } from './systems.ts';

const random = { seedLow: 1, seedHigh: 0, stream: 0 };

function comparison(values, truth) {
  const moments = new RunningMoments();
  for (const value of values) moments.add(value);
  return [moments.mean, truth, Math.sqrt(moments.sampleVariance / values.length)];
}

test('no edge joins two sites of one colour class', () => {
  const { classes, starts, neighbours } = spinGraphOf(randomSystem(1, 200, 900));
  const classOf = (site) => classes.findLastIndex((first) => first <= site);
  for (let site = 0; site < 200; site++) {
    expect([...neighbours.subarray(starts[site], starts[site + 1])].map(classOf)).not.toContain(classOf(site));
  }
});

describe.each(backends)('on the %s', (backend) => {
  function withChains(system, words, use) {
    const context = new RunContext({ backend, threads: 1 });
    return context.closeAfter(async () =>
      use(await SpinChains.open(await context.anyBackend(), spinGraphOf(system), { words, random })),
    );
  }

  test('each word samples at its own temperature', async () => {
    const system = randomSystem(2, 10, 25);
    const temperatures = [1.2, 4];
    await withChains(system, 64, async (chains) => {
      chains.setTemperatures((word) => temperatures[word >> 5]);
      chains.backend.run([...chains.start(), ...chains.sweeps(100)]);
      const { energies, spinSums } = await chains.readMeasures();
      const comparisons = temperatures.flatMap((temperature, i) => {
        const { energy, up } = enumerateSpins(system, temperature);
        const spinSum = up.reduce((sum, p) => sum + 2 * p - 1, 0);
        const own = (values) => values.subarray(1024 * i, 1024 * (i + 1));
        return [comparison(own(energies), energy), comparison(own(spinSums), spinSum)];
      });
      expectWithinErrors(comparisons);
      const spins = await chains.readSpins(77);
      const bySite = Array.from(chains.graph.placeOf, (place) => spins[place]);
      expect(energies[77]).toBeCloseTo(energyOfSpins(system, bySite), 4);
    });
  });

  test('a long ring has the energy of the Ising chain, however its sweeps are cut', async () => {
    const sites = 8200;
    const from = Uint32Array.from({ length: sites }, (_, site) => site);
    const to = from.map((site) => (site + 1) % sites);
    const system = {
      from,
      to,
      couplings: new Float64Array(sites).fill(0.4),
      fields: new Float64Array(sites),
      offset: 0,
    };
    const energiesAfter = (counts) =>
      withChains(system, 1, async (chains) => {
        chains.backend.run([
          ...chains.start(1, [new Int8Array(sites).fill(1)]),
          ...counts.flatMap((n) => chains.sweeps(n)),
        ]);
        return (await chains.readMeasures()).energies;
      });
    const energies = await energiesAfter([16]);
    expectWithinErrors([comparison(energies, -0.4 * Math.tanh(0.4) * sites)], { groups: energies.length });
    expect(await energiesAfter([5, 11])).toEqual(energies);
  });
});
