import entry from '../../../shaders/backends/webgpu/entry.wgsl?raw';
import { DeviceError } from '../../model/errors.ts';
import type { Kernel, Program } from '../backend.ts';
import { kernelCache, type Linked } from '../link.ts';
import type { Platform } from '../platform.ts';

export interface Adapter {
  /** Dawn's adapters and devices live only as long as this does. */
  readonly gpu: GPU;
  readonly adapter: GPUAdapter;
  readonly name: string;
  readonly software: boolean;
}

export interface GpuKernel extends Kernel {
  readonly linked: Linked;
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

/** A device with its compiled kernels, shared by the jobs that hold it. */
export interface Device extends Adapter {
  readonly device: GPUDevice;
  compile(program: Program): Promise<GpuKernel>;
  /** Why the device is gone, once it is. */
  lost?: string;
}

/** The fastest adapter, or why there is none. */
export async function findAdapter(platform: Platform): Promise<Adapter | string> {
  const gpu = await platform.gpu();
  if (typeof gpu === 'string') return gpu;
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) return 'no WebGPU adapter was found';
  const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
  const name = [device || `${vendor} ${architecture}`.trim(), description].filter(Boolean).join(', ');
  return { gpu, adapter, name: name || 'unnamed adapter', software: isFallbackAdapter };
}

/** GPUShaderStage.COMPUTE. Node has no such globals. */
const COMPUTE = 4;

async function compileKernel(device: GPUDevice, linked: Linked, program: Program): Promise<GpuKernel> {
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
  return { program, linked, layout, pipeline };
}

export async function createDevice(found: Adapter): Promise<Device> {
  const { maxBufferSize, maxStorageBufferBindingSize } = found.adapter.limits;
  const device = await found.adapter
    .requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } })
    .catch((error: Error) => {
      throw new DeviceError(`${found.name} gave no device: ${error.message}`);
    });
  const cached = kernelCache((linked, program) => compileKernel(device, linked, program));
  const entryPoint = { name: 'webgpu/entry.wgsl', source: entry };
  const result: Device = {
    ...found,
    device,
    compile: (program) => cached({ ...program, shaders: [...program.shaders, entryPoint] }),
  };
  device.lost.then(({ message }) => {
    result.lost = message || 'no reason was given';
  });
  return result;
}
