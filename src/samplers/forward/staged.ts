/** A forward program that is too long for one dispatch on a GPU, cut into the stages that `stages.wgsl` runs. */
import type { Backend } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import type { StepProgram } from '../../plan/steps/program.ts';
import { cutIntoStages, MAX_UNCUT_STEPS, type StepStage, withOwnSlots } from '../../plan/steps/stages.ts';
import type { Packing } from '../packing.ts';
import type { MainShader } from '../step-kernel.ts';
import { BLOCKS_PER_SIZE, maxBlockSamples } from './block-schedule.ts';

const TASK = recordLayout('TASK', ['weigh', 'add', 'tally']);

/** One dispatch for some blocks, which has a workgroup for each of its parts and each block. */
interface BlockPass {
  readonly task: number;
  readonly firstPart: number;
  readonly parts: number;
}

/** How a backend runs a plan. */
export interface BlockProgram {
  readonly main: MainShader;
  readonly program: StepProgram;
  readonly passes: readonly BlockPass[];
  /** How many parts add to the log weights; 0 if the program is not cut. */
  readonly weighParts: number;
  /** Where the kernel tallies a slot of the plan. */
  kernelSlotOf(slot: number): number;
}

function passesOf(stages: readonly StepStage[], task: number): BlockPass[] {
  let parts = 0;
  return stages.map(({ length }) => {
    parts += length;
    return { task, firstPart: parts - length, parts: length };
  });
}

export function blockProgramFor(backend: Backend, { program, cost }: ForwardPlan, packing: Packing): BlockProgram {
  const {
    weigh: [weigh],
    tally: [tally],
  } = program.phases;
  const mainOf = (shader: `${string}.wgsl`): MainShader => ({
    shaders: ['samplers/forward/block.wgsl', shader],
    constants: { ...TASK.constants, BLOCKS_PER_SIZE },
  });
  const isOneRound = maxBlockSamples(cost) <= packing.groupSamples;
  if (backend.kind === 'cpu' || weigh.length + tally.length <= MAX_UNCUT_STEPS || !isOneRound) {
    const passes = [{ task: 0, firstPart: 0, parts: 1 }];
    return {
      main: mainOf('samplers/forward/rounds.wgsl'),
      program,
      passes,
      weighParts: 0,
      kernelSlotOf: (slot) => slot,
    };
  }
  const [weighStages, tallyStages] = [cutIntoStages(weigh), cutIntoStages(tally)];
  const { parts, newSlots } = withOwnSlots(tallyStages.flat(), 1);
  const phases = { weigh: weighStages.flat(), tally: parts };
  return {
    main: mainOf('samplers/forward/stages.wgsl'),
    program: { ...program, phases },
    passes: [
      ...passesOf(weighStages, TASK.offsets.weigh),
      { task: TASK.offsets.add, firstPart: 0, parts: 1 },
      ...passesOf(tallyStages, TASK.offsets.tally),
    ],
    weighParts: phases.weigh.length,
    kernelSlotOf: (slot) => newSlots[slot],
  };
}
