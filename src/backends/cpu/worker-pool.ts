/**
 * Spreads dispatches over threads. Each thread claims chunks of workgroups from an atomic counter, and waits until a
 * dispatch is complete before it starts on the next. The calling thread works too, so no job waits for a worker's start.
 */
import { platform } from '#platform';
import { DeviceError } from '../../model/errors.ts';
import type { Thread } from '../platform.ts';

/** The message that tells a thread what to run. */
interface DispatchList {
  readonly memory: WebAssembly.Memory;
  readonly kernels: readonly { readonly id: number; readonly module: WebAssembly.Module }[];
  readonly dispatches: readonly { kernel: number; descriptor: number; groups: number; chunk: number }[];
  /** Two for each dispatch: the next workgroup to claim, and how many are complete. */
  readonly counters: Int32Array;
  /** The address of this thread's scratch space. */
  readonly scratch: number;
}

/** The function that a compiled kernel exports. */
type KernelEntry = (descriptor: number, scratch: number, first: number, end: number) => void;

/**
 * Works on the dispatches from index `from` on. This function's source text is also the workers' program, so it must
 * refer to nothing outside itself.
 * @param entries this thread's instances of the kernels, by id
 * @param sleep waits for a counter to change from `seen`; false means to give up
 * @returns the index of the dispatch at which it gave up, or the number of dispatches
 */
function work(
  { memory, kernels, dispatches, counters, scratch }: DispatchList,
  entries: Map<number, KernelEntry>,
  from: number,
  sleep: (counter: number, seen: number) => boolean,
): number {
  if (entries.size > 64) entries.clear();
  for (const { id, module } of kernels) {
    if (entries.has(id)) continue;
    entries.set(id, new WebAssembly.Instance(module, { env: { memory } }).exports.run as KernelEntry);
  }
  for (let i = from; i < dispatches.length; i++) {
    const { kernel, descriptor, groups, chunk } = dispatches[i];
    const run = entries.get(kernel) as KernelEntry;
    const next = 2 * i;
    const done = 2 * i + 1;
    for (let first = Atomics.add(counters, next, chunk); first < groups; first = Atomics.add(counters, next, chunk)) {
      const count = Math.min(chunk, groups - first);
      run(descriptor, scratch, first, first + count);
      if (Atomics.add(counters, done, count) + count === groups) Atomics.notify(counters, done);
    }
    // The other threads are within one chunk of the end, so spinning usually beats sleeping.
    for (let spins = 0, seen = Atomics.load(counters, done); seen < groups; seen = Atomics.load(counters, done)) {
      if (++spins > 200_000 && !sleep(done, seen)) return i;
    }
  }
  return dispatches.length;
}

const WORKER_SOURCE = `{
  const work = ${work};
  const entries = new Map();
  onJob((list) => work(list, entries, 0, (i, seen) => Atomics.wait(list.counters, i, seen, 1000) !== 'timed-out'));
}`;

/** How long the kernels may keep the event loop waiting, in milliseconds. */
const YIELD_MS = 10;
/** About how much virtual memory a worker reserves in Node. */
const WORKER_BYTES = 2 ** 27;

export class WorkerPool {
  private readonly workers = new Set<Thread>();
  private readonly entries = new Map<number, KernelEntry>();
  private deaths = 0;
  private lastYield = 0;
  private workerLimit?: number;

  /** @param scratches the address of a scratch space for each thread that may take part, the caller's first */
  async run(list: Omit<DispatchList, 'scratch'>, [own, ...others]: readonly number[]): Promise<void> {
    // A worker that dies is not replaced, in case whatever killed it would kill the next.
    const missing = others.length - this.workers.size - this.deaths;
    for (let i = 0; i < missing && this.workers.size < this.maxWorkers(); i++) this.startWorker();
    [...this.workers].slice(0, others.length).forEach((worker, i) => {
      worker.post({ ...list, scratch: others[i] });
    });
    const deathsBefore = this.deaths;
    // Yielding here lets the caller read its last results, and timers and signals run, while the workers are busy.
    if (performance.now() - this.lastYield > YIELD_MS) {
      await platform.nextTask();
      this.lastYield = performance.now();
    }
    // The calling thread must not sleep, so it gives up and comes back after a timer.
    const workFrom = (from: number): number => work({ ...list, scratch: own }, this.entries, from, () => false);
    for (let reached = workFrom(0); reached < list.dispatches.length; ) {
      await new Promise((resolve) => setTimeout(resolve));
      const next = workFrom(reached);
      if (next === reached && this.deaths > deathsBefore) {
        // The dead worker's chunk will never be complete. The others must stop before their memory is freed.
        for (const [i, { groups }] of list.dispatches.entries()) Atomics.store(list.counters, 2 * i, groups);
        await Promise.all([...this.workers].map((worker) => worker.stop()));
        throw new DeviceError('a worker thread died');
      }
      reached = next;
    }
  }

  /** A worker that cannot reserve its memory ends the process, so they get half of a limited address space at most. */
  private maxWorkers(): number {
    this.workerLimit ??= Math.floor(platform.addressSpace() / 2 / WORKER_BYTES);
    return this.workerLimit;
  }

  private startWorker(): void {
    const worker: Thread = platform.startThread(WORKER_SOURCE, () => {
      if (this.workers.delete(worker)) this.deaths++;
    });
    this.workers.add(worker);
  }
}
