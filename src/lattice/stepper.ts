/** Takes a grid through a schedule, as a job of the run's context. The size of the batches changes no result. */
import type { Backend } from '../backends/backend.ts';
import type { JobShape } from '../backends/choice.ts';
import type { TimedBackend } from '../backends/timing.ts';
import type { RunContext } from '../runtime/context.ts';
import type { JobProgress } from '../runtime/options.ts';
import type { Checkerboard, GridShape } from './lattice.ts';
import { MAX_SWEEPS, type SweepSchedule, type SweepSettings } from './schedule.ts';

/** A batch is a list on the host. Only a GPU needs long ones, to last for as long as its driver takes to report back. */
const MAX_BATCH_SWEEPS = { cpu: 256, gpu: 2 ** 16 };
/** A descent is checked for its end no more often than this. A GPU makes many sweeps in the time of one check. */
const MIN_DESCENT_SWEEPS = { cpu: 2, gpu: 16 };
/** About how many nanoseconds a sweep takes a CPU core: to dispatch, and for each word of the grid. */
const DISPATCH_COST = 2e4;
export const WORD_COST = 10;
/** A driver that takes this long to report finished work holds back an animation. */
const SLOW_REPORT_SECONDS = 0.02;
/** How much work `step` may leave to such a driver, in nanoseconds of one core. Even a weak GPU is faster than that. */
const MAX_QUEUED_COST = 3e8;
/** Threads wait for each other after every half-sweep, which costs a grid of fewer words more than they save. */
const MIN_THREADED_WORDS = 2 ** 15;

export interface SweepProgress extends JobProgress {
  readonly sweeps: number;
}

export type LatticeContext = RunContext<SweepProgress>;

/** The most threads that speed up a grid of so many words, if there is a limit. */
export function gridThreads(words: number): number | undefined {
  return words < MIN_THREADED_WORDS ? 1 : undefined;
}

/** Opens a backend for a grid of so many words. A run that is stepped has no end, and leaves out `coreSeconds`. */
export function openForGrid(
  context: LatticeContext,
  words: number,
  coreSeconds = Infinity,
  shape?: JobShape,
): Promise<Backend> {
  return context.openBackend(coreSeconds, { threads: gridThreads(words), ...shape });
}

/** About how many nanoseconds a sweep of one channel takes a CPU core. */
export function sweepCost({ width, height, sitesPerWord }: GridShape): number {
  return DISPATCH_COST + (WORD_COST * width * height) / sitesPerWord;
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
  /** Submits sweeps to the grid. Those that descend write to the grid's `lastChange`. */
  sweep(sweeps: readonly ScheduledSweep[]): unknown;
}

function descends({ temperature, relaxation }: SweepSettings): boolean {
  return temperature === 0 && relaxation === undefined;
}

export class Stepper {
  sweeps = 0;
  averaged = 0;
  private position = 0;
  private atLocalMinimum = false;
  /** The sweeps of calls of `step` that have returned, but which the device has not reported yet. */
  private queued = 0;
  /** The batch that the device may still be working on. */
  private underWay?: { readonly length: number; readonly finished: Promise<unknown> };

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

  /**
   * Runs so many sweeps, or fewer if descent stops. A driver that is slow to report would allow only a few calls a
   * second, so there a short call returns once its sweeps are queued.
   */
  async step(sweeps: number): Promise<void> {
    const { grid } = this.model;
    const { latency = 0 } = grid.backend as TimedBackend;
    const end = this.position + sweeps;
    const isShort = (this.queued + sweeps) * sweepCost(grid.lattice) <= MAX_QUEUED_COST;
    if (latency < SLOW_REPORT_SECONDS || !isShort || sweeps === 0 || descends(this.schedule.at(end - 1))) {
      return this.run(() => (this.atLocalMinimum ? 0 : end - this.position));
    }
    await this.context.pause();
    await this.submit(sweeps);
    this.queued += sweeps;
    grid.track(
      grid.finished.then(() => {
        this.queued -= sweeps;
      }),
    );
  }

  /** Runs until `done`, and reports progress. */
  finish(): Promise<void> {
    const sweepsLeft = (): number => {
      if (this.done) return 0;
      const planned = this.schedule.sweeps - this.position;
      // A descent is expected to last half as long again as it has so far, so few sweeps are wasted after its end.
      return planned > 0 ? planned : Math.max(MIN_DESCENT_SWEEPS[this.model.grid.backend.kind], -planned >> 1);
    };
    return this.run(sweepsLeft, () => ({ fraction: this.fraction, sweeps: this.sweeps }));
  }

  private run(sweepsLeft: () => number, progress?: () => SweepProgress): Promise<void> {
    const { lattice, backend } = this.model.grid;
    const pipelined = backend.kind === 'gpu';
    // A call that was aborted may have left a batch, which would spoil the measured rate.
    this.underWay = undefined;
    return this.context.run({
      cost: sweepCost(lattice),
      pipelined,
      get done() {
        return sweepsLeft() === 0;
      },
      advance: (wanted) => {
        const left = sweepsLeft();
        const length = Math.min(wanted, left, MAX_BATCH_SWEEPS[backend.kind]);
        return this.runBatch(length, pipelined && length < left);
      },
      progress,
    });
  }

  /**
   * Submits a batch, and returns how many sweeps have been completed meanwhile.
   * @param mayOverlap whether to wait only for the batch before, so that the device is busy while the next is prepared
   */
  private async runBatch(length: number, mayOverlap: boolean): Promise<number> {
    const { grid } = this.model;
    const sweeps = await this.submit(length);
    const previous = this.underWay;
    const firstDescent = sweeps.find(descends);
    if (mayOverlap && !firstDescent) {
      this.underWay = { length, finished: grid.finished };
      await previous?.finished;
      return previous?.length ?? 0;
    }
    this.underWay = undefined;
    await Promise.all([grid.finished, firstDescent && this.checkDescent(firstDescent)]);
    return length + (previous?.length ?? 0);
  }

  private async submit(length: number): Promise<ScheduledSweep[]> {
    const { maxAveraged = MAX_SWEEPS } = this.model;
    const sweeps = Array.from({ length }, (): ScheduledSweep => {
      const { temperature, relaxation, average: wanted } = this.schedule.at(this.position++);
      const average = wanted && this.averaged < maxAveraged;
      const averaged = average ? this.averaged++ : this.averaged;
      return { temperature, relaxation, average, index: this.sweeps++, averaged };
    });
    await this.model.sweep(sweeps);
    return sweeps;
  }

  private async checkDescent(firstDescent: ScheduledSweep): Promise<void> {
    const { backend, lastChange } = this.model.grid;
    const firstIdle = Math.max(firstDescent.index, ...new Uint32Array(await backend.read(lastChange)));
    this.atLocalMinimum = firstIdle < this.sweeps;
    // The sweeps after the first that changed nothing are not counted, since their number depends on the batch.
    if (this.atLocalMinimum) this.sweeps = firstIdle + 1;
  }
}
