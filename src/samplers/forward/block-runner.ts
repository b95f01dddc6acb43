/**
 * Draws blocks of a forward plan on a device. Their sums stay there until `pool` adds them up, so how the blocks are cut
 * into dispatches changes nothing.
 */
import type { Backend, Dispatch, Kernel } from '../../backends/backend.ts';
import { BufferSet } from '../../backends/buffer-set.ts';
import { recordLayout } from '../../backends/layout.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { LANES, STEP_CONSTANTS, WEIGHTS } from '../../plan/steps/layouts.ts';
import { seedParams } from '../../runtime/seed.ts';
import { lastStatesOf, type TallyLayout } from '../../statistics/estimates.ts';
import { lightKernelLanes, type Packing, packingFor } from '../packing.ts';
import { compileSteps, stepBuffers } from '../step-kernel.ts';
import { type PooledBlocks, pooledWords, RESIDUALS } from './block-pool.ts';
import { type BlockRange, numberParams } from './block-schedule.ts';
import { type BlockProgram, blockProgramFor } from './staged.ts';

/** A statistic is a slot, or with `otherStates`, what so many slots from there leave of the weight. */
const STATISTIC = recordLayout('STATISTIC', ['slot', 'otherStates']);

/** The most words that hold the sums of the blocks that are pooled together, and the variables of one dispatch. */
const MAX_SUM_WORDS = { cpu: 2 ** 22, gpu: 2 ** 26 };
const MAX_STATE_WORDS = { cpu: 2 ** 22, gpu: 2 ** 29 };
/** The most rows of lanes whose largest weights and records come back for one case. */
const MAX_ROWS = 256;

/** What a runner is made from. */
export interface BlockJob {
  readonly plan: ForwardPlan;
  readonly layout: TallyLayout;
  readonly seed: number;
  readonly stream: number;
}

function statisticsOf(layout: TallyLayout, { kernelSlotOf }: BlockProgram): Uint32Array {
  const lastStates = lastStatesOf(layout);
  const words = new Uint32Array((layout.slots + lastStates.length) * STATISTIC.words);
  for (let slot = 0; slot < layout.slots; slot++)
    words[slot * STATISTIC.words + STATISTIC.offsets.slot] = kernelSlotOf(slot);
  for (const [i, { slot, states }] of lastStates.entries()) {
    const at = (layout.slots + i) * STATISTIC.words;
    words[at + STATISTIC.offsets.slot] = kernelSlotOf(slot);
    words[at + STATISTIC.offsets.otherStates] = states - 1;
  }
  return words;
}

export class BlockRunner {
  /** The most blocks, of all cases together, that can be drawn before they are pooled. */
  readonly capacity: number;
  /** The most blocks of one dispatch. */
  private readonly maxPositions: number;
  private readonly set: BufferSet;
  /** The words of each buffer for one block: of those that last until it is pooled, and of those that do not. */
  private readonly sumWords: Readonly<Record<string, number>>;
  private readonly stateWords: Readonly<Record<string, number>>;
  private readonly params: Readonly<Record<string, number>>;
  private range!: BlockRange;
  private cases = 1;
  private caseWords = 1;

  static async open(backend: Backend, job: BlockJob): Promise<BlockRunner> {
    const packing = packingFor(backend, job.plan.program);
    const program = blockProgramFor(backend, job.plan, packing);
    const [draw, pool] = await Promise.all([
      compileSteps(backend, program.main, program.program, packing),
      backend.compile({
        shaders: [backend.tally, 'math/random.wgsl', 'samplers/forward/pool.wgsl'],
        lanes: lightKernelLanes(backend),
        constants: { ...STEP_CONSTANTS, ...STATISTIC.constants, ...RESIDUALS.constants, BLOCK_LANES: LANES },
      }),
    ]);
    return new BlockRunner(backend, { draw, pool }, program, job, packing);
  }

  private constructor(
    readonly backend: Backend,
    private readonly kernels: Readonly<Record<'draw' | 'pool', Kernel>>,
    private readonly program: BlockProgram,
    { plan, layout, seed, stream }: BlockJob,
    packing: Packing,
  ) {
    const { slots, recorded } = plan;
    const { weighParts } = program;
    const statistics = backend.buffer(statisticsOf(layout, program));
    this.set = new BufferSet(backend, { ...stepBuffers(backend, program.program), statistics });
    const columns = recorded.length === 0 ? 0 : recorded.length + 1;
    this.sumWords = { sums: slots + WEIGHTS.words + LANES, records: columns * LANES };
    const isStaged = program.passes.length > 1;
    this.stateWords = {
      chains: packing.groupWords,
      partLogWeights: isStaged ? (1 + weighParts) * packing.groupSamples : 0,
    };
    const fitting = (words: Readonly<Record<string, number>>, wanted: number, min: number): number => {
      const largest = Math.max(...Object.values(words));
      return Math.floor(Math.max(1, Math.min(Math.max(min, wanted / largest), backend.bufferWords / largest)));
    };
    this.capacity = fitting(this.sumWords, MAX_SUM_WORDS[backend.kind], LANES);
    // On the CPU every thread needs a block, however large the model is.
    const minPositions = backend.kind === 'cpu' ? backend.width / LANES : 1;
    this.maxPositions = fitting(this.stateWords, MAX_STATE_WORDS[backend.kind], minPositions);
    const dithers = Number(plan.program.phases.weigh[0].length > 0);
    const sizes = { variables: packing.variables, slots, columns, statistics: statistics.words / STATISTIC.words };
    this.params = { ...seedParams(seed), stream, ...sizes, dithers, weighParts };
  }

  /**
   * Starts on a range of blocks, in place of those before.
   * @param words for each of the `cases`, its number and then its findings. Without them there is a single case.
   */
  begin(range: BlockRange, cases = 1, words?: Uint32Array): void {
    [this.range, this.cases] = [range, cases];
    this.reserve(this.sumWords, range.blocks * cases);
    if (!words) return;
    this.caseWords = words.length / cases;
    this.set.reserve({ cases: words.length });
    this.backend.write(this.set.buffers.cases, words);
  }

  /** Queues the blocks from one position up to another, with at most `perDispatch` in a dispatch. */
  draw(from: number, end: number, perDispatch: number): Promise<void> {
    const { range, caseWords, kernels } = this;
    const pieces = Math.ceil((end - from) / Math.min(perDispatch, this.maxPositions));
    const length = Math.ceil((end - from) / pieces);
    this.reserve(this.stateWords, length);
    const buffers = { ...this.set.buffers };
    const shared = { ...this.params, ...range, ...numberParams(range.firstNumber), caseWords };
    const dispatches: Dispatch[] = [];
    for (let firstPosition = from; firstPosition < end; firstPosition += length) {
      const positions = Math.min(length, end - firstPosition);
      for (const { task, firstPart, parts } of this.program.passes) {
        const params = { ...shared, firstPosition, positions, task, firstPart };
        dispatches.push({ kernel: kernels.draw, buffers, params, groups: parts * positions });
      }
    }
    return this.backend.run(dispatches);
  }

  /** Pools the blocks of each case. A single case may have drawn only the first few of its range. */
  async pool(blocks = this.range.blocks): Promise<PooledBlocks[]> {
    const { backend, set, cases } = this;
    const { statistics, columns } = this.params;
    const shape = { statistics, columns, blocks, rows: Math.min(blocks, MAX_ROWS) };
    const words = pooledWords(shape);
    set.reserve({ pooled: cases * words });
    const params = { ...this.params, ...shape, ...numberParams(this.range.firstNumber) };
    const groups = cases * (statistics + shape.rows);
    backend.run([{ kernel: this.kernels.pool, buffers: { ...set.buffers }, params, groups }]);
    const pooled = await backend.read(set.buffers.pooled, 0, cases * words);
    return Array.from({ length: cases }, (_, i) => ({
      shape,
      numbers: new Float32Array(pooled, 4 * i * words, words),
    }));
  }

  free(): void {
    this.set.free();
  }

  private reserve(wordsPerBlock: Readonly<Record<string, number>>, blocks: number): void {
    for (const [name, words] of Object.entries(wordsPerBlock)) this.set.reserve({ [name]: blocks * words });
  }
}
