/** Spin systems for tests, and their exact answers by enumeration. */
import { seededRandom } from '../../src/math/random.ts';
import { edgeList } from '../../src/model/spec/edge-list.ts';
import { energyOfSpins } from '../../src/model/spin-system.ts';

export function randomSystem(seed, sites, edges, strength = 1) {
  const random = seededRandom(seed);
  const from = Uint32Array.from({ length: edges }, () => random() * sites);
  const to = from.map((site) => (site + 1 + random() * (sites - 1)) % sites);
  const draws = (length, size) => Float64Array.from({ length }, () => size * (2 * random() - 1));
  return { from, to, couplings: draws(edges, strength), fields: draws(sites, strength / 2), offset: 3 };
}

export function enumerateSpins(system, temperature = 1) {
  const sites = system.fields.length;
  const up = new Array(sites).fill(0);
  let [z, energy, lowest] = [0, 0, Infinity];
  for (let state = 0; state < 2 ** sites; state++) {
    const spins = up.map((_, site) => ((state >> site) & 1 ? 1 : -1));
    const own = energyOfSpins(system, spins);
    const weight = Math.exp(-own / temperature);
    [z, energy, lowest] = [z + weight, energy + weight * own, Math.min(lowest, own)];
    for (const [site, spin] of spins.entries()) if (spin > 0) up[site] += weight;
  }
  return { logZ: Math.log(z), energy: energy / z, up: up.map((weight) => weight / z), lowest };
}

/** The same system as a model, less its offset. */
export function isingModelOf({ from, to, couplings, fields }) {
  const sites = [...fields.keys()];
  const edges = { from: [...from, ...sites], to: [...to, ...sites], weights: [...couplings, ...fields] };
  return edgeList({ format: 'ising', vertices: sites.length, ...edges });
}
