/** What a query's result says about itself. */
import type { QueryResult } from '../../src/index.ts';
import { compact, duration, significant } from '../shell/numbers.ts';

/** The probability can be far below what a number holds. */
function fromLog(log: number): string {
  if (Math.abs(log) < 600) return significant(Math.exp(log));
  const power = Math.floor(log / Math.LN10);
  return `${significant(Math.exp(log - power * Math.LN10), 3)}e${power}`;
}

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
    'Largest error': largestError === undefined ? undefined : significant(largestError, 2),
    ...(evidenceName && logEvidence !== null && { [evidenceName]: fromLog(logEvidence) }),
  };
}

export function warningsOf({ warnings, diagnostics }: QueryResult): string[] {
  const sentences = warnings.map(
    (words) => `${words.replace(/^(the|a|an|no|only)\b/, (word) => word[0].toUpperCase() + word.slice(1))}.`,
  );
  return diagnostics.converged ? sentences : ['This estimate did not pass its checks.', ...sentences];
}
