import { openBackend } from '../src/backends/open.ts';

/** Runs a job with a function that destroys the shared GPU device. */
export async function losingDevice(job) {
  const held = await openBackend({ backend: 'gpu' });
  return job(() => held.device.destroy()).finally(() => held.close());
}
