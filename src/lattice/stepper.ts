import type { Backend, DeviceBuffer } from '../backends/backend.ts';

export const GRID_METHODS = ['gibbs', 'anneal', 'icm'] as const;
export type GridMethod = (typeof GRID_METHODS)[number];
export const MAX_SWEEPS = 1e7;

/** What one sweep does. At a temperature of 0 every site takes its best value. */
export interface Move {
  readonly temperature: number;
  readonly average?: boolean;
  /** Relaxes real-valued levels instead, this far (0 to 1) from the smoothed energy towards the true one. */
  readonly relax?: number;
}

export interface Schedule {
  /** The planned sweeps. The moves go on beyond them, and if those descend, the run lasts until nothing changes. */
  readonly sweeps: number;
  move(position: number): Move;
}

export interface Sweep extends Move {
  /** Counts every sweep of the run, and so names its random numbers. */
  readonly index: number;
  /** How many sweeps were averaged before this one. */
  readonly averaged: number;
}

/** Runs sweeps on the device. Descent writes to `lastChange`, as changes.wgsl describes. */
export type Sweeper = (sweeps: readonly Sweep[], lastChange: DeviceBuffer) => Promise<void>;

export interface Progress {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: { readonly fraction: number; readonly sweeps: number }) => void;
}

export const LARGEST_BATCH = 256;
const BATCH_MS = 30;

export const DESCENT: Schedule = { sweeps: 0, move: () => ({ temperature: 0 }) };

/** Cools by a constant factor a sweep, then descends. */
export function cooling(sweeps: number, hot: number, cold: number): Schedule {
  const at = (position: number): number => hot * (cold / hot) ** (position / Math.max(1, sweeps - 1));
  return { sweeps, move: (position) => ({ temperature: position < sweeps ? at(position) : 0 }) };
}

/** Holds a temperature, and averages all but the first fifth of the sweeps. */
export function sampling(sweeps: number, temperature: number): Schedule {
  return {
    sweeps,
    move: (position) => ({ temperature, average: temperature > 0 && position >= Math.floor(sweeps / 5) }),
  };
}

/** The default number of sweeps: a small grid can afford more than it needs. */
export function affordable(updates: number, sites: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, Math.floor(updates / sites)));
}

function descends(move: Move): boolean {
  return move.temperature === 0 && move.relax === undefined;
}

/** Takes a grid through a schedule, in batches of a few tens of milliseconds. Their size changes no result. */
export class Stepper {
  sweeps = 0;
  averaged = 0;
  private position = 0;
  private settled = false;
  private batch = 1;
  private readonly lastChange: DeviceBuffer;

  /** @param capacity the most sweeps that the averages can hold */
  constructor(
    private readonly backend: Backend,
    private readonly sweep: Sweeper,
    private schedule: Schedule,
    private readonly capacity = MAX_SWEEPS,
  ) {
    this.lastChange = backend.buffer(64);
  }

  /** Starts another schedule from the present state. */
  follow(schedule: Schedule): void {
    this.schedule = schedule;
    this.position = 0;
    this.averaged = 0;
    this.settled = false;
  }

  get done(): boolean {
    return this.settled || (this.position >= this.schedule.sweeps && !descends(this.schedule.move(this.position)));
  }

  get progress(): number {
    // Nobody knows how long descent will take, so its share is never used up.
    return this.done ? 1 : this.position / (Math.max(this.position, this.schedule.sweeps) + 4);
  }

  /** The temperature of the next sweep. */
  get temperature(): number {
    return this.schedule.move(this.position).temperature;
  }

  async step(sweeps: number): Promise<void> {
    for (let left = sweeps; left > 0 && !this.settled; ) left -= await this.runBatch(left);
  }

  async finish({ signal, onProgress }: Progress): Promise<void> {
    while (!this.done) {
      signal?.throwIfAborted();
      const planned = this.schedule.sweeps - this.position;
      await this.runBatch(planned > 0 ? planned : Math.max(2, -planned >> 1));
      onProgress?.({ fraction: this.progress, sweeps: this.sweeps });
    }
  }

  private async runBatch(most: number): Promise<number> {
    const first = this.sweeps;
    const sweeps = Array.from({ length: Math.min(most, this.batch) }, (): Sweep => {
      const move = this.schedule.move(this.position++);
      const average = move.average && this.averaged < this.capacity;
      return { ...move, average, index: this.sweeps++, averaged: average ? this.averaged++ : this.averaged };
    });
    const started = performance.now();
    await this.sweep(sweeps, this.lastChange);
    const fit = Math.floor((sweeps.length * BATCH_MS) / (performance.now() - started + 0.01));
    this.batch = Math.max(1, Math.min(fit, 4 * this.batch, LARGEST_BATCH));
    const descent = sweeps.findIndex(descends);
    if (descent >= 0) {
      const idle = Math.max(first + descent, ...new Uint32Array(await this.backend.read(this.lastChange)));
      this.settled = idle < this.sweeps;
      if (this.settled) this.sweeps = idle + 1;
    }
    return sweeps.length;
  }
}
