/** The `Backend` on WebGPU. A call of `run` is one compute pass, and a read goes through a staging buffer. */
import { DeviceError } from '../../model/errors.ts';
import type { Backend, DeviceBuffer, Dispatch } from '../backend.ts';
import { packParams } from '../link.ts';
import type { GpuKernel, SharedDevice } from './device.ts';
import { releaseDevice } from './lease.ts';

// GPUBufferUsage and GPUMapMode. Node has no such globals.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [1, 4, 8, 64, 128];
/** Each dispatch's `Params` start at a multiple of 256 bytes. */
const PARAMS_WORDS = 64;
/** In one dimension of a dispatch. More are laid out in rows, which `entry.wgsl` undoes. */
const MAX_GROUPS = 65535;

/** Dispatches of one kernel on the same buffers share a bind group, and differ in their offset into `uniforms`. */
function encode(device: GPUDevice, dispatches: readonly Dispatch[], uniforms: GPUBuffer): GPUCommandBuffer {
  const words = new Uint32Array(PARAMS_WORDS * dispatches.length);
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  const bound = new Map<GpuKernel, { buffers: GPUBuffer[]; group: GPUBindGroup }[]>();
  dispatches.forEach((dispatch, i) => {
    const kernel = dispatch.kernel as GpuKernel;
    const buffers = kernel.linked.bindings.map(({ name }) => dispatch.buffers[name].gpu as GPUBuffer);
    const earlier = bound.get(kernel) ?? [];
    let group = earlier.find((each) => each.buffers.every((buffer, b) => buffer === buffers[b]))?.group;
    if (!group) {
      const resources = [{ buffer: uniforms, size: 4 * PARAMS_WORDS }, ...buffers.map((buffer) => ({ buffer }))];
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      group = device.createBindGroup({ layout: kernel.layout, entries });
      bound.set(kernel, [...earlier, { buffers, group }]);
    }
    words.set(packParams(dispatch), PARAMS_WORDS * i);
    pass.setPipeline(kernel.pipeline);
    pass.setBindGroup(0, group, [4 * PARAMS_WORDS * i]);
    const rows = Math.ceil(dispatch.groups / MAX_GROUPS);
    if (rows > 0) pass.dispatchWorkgroups(Math.ceil(dispatch.groups / rows), rows);
  });
  pass.end();
  device.queue.writeBuffer(uniforms, 0, words);
  return encoder.finish();
}

/**
 * WebGPU reports errors late, and failed work just leaves zeros in its buffers. So every call of the device is made
 * inside `watch`, and `wait` throws the first error of any of them.
 */
class ErrorWatcher {
  private firstError?: string;
  private pendingScopes: Promise<unknown> = Promise.resolve();

  constructor(private readonly shared: SharedDevice) {}

  watch<Result>(call: () => Result): Result {
    const { device } = this.shared;
    device.pushErrorScope('validation');
    device.pushErrorScope('out-of-memory');
    try {
      return call();
    } finally {
      const note = (error: GPUError | Error | null): void => {
        this.firstError ??= error?.message;
      };
      const scopes = [device.popErrorScope(), device.popErrorScope()].map((scope) => scope.then(note, note));
      this.pendingScopes = Promise.all([this.pendingScopes, ...scopes]).then(() => undefined);
    }
  }

  async wait(work: Promise<undefined>): Promise<void> {
    const rejection = await work.catch((error: Error) => error.message);
    await this.pendingScopes;
    if (this.shared.lost) throw new DeviceError(`the GPU device was lost: ${this.shared.lost}`);
    const cause = this.firstError ?? rejection;
    if (cause !== undefined) throw new DeviceError(`the GPU failed: ${cause.split('\n')[0]}`);
  }
}

/** Takes over a lease on the device, which `close` releases. */
export function openWebGpu(shared: SharedDevice): Backend {
  const { device, name, software, compile } = shared;
  const owned = new Set<DeviceBuffer>();
  const bufferWords = Math.floor(Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize) / 4);
  const errors = new ErrorWatcher(shared);
  let closed = false;

  const backend: Backend = {
    kind: 'gpu',
    adapter: name,
    device,
    bufferWords,
    privateWords: 2048,
    // WebGPU does not tell a device's size. This fills the largest ones, and batches are cut by measured time.
    width: software ? 256 : 2 ** 18,
    tally: 'backends/webgpu/tally.wgsl',
    compile,
    buffer(contents) {
      const words = typeof contents === 'number' ? contents : contents.length;
      if (words > bufferWords) throw new DeviceError(`${name} has no buffers of ${Math.ceil(words / 2 ** 18)} MB`);
      const usage = STORAGE | COPY_SRC | COPY_DST;
      const gpu = errors.watch(() => device.createBuffer({ size: 4 * Math.max(1, words), usage }));
      const buffer = { words, gpu };
      owned.add(buffer);
      if (typeof contents !== 'number' && words > 0) backend.write(buffer, contents);
      return buffer;
    },
    write(buffer, data, firstWord = 0) {
      const words = data as Uint32Array<ArrayBuffer>;
      errors.watch(() => device.queue.writeBuffer(buffer.gpu as GPUBuffer, 4 * firstWord, words));
    },
    async run(dispatches) {
      errors.watch(() => {
        const uniforms = device.createBuffer({ size: 4 * PARAMS_WORDS * dispatches.length, usage: UNIFORM | COPY_DST });
        device.queue.submit([encode(device, dispatches, uniforms)]);
        uniforms.destroy();
      });
      await errors.wait(device.queue.onSubmittedWorkDone());
    },
    async read(buffer, firstWord = 0, words = buffer.words - firstWord) {
      const staging = errors.watch(() => {
        const copy = device.createBuffer({ size: 4 * words, usage: MAP_READ | COPY_DST });
        const encoder = device.createCommandEncoder();
        encoder.copyBufferToBuffer(buffer.gpu as GPUBuffer, 4 * firstWord, copy, 0, 4 * words);
        device.queue.submit([encoder.finish()]);
        return copy;
      });
      try {
        await errors.wait(errors.watch(() => staging.mapAsync(MAP_READ)));
        return staging.getMappedRange().slice(0);
      } finally {
        staging.destroy();
      }
    },
    free(buffer) {
      if (owned.delete(buffer)) buffer.gpu?.destroy();
    },
    close() {
      for (const buffer of owned) backend.free(buffer);
      if (!closed) releaseDevice(shared);
      closed = true;
    },
  };
  return backend;
}
