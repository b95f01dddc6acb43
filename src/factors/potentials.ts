/**
 * Tables that cannot underflow. Each is scaled to a largest entry of 1 and knows its smallest positive entry, so a
 * product that might leave the range of float64 is seen beforehand, and is then done in logarithms.
 */
import type { Factor } from '../model/types.ts';
import { type IndexMap, maxSum, type Operand, sumExponential, sumProduct } from './loops.ts';

export interface Potential {
  readonly values: Float64Array;
  /** The log of the smallest positive entry. At or below `MIN_LOG`, `values` holds logarithms. */
  readonly logMin: number;
  /** The log of what the table was divided by; −∞ for a table of zeros. */
  readonly logScale: number;
}

export interface PotentialOperand {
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

/** Overwrites `logs`, and keeps it as the potential's values. */
export function potentialOfLogs(logs: Float64Array): Potential {
  let max = -Infinity;
  let min = Infinity;
  for (let i = 0; i < logs.length; i++) {
    if (logs[i] > max) max = logs[i];
    if (logs[i] < min && logs[i] > -Infinity) min = logs[i];
  }
  if (max === -Infinity) return { values: logs.fill(0), logMin: 0, logScale: max };
  const logMin = min - max;
  for (let i = 0; i < logs.length; i++) logs[i] = logMin > MIN_LOG ? Math.exp(logs[i] - max) : logs[i] - max;
  return { values: logs, logMin, logScale: max };
}

/** Scales `values` in place, which changes nothing if their largest is 1 already. */
export function potentialOf(values: Float64Array): Potential {
  let max = 0;
  let min = Infinity;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value > max) max = value;
    if (value < min && value > 0) min = value;
  }
  if (max === 0) return { values, logMin: 0, logScale: -Infinity };
  const logMin = Math.log(min / max);
  if (logMin <= MIN_LOG) return potentialOfLogs(logarithms(values));
  if (max !== 1) for (let i = 0; i < values.length; i++) values[i] /= max;
  return { values, logMin, logScale: Math.log(max) };
}

/** Scales the factor's values in place. */
export function potentialOfFactor({ values, logs }: Factor): Potential {
  return logs ? potentialOfLogs(logs.slice()) : potentialOf(values);
}

export function holdsLogs({ logMin }: Potential): boolean {
  return logMin <= MIN_LOG;
}

export function logsOf(potential: Potential): Float64Array {
  return holdsLogs(potential) ? potential.values : logarithms(potential.values);
}

/** Whether no positive product of the inputs can underflow. */
export function multipliesSafely(inputs: readonly { readonly potential: Potential }[]): boolean {
  let logMin = 0;
  for (const { potential } of inputs) logMin += potential.logMin;
  // The margin lets the sums of such products be scaled without needing logarithms either.
  return logMin > MIN_LOG + 30;
}

export function plainOperands(inputs: readonly PotentialOperand[]): Operand[] {
  return inputs.map(({ potential, map }) => ({ values: potential.values, map }));
}

export function logOperands(inputs: readonly PotentialOperand[]): Operand[] {
  return inputs.map(({ potential, map }) => ({ values: logsOf(potential), map }));
}

/** The product of the inputs, without their scales, summed into a table of `size` entries. */
export function sumOut(inputs: readonly PotentialOperand[], map: IndexMap, size: number): Potential {
  const values = new Float64Array(size);
  if (multipliesSafely(inputs)) {
    sumProduct(plainOperands(inputs), [{ values, map }]);
    return potentialOf(values);
  }
  const operands = logOperands(inputs);
  const shifts = maxSum(operands, map, size).map((max) => (max > -Infinity ? -max : 0));
  sumExponential([...operands, { values: shifts, map }], [{ values, map }]);
  return potentialOfLogs(values.map((sum, i) => Math.log(sum) - shifts[i]));
}
