/**
 * Tables that cannot underflow. Each is scaled to a largest entry of 1 and knows its smallest positive entry, so a
 * product that might leave the range of float64 is seen beforehand, and is then done in logarithms.
 */
import { type IndexMap, maxSum, type Operand, sumExponential, sumProduct } from './loops.ts';

export interface Potential {
  readonly values: Float64Array;
  /** The log of the smallest positive entry. At or below `MIN_LOG`, `values` holds logarithms. */
  readonly floor: number;
  /** The log of what the table was divided by; −∞ for a table of zeros. */
  readonly logScale: number;
}

export interface Input {
  readonly potential: Potential;
  readonly map: IndexMap;
}

/** Leaves room below e^709 for the reciprocal of a product, summed over a clique. */
const MIN_LOG = -650;

function logarithms(values: Float64Array): Float64Array {
  const logs = new Float64Array(values.length);
  for (let i = 0; i < logs.length; i++) logs[i] = Math.log(values[i]);
  return logs;
}

/** Takes over `logs`. */
export function potentialOfLogs(logs: Float64Array): Potential {
  let most = -Infinity;
  let least = Infinity;
  for (let i = 0; i < logs.length; i++) {
    if (logs[i] > most) most = logs[i];
    if (logs[i] < least && logs[i] > -Infinity) least = logs[i];
  }
  if (most === -Infinity) return { values: logs.fill(0), floor: 0, logScale: most };
  const floor = least - most;
  for (let i = 0; i < logs.length; i++) logs[i] = floor > MIN_LOG ? Math.exp(logs[i] - most) : logs[i] - most;
  return { values: logs, floor, logScale: most };
}

/** Takes over `values`, unless their largest is 1 already. */
export function potentialOf(values: Float64Array): Potential {
  let most = 0;
  let least = Infinity;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value > most) most = value;
    if (value < least && value > 0) least = value;
  }
  if (most === 0) return { values, floor: 0, logScale: -Infinity };
  const floor = Math.log(least / most);
  if (floor <= MIN_LOG) return potentialOfLogs(logarithms(values));
  if (most !== 1) for (let i = 0; i < values.length; i++) values[i] /= most;
  return { values, floor, logScale: Math.log(most) };
}

export function holdsLogs({ floor }: Potential): boolean {
  return floor <= MIN_LOG;
}

export function logsOf(potential: Potential): Float64Array {
  return holdsLogs(potential) ? potential.values : logarithms(potential.values);
}

/** Whether every positive product of the inputs is a normal number. */
export function multipliesSafely(inputs: readonly Input[]): boolean {
  let floor = 0;
  for (const { potential } of inputs) floor += potential.floor;
  // The margin keeps the scaled sums of such products out of logarithms too.
  return floor > MIN_LOG + 30;
}

export function plainOperands(inputs: readonly Input[]): Operand[] {
  return inputs.map(({ potential, map }) => ({ values: potential.values, map }));
}

export function logOperands(inputs: readonly Input[]): Operand[] {
  return inputs.map(({ potential, map }) => ({ values: logsOf(potential), map }));
}

/** The product of the inputs, without their scales, summed into a table of `size` entries. */
export function sumOut(inputs: readonly Input[], map: IndexMap, size: number): Potential {
  const values = new Float64Array(size);
  if (multipliesSafely(inputs)) {
    sumProduct(plainOperands(inputs), [{ values, map }]);
    return potentialOf(values);
  }
  const operands = logOperands(inputs);
  const shifts = maxSum(operands, map, size).map((peak) => (peak > -Infinity ? -peak : 0));
  sumExponential([...operands, { values: shifts, map }], [{ values, map }]);
  return potentialOfLogs(values.map((sum, i) => Math.log(sum) - shifts[i]));
}
