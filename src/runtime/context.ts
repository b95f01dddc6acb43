/**
 * The run control of every job: its clock, seed, signal, progress, backend and batch size. `batches` is the one run
 * loop, and `withCpuFallback` the one way to outlive a device that fails.
 */
import { platform } from '#platform';
import type { Backend } from '../backends/backend.ts';
import type { JobShape, JobSize } from '../backends/choice.ts';
import { type BackendOptions, openBackend, prefersGpu } from '../backends/open.ts';
import type { TimedBackend } from '../backends/timing.ts';
import { DeviceError } from '../model/errors.ts';
import { BatchSizer } from './batch-size.ts';
import type { JobOptions, JobProgress, MonitorOptions } from './options.ts';
import type { JobResult } from './result.ts';
import { chooseSeed } from './seed.ts';

/** How long a job may keep timers, signals and messages waiting. */
const PAUSE_SECONDS = 0.02;
const MAX_DEVICE_FAILURES = 3;

/** Work that can be cut into batches of any number of items: samples, sweeps, rows or time steps. */
export interface BatchedJob<Progress extends JobProgress = JobProgress> {
  /** About how many nanoseconds one item takes a CPU core. */
  readonly cost: number;
  readonly done: boolean;
  /**
   * Does about `count` items, and returns how many were completed. The counts must not change the job's result.
   * @param perDispatch the most items for one dispatch. It is less than `count` where waits are slow and batches long.
   */
  advance(count: number, perDispatch: number): number | Promise<number>;
  /** What `onProgress` is told after each batch. */
  progress?(): Progress;
  /** Whether the device keeps working between batches, so that this time counts towards the measured rate. */
  readonly pipelined?: boolean;
  /** Whether the job ends by itself, with its answer so far, once `aborted` is true. Otherwise the loop throws. */
  readonly endsOnAbort?: boolean;
}

/** A job that keeps its progress on the host, and so can go on with the CPU after its device has failed. */
export interface ResumableJob<Progress extends JobProgress = JobProgress> extends BatchedJob<Progress> {
  /**
   * About how long the job would take one CPU core with no time limit, which decides whether a GPU is worth starting.
   * A job that finds itself longer than it thought may raise this, and `auto` then chooses again before the next batch.
   */
  readonly coreSeconds: number;
  readonly shape?: JobShape;
  /** Called before the first batch, and again whenever the backend changes. */
  attach(backend: Backend): void | Promise<void>;
}

/** One call of the API. Whoever makes it must close it. Its options must have been checked. */
export class RunContext<Progress extends JobProgress = JobProgress> {
  readonly seed: number;
  private monitor: MonitorOptions<never>;
  private backendOptions: BackendOptions;
  private backend?: Backend;
  private attached?: ResumableJob<Progress>;
  /** The `coreSeconds` for which the backend was last chosen. */
  private chosenFor = 0;
  private sizer = new BatchSizer();
  private readonly deviceFailures: string[] = [];
  private unusableGpu: string[] = [];
  private startedAt = performance.now();
  private pausedAt = 0;

  /** @param timeLimit in seconds. The job decides what to do when it has passed. */
  constructor(
    options: JobOptions<Progress>,
    readonly timeLimit = Infinity,
  ) {
    this.seed = chooseSeed(options.seed);
    this.monitor = options;
    this.backendOptions = options;
  }

  /** The seconds since the job began. */
  get elapsed(): number {
    return (performance.now() - this.startedAt) / 1000;
  }

  get secondsLeft(): number {
    return this.timeLimit - this.elapsed;
  }

  /** Leaves the time so far, such as that of reading a file, out of the job's seconds. */
  restartClock(): void {
    this.startedAt = performance.now();
    this.pausedAt = 0;
  }

  /** The work done in a second by the recent batches, in the units of a job's `cost`; 0 before the first. */
  get rate(): number {
    return this.sizer.rate;
  }

  /** Replaces the signal and the listener, for a run that is stepped by several calls which each bring their own. */
  setMonitor(monitor: MonitorOptions<Progress>): void {
    this.monitor = monitor;
  }

  get aborted(): boolean {
    return this.monitor.signal?.aborted ?? false;
  }

  throwIfAborted(): void {
    this.monitor.signal?.throwIfAborted();
  }

  report(progress: Progress): void {
    this.monitor.onProgress?.(progress as never);
  }

  /** For a loop that cannot be cut into batches: `if (context.pauseIsDue) await context.pause()`. */
  get pauseIsDue(): boolean {
    return this.elapsed - this.pausedAt > PAUSE_SECONDS;
  }

  /** Lets timers, signals and messages in, if they have waited long enough. Then throws if the job was aborted. */
  async pause(): Promise<void> {
    if (this.pauseIsDue) await this.yieldToEventLoop();
    this.throwIfAborted();
  }

  /**
   * Opens a backend in place of the one before, whose buffers are freed.
   * @param coreSeconds about how long the work would take one CPU core. `auto` keeps a short job on the CPU.
   */
  async openBackend(coreSeconds: number, shape?: JobShape): Promise<Backend> {
    return this.use(await this.open({ ...shape, coreSeconds, secondsLeft: this.secondsLeft }));
  }

  /** The present backend, or else a new one for short work, such as a pilot run. */
  async anyBackend(): Promise<Backend> {
    return this.backend ?? this.openBackend(0);
  }

  /** Runs `attempt`. If a device fails under it, it is run again, and `openBackend` gives the CPU from then on. */
  async withCpuFallback<Value>(attempt: () => Promise<Value>): Promise<Value> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        // With no backend yet, the device that was asked for does not exist, and the caller must hear of it.
        const recoverable = error instanceof DeviceError && this.backend !== undefined;
        if (!recoverable || this.deviceFailures.length >= MAX_DEVICE_FAILURES) throw error;
        this.deviceFailures.push(`${error.message}; the run went on with the CPU`);
        this.backendOptions = { ...this.backendOptions, backend: 'cpu' };
        this.close();
      }
    }
  }

  /** Runs a job in batches of a few hundredths of a second, and yields after each. */
  async *batches(job: BatchedJob<Progress> | ResumableJob<Progress>): AsyncGenerator<void> {
    let batchEndedAt: number | undefined;
    const runBatch = async (): Promise<void> => {
      if ('attach' in job && (await this.attach(job))) batchEndedAt = undefined;
      const startedAt = (job.pipelined ? batchEndedAt : undefined) ?? this.elapsed;
      const itemsIn = (work: number): number => Math.max(1, Math.floor(work / job.cost));
      const completed = await job.advance(itemsIn(this.sizer.work), itemsIn(this.sizer.dispatchWork));
      batchEndedAt = this.elapsed;
      this.sizer.record(completed * job.cost, batchEndedAt - startedAt, this.secondsLeft);
    };
    while (!job.done) {
      if (this.pauseIsDue) await this.yieldToEventLoop();
      if (!job.endsOnAbort) this.throwIfAborted();
      await ('attach' in job ? this.withCpuFallback(runBatch) : runBatch());
      if (job.progress) this.report(job.progress());
      yield;
    }
  }

  /** Runs a job to its end. */
  async run(job: BatchedJob<Progress> | ResumableJob<Progress>): Promise<void> {
    for await (const _ of this.batches(job));
  }

  /**
   * Calls `visit` on consecutive ranges of the items from 0 to `total`, a batch at a time.
   * @param cost about how many nanoseconds one item takes a CPU core
   */
  forEachBatch(
    total: number,
    cost: number,
    visit: (start: number, end: number) => void | Promise<void>,
  ): Promise<void> {
    let start = 0;
    return this.run({
      cost,
      get done() {
        return start >= total;
      },
      async advance(wanted) {
        const count = Math.min(wanted, total - start);
        await visit(start, start + count);
        start += count;
        return count;
      },
    });
  }

  /** The part of a result that every job has. Call it before `close`, after which the backend counts as the CPU. */
  result<MethodName extends string>(method: MethodName, warnings: readonly string[] = []): JobResult<MethodName> {
    return {
      method,
      seed: this.seed,
      backend: this.backend?.kind ?? 'cpu',
      adapter: this.backend?.adapter ?? null,
      seconds: this.elapsed,
      warnings: [...warnings, ...this.unusableGpu, ...this.deviceFailures],
    };
  }

  /** Frees the buffers of the present backend. */
  close(): void {
    this.backend?.close();
    this.backend = undefined;
    this.attached = undefined;
  }

  /** Runs the whole job, and then closes the context. */
  async closeAfter<Value>(job: () => Promise<Value>): Promise<Value> {
    try {
      return await job();
    } finally {
      this.close();
    }
  }

  private open(size: JobSize): Promise<TimedBackend> {
    return openBackend(this.backendOptions, size, (warning) => {
      this.unusableGpu = [warning];
    });
  }

  private use(backend: TimedBackend): Backend {
    this.close();
    this.backend = backend;
    this.sizer = new BatchSizer(backend.latency);
    return backend;
  }

  /** Gives the job a backend if it has none, or a GPU if it has grown long enough for one. Returns whether it did. */
  private async attach(job: ResumableJob<Progress>): Promise<boolean> {
    const isAttached = this.attached === job;
    const { coreSeconds } = job;
    if (isAttached && (this.backend?.kind === 'gpu' || coreSeconds <= this.chosenFor)) return false;
    this.chosenFor = coreSeconds;
    const size = { ...job.shape, coreSeconds, secondsLeft: this.secondsLeft };
    if (isAttached && !prefersGpu(this.backendOptions, size)) return false;
    const backend = await this.open(size);
    if (isAttached && backend.kind === 'cpu') {
      backend.close();
      return false;
    }
    await job.attach(this.use(backend));
    this.attached = job;
    return true;
  }

  private async yieldToEventLoop(): Promise<void> {
    await platform.nextTask();
    this.pausedAt = this.elapsed;
  }
}
