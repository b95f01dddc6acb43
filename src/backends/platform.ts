/** What the backends need from Node or a browser. The import `#platform` resolves to one of the two. */

export interface Thread {
  post(message: unknown): void;
  stop(): Promise<unknown>;
}

export interface Platform {
  /** WebGPU's entry point, or why there is none. */
  gpu(): Promise<GPU | string>;
  /** False when the machine surely has no GPU. WebGPU is then not started, which is slow and prints complaints. */
  mayHaveGpu(): boolean;
  /** How long an unused GPU device is kept, in milliseconds. */
  readonly keepDeviceMs: number;
  cores(): number;
  /** Starts a worker that does not keep the program alive. Its source listens by calling `onJob(listener)`. */
  startThread(source: string, onDeath: () => void): Thread;
  /** Yields to the event loop, so that timers, signals and messages are handled. */
  nextTask(): Promise<void>;
}
