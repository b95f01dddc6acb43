/** Runs blocks of a forward plan on a device, and knows the layout of the buffers of `forward.wgsl`. */

import type { Backend, DeviceBuffer } from '../../backends/backend.ts';
import { recordLayout } from '../../backends/layout.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { LANES, WEIGHTS } from '../../plan/steps/layouts.ts';
import { seedParams } from '../../runtime/seed.ts';
import { type KernelChoice, type MainShader, StepKernel } from '../step-kernel.ts';

/** Samples that one workgroup draws. Their random numbers depend on `number` and `caseNumber`, and never on timing. */
export interface SampleBlock {
  readonly number: number;
  readonly samples: number;
  readonly caseNumber?: number;
  /** Where the block's case starts in the buffer `cases`. */
  readonly caseWord?: number;
}

const BLOCK = recordLayout<keyof SampleBlock>('BLOCK', ['number', 'samples', 'caseNumber', 'caseWord']);
const FORWARD_SHADER: MainShader = { shaders: ['samplers/forward.wgsl'], constants: BLOCK.constants };

/** The most words that one batch reads back, or keeps its samples' variables in. */
const MAX_BATCH_WORDS = { cpu: 2 ** 20, gpu: 2 ** 24 };

/** The words of sums for one block, and the columns of its records. */
function sizesOf({ slots, recorded }: ForwardPlan): { sumWords: number; columns: number } {
  return { sumWords: slots + WEIGHTS.words + LANES, columns: recorded.length === 0 ? 0 : recorded.length + 1 };
}

/** What the kernel wrote for a batch of blocks, and where to find each number in it. */
export class BlockResults {
  readonly sums: Float32Array;
  /** The records, as the states of discrete variables and as the values of continuous ones. */
  readonly states: Uint32Array;
  readonly values: Float32Array;
  private readonly sumWords: number;
  private readonly columns: number;

  constructor(
    private readonly plan: ForwardPlan,
    readonly blocks: readonly SampleBlock[],
    sums: ArrayBuffer,
    records: ArrayBuffer,
  ) {
    this.sums = new Float32Array(sums);
    this.states = new Uint32Array(records);
    this.values = new Float32Array(records);
    ({ sumWords: this.sumWords, columns: this.columns } = sizesOf(plan));
  }

  /** Where a block's slots start in `sums`. */
  slotsAt(block: number): number {
    return block * this.sumWords;
  }

  weights(block: number, member: keyof typeof WEIGHTS.offsets): number {
    return this.sums[this.slotsAt(block) + this.plan.slots + WEIGHTS.offsets[member]];
  }

  /** Where `sums` has the largest log weight of a block's first lane. Those of the other lanes follow. */
  laneLogWeightsAt(block: number): number {
    return this.slotsAt(block) + this.plan.slots + WEIGHTS.words;
  }

  /** Where the records have a lane's value of the plan's `recorded[column]`. */
  recordAt(block: number, lane: number, column: number): number {
    return (block * this.columns + column) * LANES + lane;
  }

  /** The weight that a lane's recorded sample stands for, in its block's unit. */
  recordWeight(block: number, lane: number): number {
    return this.values[this.recordAt(block, lane, this.columns - 1)];
  }
}

function encodeBlocks(blocks: readonly SampleBlock[]): Uint32Array {
  const words = new Uint32Array(blocks.length * BLOCK.words);
  const { offsets } = BLOCK;
  blocks.forEach(({ number, samples, caseNumber = 0, caseWord = 0 }, i) => {
    const at = i * BLOCK.words;
    words[at + offsets.number] = number;
    words[at + offsets.samples] = samples;
    words[at + offsets.caseNumber] = caseNumber;
    words[at + offsets.caseWord] = caseWord;
  });
  return words;
}

export class BlockRunner {
  /** In one batch. */
  readonly maxBlocks: number;
  private readonly steps: StepKernel;
  /** The words of the buffer `chains` for one block. */
  private readonly stateWords: number;
  private readonly buffers: Record<string, DeviceBuffer> = {};

  constructor(
    readonly backend: Backend,
    private readonly plan: ForwardPlan,
    private readonly seed: number,
    private readonly stream: number,
    choice?: KernelChoice,
  ) {
    this.steps = new StepKernel(backend, FORWARD_SHADER, plan.program, choice);
    this.stateWords = this.steps.stateIsStored ? LANES * plan.program.variables : 0;
    const { sumWords, columns } = sizesOf(plan);
    const wordsPerBlock = Math.max(sumWords, LANES * columns, this.stateWords);
    this.maxBlocks = Math.max(8, Math.floor(MAX_BATCH_WORDS[backend.kind] / wordsPerBlock));
  }

  /** Queues the blocks. The outer promise settles as soon as that is done, so that the next batch can follow at once. */
  async submit(
    blocks: readonly SampleBlock[],
    secondsToGo = 0,
    cases?: Uint32Array,
  ): Promise<{ results: Promise<BlockResults> }> {
    const { backend, plan, stream } = this;
    const { sumWords, columns } = sizesOf(plan);
    const kernel = await this.steps.kernel(secondsToGo);
    const groups = blocks.length;
    const sizes = {
      sums: groups * sumWords,
      records: groups * columns * LANES,
      chains: groups * this.stateWords,
      blocks: groups * BLOCK.words,
      cases: cases?.length ?? 0,
    };
    const buffers = this.growBuffers(sizes);
    backend.write(buffers.blocks, encodeBlocks(blocks));
    if (cases) backend.write(buffers.cases, cases);
    const params = { ...seedParams(this.seed), stream, variables: plan.program.variables, slots: plan.slots, columns };
    const results = Promise.all([
      backend.run([{ kernel, buffers: { ...this.steps.buffers, ...buffers }, params, groups }]),
      backend.read(buffers.sums, 0, sizes.sums),
      columns > 0 ? backend.read(buffers.records, 0, sizes.records) : new ArrayBuffer(0),
    ]).then(([, sums, records]) => new BlockResults(plan, blocks, sums, records));
    // A batch may fail while the caller still waits for the one before it, which must not count as unhandled.
    results.catch(() => undefined);
    return { results };
  }

  async run(blocks: readonly SampleBlock[], secondsToGo = 0, cases?: Uint32Array): Promise<BlockResults> {
    return (await this.submit(blocks, secondsToGo, cases)).results;
  }

  free(): void {
    this.steps.free();
    for (const buffer of Object.values(this.buffers)) this.backend.free(buffer);
  }

  /** Replaces each buffer that has fewer words than it needs. A small one doubles, so that it is seldom replaced. */
  private growBuffers(sizes: Record<string, number>): Record<string, DeviceBuffer> {
    for (const [name, words] of Object.entries(sizes)) {
      const old = this.buffers[name];
      if (old?.words >= words) continue;
      if (old) this.backend.free(old);
      const doubled = Math.min(2 * (old?.words ?? 0), MAX_BATCH_WORDS.cpu);
      this.buffers[name] = this.backend.buffer(Math.max(1, words, doubled));
    }
    return this.buffers;
  }
}
