/** Opens a device on a WebGPU adapter, and compiles kernels into its compute pipelines. */
import { DeviceError } from '../../model/errors.ts';
import type { Backend, Kernel, LinkedProgram } from '../backend.ts';
import { cachingCompiler } from '../link.ts';
import type { FoundAdapter } from './adapters.ts';
import { COMPUTE, COPY_DST, MAP_READ } from './flags.ts';

/** The driver would not compile a kernel. */
export class RefusedShaderError extends DeviceError {
  constructor(cause: string) {
    super(`the GPU driver refused a shader: ${cause.split('\n')[0]}`);
  }
}

export interface GpuKernel extends Kernel {
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

/** A device with its compiled kernels, shared by the jobs that have a lease on it. */
export interface SharedDevice extends FoundAdapter {
  readonly device: GPUDevice;
  readonly compile: Backend['compile'];
  /** The seconds that the driver takes to report finished work. */
  readonly latency: number;
  /** Why the device is gone, once it is. */
  lost?: string;
  /** How many jobs are using it. */
  leases: number;
  /** Destroys it once it has been unused for a while. */
  idleTimer?: ReturnType<typeof setTimeout>;
}

async function compileKernel(device: GPUDevice, linked: LinkedProgram): Promise<GpuKernel> {
  const buffers: GPUBufferBindingLayout[] = [
    { type: 'uniform', hasDynamicOffset: true },
    ...linked.bindings.map(({ writable }) => ({ type: writable ? 'storage' : 'read-only-storage' }) as const),
  ];
  const layout = device.createBindGroupLayout({
    entries: buffers.map((buffer, binding) => ({ binding, visibility: COMPUTE, buffer })),
  });
  device.pushErrorScope('validation');
  const module = device.createShaderModule({ code: linked.source });
  const invalid = await device.popErrorScope().catch((error: Error) => error);
  if (invalid) {
    const first = [...(await module.getCompilationInfo()).messages].find(({ type }) => type === 'error');
    throw new RefusedShaderError(first ? `${linked.locate(first.lineNum)}: ${first.message}` : invalid.message);
  }
  const descriptor = { layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }), compute: { module } };
  const pipeline = await device.createComputePipelineAsync(descriptor).catch((error: Error) => {
    throw new RefusedShaderError(error.message);
  });
  return { linked, layout, pipeline };
}

/** Some drivers look for finished work only on a timer. The first wait ends on a tick, so the second lasts a whole period. */
async function measureLatency(device: GPUDevice): Promise<number> {
  const staging = device.createBuffer({ size: 4, usage: MAP_READ | COPY_DST });
  const timeOneWait = async (): Promise<number> => {
    const startedAt = performance.now();
    device.queue.writeBuffer(staging, 0, new Uint32Array(1));
    // A device that fails here also fails the job's first wait, which reports it.
    await staging.mapAsync(MAP_READ).catch(() => undefined);
    staging.unmap();
    return (performance.now() - startedAt) / 1000;
  };
  await timeOneWait();
  const seconds = await timeOneWait();
  staging.destroy();
  return seconds;
}

export async function createDevice(found: FoundAdapter): Promise<SharedDevice> {
  const { maxBufferSize, maxStorageBufferBindingSize } = found.adapter.limits;
  const device = await found.adapter
    .requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } })
    .catch((error: Error) => {
      throw new DeviceError(`${found.name} gave no device: ${error.message}`);
    });
  const compile = cachingCompiler('backends/webgpu/entry.wgsl', (linked) => compileKernel(device, linked));
  // A software adapter's waits show only how busy the CPU is.
  const latency = found.software ? 0 : await measureLatency(device);
  const shared: SharedDevice = { ...found, device, compile, latency, leases: 0 };
  device.lost.then(({ message }) => {
    shared.lost = message || 'no reason was given';
  });
  return shared;
}
