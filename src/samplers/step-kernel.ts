import type { Backend, DeviceBuffer, Kernel, Shader } from '../backends/backend.ts';
import { encodeSteps, perModel, stepLibrary, tableDriven } from '../plan/steps/encoding.ts';
import type { StepProgram } from '../plan/steps/program.ts';

/** The size of a workgroup of every kernel that runs steps. */
export const LANES = 32;

/** `table` reads the model from buffers; `model` unrolls it; `auto` starts with the first and may switch. */
export type KernelChoice = 'auto' | 'table' | 'model';

/**
 * Beyond so many steps an unrolled shader takes the driver too long. On the CPU none pays: a gang of 32 lanes already
 * shares the cost of reading a step, and unrolled code overflows the instruction cache.
 */
const MOST_UNROLLED = { cpu: 0, gpu: 6000 };
const COMPILE_SECONDS_PER_STEP = 1e-3;

function powerOfTwoFrom(n: number): number {
  return 2 ** Math.ceil(Math.log2(n));
}

/** A program of steps on a device, under the `invoke` of one of the main shaders. */
export class StepKernel {
  /** Whether the chains' variables live in a buffer `chains`, which the caller must bind. */
  readonly stored: boolean;
  /** The buffers that every dispatch needs. */
  readonly buffers: Record<string, DeviceBuffer>;
  private current?: Kernel;
  private unrolling = false;

  /** @param shared whether several workgroups work on the same chains */
  constructor(
    private readonly backend: Backend,
    private readonly main: Shader,
    private readonly program: StepProgram,
    private readonly choice: KernelChoice = 'auto',
    private readonly shared = false,
  ) {
    this.stored = shared || StepKernel.mustStore(backend, program);
    const [tables, steps, cases] = [program.tables, encodeSteps(program), 1].map((contents) =>
      backend.buffer(contents),
    );
    this.buffers = { tables, steps, cases };
  }

  static mustStore(backend: Backend, { variables, states }: StepProgram): boolean {
    return powerOfTwoFrom(variables) + 2 * powerOfTwoFrom(states) > backend.privateWords;
  }

  /** The kernel to dispatch now. When the time left repays it, a per-model shader is compiled to take over. */
  async kernel(secondsLeft = 0): Promise<Kernel> {
    this.current ??= await this.compile(this.choice === 'model' && !this.shared);
    if (this.choice === 'auto' && !this.shared && !this.unrolling) {
      const steps = Object.values(this.program.phases).reduce((sum, [part]) => sum + part.length, 0);
      this.unrolling =
        steps <= MOST_UNROLLED[this.backend.kind] && secondsLeft > 0.3 + 3 * COMPILE_SECONDS_PER_STEP * steps;
      // If the driver cannot compile it, the table-driven kernel simply goes on.
      if (this.unrolling)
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

  private compile(unrolled: boolean): Promise<Kernel> {
    const { backend, program } = this;
    const steps = unrolled ? [perModel(program)] : tableDriven(program);
    // Sizes are rounded up, so that models of about one size share a table-driven kernel.
    const variables = this.stored ? 0 : unrolled ? program.variables : Math.max(64, powerOfTwoFrom(program.variables));
    return backend.compile({
      shaders: [backend.tally, ...stepLibrary(this.stored), this.main, ...steps],
      lanes: LANES,
      constants: { VARIABLES: variables, STATES: powerOfTwoFrom(program.states) },
    });
  }
}
