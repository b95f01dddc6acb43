/** Whether two runs, with their own random numbers, gave the same answers. */

export interface Estimates {
  readonly values: readonly number[];
  readonly errors: readonly number[];
  /** Errors can be trusted only from a run that passed its diagnostics. */
  readonly converged: boolean;
}

/** The answer of a job that has no standard errors. */
export interface Quality {
  readonly quality: number;
  /** How far two good answers may be apart. */
  readonly tolerance: number;
  readonly unit: string;
}

export type Answer = Estimates | Quality;

export interface Agreement {
  /** The largest difference. */
  readonly gap: number;
  readonly unit: string;
  readonly verdict: 'agree' | 'differ' | 'unsure';
}

/** By chance, the largest of a thousand differences is about 3.5 errors; the errors are themselves estimates. */
const MAX_GAP = 5;

function compareEstimates(a: Estimates, b: Estimates): Agreement {
  const gaps = a.values.map((value, i) =>
    value === b.values[i] ? 0 : Math.abs(value - b.values[i]) / Math.hypot(a.errors[i], b.errors[i]),
  );
  const gap = Math.max(...gaps);
  return { gap, unit: 'σ', verdict: !a.converged || !b.converged ? 'unsure' : gap <= MAX_GAP ? 'agree' : 'differ' };
}

/** Both answers are of one workload. */
export function compare(a: Answer, b: Answer): Agreement {
  if ('values' in a) return compareEstimates(a, b as Estimates);
  const gap = Math.abs(a.quality - (b as Quality).quality);
  return { gap, unit: a.unit, verdict: gap <= a.tolerance ? 'agree' : 'differ' };
}
