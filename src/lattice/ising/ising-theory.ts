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

/**
 * How many sweeps are worth one independent sample of the absolute magnetisation, within a factor of about two. The
 * correlation length is limited by the size, by the distance from the critical point, and by the field. The powers are
 * those of theory, and the factors come from long runs.
 */
export function sweepsPerSample(size: number, { temperature, field }: IsingParameters): number {
  // Onsager's surface tension. Above the critical temperature it is minus the inverse of the correlation length.
  const tension = 2 / temperature + Math.log(Math.tanh(1 / temperature));
  const thermalLength = (tension > 0 ? 1.6 : 3) / Math.abs(tension);
  const magneticLength = 1.2 * Math.abs(field / temperature) ** (-8 / 15);
  return Math.max(1, 0.16 * Math.min(size, thermalLength, magneticLength) ** DYNAMIC_EXPONENT);
}
