/** What is known in advance about the lattices, above all the square one. It checks a run, and is never reported. */
import type { IsingParameters } from './ising-model.ts';

/** Onsager 1944, and Ferrenberg, Xu and Landau 2018. */
export const CRITICAL_TEMPERATURES = { square: 2 / Math.asinh(1), cubic: 4.511523 };

/** The correlation time of single-spin updates grows as this power of the correlation length. */
const DYNAMIC_EXPONENT = 2.17;

/** That of the infinite lattice (Yang 1952). A field only raises it, and a finite lattice has about as much or more. */
export function spontaneousMagnetisation(temperature: number): number {
  return Math.max(0, 1 - Math.sinh(2 / temperature) ** -4) ** (1 / 8);
}

/** Onsager's. Above the critical temperature it is minus the inverse of the correlation length. */
function surfaceTension(temperature: number): number {
  return 2 / temperature + Math.log(Math.tanh(1 / temperature));
}

function magneticLength({ temperature, field }: IsingParameters): number {
  return 1.2 * Math.abs(field / temperature) ** (-8 / 15);
}

/**
 * Whether the lattice is mostly ordered, but now and then loses much of its magnetisation. A domain that spans it has a
 * probability of about exp(−2 · size · tension), and such rare states make much of the susceptibility.
 */
export function hasRareDomains(size: number, parameters: IsingParameters): boolean {
  const barrier = size * surfaceTension(parameters.temperature);
  return barrier > -1 && barrier < 8 && magneticLength(parameters) > size / 5;
}

/**
 * How many sweeps are worth one independent sample of the absolute magnetisation, within a factor of about two. The
 * correlation length is limited by the size, by the distance from the critical point, and by the field. The powers are
 * those of theory, and the factors come from long runs.
 */
export function sweepsPerSample(size: number, parameters: IsingParameters): number {
  const tension = surfaceTension(parameters.temperature);
  const thermalLength = (tension > 0 ? 1.6 : 3) / Math.abs(tension);
  return Math.max(1, 0.16 * Math.min(size, thermalLength, magneticLength(parameters)) ** DYNAMIC_EXPONENT);
}

/** Reversed spins, as a share of the lattice, and how long they last, as a share of the run. */
export interface Droplet {
  readonly area: number;
  readonly lifetime: number;
}

/**
 * The largest droplet of the other phase that a run of so many sweeps can expect to see once. One of A spins has a
 * probability of about exp(−3.6 · tension · √A), or less in a field, and lasts about 0.3 A sweeps.
 */
export function rarestDroplet(size: number, { temperature, field }: IsingParameters, sweeps: number): Droplet {
  const tension = surfaceTension(temperature);
  if (!(tension > 0)) return { area: 0, lifetime: 0 };
  const logChances = (spins: number): number => Math.log((sweeps * size ** 2) / (0.3 * spins ** 2));
  const cost = (spins: number): number =>
    3.6 * tension * Math.sqrt(spins) + (2 * Math.abs(field) * spins) / temperature;
  let spins = size ** 2 / 2;
  while (spins > 1 && cost(spins) > logChances(spins)) spins *= 0.95;
  return { area: spins / size ** 2, lifetime: Math.min(1, (0.3 * spins) / sweeps) };
}
