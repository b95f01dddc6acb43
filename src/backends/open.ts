import { platform } from '#platform';
import { DeviceError } from '../model/errors.ts';
import type { Backend, BackendOptions } from './backend.ts';
import { findAdapter } from './webgpu/device.ts';
import { deviceIsOpen, leaseDevice } from './webgpu/lease.ts';
import { openWebGpu } from './webgpu/webgpu.ts';

/** About what a GPU takes to start and to compile a kernel. The CPU finishes a smaller job sooner. */
const GPU_START_SECONDS = 0.3;

/**
 * Opens a backend for one job, which must close it.
 * @param work about how many seconds the job would take on one CPU core
 */
export async function openBackend(options: BackendOptions = {}, work = Infinity): Promise<Backend> {
  const { backend = 'auto', threads } = options;
  if (backend === 'gpu') {
    const lease = await leaseDevice(platform, true);
    if (typeof lease === 'string') throw new DeviceError(`no GPU: ${lease}. Use the backend "cpu" or "auto"`);
    return openWebGpu(lease);
  }
  if (
    backend === 'auto' &&
    platform.mayHaveGpu() &&
    work > (deviceIsOpen() ? GPU_START_SECONDS / 30 : GPU_START_SECONDS)
  ) {
    const lease = await leaseDevice(platform, false).catch((error: DeviceError) => error.message);
    if (typeof lease !== 'string') return openWebGpu(lease);
  }
  const { openCpu } = await import('./cpu/cpu.ts');
  return openCpu(platform, threads);
}

export interface Devices {
  readonly adapters: readonly { readonly name: string; readonly software: boolean; readonly bufferBytes: number }[];
  readonly cpu: { readonly threads: number };
  /** What `auto` takes for a long job. */
  readonly auto: 'gpu' | 'cpu';
  readonly reason: string;
}

/** The WebGPU adapter that would be used, if there is one, and what `auto` makes of it. */
export async function devices(): Promise<Devices> {
  const cpu = { threads: typeof SharedArrayBuffer === 'undefined' ? 1 : platform.cores() };
  const found = await findAdapter(platform);
  if (typeof found === 'string') return { adapters: [], cpu, auto: 'cpu', reason: found };
  const { name, software, adapter } = found;
  const adapters = [{ name, software, bufferBytes: adapter.limits.maxStorageBufferBindingSize }];
  if (software) return { adapters, cpu, auto: 'cpu', reason: 'a software adapter is slower than the CPU path' };
  return {
    adapters,
    cpu,
    auto: 'gpu',
    reason: 'it is a hardware adapter; jobs too short to repay its start stay on the CPU',
  };
}
