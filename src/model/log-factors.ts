/** Factors whose entries differ by more than float64 can hold. They keep their logs beside their values. */
import { largest } from '../math/log-space.ts';
import type { Factor } from './types.ts';

/** exp of this is still a normal float64. */
const MIN_LOG_VALUE = -700;

export function logEntriesOf({ values, logs }: Factor): Float64Array {
  return logs ?? values.map(Math.log);
}

/** @param logs none may be above 0 */
export function factorOfLogs(scope: readonly number[], logs: Float64Array): Factor {
  const values = logs.map((log) => (log === -Infinity ? 0 : Math.exp(Math.max(log, MIN_LOG_VALUE))));
  return logs.some((log) => log < MIN_LOG_VALUE && log > -Infinity) ? { scope, values, logs } : { scope, values };
}

/** The factor divided by its largest entry, and the log of that entry. If that is −∞, the factor is of no use. */
export function scaledFactor({ scope, values, logs }: Factor): { factor: Factor; logScale: number } {
  const max = largest(logs ?? values);
  if (!logs) return { factor: { scope, values: values.map((value) => value / max) }, logScale: Math.log(max) };
  const shifted = logs.map((log) => log - max);
  return { factor: factorOfLogs(scope, shifted), logScale: max };
}
