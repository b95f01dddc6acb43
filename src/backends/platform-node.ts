/** The platform in Node: Dawn for WebGPU, and worker threads. */
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Platform } from './platform.ts';

/** The device files through which Linux drivers reach a GPU: Mesa and others, NVIDIA, WSL, Mali and Adreno. */
const LINUX_GPU_FILES = ['/dev/dri', '/dev/nvidiactl', '/dev/dxg', '/dev/mali0', '/dev/kgsl-3d0'];

export const platform: Platform = {
  async gpu() {
    try {
      return (await import('webgpu')).create([]);
    } catch (error) {
      return `Dawn did not load (${(error as Error).message.split('\n')[0]})`;
    }
  },
  mayHaveGpu: () => process.platform !== 'linux' || LINUX_GPU_FILES.some(existsSync),
  // An open Dawn device keeps the process alive.
  keepDeviceMs: 100,
  cores: availableParallelism,
  startThread(source, onDeath) {
    const onJob = "const onJob = (listener) => require('node:worker_threads').parentPort.on('message', listener);";
    const worker = new Worker(onJob + source, { eval: true, execArgv: [] }).on('error', onDeath).on('exit', onDeath);
    worker.unref();
    return { post: (message) => worker.postMessage(message), stop: () => worker.terminate() };
  },
  nextTask: () => setImmediate(),
};
