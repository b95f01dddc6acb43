/** Opens the GPU or the CPU for a job, and lists what the machine has. */
import { platform } from '#platform';
import { DeviceError } from '../model/errors.ts';
import { gpuIsFaster, type JobSize } from './choice.ts';
import type { TimedBackend } from './timing.ts';
import { listAdapters, NO_ADAPTER, ONLY_SOFTWARE } from './webgpu/adapters.ts';
import { deviceIsOpen, leaseDevice } from './webgpu/lease.ts';
import { openWebGpu } from './webgpu/webgpu.ts';

export interface BackendOptions {
  /** `auto` takes a hardware adapter where that is faster, else the CPU. `gpu` takes any adapter, a software one too. */
  readonly backend?: 'auto' | 'gpu' | 'cpu';
  /** The adapter to run on: its place in the list of `devices`, from 0, or words of its name. `cpu` overrides it. */
  readonly adapter?: number | string;
  /** For the CPU backend. The default is one for each core. */
  readonly threads?: number;
}

/** Whether `auto` would look for a GPU for this job. */
export function prefersGpu({ backend = 'auto', threads = platform.cores() }: BackendOptions, job: JobSize): boolean {
  if (backend !== 'auto' || !gpuIsFaster(job, { threads, deviceIsOpen: deviceIsOpen() })) return false;
  // On a machine that surely has no GPU, WebGPU is not started, which is slow and prints complaints.
  return platform.hasGpu() !== false;
}

/**
 * Opens a backend for one job, which must close it.
 * @param warn is told when `auto` would have taken the machine's GPU, but cannot use it
 */
export async function openBackend(
  options: BackendOptions = {},
  job: JobSize = { coreSeconds: Infinity },
  warn?: (warning: string) => void,
): Promise<TimedBackend> {
  const { backend, adapter, threads = Math.min(platform.cores(), job.threads ?? Infinity) } = options;
  if (backend === 'gpu' || (backend !== 'cpu' && adapter !== undefined)) {
    const device = await leaseDevice(true, adapter);
    if (typeof device !== 'string') return openWebGpu(device);
    throw new DeviceError(`no GPU: ${device}. Use the backend "cpu"${adapter === undefined ? ' or "auto"' : ''}`);
  }
  if (prefersGpu(options, job)) {
    const device = await leaseDevice(false).catch((error: Error) => error.message);
    if (typeof device !== 'string') return openWebGpu(device);
    if (platform.hasGpu()) warn?.(`${unusable(device)}; the run used the CPU`);
  }
  const { openCpu } = await import('./cpu/cpu.ts');
  return openCpu(threads);
}

function unusable(cause: string): string {
  const isUnlisted = cause === NO_ADAPTER || cause === ONLY_SOFTWARE;
  const noDriver =
    'WebGPU finds no driver for it (on Linux, its Vulkan driver), or this process is not allowed to use it';
  return `this machine has a GPU that cannot be used: ${isUnlisted ? noDriver : cause}`;
}

export interface AdapterSummary {
  readonly name: string;
  readonly software: boolean;
  readonly bufferBytes: number;
  /** Whether the option `adapter` can choose it. Of several cards with the same name, it can choose only the first. */
  readonly selectable: boolean;
}

export interface Devices {
  /** The first is the one that a job takes, unless it asks for another. */
  readonly adapters: readonly AdapterSummary[];
  readonly cpu: { readonly threads: number };
  /** What `auto` takes for a long job. */
  readonly auto: 'gpu' | 'cpu';
  readonly reason: string;
}

/** The WebGPU adapters, and whether `auto` takes the first. */
export async function devices(): Promise<Devices> {
  const cpu = { threads: typeof SharedArrayBuffer === 'undefined' ? 1 : platform.cores() };
  const listed = await listAdapters();
  const explained = (cause: string): string => (platform.hasGpu() ? unusable(cause) : cause);
  if (typeof listed === 'string') return { adapters: [], cpu, auto: 'cpu', reason: explained(listed) };
  const adapters = listed.map(({ name, software, selectable, adapter }) => ({
    name,
    software,
    bufferBytes: adapter.limits.maxStorageBufferBindingSize,
    selectable,
  }));
  if (adapters[0].software) return { adapters, cpu, auto: 'cpu', reason: explained(ONLY_SOFTWARE) };
  const reason = 'it is a hardware adapter; jobs that the CPU would finish sooner stay on the CPU';
  return { adapters, cpu, auto: 'gpu', reason };
}
