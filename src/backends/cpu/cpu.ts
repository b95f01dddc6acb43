import math from '../../../shaders/backends/cpu/math.wgsl?raw';
import tally from '../../../shaders/backends/cpu/tally.wgsl?raw';
import type { Backend, DeviceBuffer, Dispatch, Kernel } from '../backend.ts';
import { kernelCache, type Linked, packParams } from '../link.ts';
import type { Platform } from '../platform.ts';
import { compileToWasm } from './compiler/compile.ts';
import { Heap } from './heap.ts';
import { Crew } from './worker-pool.ts';

interface CpuKernel extends Kernel {
  readonly id: number;
  readonly linked: Linked;
  readonly module: WebAssembly.Module;
  readonly scratchBytes: number;
}

interface CpuBuffer extends DeviceBuffer {
  readonly address: number;
}

/** Pages that are not cross-origin isolated have no shared memory, and run on the calling thread alone. */
const shared = typeof SharedArrayBuffer !== 'undefined';
let kernels = 0;

const compile = kernelCache(async (linked, program): Promise<CpuKernel> => {
  const { binary, scratchBytes } = compileToWasm(linked, program.lanes, shared);
  return { id: kernels++, program, linked, scratchBytes, module: new WebAssembly.Module(binary) };
});

let machine: { readonly heap: Heap; readonly crew: Crew } | undefined;

async function runDispatches(heap: Heap, crew: Crew, threads: number, dispatches: readonly Dispatch[]): Promise<void> {
  const used = [...new Set(dispatches.map(({ kernel }) => kernel as CpuKernel))];
  const descriptors = dispatches.map((dispatch) => {
    const { linked } = dispatch.kernel as CpuKernel;
    const addresses = linked.bindings.map(({ name }) => (dispatch.buffers[name] as CpuBuffer).address);
    return [...addresses, ...packParams(linked, dispatch)];
  });
  const scratchWords = Math.max(0, ...used.map((kernel) => kernel.scratchBytes)) / 4 + 64;
  const table = descriptors.flat();
  const block = heap.allocate(threads * scratchWords + table.length);
  let next = block + 4 * threads * scratchWords;
  heap.view(next, table.length).set(table);
  const steps = dispatches.map(({ kernel, groups }, i) => {
    const descriptor = next;
    next += 4 * descriptors[i].length;
    // Many chunks even on one thread: the engine swaps in optimised code only between calls.
    return { module: (kernel as CpuKernel).id, descriptor, groups, chunk: Math.ceil(groups / (32 * threads)) };
  });
  const counters = new Int32Array(new (shared ? SharedArrayBuffer : ArrayBuffer)(8 * steps.length));
  const modules = used.map(({ id, module }) => ({ id, module }));
  const scratches = Array.from({ length: threads }, (_, i) => block + 4 * i * scratchWords);
  try {
    await crew.run({ memory: heap.memory, modules, steps, counters }, scratches);
  } finally {
    heap.free(block);
  }
}

/** Work before which a job does not wake other threads, in milliseconds: starting one costs more than that. */
const SOLO_MS = 20;

export function openCpu(platform: Platform, wanted: number = platform.cores()): Backend {
  machine ??= { heap: new Heap(shared), crew: new Crew(platform) };
  const { heap, crew } = machine;
  const threads = shared ? wanted : 1;
  const owned = new Set<CpuBuffer>();
  let busy = 0;
  // Runs wait for workers only now and then; this keeps a job's calls in order when they do.
  let queue: Promise<unknown> = Promise.resolve();
  let waiting = 0;
  const inOrder = <T>(task: () => T | Promise<T>): Promise<T> => {
    waiting++;
    const result = queue.then(task).finally(() => waiting--);
    queue = result.catch(() => undefined);
    return result;
  };
  const whenIdle = (task: () => void): void => void (waiting === 0 ? task() : inOrder(task));
  const wordsOf = (data: ArrayBufferView): Uint32Array =>
    new Uint32Array(data.buffer, data.byteOffset, data.byteLength / 4);

  const backend: Backend = {
    kind: 'cpu',
    adapter: null,
    bufferWords: 2 ** 29,
    privateWords: 2 ** 22,
    width: 32 * threads,
    tally: { name: 'cpu/tally.wgsl', source: tally },
    compile: (program) =>
      compile({ ...program, shaders: [...program.shaders, { name: 'cpu/math.wgsl', source: math }] }),
    buffer(contents) {
      const words = typeof contents === 'number' ? contents : contents.length;
      const buffer = { words, address: heap.allocate(words) };
      if (typeof contents !== 'number') heap.view(buffer.address, words).set(wordsOf(contents));
      owned.add(buffer);
      return buffer;
    },
    write(buffer, data, firstWord = 0) {
      const words = waiting === 0 ? wordsOf(data) : wordsOf(data).slice();
      whenIdle(() => heap.view((buffer as CpuBuffer).address, buffer.words).set(words, firstWord));
    },
    run: (dispatches) =>
      inOrder(async () => {
        const started = performance.now();
        const large = busy > SOLO_MS || dispatches.reduce((sum, { groups }) => sum + groups, 0) > 2048;
        await runDispatches(heap, crew, large ? threads : 1, dispatches);
        busy += performance.now() - started;
      }),
    read: (buffer, firstWord = 0, words = buffer.words - firstWord) =>
      inOrder(() => heap.view((buffer as CpuBuffer).address + 4 * firstWord, words).slice().buffer),
    free(buffer) {
      if (owned.delete(buffer as CpuBuffer)) whenIdle(() => heap.free((buffer as CpuBuffer).address));
    },
    close() {
      for (const buffer of owned) backend.free(buffer);
    },
  };
  return backend;
}
