/** What the backends need from Node or a browser. The import `#platform` resolves to one of the two. */

export interface Thread {
  post(message: unknown): void;
  stop(): Promise<unknown>;
}

export interface Platform {
  /** WebGPU's entry point, or why there is none. It gives the first adapter whose name contains `adapterName`. */
  gpu(adapterName?: string): Promise<GPU | string>;
  /** The drivers' names for the adapters, or why there are none. A browser does not tell them. */
  adapterNames?(options: GPURequestAdapterOptions): Promise<string[] | string>;
  /** Whether the machine has a GPU, usable or not, where that can be told without WebGPU. */
  hasGpu(): boolean | undefined;
  /** How long an unused GPU device is kept, in milliseconds. */
  readonly keepDeviceMs: number;
  cores(): number;
  /** The bytes of virtual memory that the process may still reserve, where `ulimit -v` limits that. */
  addressSpace(): number;
  /** Starts a worker that does not keep the program alive. Its source listens by calling `onJob(listener)`. */
  startThread(source: string, onDeath: () => void): Thread;
  /** Yields to the event loop, so that timers, signals and messages are handled. */
  nextTask(): Promise<void>;
}
