/**
 * A stand-in for WebGPU that passes for a large hardware GPU, runs no kernel, and counts what a job asks of it. Every
 * read gives made-up words, so the host does its usual work and the job's answer means nothing.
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

/** What the stand-in needs of a kernel's source. */
interface Compiled {
  readonly lanes: number;
  /** The names of its buffers, by binding. */
  readonly bindings: readonly string[];
  readonly params: readonly string[];
}

interface StandInBuffer {
  readonly usage: number;
  /** Whether it takes columns of states, and whether those follow a count of the possible samples. */
  holds?: 'columns' | 'counted columns';
  /** In a staging buffer, what makes the words that were copied to each offset. */
  readonly copies: Map<number, () => ArrayBuffer>;
}

/** GPUBufferUsage.UNIFORM */
const UNIFORM = 64;

function compiled({ code }: GPUShaderModuleDescriptor): Compiled {
  const namesIn = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name]) => name);
  return {
    lanes: Number(/const LANES = (\d+)/.exec(code)?.[1]),
    bindings: ['params', ...namesIn(code, /var<storage, \w+> (\w+)/g)],
    params: namesIn(/struct Params \{[^}]*/.exec(code)?.[0] ?? '', /(\w+):/g),
  };
}

function ignore(): void {}

function madeUp(contents: ReadContents, bytes: number): ArrayBuffer {
  const words = new Float32Array(bytes / 4);
  for (let first = 0; contents === 'floats' && first < words.length; first += FLOATS.length) {
    words.set(FLOATS.subarray(0, words.length - first), first);
  }
  return words.buffer;
}

/** Encodes commands. It notes just enough of them to answer the kernels that draw samples: all are possible. */
class CountingEncoder {
  private kernel!: Compiled;
  /** Where the uniforms have the `samples` of the latest dispatch that has them, and that number once it is written. */
  private samplesWord = -1;
  private samples = 0;

  constructor(
    private readonly counts: Counts,
    private readonly contents: ReadContents,
  ) {}

  readonly end = ignore;
  readonly finish = ignore;

  beginComputePass(): this {
    return this;
  }

  setPipeline(kernel: Compiled): void {
    this.kernel = kernel;
  }

  setBindGroup(_index: number, buffers: readonly StandInBuffer[], [offset]: readonly number[]): void {
    const { bindings, params } = this.kernel;
    if (params.includes('samples')) this.samplesWord = offset / 4 + params.indexOf('samples');
    const output = buffers[bindings.indexOf('output')];
    if (output) output.holds ??= bindings.includes('sampleLogWeights') ? 'counted columns' : 'columns';
  }

  dispatchWorkgroups(x: number, y = 1): void {
    this.counts.addDispatch(x * y * this.kernel.lanes);
  }

  noteUniforms(words: Uint32Array): void {
    this.samples = words[this.samplesWord] ?? this.samples;
    this.samplesWord = -1;
  }

  copyBufferToBuffer({ holds }: StandInBuffer, _from: number, to: StandInBuffer, offset: number, bytes: number): void {
    const { samples } = this;
    this.counts.bytesDown += bytes;
    to.copies.set(offset, () => {
      const words = madeUp(holds ? 'zeros' : this.contents, bytes);
      if (holds === 'counted columns') new Uint32Array(words)[0] = samples;
      return words;
    });
  }
}

function countingDevice(counts: Counts, contents: ReadContents, lost: Promise<object>): object {
  const encoder = new CountingEncoder(counts, contents);
  let compiling = 0;
  const wait = (): Promise<void> => {
    counts.waits++;
    return setImmediate();
  };
  const writeBuffer = ({ usage }: StandInBuffer, _offset: number, data: Uint32Array): void => {
    counts.bytesUp += data.byteLength;
    if (usage & UNIFORM) encoder.noteUniforms(data);
  };
  const createBuffer = (descriptor: GPUBufferDescriptor): StandInBuffer => {
    const copies: StandInBuffer['copies'] = new Map();
    const getMappedRange = (offset: number): object => ({ slice: copies.get(offset) });
    const methods = { mapState: 'mapped', mapAsync: wait, getMappedRange, unmap: ignore, destroy: ignore };
    return { ...descriptor, ...methods, copies };
  };
  return {
    limits: LIMITS,
    lost,
    queue: { submit: ignore, writeBuffer, onSubmittedWorkDone: wait },
    createBuffer,
    createShaderModule: compiled,
    async createComputePipelineAsync({ compute }: { compute: { module: Compiled } }) {
      counts.kernels++;
      if (compiling++ === 0) counts.compileRounds++;
      await setImmediate();
      compiling--;
      return compute.module;
    },
    createCommandEncoder: () => encoder,
    createBindGroup: ({ entries }: { entries: { resource: GPUBufferBinding }[] }) =>
      entries.map(({ resource }) => resource.buffer),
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
