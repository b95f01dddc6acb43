import tally from '../../../shaders/backends/webgpu/tally.wgsl?raw';
import { DeviceError } from '../../model/errors.ts';
import type { Backend, DeviceBuffer, Dispatch, Words } from '../backend.ts';
import { packParams } from '../link.ts';
import type { GpuKernel } from './device.ts';
import type { Lease } from './lease.ts';

// GPUBufferUsage and GPUMapMode. Node has no such globals.
const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [1, 4, 8, 64, 128];
/** Each dispatch's `Params` start at a multiple of 256 bytes. */
const PARAMS_WORDS = 64;
const MAX_GROUPS = 65535;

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
    words.set(packParams(kernel.linked, dispatch), PARAMS_WORDS * i);
    pass.setPipeline(kernel.pipeline);
    pass.setBindGroup(0, group, [4 * PARAMS_WORDS * i]);
    const rows = Math.ceil(dispatch.groups / MAX_GROUPS);
    if (rows > 0) pass.dispatchWorkgroups(Math.ceil(dispatch.groups / rows), rows);
  });
  pass.end();
  device.queue.writeBuffer(uniforms, 0, words);
  return encoder.finish();
}

export function openWebGpu(lease: Lease): Backend {
  const { device, name, software, compile } = lease.device;
  const owned = new Set<DeviceBuffer>();
  const bufferWords = Math.floor(Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize) / 4);
  let failure: string | undefined;
  let checks: Promise<unknown> = Promise.resolve();
  let closed = false;

  /** Errors arrive late, and failed work just leaves zeros, so every call is watched and `settled` reports them. */
  const watched = <T>(action: () => T): T => {
    device.pushErrorScope('validation');
    device.pushErrorScope('out-of-memory');
    try {
      return action();
    } finally {
      const note = (error: GPUError | Error | null): void => {
        failure ??= error?.message;
      };
      const scopes = [device.popErrorScope(), device.popErrorScope()].map((scope) => scope.then(note, note));
      checks = Promise.all([checks, ...scopes]).then(() => undefined);
    }
  };
  const settled = async (work: Promise<unknown>): Promise<void> => {
    const rejection = await work.then(
      () => undefined,
      (error: Error) => error.message,
    );
    await checks;
    if (lease.device.lost) throw new DeviceError(`the GPU device was lost: ${lease.device.lost}`);
    const cause = failure ?? rejection;
    if (cause !== undefined) throw new DeviceError(`the GPU failed: ${cause.split('\n')[0]}`);
  };
  const write = (buffer: DeviceBuffer, data: Words, firstWord = 0): void =>
    watched(() => device.queue.writeBuffer(buffer.gpu as GPUBuffer, 4 * firstWord, data as Uint32Array<ArrayBuffer>));

  const backend: Backend = {
    kind: 'gpu',
    adapter: name,
    device,
    bufferWords,
    privateWords: 2048,
    // WebGPU does not tell a device's size. This fills the largest ones, and batches are cut by measured time.
    width: software ? 256 : 2 ** 18,
    tally: { name: 'webgpu/tally.wgsl', source: tally },
    compile,
    buffer(contents) {
      const words = typeof contents === 'number' ? contents : contents.length;
      if (words > bufferWords) throw new DeviceError(`${name} has no buffers of ${Math.ceil(words / 2 ** 18)} MB`);
      const usage = STORAGE | COPY_SRC | COPY_DST;
      const buffer = { words, gpu: watched(() => device.createBuffer({ size: 4 * Math.max(1, words), usage })) };
      owned.add(buffer);
      if (typeof contents !== 'number' && words > 0) write(buffer, contents);
      return buffer;
    },
    write,
    async run(dispatches) {
      watched(() => {
        const uniforms = device.createBuffer({ size: 4 * PARAMS_WORDS * dispatches.length, usage: UNIFORM | COPY_DST });
        device.queue.submit([encode(device, dispatches, uniforms)]);
        uniforms.destroy();
      });
      await settled(device.queue.onSubmittedWorkDone());
    },
    async read(buffer, firstWord = 0, words = buffer.words - firstWord) {
      const staging = watched(() => {
        const copy = device.createBuffer({ size: 4 * words, usage: MAP_READ | COPY_DST });
        const encoder = device.createCommandEncoder();
        encoder.copyBufferToBuffer(buffer.gpu as GPUBuffer, 4 * firstWord, copy, 0, 4 * words);
        device.queue.submit([encoder.finish()]);
        return copy;
      });
      try {
        await settled(watched(() => staging.mapAsync(MAP_READ)));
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
      if (!closed) lease.release();
      closed = true;
    },
  };
  return backend;
}
