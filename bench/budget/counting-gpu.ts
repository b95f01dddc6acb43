/**
 * A stand-in for WebGPU that passes for a large hardware GPU, runs no kernel, and counts what a job asks of it. Every
 * read gives the same made-up words, so the host does its usual work and the job's answer means nothing.
 */
import { setImmediate } from 'node:timers/promises';

export class Counts {
  kernels = 0;
  /** Kernels that are compiled at the same time count as one round. */
  compileRounds = 0;
  dispatches = 0;
  waits = 0;
  bytesUp = 0;
  bytesDown = 0;
  private invocationSum = 0;
  private invocationSquares = 0;

  /** The size of the dispatch that an average invocation is in, which leaves small helper kernels out of account. */
  get invocations(): number {
    return this.invocationSquares / Math.max(1, this.invocationSum);
  }

  addDispatch(invocations: number): void {
    this.dispatches++;
    this.invocationSum += invocations;
    this.invocationSquares += invocations ** 2;
  }
}

/** Floats near 1 pass for sums and weights. Zeros pass for states and counts. */
export type ReadContents = 'floats' | 'zeros';

const LIMITS = { maxBufferSize: 2 ** 32, maxStorageBufferBindingSize: 2 ** 31 - 4 };
const INFO = { vendor: '', architecture: '', device: 'counting GPU', description: '', isFallbackAdapter: false };
const FLOATS = Float32Array.from({ length: 2 ** 16 + 1 }, () => 1 + 0.01 * Math.random());

interface Compiled {
  readonly lanes: number;
}

function ignore(): void {}

function madeUp(contents: ReadContents, bytes: number): ArrayBuffer {
  const words = new Float32Array(bytes / 4);
  for (let first = 0; contents === 'floats' && first < words.length; first += FLOATS.length) {
    words.set(FLOATS.subarray(0, words.length - first), first);
  }
  return words.buffer;
}

function countingDevice(counts: Counts, contents: ReadContents, lost: Promise<object>): object {
  let compiling = 0;
  let lanes = 0;
  const wait = (): Promise<void> => {
    counts.waits++;
    return setImmediate();
  };
  const pass = {
    setPipeline(pipeline: Compiled) {
      lanes = pipeline.lanes;
    },
    setBindGroup: ignore,
    dispatchWorkgroups: (x: number, y = 1) => counts.addDispatch(x * y * lanes),
    end: ignore,
  };
  const queue = {
    submit: ignore,
    writeBuffer(_buffer: object, _offset: number, data: Uint32Array) {
      counts.bytesUp += data.byteLength;
    },
    onSubmittedWorkDone: wait,
  };
  const getMappedRange = (_offset: number, bytes: number): object => {
    counts.bytesDown += bytes;
    return { slice: () => madeUp(contents, bytes) };
  };
  const buffer = { mapState: 'mapped', mapAsync: wait, getMappedRange, unmap: ignore, destroy: ignore };
  return {
    limits: LIMITS,
    lost,
    queue,
    createBuffer: ({ size }: GPUBufferDescriptor) => ({ ...buffer, size }),
    createShaderModule: ({ code }: GPUShaderModuleDescriptor) => ({
      lanes: Number(/const LANES = (\d+)/.exec(code)?.[1]),
    }),
    async createComputePipelineAsync({ compute }: { compute: { module: Compiled } }) {
      counts.kernels++;
      if (compiling++ === 0) counts.compileRounds++;
      await setImmediate();
      compiling--;
      return compute.module;
    },
    createCommandEncoder: () => ({ beginComputePass: () => pass, copyBufferToBuffer: ignore, finish: ignore }),
    createBindGroup: () => ({}),
    createBindGroupLayout: ignore,
    createPipelineLayout: ignore,
    pushErrorScope: ignore,
    popErrorScope: async () => null,
    destroy: ignore,
  };
}

/** `lose` ends its device, so that the next job opens one of its own and compiles its kernels again. */
export function countingGpu(counts: Counts, contents: ReadContents): { gpu: GPU; adapter: string; lose(): void } {
  let lose = ignore;
  const lost = new Promise<object>((resolve) => {
    lose = () => resolve({});
  });
  const adapter = { info: INFO, limits: LIMITS, requestDevice: async () => countingDevice(counts, contents, lost) };
  return { gpu: { requestAdapter: async () => adapter } as unknown as GPU, adapter: INFO.device, lose };
}
