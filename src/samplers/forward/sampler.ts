/** What rejection, likelihood weighting and importance sampling share: independent weighted samples, in blocks. */
import type { Backend } from '../../backends/backend.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { weighsPointMass } from '../../plan/likelihoods.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import { STREAMS } from '../../runtime/seed.ts';
import type { TallyLayout } from '../../statistics/estimates.ts';
import type { Sampler, SamplerMethod, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { tallyLayoutOf } from '../tally-layout.ts';
import { BlockPool } from './block-pool.ts';
import { type BlockResults, BlockRunner, type SampleBlock } from './block-runner.ts';

/** Blocks start small and double in size after this many, so that a short run has enough of them for its errors. */
const BLOCKS_PER_SIZE = 256;
/** The work of one lane in a full-size block, which takes a CPU core a millisecond or two, and a GPU about ten. */
const MAX_LANE_WORK = 2 ** 16;
const MAX_LANE_SAMPLES = 1024;

/** A place in the sequence of the blocks of all shards. */
interface BlockCursor {
  number: number;
  /** The samples before it: of all shards, and of this one. */
  allSamples: number;
  ownSamples: number;
}

export class ForwardSampler implements Sampler {
  readonly layout: TallyLayout;
  readonly cost: number;
  private readonly pool: BlockPool;
  private readonly estimatesEvidence: boolean;
  private readonly maxDoublings: number;
  private runner!: BlockRunner;
  private submittedTo: BlockCursor = { number: 0, allSamples: 0, ownSamples: 0 };
  private completedTo: BlockCursor = { ...this.submittedTo };
  private pending?: { readonly results: Promise<BlockResults>; readonly end: BlockCursor };

  constructor(
    readonly method: SamplerMethod,
    protected readonly setup: SamplingSetup,
    private readonly plan: ForwardPlan,
    private readonly stream: number = STREAMS.samples,
  ) {
    const { problem, network, hybrid } = setup.prepared;
    this.layout = tallyLayoutOf(setup.prepared, plan, setup.possible);
    this.pool = new BlockPool(problem, plan, this.layout);
    this.estimatesEvidence = !(network && weighsPointMass(network, problem.findings, hybrid));
    this.cost = plan.cost;
    this.maxDoublings = Math.max(0, Math.floor(Math.log2(Math.min(MAX_LANE_SAMPLES, MAX_LANE_WORK / plan.cost))));
  }

  get submitted(): number {
    return this.submittedTo.ownSamples;
  }

  get completed(): number {
    return this.completedTo.ownSamples;
  }

  get finished(): boolean {
    return this.submittedTo.allSamples >= this.setup.settings.samples;
  }

  attach(backend: Backend): void {
    const { context, settings } = this.setup;
    this.runner = new BlockRunner(backend, this.plan, context.seed, this.stream, settings.kernel);
    // Blocks that were on a device which failed are drawn again.
    this.submittedTo = { ...this.completedTo };
    this.pending = undefined;
  }

  /** Frees the device's buffers while its backend stays open. */
  detach(): void {
    this.runner.free();
  }

  async advance(samples: number, secondsToGo: number): Promise<void> {
    const blocks = this.nextBlocks(samples);
    // One batch runs while the one before it is read back and pooled.
    const next = blocks.length > 0 ? await this.runner.submit(blocks, secondsToGo) : undefined;
    await this.flush();
    this.pending = next && { ...next, end: { ...this.submittedTo } };
  }

  async flush(): Promise<void> {
    if (!this.pending) return;
    const results = await this.pending.results;
    for (let block = 0; block < results.blocks.length; block++) this.pool.add(results, block);
    this.completedTo = this.pending.end;
    this.pending = undefined;
  }

  snapshot(): SamplerSnapshot {
    const snapshot = this.pool.snapshot();
    return this.estimatesEvidence ? snapshot : { ...snapshot, logScale: undefined };
  }

  /** This shard's next blocks. A block's size depends on its number alone. */
  private nextBlocks(wanted: number): SampleBlock[] {
    const { shard, samples: total } = this.setup.settings;
    const cursor = this.submittedTo;
    const goal = cursor.ownSamples + wanted;
    const blocks: SampleBlock[] = [];
    while (!this.finished && cursor.ownSamples < goal && blocks.length < this.runner.maxBlocks) {
      const number = cursor.number++;
      const size = LANES * 2 ** Math.min(this.maxDoublings, Math.floor(number / BLOCKS_PER_SIZE));
      const samples = Math.min(size, total - cursor.allSamples);
      cursor.allSamples += samples;
      if (number % shard.count !== shard.index) continue;
      cursor.ownSamples += samples;
      // A query has one case, so the case's number is free to hold the high word of the block's.
      blocks.push({ number, samples, caseNumber: Math.floor(number / 2 ** 32) });
    }
    return blocks;
  }
}
