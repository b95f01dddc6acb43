import { DeviceError } from '../../model/errors.ts';
import type { Platform, Thread } from '../platform.ts';

/** A list of dispatches that several threads work through together. */
export interface Job {
  readonly memory: WebAssembly.Memory;
  readonly modules: readonly { readonly id: number; readonly module: WebAssembly.Module }[];
  readonly steps: readonly { module: number; descriptor: number; groups: number; chunk: number }[];
  /** For each step, the next workgroup to hand out and how many are done. */
  readonly counters: Int32Array;
  readonly scratch: number;
}

type Run = (descriptor: number, scratch: number, first: number, end: number) => void;

/**
 * Takes chunks of workgroups from step `from` on, and returns the first step that others are still working on after
 * `wait` gave up. Its source text is also the workers' program, so it refers to nothing outside itself.
 */
function work(job: Job, runs: Map<number, Run>, from: number, wait: (index: number, seen: number) => boolean): number {
  const { counters, steps } = job;
  if (runs.size > 64) runs.clear();
  for (const { id, module } of job.modules) {
    if (!runs.has(id))
      runs.set(id, new WebAssembly.Instance(module, { env: { memory: job.memory } }).exports.run as Run);
  }
  for (let step = from; step < steps.length; step++) {
    const { module, descriptor, groups, chunk } = steps[step];
    const run = runs.get(module) as Run;
    const done = 2 * step + 1;
    for (
      let first = Atomics.add(counters, 2 * step, chunk);
      first < groups;
      first = Atomics.add(counters, 2 * step, chunk)
    ) {
      const count = Math.min(chunk, groups - first);
      run(descriptor, job.scratch, first, first + count);
      if (Atomics.add(counters, done, count) + count === groups) Atomics.notify(counters, done);
    }
    // The others are within one chunk of the end, so spinning usually beats sleeping.
    for (let spins = 0, seen = Atomics.load(counters, done); seen < groups; seen = Atomics.load(counters, done)) {
      if (++spins > 200_000 && !wait(done, seen)) return step;
    }
  }
  return steps.length;
}

const WORKER = `{
  const work = ${work};
  const runs = new Map();
  onJob((job) => work(job, runs, 0, (index, seen) => Atomics.wait(job.counters, index, seen, 1000) !== 'timed-out'));
}`;

/** How long the kernels may keep the event loop waiting, in milliseconds. */
const YIELD_MS = 10;

/** The calling thread and its workers. The caller works too, so a job never waits for a worker to start. */
export class Crew {
  private readonly workers = new Set<Thread>();
  private readonly runs = new Map<number, Run>();
  private deaths = 0;
  private lastYield = 0;

  constructor(private readonly platform: Platform) {}

  /** @param scratches one address for each thread that may take part */
  async run(job: Omit<Job, 'scratch'>, [own, ...others]: readonly number[]): Promise<void> {
    // A worker that dies is not replaced, in case whatever killed it would kill the next.
    while (this.workers.size + this.deaths < others.length) this.hire();
    [...this.workers].slice(0, others.length).forEach((worker, i) => {
      worker.post({ ...job, scratch: others[i] });
    });
    const deaths = this.deaths;
    // The caller's own work on the last results, and timers and signals, go ahead while the workers start on this job.
    if (performance.now() - this.lastYield > YIELD_MS) {
      await this.platform.nextTask();
      this.lastYield = performance.now();
    }
    const mine = { ...job, scratch: own };
    for (let step = work(mine, this.runs, 0, () => false); step < job.steps.length; ) {
      await new Promise((resolve) => setTimeout(resolve));
      const next = work(mine, this.runs, step, () => false);
      if (next === step && this.deaths > deaths) {
        await this.abandon(job);
        throw new DeviceError('a worker thread died');
      }
      step = next;
    }
  }

  /** Hands out no more of a job, and gives the workers that live time to finish their chunks. */
  private async abandon({ steps, counters }: Omit<Job, 'scratch'>): Promise<void> {
    for (const [i, { groups }] of steps.entries()) Atomics.store(counters, 2 * i, groups);
    await Promise.all([...this.workers].map((worker) => worker.stop()));
  }

  private hire(): void {
    const worker: Thread = this.platform.startThread(WORKER, () => {
      if (this.workers.delete(worker)) this.deaths++;
    });
    this.workers.add(worker);
  }
}
