/** Takes a grid through a schedule, as a job of the run's context. The size of the batches changes no result. */
import type { Backend } from '../backends/backend.ts';
import type { RunContext } from '../runtime/context.ts';
import type { JobProgress } from '../runtime/options.ts';
import type { Checkerboard } from './lattice.ts';
import { MAX_SWEEPS, type SweepSchedule, type SweepSettings } from './schedule.ts';

export const MAX_BATCH_SWEEPS = 256;
/** About how many nanoseconds a sweep takes a CPU core: to dispatch, and for each word of the grid. */
const DISPATCH_COST = 2e4;
const WORD_COST = 10;
/** Threads wait for each other after every half-sweep, which costs a grid of fewer words more than they save. */
const MIN_THREADED_WORDS = 2 ** 15;

export interface SweepProgress extends JobProgress {
  readonly sweeps: number;
}

export type LatticeContext = RunContext<SweepProgress>;

/** Opens a backend for a grid of so many words. */
export function openForGrid(context: LatticeContext, words: number, coreSeconds = Infinity): Promise<Backend> {
  return context.openBackend(coreSeconds, words < MIN_THREADED_WORDS ? 1 : undefined);
}

export interface ScheduledSweep extends SweepSettings {
  /** Counts every sweep of the run, and selects its random stream. */
  readonly index: number;
  /** How many sweeps were averaged before this one. */
  readonly averaged: number;
}

export interface SweptModel {
  readonly grid: Checkerboard;
  /** The most sweeps that its averages can hold, if that is fewer than MAX_SWEEPS. */
  readonly maxAveraged?: number;
  /** Runs sweeps on the device. Those that descend write to the grid's `lastChange`. */
  sweep(sweeps: readonly ScheduledSweep[]): Promise<unknown>;
}

function descends({ temperature, relaxation }: SweepSettings): boolean {
  return temperature === 0 && relaxation === undefined;
}

export class Stepper {
  sweeps = 0;
  averaged = 0;
  private position = 0;
  private atLocalMinimum = false;

  constructor(
    private readonly context: LatticeContext,
    private readonly model: SweptModel,
    private schedule: SweepSchedule,
  ) {}

  /** Starts another schedule, and new averages, from the present state. */
  setSchedule(schedule: SweepSchedule): void {
    this.schedule = schedule;
    this.position = 0;
    this.averaged = 0;
    this.atLocalMinimum = false;
  }

  get done(): boolean {
    return this.atLocalMinimum || (this.position >= this.schedule.sweeps && !descends(this.nextSweep));
  }

  get fraction(): number {
    // The length of a descent is not known in advance, so the fraction stays below 1 until the end.
    return this.done ? 1 : this.position / (Math.max(this.position, this.schedule.sweeps) + 4);
  }

  get nextSweep(): SweepSettings {
    return this.schedule.at(this.position);
  }

  /** Runs so many sweeps, or fewer if descent stops. */
  step(sweeps: number): Promise<void> {
    const end = this.position + sweeps;
    return this.run(() => (this.atLocalMinimum ? 0 : end - this.position));
  }

  /** Runs until `done`, and reports progress. */
  finish(): Promise<void> {
    const sweepsLeft = (): number => {
      if (this.done) return 0;
      const planned = this.schedule.sweeps - this.position;
      // A descent is expected to last half as long again as it has so far, so few sweeps are wasted after its end.
      return planned > 0 ? planned : Math.max(2, -planned >> 1);
    };
    return this.run(sweepsLeft, () => ({ fraction: this.fraction, sweeps: this.sweeps }));
  }

  private run(sweepsLeft: () => number, progress?: () => SweepProgress): Promise<void> {
    const { width, height, sitesPerWord } = this.model.grid.lattice;
    return this.context.run({
      cost: DISPATCH_COST + (WORD_COST * width * height) / sitesPerWord,
      get done() {
        return sweepsLeft() === 0;
      },
      advance: (wanted) => this.runBatch(Math.min(wanted, sweepsLeft(), MAX_BATCH_SWEEPS)),
      progress,
    });
  }

  private async runBatch(length: number): Promise<number> {
    const { grid, maxAveraged = MAX_SWEEPS } = this.model;
    const sweeps = Array.from({ length }, (): ScheduledSweep => {
      const settings = this.schedule.at(this.position++);
      const average = settings.average && this.averaged < maxAveraged;
      return { ...settings, average, index: this.sweeps++, averaged: average ? this.averaged++ : this.averaged };
    });
    await this.model.sweep(sweeps);
    const firstDescent = sweeps.find(descends);
    if (firstDescent) {
      const firstIdle = Math.max(firstDescent.index, ...new Uint32Array(await grid.backend.read(grid.lastChange)));
      this.atLocalMinimum = firstIdle < this.sweeps;
      // The sweeps after the first that changed nothing are not counted, since their number depends on the batch.
      if (this.atLocalMinimum) this.sweeps = firstIdle + 1;
    }
    return length;
  }
}
