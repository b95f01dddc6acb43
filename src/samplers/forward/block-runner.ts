import source from '../../../shaders/samplers/forward.wgsl?raw';
import type { Backend, DeviceBuffer } from '../../backends/backend.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { costOf } from '../../plan/steps/program.ts';
import { seedParams } from '../../runtime/seed.ts';
import { type KernelChoice, LANES, StepKernel } from '../step-kernel.ts';

/** Samples that one workgroup draws. Their random numbers depend on `number`, `caseNumber` and nothing about timing. */
export interface Block {
  readonly number: number;
  readonly samples: number;
  readonly caseNumber?: number;
  /** Where the block's case starts in the cases that are passed along. */
  readonly caseWord?: number;
}

/** What `forward.wgsl` wrote, for each block in turn. */
export interface BlockResults {
  readonly blocks: readonly Block[];
  readonly sums: Float32Array;
  readonly records: Uint32Array;
}

/** Separate random streams for the different uses of one seed. */
export const STREAMS = { samples: 0, pilot: 1, starts: 2, chains: 3 };

/** The most words that one batch reads back or keeps its chains in. */
const BATCH_WORDS = { cpu: 2 ** 20, gpu: 2 ** 24 };

export function planCost({ program }: ForwardPlan): number {
  return 2 + costOf(program.phases.weigh[0]) + costOf(program.phases.tally[0]);
}

/** Runs blocks of a forward plan on a device. */
export class BlockRunner {
  /** The words of sums for a block, and the columns of its records. */
  readonly rowWords: number;
  readonly columns: number;
  readonly mostBlocks: number;
  private readonly steps: StepKernel;
  private readonly grown: Record<string, DeviceBuffer> = {};

  constructor(
    private readonly backend: Backend,
    private readonly plan: ForwardPlan,
    private readonly seed: number,
    private readonly stream: number,
    choice?: KernelChoice,
  ) {
    this.steps = new StepKernel(backend, { name: 'forward.wgsl', source }, plan.program, choice);
    this.rowWords = plan.slots + 2 + LANES;
    this.columns = plan.recorded.length === 0 ? 0 : plan.recorded.length + 1;
    const words = Math.max(this.rowWords, LANES * this.columns, this.steps.stored ? LANES * plan.program.variables : 0);
    this.mostBlocks = Math.max(8, Math.floor(BATCH_WORDS[backend.kind] / words));
  }

  /** Submits the blocks. The outer promise settles once they are queued, so that the next batch can follow at once. */
  async submit(
    blocks: readonly Block[],
    secondsLeft = 0,
    cases?: Uint32Array,
  ): Promise<{ done: Promise<BlockResults> }> {
    const { backend, plan, columns } = this;
    const kernel = await this.steps.kernel(secondsLeft);
    const groups = blocks.length;
    const words = new Uint32Array(4 * groups);
    blocks.forEach(({ number, samples, caseNumber = 0, caseWord = 0 }, i) => {
      words[4 * i] = number;
      words[4 * i + 1] = samples;
      words[4 * i + 2] = caseNumber;
      words[4 * i + 3] = caseWord;
    });
    const sizes = { sums: groups * this.rowWords, records: groups * columns * LANES };
    const chains = this.steps.stored ? groups * plan.program.variables * LANES : 0;
    const buffers = this.atLeast({ ...sizes, chains, blocks: words.length, cases: cases?.length ?? 0 });
    backend.write(buffers.blocks, words);
    if (cases) backend.write(buffers.cases, cases);
    const { variables } = plan.program;
    const params = { ...seedParams(this.seed), stream: this.stream, variables, slots: plan.slots, columns };
    const done = Promise.all([
      backend.run([{ kernel, buffers: { ...this.steps.buffers, ...buffers }, params, groups }]),
      backend.read(buffers.sums, 0, sizes.sums),
      columns > 0 ? backend.read(buffers.records, 0, sizes.records) : new ArrayBuffer(0),
    ]).then(([, sums, records]) => ({ blocks, sums: new Float32Array(sums), records: new Uint32Array(records) }));
    // A batch may fail while the caller still waits for the one before it.
    done.catch(() => undefined);
    return { done };
  }

  async run(blocks: readonly Block[], secondsLeft = 0, cases?: Uint32Array): Promise<BlockResults> {
    return (await this.submit(blocks, secondsLeft, cases)).done;
  }

  /** Where a block's sums have the largest log weight of its first lane. */
  laneWeightsAt(block: number): number {
    return (block + 1) * this.rowWords - LANES;
  }

  /** Where the records have a lane's value of the plan's `recorded[index]`; index −1 is the weight. */
  recordAt(block: number, lane: number, index: number): number {
    return (block * this.columns + index + 1) * LANES + lane;
  }

  free(): void {
    this.steps.free();
    for (const buffer of Object.values(this.grown)) this.backend.free(buffer);
  }

  private atLeast(sizes: Record<string, number>): Record<string, DeviceBuffer> {
    for (const [name, words] of Object.entries(sizes)) {
      const old = this.grown[name];
      if (old?.words >= words) continue;
      if (old) this.backend.free(old);
      this.grown[name] = this.backend.buffer(Math.max(1, words, Math.min(2 * (old?.words ?? 0), BATCH_WORDS.cpu)));
    }
    return this.grown;
  }
}
