/** What the exact methods and the particles have in common: the task that they are given, and what they answer. */
import { NoAnswerError } from '../model/errors.ts';
import type { DynamicNetwork } from '../model/types.ts';
import type { RunContext } from '../runtime/context.ts';
import type { SeriesProgress } from './options.ts';
import type { Readings } from './readings.ts';
import type { SeriesSummary } from './results.ts';
import type { Sheet } from './sheet.ts';

export interface SeriesTask {
  readonly kind: 'filter' | 'smooth' | 'decode';
  readonly model: DynamicNetwork;
  readonly targets: readonly number[];
  /** The steps of the series; infinite for a stream. */
  readonly length: number;
}

/** What an engine knows of its run so far. */
export type EngineSummary = Pick<
  SeriesSummary,
  'samples' | 'logEvidence' | 'logEvidenceError' | 'diagnostics' | 'warnings'
>;

/** What a run of particles is given. */
export interface ParticleAttempt {
  /** By default, a number that suits the model. */
  readonly samples?: number;
  /** How hard it looks for rare states: an index into `BREADTHS`. */
  readonly breadth: number;
}

/** No particle fits a reading, but those of a broader search may. */
export class ParticlesLostError extends NoAnswerError {
  constructor(
    message: string,
    readonly next: ParticleAttempt,
  ) {
    super(message);
  }
}

/** The run that may succeed where one has failed with this error. Any other error is thrown on. */
export function attemptAfter(error: unknown): ParticleAttempt {
  if (error instanceof ParticlesLostError) return error.next;
  throw error;
}

/** One method, set up for one task, which it does once. */
export interface SeriesEngine {
  /** Takes the next steps of the series, and writes their estimates if there is a sheet. */
  filter(readings: Readings, sheet?: Sheet): Promise<void>;
  smooth(readings: Readings, sheet: Sheet): Promise<void>;
  /** For each target, a state's index or a number at each step. */
  decode(readings: Readings): Promise<Float64Array[]>;
  summary(): EngineSummary;
  /**
   * From particles: a run that may converge where this one has not.
   * @param affordable how many times this run's seconds are left
   */
  nextAttempt?(affordable: number): ParticleAttempt | undefined;
}

/** Counts an engine's steps for `onProgress`. A task that goes forwards and then backwards counts half a step each way. */
export class StepCounter {
  private steps = 0;

  /** @param isRerun whether an earlier answer exists, so that this run can be given up at the time limit */
  constructor(
    readonly context: RunContext<SeriesProgress>,
    private readonly length: number,
    private readonly isRerun: boolean,
  ) {}

  /** Notes the steps just taken, and pauses. Throws if the run should end. */
  async add(steps: number): Promise<void> {
    const { context } = this;
    this.steps += steps;
    if (context.pauseIsDue) context.report({ fraction: this.steps / this.length, steps: Math.floor(this.steps) });
    await context.pause();
    if (this.isRerun && context.secondsLeft < 0) throw new NoAnswerError('the time limit has passed');
  }
}
