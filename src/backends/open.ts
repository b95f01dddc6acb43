/** Chooses between the GPU and the CPU for a job, and lists what the machine has. */
import { platform } from '#platform';
import { DeviceError } from '../model/errors.ts';
import type { Backend } from './backend.ts';
import { findAdapter } from './webgpu/device.ts';
import { deviceIsOpen, leaseDevice } from './webgpu/lease.ts';
import { openWebGpu } from './webgpu/webgpu.ts';

export interface BackendOptions {
  /** `auto` takes a hardware adapter, else the CPU. `gpu` takes any adapter, a software one too. */
  readonly backend?: 'auto' | 'gpu' | 'cpu';
  /** For the CPU backend. The default is one for each core. */
  readonly threads?: number;
}

/** About what a GPU takes to start and to compile a kernel. The CPU finishes a smaller job sooner. */
const GPU_START_SECONDS = 0.3;
/** The same when the device is already open. */
const OPEN_GPU_START_SECONDS = 0.01;

/**
 * Opens a backend for one job, which must close it.
 * @param coreSeconds about how many seconds the job would take on one CPU core
 */
export async function openBackend(options: BackendOptions = {}, coreSeconds = Infinity): Promise<Backend> {
  const { backend = 'auto', threads } = options;
  if (backend === 'gpu') {
    const device = await leaseDevice(true);
    if (typeof device === 'string') throw new DeviceError(`no GPU: ${device}. Use the backend "cpu" or "auto"`);
    return openWebGpu(device);
  }
  const startSeconds = deviceIsOpen() ? OPEN_GPU_START_SECONDS : GPU_START_SECONDS;
  if (backend === 'auto' && coreSeconds > startSeconds && platform.mayHaveGpu()) {
    const device = await leaseDevice(false).catch((error: DeviceError) => error.message);
    if (typeof device !== 'string') return openWebGpu(device);
  }
  const { openCpu } = await import('./cpu/cpu.ts');
  return openCpu(threads);
}

export interface Devices {
  readonly adapters: readonly { readonly name: string; readonly software: boolean; readonly bufferBytes: number }[];
  readonly cpu: { readonly threads: number };
  /** What `auto` takes for a long job. */
  readonly auto: 'gpu' | 'cpu';
  readonly reason: string;
}

/** The WebGPU adapter that would be used, if there is one, and whether `auto` takes it. */
export async function devices(): Promise<Devices> {
  const cpu = { threads: typeof SharedArrayBuffer === 'undefined' ? 1 : platform.cores() };
  const found = await findAdapter();
  if (typeof found === 'string') return { adapters: [], cpu, auto: 'cpu', reason: found };
  const { name, software, adapter } = found;
  const adapters = [{ name, software, bufferBytes: adapter.limits.maxStorageBufferBindingSize }];
  if (software) return { adapters, cpu, auto: 'cpu', reason: 'a software adapter is slower than the CPU path' };
  const reason = 'it is a hardware adapter; jobs too short to repay its start stay on the CPU';
  return { adapters, cpu, auto: 'gpu', reason };
}
