/** Evidence as the address and the page hold it: for each variable's name, a state, a number or an interval `4..6`. */
import type { Evidence, Observation, Variable } from '../../src/index.ts';

export type Findings = Map<string, string>;

/** In the view's state, a finding has the name of its variable after this. */
export const FINDING = 'e.';

/** What is neither a number nor an interval goes on as text, for the engine to refuse in its own words. */
function measurement(text: string): Observation {
  const ends = text.split('..').map((end) => (end.trim() === '' ? undefined : Number(end)));
  if (ends.length !== 2 || ends.some(Number.isNaN)) return text;
  return { low: ends[0], high: ends[1] };
}

export function evidenceOf(findings: Findings, variables: readonly Variable[]): Evidence {
  const continuous = new Set(variables.filter(({ states }) => states.length === 0).map(({ name }) => name));
  return Object.fromEntries(
    [...findings].map(([name, text]) => [name, continuous.has(name) ? measurement(text) : text]),
  );
}

export function describeFinding(name: string, text: string, variable?: Variable): string {
  const ends = text.split('..').map((end) => end.trim());
  if (variable?.states.length !== 0 || ends.length !== 2) return `${name} = ${text}`;
  const [low, high] = ends;
  return low && high ? `${low} < ${name} < ${high}` : low ? `${name} > ${low}` : `${name} < ${high || '∞'}`;
}
