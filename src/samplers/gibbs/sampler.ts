/**
 * Gibbs sampling with thousands of chains. A sample is one sweep of one chain. The errors come from the spread between
 * superchains, so they allow for autocorrelation.
 */
import type { Backend } from '../../backends/backend.ts';
import { emptySumsFor, estimatesOf, lastStatesOf, type TallyLayout } from '../../statistics/estimates.ts';
import { QuantileSketch } from '../../statistics/quantile-sketch.ts';
import { addGroup, addSums, type PooledSums } from '../../statistics/sums.ts';
import type { KernelColumn } from '../column-copier.ts';
import type { Sampler, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { sketchedVariables, tallyLayoutOf } from '../tally-layout.ts';
import type { ChainKernel, ChainSet } from './chain-kernel.ts';
import { addChainsTo, expectedChainSamples, samplesOfShard } from './chain-states.ts';
import { chainKernelFor } from './choose-kernel.ts';
import { nextRound, type SweepRound, sweepCounts } from './sweeper.ts';
import { WarmUp } from './warm-up.ts';

/** With a number of samples to draw, warm-up may take this many sweeps, or as many as are to be kept if that is more. */
const WARM_UP_ALLOWANCE = 2048;
/** A probability this near to 1 cannot be told from it in float32. */
const CERTAIN = 1 - 3e-7;

/** A round that has been queued whole, with its sums and the chains' values for the quantiles. */
interface QueuedRound extends SweepRound {
  readonly results: Promise<[Float32Array, KernelColumn[] | undefined]>;
}

export class GibbsSampler implements Sampler {
  readonly method = 'gibbs';
  readonly layout: TallyLayout;
  readonly cost: number;
  submitted = 0;
  completed = 0;
  private readonly kernel: ChainKernel;
  /** The layout of all the variables that the diagnostics watch. */
  private readonly watchedLayout: TallyLayout;
  private readonly sketched: number[];
  /** This shard's part of the samples. */
  private readonly wanted: number;
  /** The samples of chains that were on a device which failed. */
  private readonly earlierSums: PooledSums;
  private sketch: QuantileSketch;
  private attachments = 0;
  private set!: ChainSet;
  private round?: SweepRound;
  private queued: QueuedRound[] = [];
  private warmUp!: WarmUp;

  constructor(private readonly setup: SamplingSetup) {
    const { prepared, possible, settings } = setup;
    this.kernel = chainKernelFor(setup, true);
    this.layout = tallyLayoutOf(prepared, this.kernel, possible);
    const watching = { ...prepared, problem: { ...prepared.problem, targets: this.kernel.watched } };
    const watchesMore = this.kernel.watched.length > prepared.problem.targets.length;
    this.watchedLayout = watchesMore ? tallyLayoutOf(watching, this.kernel, possible) : this.layout;
    this.cost = this.kernel.cost;
    this.sketched = sketchedVariables(prepared.problem, this.layout);
    this.sketch = new QuantileSketch(this.sketched.length);
    this.earlierSums = emptySumsFor(this.layout);
    this.wanted = samplesOfShard(settings);
  }

  get finished(): boolean {
    return this.samplesLeft <= 0;
  }

  private get samplesLeft(): number {
    return this.wanted - this.earlierSums.samples - this.warmUp.kept.counts.reduce((a, b) => a + b);
  }

  async attach(backend: Backend): Promise<void> {
    const { settings, context } = this.setup;
    if (this.warmUp?.hasSamples) addSums(this.earlierSums, this.presentSums());
    const run = settings.shard.index + settings.shard.count * this.attachments++;
    // The earlier chains' samples must not be added again if this device fails too.
    this.warmUp = new WarmUp(this.watchedLayout, 1, 0);
    [this.round, this.queued] = [undefined, []];
    const request = { backend, context, run, samples: expectedChainSamples(settings), sketched: this.sketched };
    this.set = await this.kernel.openChains(request);
    const { chains, superchains } = this.set;
    this.warmUp = new WarmUp(this.watchedLayout, superchains, Math.max(WARM_UP_ALLOWANCE, this.wanted / chains));
  }

  /** Several rounds are queued without a wait, as far as their lengths do not depend on the diagnostics. */
  async advance(samples: number, perDispatch = samples): Promise<void> {
    const goal = this.submitted + samples;
    let lastQueued: Promise<void> | undefined;
    for (let left = samples; left > 0 && this.submitted < goal && !this.finished; ) {
      this.round ??= this.beginRound();
      if (!this.round) {
        await this.collect();
        continue;
      }
      const piece = this.set.sweeper.queue(left, perDispatch);
      lastQueued = piece.done;
      left -= piece.samples;
      this.completed += piece.samples;
      if (this.set.sweeper.roundIsQueued) this.endRound(this.round);
    }
    await Promise.all([lastQueued, this.collect()]);
  }

  /** A round that is under way does not count as submitted, but the first is completed so that there is an estimate. */
  async flush(): Promise<void> {
    if (this.submitted === 0 && this.round) await this.advance(this.set.sweeper.roundSamples);
  }

  snapshot(): SamplerSnapshot {
    const { layout, warmUp, sketch } = this;
    const { variables } = this.setup.prepared.problem.model;
    const nameOf = (entry: number): string => variables[this.kernel.watched[entry]]?.name ?? 'the joint posterior';
    const sums = this.presentSums();
    addSums(sums, this.earlierSums);
    const { rHat, warning = this.diagnoseFrozen(sums, nameOf) } = warmUp.diagnose(nameOf);
    const diagnostics = { nestedRHat: rHat, chains: this.set.chains, warmUpSweeps: warmUp.discarded };
    const hasEstimates = layout.entries.some(({ slot }) => slot !== undefined) && this.wanted > 0;
    const warnings = warning !== undefined && hasEstimates ? [warning] : [];
    return { sums, sketch, diagnostics, warnings, startsAtExtremes: this.kernel.startsAtExtremes };
  }

  /** Looks for a target that the evidence bears on, which every chain holds for certain though the model does not force it. */
  private diagnoseFrozen(sums: PooledSums, nameOf: (entry: number) => string): string | undefined {
    if (this.kernel.independent || sums.weight === 0) return undefined;
    const { problem, relevant } = this.setup.prepared;
    const isRelevant = new Set(relevant);
    const frozen = estimatesOf(this.layout, sums).estimates.findIndex(
      ({ values, errors }, i) =>
        isRelevant.has(problem.targets[i]) && errors.length > 1 && errors[values.findIndex((p) => p > CERTAIN)] > 0,
    );
    return frozen < 0 ? undefined : `no chain can move ${nameOf(frozen)}, so they may all be trapped`;
  }

  /** The sums of the chains that are running now, with each superchain as a group. */
  private presentSums(): PooledSums {
    const { layout } = this;
    const lastStates = lastStatesOf(layout);
    // A shard may have no samples to draw, and its warm-up must not stand in for them.
    const epoch = this.finished ? this.warmUp.kept : this.warmUp.usableSweeps();
    const sums = { ...emptySumsFor(layout), logUnit: 0 };
    epoch.counts.forEach((count, superchain) => {
      addGroup(sums, lastStates, epoch.sums, superchain * layout.slots, count, 1);
      sums.groups += Number(count > 0);
    });
    return { ...sums, samples: sums.weight, sampleSquares: sums.weight };
  }

  /** Nothing, if the rounds that are queued end an epoch or the run, so that the next depends on their results. */
  private beginRound(): SweepRound | undefined {
    const { warmUp, queued } = this;
    const { chains, sweeper } = this.set;
    const leftInEpoch = queued.reduce((left, { sweeps }) => left - sweeps, warmUp.sweepsLeftInEpoch);
    const wanted = warmUp.warmedUp ? this.samplesLeft : Infinity;
    const samplesLeft = queued.reduce((left, { sweeps, counted }) => left - sweeps * counted, wanted);
    if (leftInEpoch <= 0 || samplesLeft <= 0) return undefined;
    const round = nextRound(Math.min(sweeper.maxRoundSweeps, leftInEpoch), samplesLeft, chains);
    sweeper.beginRound(round.sweeps, round.counted);
    return round;
  }

  private endRound(round: SweepRound): void {
    const results = Promise.all([this.set.sweeper.sums(), this.set.readSketched?.()]);
    // It may fail while an earlier round is awaited, which must not count as unhandled.
    results.catch(() => undefined);
    this.queued.push({ ...round, results });
    this.submitted += this.set.sweeper.roundSamples;
    this.round = undefined;
  }

  private async collect(): Promise<void> {
    const { superchains } = this.set;
    for (const round of this.queued.splice(0)) {
      const [sums, columns] = await round.results;
      const hasRestarted = this.warmUp.add(round.sweeps, sums, sweepCounts(round, superchains));
      if (hasRestarted) this.sketch = new QuantileSketch(this.sketched.length);
      if (columns) addChainsTo(this.sketch, columns, () => 0);
    }
  }
}
