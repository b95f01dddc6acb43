/** The `Backend` on the CPU. Kernels are compiled to WebAssembly SIMD, and buffers are blocks of its memory. */
import { platform } from '#platform';
import type { Backend, DeviceBuffer, Dispatch, Kernel, Words } from '../backend.ts';
import { cachingCompiler, packParams } from '../link.ts';
import { compileToWasm } from './compiler/compile.ts';
import { Heap } from './heap.ts';
import { WorkerPool } from './worker-pool.ts';

interface CpuKernel extends Kernel {
  readonly id: number;
  readonly module: WebAssembly.Module;
  readonly scratchBytes: number;
}

interface CpuBuffer extends DeviceBuffer {
  readonly address: number;
}

/** Pages that are not cross-origin isolated have no shared memory, and run on the calling thread alone. */
const hasSharedMemory = typeof SharedArrayBuffer !== 'undefined';
let nextKernelId = 0;

const compile = cachingCompiler('backends/cpu/math.wgsl', async (linked): Promise<CpuKernel> => {
  const { binary, scratchBytes } = compileToWasm(linked, hasSharedMemory);
  return { id: nextKernelId++, linked, scratchBytes, module: new WebAssembly.Module(binary) };
});

/** All jobs share these. The heap is made when the first one opens. */
let heap: Heap;
const pool = new WorkerPool();

/** Between the scratch spaces of two threads, so that they share no cache line. */
const SCRATCH_GAP_WORDS = 64;
/** Starting a worker is slow, so a job uses one thread until it has worked this long or sends this many workgroups. */
const SINGLE_THREAD_MS = 20;
const SINGLE_THREAD_GROUPS = 2048;

/** Fills one block with a scratch space for each thread and a descriptor for each dispatch, and runs the pool on it. */
async function runDispatches(dispatches: readonly Dispatch[], threads: number): Promise<void> {
  const used = [...new Set(dispatches.map(({ kernel }) => kernel as CpuKernel))];
  const descriptors = dispatches.map((dispatch) => {
    const addresses = dispatch.kernel.linked.bindings.map(({ name }) => (dispatch.buffers[name] as CpuBuffer).address);
    return [...addresses, ...packParams(dispatch)];
  });
  const scratchWords = Math.max(0, ...used.map((kernel) => kernel.scratchBytes)) / 4 + SCRATCH_GAP_WORDS;
  const table = descriptors.flat();
  const block = heap.allocate(threads * scratchWords + table.length);
  let next = block + 4 * threads * scratchWords;
  heap.view(next, table.length).set(table);
  const chunked = dispatches.map(({ kernel, groups }, i) => {
    const descriptor = next;
    next += 4 * descriptors[i].length;
    // Many chunks even on one thread: the engine swaps in optimised code only between calls.
    return { kernel: (kernel as CpuKernel).id, descriptor, groups, chunk: Math.ceil(groups / (32 * threads)) };
  });
  const counters = new Int32Array(new (hasSharedMemory ? SharedArrayBuffer : ArrayBuffer)(8 * chunked.length));
  const kernels = used.map(({ id, module }) => ({ id, module }));
  const scratches = Array.from({ length: threads }, (_, i) => block + 4 * i * scratchWords);
  try {
    await pool.run({ memory: heap.memory, kernels, dispatches: chunked, counters }, scratches);
  } finally {
    heap.free(block);
  }
}

/** Makes a job's calls take effect in their order, as a GPU's queue does, although a run may yield midway. */
class CallQueue {
  /** How many calls have not finished. */
  length = 0;
  private last: Promise<unknown> = Promise.resolve();

  add<Result>(call: () => Result | Promise<Result>): Promise<Result> {
    this.length++;
    const result = this.last.then(call).finally(() => this.length--);
    this.last = result.catch(() => undefined);
    return result;
  }

  runNowOrAdd(call: () => void): void {
    if (this.length === 0) call();
    else this.add(call);
  }
}

function wordsOf(data: Words): Uint32Array {
  return new Uint32Array(data.buffer, data.byteOffset, data.length);
}

export function openCpu(wantedThreads: number = platform.cores()): Backend {
  heap ??= new Heap(hasSharedMemory);
  const threads = hasSharedMemory ? wantedThreads : 1;
  const owned = new Set<CpuBuffer>();
  const queue = new CallQueue();
  let workedMs = 0;
  /** The failure of a run, which leaves the buffers half written. */
  let failure: unknown;
  const unlessFailed = <Result>(call: () => Result | Promise<Result>): Promise<Result> =>
    queue.add(() => (failure ? Promise.reject(failure) : call()));

  const backend: Backend = {
    kind: 'cpu',
    adapter: null,
    bufferWords: 2 ** 29,
    privateWords: 2 ** 22,
    width: 32 * threads,
    tally: 'backends/cpu/tally.wgsl',
    compile,
    buffer(contents) {
      const words = typeof contents === 'number' ? contents : contents.length;
      const buffer = { words, address: heap.allocate(words) };
      if (typeof contents !== 'number') heap.view(buffer.address, words).set(wordsOf(contents));
      owned.add(buffer);
      return buffer;
    },
    write(buffer, data, firstWord = 0) {
      // A write that has to wait needs a copy, since the caller may reuse its array.
      const words = queue.length === 0 ? wordsOf(data) : wordsOf(data).slice();
      queue.runNowOrAdd(() => heap.view((buffer as CpuBuffer).address, buffer.words).set(words, firstWord));
    },
    run: (dispatches) =>
      unlessFailed(async () => {
        const started = performance.now();
        const groups = dispatches.reduce((sum, dispatch) => sum + dispatch.groups, 0);
        const isLong = workedMs > SINGLE_THREAD_MS || groups > SINGLE_THREAD_GROUPS;
        await runDispatches(dispatches, isLong ? threads : 1).catch((error) => {
          failure = error;
          throw error;
        });
        workedMs += performance.now() - started;
      }),
    read: (buffer, firstWord = 0, words = buffer.words - firstWord) =>
      unlessFailed(() => heap.view((buffer as CpuBuffer).address + 4 * firstWord, words).slice().buffer),
    free(buffer) {
      if (owned.delete(buffer as CpuBuffer)) queue.runNowOrAdd(() => heap.free((buffer as CpuBuffer).address));
    },
    close() {
      for (const buffer of owned) backend.free(buffer);
    },
  };
  return backend;
}
