/** A program of steps on a device: its buffers, and the kernel that runs it. */

import type { Backend, DeviceBuffer, Kernel, Program, Shader } from '../backends/backend.ts';
import { encodeSteps, STEP_SHADERS, tableDrivenShaders, unrolledShader } from '../plan/steps/encoding.ts';
import { LANES, STEP_CONSTANTS } from '../plan/steps/layouts.ts';
import type { StepProgram } from '../plan/steps/program.ts';

/** `table` reads the steps from a buffer. `model` unrolls them into a shader. `auto` starts with the first and may switch. */
export const KERNEL_CHOICES = ['auto', 'table', 'model'] as const;
export type KernelChoice = (typeof KERNEL_CHOICES)[number];

/** The part of a kernel that defines `invoke`, and the constants of its own buffers' layouts. */
export interface MainShader extends Pick<Program, 'constants'> {
  readonly shaders: readonly Shader[];
}

/**
 * Beyond so many steps an unrolled shader takes the driver too long. On the CPU none pays: the 32 lanes of a workgroup
 * already share the cost of reading a step, and unrolled code overflows the instruction cache.
 */
const MAX_UNROLLED_STEPS = { cpu: 0, gpu: 6000 };
const COMPILE_SECONDS_PER_STEP = 1e-3;

function nextPowerOfTwo(n: number): number {
  return 2 ** Math.ceil(Math.log2(n));
}

/** Whether a chain's variables and scores are too many for an invocation's private arrays. */
export function exceedsPrivateMemory(backend: Backend, { variables, maxScores }: StepProgram): boolean {
  return nextPowerOfTwo(variables) + 2 * nextPowerOfTwo(maxScores) > backend.privateWords;
}

export class StepKernel {
  /** Whether the chains' variables live in a buffer `chains`, which the caller must bind. */
  readonly stateIsStored: boolean;
  /** The buffers that every dispatch needs. */
  readonly buffers: Record<string, DeviceBuffer>;
  private readonly choice: KernelChoice;
  private current?: Kernel;
  private unrolling = false;

  /** @param sharesChains whether several workgroups work on the same chains, each on its own part of the steps */
  constructor(
    private readonly backend: Backend,
    private readonly main: MainShader,
    private readonly program: StepProgram,
    choice: KernelChoice = 'auto',
    sharesChains = false,
  ) {
    this.stateIsStored = sharesChains || exceedsPrivateMemory(backend, program);
    this.choice = sharesChains ? 'table' : choice;
    const steps = backend.buffer(encodeSteps(program));
    this.buffers = { tables: backend.buffer(program.tables), steps, cases: backend.buffer(1) };
  }

  /** The kernel to dispatch now. If the run will go on for long enough, an unrolled one is compiled to take over. */
  async kernel(secondsToGo = 0): Promise<Kernel> {
    this.current ??= await this.compile(this.choice === 'model');
    if (this.choice === 'auto' && !this.unrolling && this.unrollingPays(secondsToGo)) {
      this.unrolling = true;
      // If the driver cannot compile it, the table-driven kernel goes on.
      this.compile(true).then(
        (kernel) => (this.current = kernel),
        () => undefined,
      );
    }
    return this.current;
  }

  free(): void {
    for (const buffer of Object.values(this.buffers)) this.backend.free(buffer);
  }

  private unrollingPays(secondsToGo: number): boolean {
    const steps = Object.values(this.program.phases).reduce((sum, [part]) => sum + part.length, 0);
    return steps <= MAX_UNROLLED_STEPS[this.backend.kind] && secondsToGo > 0.3 + 3 * COMPILE_SECONDS_PER_STEP * steps;
  }

  private compile(unrolled: boolean): Promise<Kernel> {
    const { backend, program, main, stateIsStored } = this;
    const steps = unrolled ? [unrolledShader(program)] : tableDrivenShaders(program);
    const state = stateIsStored ? 'plan/stored-state.wgsl' : 'plan/private-state.wgsl';
    // Sizes are rounded up, so that models of about one size share a table-driven kernel.
    const variables = unrolled ? program.variables : Math.max(64, nextPowerOfTwo(program.variables));
    const sizes = { VARIABLES: stateIsStored ? 0 : variables, MAX_SCORES: nextPowerOfTwo(program.maxScores) };
    return backend.compile({
      shaders: [backend.tally, 'math/random.wgsl', state, ...STEP_SHADERS, ...main.shaders, ...steps],
      lanes: LANES,
      constants: { ...STEP_CONSTANTS, ...main.constants, ...sizes },
    });
  }
}
