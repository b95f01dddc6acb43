import type { Readings } from './series.ts';
import type { Sheet } from './sheet.ts';

export interface SeriesDiagnostics {
  /** False when the particles degenerated or missed the tolerance. The warnings say where. */
  readonly converged: boolean;
  /** Of particles: the largest standard error at any step; for a mean, in posterior deviations. */
  readonly largestError?: number;
  /** Of particles: the smallest at any step. */
  readonly effectiveSampleSize?: number;
  /** Of particles: the independent groups whose spread gives the errors. */
  readonly groups?: number;
}

/** What an engine knows of its run so far. */
export interface Account {
  /** The number of particles; 0 from an exact method. */
  readonly samples: number;
  readonly backend: 'gpu' | 'cpu';
  readonly adapter: string | null;
  /** The natural log of the probability or density of the readings; null from an exact `decode`. */
  readonly logEvidence: number | null;
  readonly logEvidenceError: number | null;
  readonly diagnostics: SeriesDiagnostics;
  readonly warnings: readonly string[];
}

export interface Task {
  readonly kind: 'filter' | 'smooth' | 'decode';
  readonly targets: readonly number[];
  /** Of the series; infinite for a stream. */
  readonly length: number;
}

/** Told of the steps just taken. It lets signals and timers through, and throws if the run is cancelled. */
export type Pace = (steps: number) => Promise<void>;

/** One method, set up for one model and its targets. It serves one of the three tasks, once. */
export interface Engine {
  /** Takes the next steps of the series, and writes their estimates if there is a sheet. */
  filter(readings: Readings, sheet?: Sheet): Promise<void>;
  smooth(readings: Readings, sheet: Sheet): Promise<void>;
  /** For each target, a state's index or a number at each step. */
  decode(readings: Readings): Promise<Float64Array[]>;
  account(): Account;
}

export function exactAccount(logEvidence: number | null): Account {
  const logEvidenceError = logEvidence === null ? null : 0;
  const place = { samples: 0, backend: 'cpu', adapter: null } as const;
  return { ...place, logEvidence, logEvidenceError, diagnostics: { converged: true }, warnings: [] };
}
