/** The platform in Node: Dawn for WebGPU, and worker threads. */
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Platform } from './platform.ts';

/** The device files through which Linux drivers other than Mesa reach a GPU: NVIDIA, WSL, Mali and Adreno. */
const LINUX_GPU_FILES = ['/dev/nvidiactl', '/dev/dxg', '/dev/mali0', '/dev/kgsl-3d0'];
const VULKAN_LOADER = 'libvulkan.so.1';

function linuxHasGpu(): boolean {
  const anyExists = (prefix: string, first: number): boolean =>
    Array.from({ length: 64 }, (_, i) => `/dev/dri/${prefix}${first + i}`).some(existsSync);
  // A server's management chip has a card to show the console on, but no render node to compute with.
  const isOnlyDisplay = (): boolean => anyExists('card', 0) && !anyExists('renderD', 128);
  return LINUX_GPU_FILES.some(existsSync) || (existsSync('/dev/dri') && !isOnlyDisplay());
}

/** Node opens the library, and only then refuses it for not being an addon. */
function vulkanLoaderIsMissing(): boolean {
  try {
    process.dlopen({ exports: {} }, VULKAN_LOADER);
    return false;
  } catch (error) {
    return /cannot open shared object|No such file/.test((error as Error).message);
  }
}

async function startDawn(adapterName?: string): Promise<GPU | string> {
  if (process.platform === 'linux' && vulkanLoaderIsMissing()) {
    return `the Vulkan loader, ${VULKAN_LOADER}, is not installed (its package is libvulkan1 or vulkan-loader)`;
  }
  try {
    return (await import('webgpu')).create(adapterName === undefined ? [] : [`adapter=${adapterName}`]);
  } catch (error) {
    return `Dawn did not load (${(error as Error).message.split('\n')[0]})`;
  }
}

export const platform: Platform = {
  gpu: startDawn,
  async adapterNames(options) {
    // Dawn's manual gives this as the way to list adapters: they are in the error for a name that none has.
    const gpu = await startDawn('no adapter has this name');
    if (typeof gpu === 'string') return gpu;
    const message = await gpu.requestAdapter(options).then(() => '', String);
    return [...message.matchAll(/, name: '(.*)'$/gm)].map(([, name]) => name);
  },
  hasGpu() {
    if (process.platform === 'linux') return linuxHasGpu();
    return process.platform === 'darwin' ? true : undefined;
  },
  // An open Dawn device keeps the process alive.
  keepDeviceMs: 100,
  cores: availableParallelism,
  addressSpace() {
    if (!existsSync('/proc/self/limits')) return Infinity;
    const numberIn = (file: string, pattern: RegExp): number => Number(pattern.exec(readFileSync(file, 'utf8'))?.[1]);
    const limit = numberIn('/proc/self/limits', /^Max address space +(\d+)/m);
    return limit > 0 ? limit - 1024 * numberIn('/proc/self/status', /^VmSize:\s+(\d+)/m) : Infinity;
  },
  startThread(source, onDeath) {
    const onJob = "const onJob = (listener) => require('node:worker_threads').parentPort.on('message', listener);";
    // By default each worker reserves 512 MB of virtual memory for compiled JavaScript, of which it has a few lines.
    const options = { eval: true, execArgv: [], resourceLimits: { codeRangeSizeMb: 16 } };
    const worker = new Worker(onJob + source, options).on('error', onDeath).on('exit', onDeath);
    worker.unref();
    return { post: (message) => worker.postMessage(message), stop: () => worker.terminate() };
  },
  nextTask: () => setImmediate(),
};
