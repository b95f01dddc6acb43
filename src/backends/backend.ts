/**
 * The interface between the samplers and a device: compile a WGSL program, fill buffers, run dispatches, read buffers.
 * `webgpu/` implements it on a GPU, and `cpu/` on WebAssembly SIMD and threads.
 */

/** WGSL text. Its name appears in the compilers' messages. */
export interface ShaderText {
  readonly name: string;
  readonly source: string;
}

/** The path of a file under `shaders/`, or text that was put together for one program. */
export type Shader = `${string}.wgsl` | ShaderText;

/**
 * A kernel's source. The shaders are joined, and together define `fn invoke(group: u32, lane: u32)`, which runs once
 * for each lane of each workgroup. They declare buffers with no attributes (`var<storage, read> name: array<u32>;`),
 * and read `params`, whose `struct Params` holds only `u32`, `i32` and `f32` members.
 */
export interface Program {
  readonly shaders: readonly Shader[];
  /** The size of a workgroup, and the constant `LANES`. The CPU runs its lanes in SIMD, and needs 4, 8, 16 or 32. */
  readonly lanes: number;
  /** Declared as WGSL constants: a `u32` for a whole number that fits one, and else a float. */
  readonly constants?: Readonly<Record<string, number>>;
}

/** A program as one WGSL text, with the layout that the text itself declares. */
export interface LinkedProgram {
  readonly source: string;
  readonly lanes: number;
  /** The storage buffers, which are bindings 1, 2 and so on. `params` is binding 0. */
  readonly bindings: readonly { readonly name: string; readonly writable: boolean }[];
  readonly params: readonly { readonly name: string; readonly type: string }[];
  /** "file:line" for a line of `source`. */
  locate(line: number): string;
}

/** A compiled program. */
export interface Kernel {
  readonly linked: LinkedProgram;
}

/** An array of 32-bit words on the device. */
export interface DeviceBuffer {
  readonly words: number;
  /** On the GPU backend, for a page that draws from it. */
  readonly gpu?: GPUBuffer;
}

export type Words = Uint32Array | Int32Array | Float32Array;

export interface Dispatch {
  readonly kernel: Kernel;
  /** A buffer for each one that the program declares, by name. A written buffer may appear only once. */
  readonly buffers: Readonly<Record<string, DeviceBuffer>>;
  /** A value for each member of `Params`. */
  readonly params: Readonly<Record<string, number>>;
  readonly groups: number;
}

/** One job's access to a device. Jobs share the device and its compiled kernels; each owns its buffers. */
export interface Backend {
  readonly kind: 'gpu' | 'cpu';
  readonly adapter: string | null;
  /** On the GPU backend, for a page that draws from its buffers. */
  readonly device?: GPUDevice;
  /** The most words that one buffer may hold. */
  readonly bufferWords: number;
  /** The most words of private arrays that one invocation may hold. */
  readonly privateWords: number;
  /** About how many invocations keep the whole device busy. */
  readonly width: number;
  /** `tally.wgsl` for this backend: sums and maxima over the lanes of a workgroup. */
  readonly tally: Shader;
  /** Cached by source. */
  compile(program: Program): Promise<Kernel>;
  /** A buffer of that many zeros, or a copy of the data. */
  buffer(contents: number | Words): DeviceBuffer;
  write(buffer: DeviceBuffer, data: Words, firstWord?: number): void;
  /**
   * Runs the dispatches in order, each seeing the writes of those before it. Runs and reads that are called with no
   * `await` between them share one wait for the device. A run need not be awaited: if it fails, so does every later read.
   */
  run(dispatches: readonly Dispatch[]): Promise<void>;
  /** A copy of the buffer as it is after every `run` called so far. */
  read(buffer: DeviceBuffer, firstWord?: number, words?: number): Promise<ArrayBuffer>;
  free(buffer: DeviceBuffer): void;
  /** Frees every buffer of this job. */
  close(): void;
}
