/** The exact solution of the infinite square lattice without a field. */
import { type IsingMeasures, PARAMETER_OPTIONS } from './ising-model.ts';
import { spontaneousMagnetisation } from './ising-theory.ts';

/** Each step doubles the digits, once the two means are of one size. */
const MEAN_STEPS = 16;

/** The complete elliptic integral of the first kind, from its complementary modulus, by the arithmetic-geometric mean. */
function ellipticK(complement: number): number {
  let [a, b] = [1, complement];
  for (let step = 0; step < MEAN_STEPS; step++) [a, b] = [(a + b) / 2, Math.sqrt(a * b)];
  return Math.PI / (2 * a);
}

/** The energy (Onsager 1944) and the spontaneous magnetisation (Yang 1952), for each spin. */
export function onsager(temperature: number): IsingMeasures {
  PARAMETER_OPTIONS.temperature(temperature as never, 'temperature');
  const tanh = Math.tanh(2 / temperature);
  const complement = 2 * tanh ** 2 - 1;
  const energy = -(1 + (2 / Math.PI) * complement * ellipticK(Math.abs(complement))) / tanh;
  return { energy, magnetisation: spontaneousMagnetisation(temperature) };
}
