/** Chooses between the GPU and the CPU for a job, and lists what the machine has. */
import { platform } from '#platform';
import { DeviceError } from '../model/errors.ts';
import { gpuIsFaster, type JobSize } from './choice.ts';
import type { TimedBackend } from './timing.ts';
import { findAdapter } from './webgpu/device.ts';
import { deviceIsOpen, leaseDevice } from './webgpu/lease.ts';
import { openWebGpu } from './webgpu/webgpu.ts';

export interface BackendOptions {
  /** `auto` takes a hardware adapter, else the CPU. `gpu` takes any adapter, a software one too. */
  readonly backend?: 'auto' | 'gpu' | 'cpu';
  /** For the CPU backend. The default is one for each core. */
  readonly threads?: number;
}

/** Whether `auto` would look for a GPU for this job. */
export function prefersGpu({ backend = 'auto', threads = platform.cores() }: BackendOptions, job: JobSize): boolean {
  return backend === 'auto' && gpuIsFaster(job, { threads, deviceIsOpen: deviceIsOpen() }) && platform.mayHaveGpu();
}

/** Opens a backend for one job, which must close it. */
export async function openBackend(
  options: BackendOptions = {},
  job: JobSize = { coreSeconds: Infinity },
): Promise<TimedBackend> {
  if (options.backend === 'gpu') {
    const device = await leaseDevice(true);
    if (typeof device === 'string') throw new DeviceError(`no GPU: ${device}. Use the backend "cpu" or "auto"`);
    return openWebGpu(device);
  }
  if (prefersGpu(options, job)) {
    const device = await leaseDevice(false).catch((error: DeviceError) => error.message);
    if (typeof device !== 'string') return openWebGpu(device);
  }
  const { openCpu } = await import('./cpu/cpu.ts');
  return openCpu(options.threads ?? Math.min(platform.cores(), job.threads ?? Infinity));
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
