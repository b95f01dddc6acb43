/** The `Backend` on WebGPU: one job's buffers, and its calls of the device's queue. */
import { DeviceError } from '../../model/errors.ts';
import type { DeviceBuffer } from '../backend.ts';
import type { TimedBackend } from '../timing.ts';
import type { SharedDevice } from './device.ts';
import { Dispatcher } from './dispatcher.ts';
import { ErrorWatcher } from './errors.ts';
import { COPY_DST, COPY_SRC, STORAGE } from './flags.ts';
import { releaseDevice } from './lease.ts';
import { Readback } from './readback.ts';

/** Takes over a lease on the device, which `close` releases. */
export function openWebGpu(shared: SharedDevice): TimedBackend {
  const { device, name, software, latency, compile } = shared;
  const owned = new Set<DeviceBuffer>();
  const bufferWords = Math.floor(Math.min(device.limits.maxStorageBufferBindingSize, device.limits.maxBufferSize) / 4);
  const errors = new ErrorWatcher(shared);
  const dispatcher = errors.watch(() => new Dispatcher(shared));
  const readback = new Readback(device, errors);
  let closed = false;

  const backend: TimedBackend = {
    kind: 'gpu',
    adapter: name,
    device,
    latency,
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
      readback.submitReads();
      errors.watch(() => device.queue.writeBuffer(buffer.gpu as GPUBuffer, 4 * firstWord, words));
    },
    run(dispatches) {
      readback.submitReads();
      errors.watch(() => dispatcher.submit(dispatches));
      return readback.workDone();
    },
    read: (buffer, firstWord = 0, words = buffer.words - firstWord) =>
      readback.read(buffer.gpu as GPUBuffer, 4 * firstWord, 4 * words),
    free(buffer) {
      readback.submitReads();
      if (owned.delete(buffer)) buffer.gpu?.destroy();
    },
    close() {
      if (closed) return;
      closed = true;
      readback.close();
      dispatcher.close();
      for (const buffer of owned) backend.free(buffer);
      releaseDevice(shared);
    },
  };
  return backend;
}
