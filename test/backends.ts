import { devices } from '../src/backends/open.ts';
import { RefusedShaderError } from '../src/backends/webgpu/device.ts';
import { RunContext } from '../src/runtime/context.ts';

export const hasAdapter = (await devices()).adapters.length > 0;

if (!hasAdapter && process.env.ERGODIC_REQUIRE_GPU) throw new Error('the tests need a WebGPU adapter, and found none');

/** The backends that every suite runs on. */
export const backends = hasAdapter ? ['cpu', 'gpu'] : ['cpu'];

/**
 * The cases to run on a backend. A software adapter takes seconds to compile each kernel, so it gets only the `few` that
 * cover the kernels' operations, unless ERGODIC_ALL_ON_GPU is set.
 */
export function casesOn(backend, all, few) {
  return backend === 'cpu' || process.env.ERGODIC_ALL_ON_GPU ? all : few;
}

// A mistake in a shader must fail its test, which would otherwise pass by falling back to the CPU.
const { withCpuFallback } = RunContext.prototype;
RunContext.prototype.withCpuFallback = function (attempt) {
  return withCpuFallback.call(this, async () => {
    try {
      return await attempt();
    } catch (error) {
      throw error instanceof RefusedShaderError ? new Error(error.message) : error;
    }
  });
};
