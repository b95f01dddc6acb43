/** Whether two runs, with their own random numbers, gave the same answers. */

export interface Estimates {
  readonly values: readonly number[];
  readonly errors: readonly number[];
  /** Errors can be trusted only from a run that passed its diagnostics. */
  readonly converged: boolean;
}

export interface Agreement {
  /** The largest difference, in its own standard errors. */
  readonly gap: number;
  readonly verdict: 'agree' | 'differ' | 'unsure';
}

/** By chance, the largest of a thousand differences is about 3.5 errors; the errors are themselves estimates. */
const MAX_GAP = 5;

export function compare(a: Estimates, b: Estimates): Agreement {
  const gaps = a.values.map((value, i) =>
    value === b.values[i] ? 0 : Math.abs(value - b.values[i]) / Math.hypot(a.errors[i], b.errors[i]),
  );
  const gap = Math.max(...gaps);
  return { gap, verdict: !a.converged || !b.converged ? 'unsure' : gap <= MAX_GAP ? 'agree' : 'differ' };
}
