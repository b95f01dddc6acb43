import { devices } from '../src/backends/open.ts';

export const hasAdapter = (await devices()).adapters.length > 0;

if (!hasAdapter && process.env.ERGODIC_REQUIRE_GPU) throw new Error('the tests need a WebGPU adapter, and found none');

/** The backends that every suite runs on. */
export const backends = hasAdapter ? ['cpu', 'gpu'] : ['cpu'];
