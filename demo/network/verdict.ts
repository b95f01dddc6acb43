/** What a query's result says about itself. */
import type { QueryResult } from '../../src/index.ts';
import { compact, duration, formatFromLog, formatNumber } from '../shell/numbers.ts';

export function figuresOf(
  result: QueryResult,
  place: string,
  evidenceName?: string,
): Record<string, string | undefined> {
  const { method, samples, seconds, logEvidence, diagnostics } = result;
  const { largestError, effectiveSampleSize, nestedRHat } = diagnostics;
  return {
    Method: method.replaceAll('-', ' '),
    'Ran on': place,
    Time: duration(seconds),
    Samples: samples > 0 ? compact(samples) : undefined,
    'Effective samples': effectiveSampleSize === undefined ? undefined : compact(effectiveSampleSize),
    'Nested R-hat': nestedRHat?.toFixed(4),
    'Largest error': largestError === undefined ? undefined : formatNumber(largestError, 2),
    ...(evidenceName && logEvidence !== null && { [evidenceName]: formatFromLog(logEvidence) }),
  };
}

export function warningsOf({ warnings, diagnostics }: QueryResult): readonly string[] {
  return diagnostics.converged ? warnings : ['This estimate did not pass its checks.', ...warnings];
}
