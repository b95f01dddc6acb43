/** The platform in a browser: `navigator.gpu` and Web Workers. */
import type { Platform } from './platform.ts';

export const platform: Platform = {
  gpu: async () => navigator.gpu ?? 'this browser has no WebGPU, or the page is not in a secure context',
  hasGpu: () => undefined,
  keepDeviceMs: 60_000,
  cores: () => navigator.hardwareConcurrency,
  addressSpace: () => Infinity,
  startThread(source, onDeath) {
    const onJob = 'const onJob = (listener) => { onmessage = (event) => listener(event.data); };';
    const worker = new Worker(URL.createObjectURL(new Blob([onJob, source], { type: 'text/javascript' })));
    worker.onerror = onDeath;
    const stop = async (): Promise<void> => {
      worker.terminate();
      onDeath();
    };
    return { post: (message) => worker.postMessage(message), stop };
  },
  // A timer would be slowed to one a second in a hidden tab.
  nextTask: () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(port1.close());
      port2.postMessage(null);
    }),
};
