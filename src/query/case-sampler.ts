/** Draws a round of samples for each of many cases. They share one plan and one kernel, and a dispatch holds many of them. */
import type { Backend } from '../backends/backend.ts';
import type { JobShape } from '../backends/choice.ts';
import { LANES } from '../plan/steps/layouts.ts';
import type { ResumableJob } from '../runtime/context.ts';
import type { PooledBlocks } from '../samplers/forward/block-pool.ts';
import { type BlockJob, BlockRunner } from '../samplers/forward/block-runner.ts';
import { type BlockRange, maxBlockSamples } from '../samplers/forward/block-schedule.ts';
import { MAX_GROUP_SAMPLES } from '../samplers/packing.ts';

/** A round has at least the first number of blocks for each case, since their spread gives the errors. */
export const MIN_ROUND_BLOCKS = 20;
const MAX_ROUND_BLOCKS = 512;

export interface SampledCase {
  /** Its row of the buffer `cases`: a number of its own, on which its random numbers depend, and then its findings. */
  readonly words: Uint32Array;
  add(pooled: PooledBlocks, samples: number): void;
}

export class CaseSampler implements ResumableJob {
  readonly cost: number;
  readonly shape: JobShape = { kernels: 2 };
  coreSeconds = 0;
  /** The present round: the blocks that each case draws, and the samples of those. */
  range!: BlockRange;
  roundSamples = 0;
  private runner!: BlockRunner;
  /** The cases of the round, and how many of them have their sums. */
  private cases: readonly SampledCase[] = [];
  private casesDone = 0;
  /** The cases whose blocks the device is gathering, and how many blocks of them all it has been given. */
  private open?: { readonly cases: readonly SampledCase[]; queued: number };

  constructor(private readonly job: BlockJob) {
    this.cost = job.plan.cost;
  }

  get isOnGpu(): boolean {
    return this.runner?.backend.kind === 'gpu';
  }

  get done(): boolean {
    return this.casesDone === this.cases.length;
  }

  /**
   * A round may have fewer samples than are wanted. Its blocks fill a workgroup on every backend, unless it is too short.
   * @param firstNumber how many blocks each case has drawn before
   */
  beginRound(cases: readonly SampledCase[], firstNumber: number, wanted: number): void {
    const maxSize = maxBlockSamples(this.cost);
    const samples = Math.min(wanted, MAX_ROUND_BLOCKS * maxSize);
    const share = Math.min(maxSize, samples / MIN_ROUND_BLOCKS);
    const unit = share < 0.9 * MAX_GROUP_SAMPLES ? LANES : MAX_GROUP_SAMPLES;
    const firstSize = unit * Math.max(1, Math.floor(share / unit));
    const blocks = Math.ceil(samples / firstSize);
    const lastSize = samples - (blocks - 1) * firstSize;
    this.range = { blocks, firstNumber, numberStep: 1, firstSize, doublings: 0, lastSize };
    [this.cases, this.casesDone, this.roundSamples] = [cases, 0, samples];
  }

  async attach(backend: Backend): Promise<void> {
    this.open = undefined;
    this.runner = await BlockRunner.open(backend, this.job);
  }

  async advance(samples: number, perDispatch: number): Promise<number> {
    const { runner, range } = this;
    this.open ??= { cases: this.uploadCases(), queued: 0 };
    const { cases, queued } = this.open;
    const end = Math.min(cases.length * range.blocks, queued + Math.ceil(samples / range.firstSize));
    const drawn = runner.draw(queued, end, Math.ceil(perDispatch / range.firstSize));
    this.open.queued = end;
    if (end < cases.length * range.blocks) await drawn;
    else {
      for (const [i, pooled] of (await runner.pool()).entries()) cases[i].add(pooled, this.roundSamples);
      this.casesDone += cases.length;
      this.open = undefined;
    }
    return (end - queued) * range.firstSize;
  }

  /** Gives the runner as many of the next cases as it has room for. */
  private uploadCases(): readonly SampledCase[] {
    const { runner, range, casesDone } = this;
    const cases = this.cases.slice(casesDone, casesDone + Math.max(1, Math.floor(runner.capacity / range.blocks)));
    const words = new Uint32Array(cases.length * cases[0].words.length);
    for (const [i, each] of cases.entries()) words.set(each.words, i * each.words.length);
    runner.begin(range, cases.length, words);
    return cases;
  }
}
