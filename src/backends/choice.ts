/** Whether the GPU or the CPU would finish a job first. The fixed costs are those of an NVIDIA H100 under Dawn. */

/** How a job's work is laid out. What is left out is taken to be no obstacle. */
export interface JobShape {
  /** How many invocations it can run at once on a large GPU. */
  readonly invocations?: number;
  /** How many dispatches it makes on a GPU, each of which depends on the one before. */
  readonly dispatches?: number;
  /** How often it must have results on the host before it can go on. */
  readonly waits?: number;
  /** The bytes that it writes to the device and reads back. */
  readonly bytes?: number;
  /** How many kernels it compiles. The default is 1. */
  readonly kernels?: number;
  /** The most CPU threads that speed it up. It gets no more, unless the caller's options ask for them. */
  readonly threads?: number;
}

export interface JobSize extends JobShape {
  /** About how long the kernels would take one CPU core, with no time limit. */
  readonly coreSeconds: number;
  /** Until the time limit. */
  readonly secondsLeft?: number;
}

interface Machine {
  readonly threads: number;
  readonly deviceIsOpen: boolean;
}

/** In seconds. An open device has usually compiled the job's kernels already. */
const GPU_COSTS = { device: 0.135, kernel: 0.1, openDevice: 0.01, dispatch: 6.7e-6, wait: 60e-6, byte: 5e-10 };
/**
 * So many invocations do the work of one CPU core, until the GPU is as fast as `GPU_CORES` cores. WebGPU does not tell
 * a device's size, so both allow for a card of about half that one's speed.
 */
const INVOCATIONS_PER_CORE = 200;
const GPU_CORES = 200;
/** A CPU thread runs one workgroup at a time. */
const INVOCATIONS_PER_THREAD = 32;
/** What each thread after the first adds, in cores. */
const THREAD_GAIN = 0.75;
/** A job without an end counts as this long. */
const MAX_CORE_SECONDS = 1e9;

/** Where neither would finish within the time limit, the faster is the one that gets further. */
export function gpuIsFaster(job: JobSize, { threads, deviceIsOpen }: Machine): boolean {
  const { invocations = Infinity, dispatches = 0, waits = 0, bytes = 0, kernels = 1, secondsLeft = Infinity } = job;
  const coreSeconds = Math.min(job.coreSeconds, MAX_CORE_SECONDS);
  const busyThreads = Math.min(threads, job.threads ?? Infinity, Math.ceil(invocations / INVOCATIONS_PER_THREAD));
  const cpuSeconds = coreSeconds / (1 + THREAD_GAIN * (busyThreads - 1));
  const gpuStart = deviceIsOpen ? GPU_COSTS.openDevice : GPU_COSTS.device + kernels * GPU_COSTS.kernel;
  const gpuOverhead = dispatches * GPU_COSTS.dispatch + waits * GPU_COSTS.wait + bytes * GPU_COSTS.byte;
  const gpuSeconds = gpuOverhead + coreSeconds / Math.min(GPU_CORES, invocations / INVOCATIONS_PER_CORE);
  // A job that is past its time limit and still goes on runs to its end.
  const available = secondsLeft > 0 ? Math.min(cpuSeconds, secondsLeft) : cpuSeconds;
  return (available - gpuStart) / gpuSeconds > available / cpuSeconds && available > gpuStart;
}
