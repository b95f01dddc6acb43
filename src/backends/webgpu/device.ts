/** Finds a WebGPU adapter, opens a device on it, and compiles kernels into its compute pipelines. */
import { platform } from '#platform';
import { DeviceError } from '../../model/errors.ts';
import type { Backend, Kernel, LinkedProgram } from '../backend.ts';
import { cachingCompiler } from '../link.ts';
import { COMPUTE, COPY_DST, MAP_READ } from './flags.ts';

interface FoundAdapter {
  /** Kept because Dawn's adapters and devices stop working once this is garbage collected. */
  readonly gpu: GPU;
  readonly adapter: GPUAdapter;
  readonly name: string;
  readonly software: boolean;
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

/** The fastest adapter, or why there is none. */
export async function findAdapter(): Promise<FoundAdapter | string> {
  const gpu = await platform.gpu();
  if (typeof gpu === 'string') return gpu;
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) return 'no WebGPU adapter was found';
  const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
  const name = [device || `${vendor} ${architecture}`.trim(), description].filter(Boolean).join(', ');
  return { gpu, adapter, name: name || 'unnamed adapter', software: isFallbackAdapter };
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
  if (await device.popErrorScope()) {
    const { messages } = await module.getCompilationInfo();
    throw new Error([...messages].map(({ lineNum, message }) => `${linked.locate(lineNum)}: ${message}`).join('\n'));
  }
  const descriptor = { layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }), compute: { module } };
  const pipeline = await device.createComputePipelineAsync(descriptor).catch((error: Error) => {
    throw new DeviceError(`the GPU driver could not compile a kernel: ${error.message}`);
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
  const shared: SharedDevice = { ...found, device, compile, latency: await measureLatency(device), leases: 0 };
  device.lost.then(({ message }) => {
    shared.lost = message || 'no reason was given';
  });
  return shared;
}
