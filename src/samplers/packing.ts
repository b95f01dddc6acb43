/** How the variables of many samples are packed into the buffer `chains`. `shaders/plan/states.wgsl` reads it. */

import type { Backend } from '../backends/backend.ts';
import { nextPowerOfTwo } from '../math/power-of-two.ts';
import { LANES } from '../plan/steps/layouts.ts';
import type { StepProgram } from '../plan/steps/program.ts';
import { MAX_UNCUT_STEPS } from '../plan/steps/stages.ts';

/**
 * On a GPU the samples of an invocation share the cost of reading a step, and hide the time that its loads take. On
 * the CPU the lanes of a workgroup do that already.
 */
const SAMPLES_PER_INVOCATION = { cpu: 1, gpu: 16 };
/**
 * The operations on continuous variables are long enough to repay the reading of a step with so few samples. With more,
 * a driver that unrolls them takes many seconds to compile the kernel.
 */
const MAX_CONTINUOUS_SAMPLES = 4;
/** A workgroup has at most so many samples on any backend. */
export const MAX_GROUP_SAMPLES = SAMPLES_PER_INVOCATION.gpu * LANES;
/** The private words that an invocation needs for each sample, besides its scores. */
const PRIVATE_WORDS_PER_SAMPLE = 16;

export interface Packing {
  readonly variables: number;
  /** The samples of one workgroup, and the words that their variables take. */
  readonly groupSamples: number;
  readonly groupWords: number;
  /** For every program that includes `states.wgsl`. */
  readonly constants: { readonly SAMPLES: number; readonly STATE_BITS: number; readonly STATE_LANES: number };
}

/** The lanes of a kernel that has little to do. The CPU's compiler takes time in proportion to them. */
export function lightKernelLanes({ kind }: Backend): number {
  return kind === 'cpu' ? 8 : LANES;
}

/** A state takes 1, 2, 4, 8, 16 or 32 bits, and an invocation's states of one variable take at least a word. */
export function packingOf({ sizes }: StepProgram, samples: number): Packing {
  const variables = sizes.length;
  const maxStates = sizes.reduce((max, states) => Math.max(max, states || Infinity), 1);
  const bits = Math.min(32, nextPowerOfTwo(Math.max(Math.log2(maxStates), 32 / samples)));
  const groupSamples = samples * LANES;
  const groupWords = (variables * groupSamples * bits) / 32;
  return { variables, groupSamples, groupWords, constants: { SAMPLES: samples, STATE_BITS: bits, STATE_LANES: LANES } };
}

/**
 * The backend's number of samples for each invocation, or fewer where their scores or their variables would not fit.
 * @param minGroups how many workgroups must fit in one buffer
 */
export function packingFor(backend: Backend, program: StepProgram, minGroups = 1): Packing {
  const privateWords = 2 * nextPowerOfTwo(program.maxScores) + PRIVATE_WORDS_PER_SAMPLE;
  const fits = (samples: number): boolean =>
    samples * privateWords <= backend.privateWords &&
    packingOf(program, samples).groupWords * minGroups <= backend.bufferWords;
  // A program that is cut into stages needs a whole block in one workgroup.
  const isShort =
    Object.values(program.phases)
      .flat()
      .reduce((sum, part) => sum + part.length, 0) <= MAX_UNCUT_STEPS;
  const limit = program.sizes.includes(0) && isShort ? MAX_CONTINUOUS_SAMPLES : Infinity;
  let samples = Math.min(limit, SAMPLES_PER_INVOCATION[backend.kind]);
  while (samples > 1 && !fits(samples)) samples /= 2;
  return packingOf(program, samples);
}
