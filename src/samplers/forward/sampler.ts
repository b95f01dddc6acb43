/** What rejection, likelihood weighting and importance sampling share: independent weighted samples, in blocks. */
import type { Backend } from '../../backends/backend.ts';
import type { ForwardPlan } from '../../plan/forward.ts';
import { weighsPointMass } from '../../plan/likelihoods.ts';
import { STREAMS } from '../../runtime/seed.ts';
import type { TallyLayout } from '../../statistics/estimates.ts';
import type { Sampler, SamplerMethod, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { tallyLayoutOf } from '../tally-layout.ts';
import { BlockPool } from './block-pool.ts';
import { BlockRunner } from './block-runner.ts';
import { BlockSchedule } from './block-schedule.ts';

/** The blocks that are pooled together on the device: enough to keep all its cores busy until they are. */
const POOLED_BLOCKS = { cpu: { min: 32, max: 256 }, gpu: { min: 128, max: 4096 } };

export class ForwardSampler implements Sampler {
  readonly layout: TallyLayout;
  readonly cost: number;
  private readonly pool: BlockPool;
  private readonly schedule: BlockSchedule;
  private readonly estimatesEvidence: boolean;
  private runner!: BlockRunner;
  /** How many of this shard's blocks have been queued, how many are drawn, and how many are in the host's sums. */
  private queuedTo = 0;
  private drawnTo = 0;
  private addedTo = 0;
  /** The blocks that the device is gathering to pool next. */
  private open?: { readonly from: number; readonly end: number };
  /** For what has been queued, in order: each waits for a piece of work and takes in its results. */
  private underWay: (() => Promise<void>)[] = [];

  constructor(
    readonly method: SamplerMethod,
    protected readonly setup: SamplingSetup,
    private readonly plan: ForwardPlan,
    private readonly stream: number = STREAMS.samples,
  ) {
    const { problem, network, hybrid } = setup.prepared;
    this.layout = tallyLayoutOf(setup.prepared, plan, setup.possible);
    this.pool = new BlockPool(problem, plan, this.layout);
    this.schedule = new BlockSchedule(setup.settings.samples, plan.cost, setup.settings.shard);
    this.estimatesEvidence = !(network && weighsPointMass(network, problem.findings, hybrid));
    this.cost = plan.cost;
  }

  get submitted(): number {
    return this.schedule.samplesBefore(this.queuedTo);
  }

  get completed(): number {
    return this.schedule.samplesBefore(this.drawnTo);
  }

  get finished(): boolean {
    return this.queuedTo >= this.schedule.blocks;
  }

  async attach(backend: Backend): Promise<void> {
    const { plan, layout, stream } = this;
    // Blocks whose sums were still on the last device are drawn again.
    [this.queuedTo, this.drawnTo, this.open, this.underWay] = [this.addedTo, this.addedTo, undefined, []];
    this.runner = await BlockRunner.open(backend, { plan, layout, seed: this.setup.context.seed, stream });
  }

  /** Frees the device's buffers while its backend stays open. */
  detach(): void {
    this.runner.free();
  }

  async advance(samples: number, perDispatch = samples): Promise<void> {
    // One batch runs while the one before it is read back.
    const earlier = this.underWay.splice(0);
    const goal = this.submitted + samples;
    while (!this.finished && this.submitted < goal) {
      const hasQueued = this.underWay.length > 0;
      // A batch that has filled one pool leaves a part of the next to the following batch, which has more to add to it.
      if (hasQueued && this.schedule.samplesBefore(this.endOfNextPool()) > goal) break;
      this.queueBlocks(goal - this.submitted, perDispatch);
    }
    for (const takeIn of earlier) await takeIn();
  }

  async flush(): Promise<void> {
    this.queuePooling();
    for (const takeIn of this.underWay.splice(0)) await takeIn();
  }

  snapshot(): SamplerSnapshot {
    const snapshot = { ...this.pool.snapshot(), logMaxWeight: this.plan.logMaxWeight };
    return this.estimatesEvidence ? snapshot : { ...snapshot, logScale: undefined };
  }

  private endOfNextPool(): number {
    const { runner, schedule, queuedTo } = this;
    // The pools double in size, so that the first estimates come soon.
    const { min, max } = POOLED_BLOCKS[runner.backend.kind];
    return Math.min(schedule.blocks, queuedTo + Math.min(Math.max(min, queuedTo), max, runner.capacity));
  }

  /** Queues blocks with about so many samples, or as many as complete the open pool. */
  private queueBlocks(samples: number, perDispatch: number): void {
    const { runner, schedule, queuedTo } = this;
    if (!this.open) {
      this.open = { from: queuedTo, end: this.endOfNextPool() };
      runner.begin(schedule.range(this.open.from, this.open.end));
    }
    const { from, end } = this.open;
    const to = schedule.indexAfter(queuedTo, samples, end);
    const drawn = runner.draw(queuedTo - from, to - from, schedule.indexAfter(queuedTo, perDispatch, end) - queuedTo);
    this.queuedTo = to;
    this.whenDone(drawn, () => {
      this.drawnTo = to;
    });
    if (to === end) this.queuePooling();
  }

  private queuePooling(): void {
    const { open, schedule, queuedTo } = this;
    if (!open) return;
    this.open = undefined;
    this.whenDone(this.runner.pool(queuedTo - open.from), ([pooled]) => {
      this.pool.add(pooled, schedule.samplesBefore(queuedTo) - schedule.samplesBefore(open.from));
      this.addedTo = queuedTo;
    });
  }

  private whenDone<Result>(work: Promise<Result>, takeIn: (result: Result) => void): void {
    // It may fail while the sampler still waits for earlier work, which must not count as unhandled.
    work.catch(() => undefined);
    this.underWay.push(() => work.then(takeIn));
  }
}
