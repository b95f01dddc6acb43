import type { Backend } from '../../backends/backend.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { weighsPointMass } from '../../plan/likelihoods.ts';
import type { Subject } from '../../plan/prepare.ts';
import type { Ledger } from '../../statistics/estimates.ts';
import type { Harvest, Sampler, SamplerMethod, Settings } from '../sampler.ts';
import { LANES } from '../step-kernel.ts';
import { ledgerOf, type Possible, sketchedOf } from '../tally-layout.ts';
import { Pool } from './block-pool.ts';
import { type Block, type BlockResults, BlockRunner, planCost, STREAMS } from './block-runner.ts';

/** Blocks double in size after this many, so that a short run has enough of them for its errors. */
const BLOCKS_PER_SIZE = 256;
/** The work of a full-size block for one lane: a millisecond or two of a CPU core, and about ten of a GPU. */
const LANE_WORK = 2 ** 16;
const MOST_ROUNDS = 1024;

/** A place in the sequence of all blocks. */
interface Cursor {
  number: number;
  /** The samples of all shards before it, and of this shard. */
  before: number;
  own: number;
}

/** Rejection, likelihood weighting and importance sampling: independent weighted samples, in blocks. */
export class ForwardSampler implements Sampler {
  readonly ledger: Ledger;
  readonly cost: number;
  private readonly pool: Pool;
  private readonly estimatesEvidence: boolean;
  private readonly mostDoublings: number;
  private runner!: BlockRunner;
  private submitted: Cursor = { number: 0, before: 0, own: 0 };
  private pooled: Cursor = { ...this.submitted };
  private pending?: { readonly done: Promise<BlockResults>; readonly end: Cursor };

  constructor(
    readonly method: SamplerMethod,
    subject: Subject,
    private readonly plan: ForwardPlan,
    possible: Possible,
    private readonly settings: Settings,
    private readonly figures: Harvest['figures'] = {},
    private readonly stream = STREAMS.samples,
  ) {
    this.ledger = ledgerOf(subject, plan, possible);
    this.pool = new Pool(plan, this.ledger, sketchedOf(subject, this.ledger));
    this.estimatesEvidence = !(
      subject.network && weighsPointMass(subject.network, subject.problem.findings, subject.hybrid)
    );
    this.cost = planCost(plan);
    this.mostDoublings = Math.max(0, Math.floor(Math.log2(Math.min(MOST_ROUNDS, LANE_WORK / this.cost))));
  }

  get drawn(): number {
    return this.submitted.own;
  }

  get completed(): number {
    return this.pooled.own;
  }

  get finished(): boolean {
    return this.submitted.before >= this.settings.samples;
  }

  async attach(backend: Backend): Promise<void> {
    this.runner = new BlockRunner(backend, this.plan, this.settings.seed, this.stream, this.settings.kernel);
    this.submitted = { ...this.pooled };
    this.pending = undefined;
  }

  async advance(samples: number, secondsLeft: number): Promise<void> {
    const blocks = this.nextBlocks(samples);
    // One batch runs while the one before it is read back and pooled.
    const next = blocks.length > 0 ? await this.runner.submit(blocks, secondsLeft) : undefined;
    await this.settle();
    this.pending = next && { ...next, end: { ...this.submitted } };
  }

  async settle(): Promise<void> {
    if (!this.pending) return;
    const results = await this.pending.done;
    for (let block = 0; block < results.blocks.length; block++) this.pool.add(this.runner, results, block);
    this.pooled = this.pending.end;
    this.pending = undefined;
  }

  harvest(): Harvest {
    const harvest = this.pool.harvest(this.figures);
    return this.estimatesEvidence ? harvest : { ...harvest, logScale: undefined };
  }

  /** Gives the device's memory back before the backend closes. */
  detach(): void {
    this.runner.free();
  }

  private nextBlocks(wanted: number): Block[] {
    const { shard, samples: limit } = this.settings;
    const cursor = this.submitted;
    const goal = cursor.own + wanted;
    const blocks: Block[] = [];
    while (!this.finished && cursor.own < goal && blocks.length < this.runner.mostBlocks) {
      const number = cursor.number++;
      const size = LANES * 2 ** Math.min(this.mostDoublings, Math.floor(number / BLOCKS_PER_SIZE));
      const samples = Math.min(size, limit - cursor.before);
      cursor.before += samples;
      if (number % shard.count !== shard.index) continue;
      cursor.own += samples;
      blocks.push({ number, samples, caseNumber: Math.floor(number / 2 ** 32) });
    }
    return blocks;
  }
}
