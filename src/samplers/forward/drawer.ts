/** Draws samples that are to be kept: for `sample`, and as the starts of Gibbs chains. They come back as columns. */
import type { Backend, Kernel } from '../../backends/backend.ts';
import { BufferSet } from '../../backends/buffer-set.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { IMPOSSIBLE_BELOW } from '../../plan/steps/layouts.ts';
import { seedParams } from '../../runtime/seed.ts';
import { ColumnCopier, type KernelColumn } from '../column-copier.ts';
import { lightKernelLanes, type Packing, packingFor } from '../packing.ts';
import { compileSteps, stepBuffers } from '../step-kernel.ts';
import { numberParams } from './block-schedule.ts';

/** The most words that one batch reads back, and that it keeps its samples' variables in. */
const MAX_OUTPUT_WORDS = { cpu: 2 ** 18, gpu: 2 ** 22 };
const MAX_STATE_WORDS = { cpu: 2 ** 21, gpu: 2 ** 27 };

/** The samples of a batch that are possible. */
export interface Draws {
  /** One for each of the plan's recorded variables. */
  readonly columns: readonly KernelColumn[];
  /** Without the plan's `logScale`. */
  readonly logWeights: Float32Array;
}

export class Drawer {
  /** The samples of a block, and the most of one batch. */
  readonly blockSamples: number;
  readonly maxSamples: number;
  private readonly set: BufferSet;

  /** @param plan from `recordPlan` */
  static async open(backend: Backend, plan: ForwardPlan, seed: number, stream: number): Promise<Drawer> {
    const { program, recorded } = plan;
    const packing = packingFor(backend, program);
    const constants = { BLOCK_SAMPLES: packing.groupSamples, IMPOSSIBLE_BELOW };
    const [draw, keep, copier] = await Promise.all([
      compileSteps(backend, { shaders: ['samplers/forward/draw.wgsl'] }, program, packing),
      backend.compile({
        shaders: [backend.tally, 'samplers/forward/keep.wgsl'],
        lanes: lightKernelLanes(backend),
        constants,
      }),
      ColumnCopier.open(backend, packing, recorded, program.sizes),
    ]);
    const params = { ...seedParams(seed), stream, variables: packing.variables };
    return new Drawer(backend, { draw, keep }, copier, packing, params, plan);
  }

  private constructor(
    private readonly backend: Backend,
    private readonly kernels: Readonly<Record<'draw' | 'keep', Kernel>>,
    private readonly copier: ColumnCopier,
    private readonly packing: Packing,
    private readonly params: Readonly<Record<string, number>>,
    plan: ForwardPlan,
  ) {
    this.set = new BufferSet(backend, stepBuffers(backend, plan.program));
    this.blockSamples = packing.groupSamples;
    const byOutput = MAX_OUTPUT_WORDS[backend.kind] / (1 + copier.bytes / 4) / this.blockSamples;
    const byStates = Math.min(MAX_STATE_WORDS[backend.kind], backend.bufferWords) / packing.groupWords;
    this.maxSamples = this.blockSamples * Math.max(1, Math.floor(Math.min(byOutput, byStates)));
  }

  /** Draws up to `maxSamples`, in blocks whose numbers start at `firstNumber` and decide their random numbers. */
  async draw(firstNumber: number, samples: number): Promise<Draws> {
    const { backend, kernels, copier, set } = this;
    const blocks = Math.ceil(samples / this.blockSamples);
    const room = blocks * this.blockSamples;
    // The output holds how many samples are impossible, the log weights of the others, and the columns.
    const firstWord = 1 + samples;
    const words = firstWord + copier.wordsFor(samples);
    set.reserve({
      chains: blocks * this.packing.groupWords,
      sums: blocks,
      sampleLogWeights: room,
      kept: room,
      output: words,
    });
    const buffers = { ...set.buffers };
    const source = { chains: buffers.chains, samples: room, kept: { list: buffers.kept, count: samples } };
    backend.run([
      {
        kernel: kernels.draw,
        buffers,
        params: { ...this.params, ...numberParams(firstNumber), samples },
        groups: blocks,
      },
      {
        kernel: kernels.keep,
        buffers,
        params: { blocks, samples },
        groups: Math.ceil(blocks / kernels.keep.linked.lanes),
      },
      copier.dispatch(source, buffers.output, firstWord),
    ]);
    const output = await backend.read(buffers.output, 0, words);
    const possible = samples - Math.round(new Float32Array(output, 0, 1)[0]);
    return {
      columns: copier.views(output, samples, possible, firstWord),
      logWeights: new Float32Array(output, 4, possible),
    };
  }

  free(): void {
    this.set.free();
    this.copier.free();
  }
}
