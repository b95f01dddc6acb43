/** A program of steps on a device: its buffers, and the kernel that runs it. */

import type { Backend, DeviceBuffer, Kernel, Program, Shader } from '../backends/backend.ts';
import { nextPowerOfTwo } from '../math/power-of-two.ts';
import { encodeSteps, interpreterShaders, STEP_SHADERS } from '../plan/steps/encoding.ts';
import { LANES, STEP_CONSTANTS } from '../plan/steps/layouts.ts';
import type { StepProgram } from '../plan/steps/program.ts';
import type { Packing } from './packing.ts';

/** The part of a kernel that defines `invoke`, and the constants of its own buffers' layouts. */
export interface MainShader extends Pick<Program, 'constants'> {
  readonly shaders: readonly Shader[];
}

/** The buffers that every dispatch of a program needs. The caller adds `chains`, `sums` and those of its main shader. */
export function stepBuffers(backend: Backend, program: StepProgram): Record<string, DeviceBuffer> {
  const steps = backend.buffer(encodeSteps(program));
  return { tables: backend.buffer(program.tables), steps, cases: backend.buffer(1) };
}

/** The kernel reads the steps from a buffer, so programs share it if they have the same operations and packing. */
export function compileSteps(
  backend: Backend,
  main: MainShader,
  program: StepProgram,
  { constants }: Packing,
): Promise<Kernel> {
  const maxScores = nextPowerOfTwo(program.maxScores);
  const sizes = { ...constants, MAX_SCORES: maxScores, SCORE_WORDS: maxScores * constants.SAMPLES };
  return backend.compile({
    shaders: [backend.tally, ...STEP_SHADERS, ...main.shaders, ...interpreterShaders(program)],
    lanes: LANES,
    constants: { ...STEP_CONSTANTS, ...main.constants, ...sizes },
  });
}
