/**
 * Gibbs sampling with thousands of chains. A sample is one sweep of one chain. The errors come from the spread between
 * superchains, so they allow for autocorrelation.
 */
import type { Backend } from '../../backends/backend.ts';
import { type GibbsPlan, gibbsPlan } from '../../plan/gibbs/plan.ts';
import { emptySumsFor, estimatesOf, lastStatesOf, type TallyLayout } from '../../statistics/estimates.ts';
import { QuantileSketch } from '../../statistics/quantile-sketch.ts';
import { addGroup, addSums, type PooledSums } from '../../statistics/sums.ts';
import type { KernelColumn } from '../column-copier.ts';
import type { Sampler, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { sketchedVariables, tallyLayoutOf } from '../tally-layout.ts';
import {
  addChainsTo,
  type ChainReader,
  ChainStates,
  chainCountsFor,
  expectedChainSamples,
  samplesOfShard,
} from './chain-states.ts';
import { startingStates } from './starts.ts';
import { nextRound, Sweeper, type SweepRound, sweepCounts } from './sweeper.ts';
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
  private readonly plan: GibbsPlan;
  /** The layout of all the variables that the diagnostics watch. */
  private readonly watchedLayout: TallyLayout;
  private readonly sketched: number[];
  /** This shard's part of the samples. */
  private readonly wanted: number;
  /** The samples of chains that were on a device which failed. */
  private readonly earlierSums: PooledSums;
  private sketch: QuantileSketch;
  private attachments = 0;
  private states!: ChainStates;
  private sweeper!: Sweeper;
  private readSketched?: ChainReader;
  private round?: SweepRound;
  private queued: QueuedRound[] = [];
  private warmUp!: WarmUp;

  constructor(private readonly setup: SamplingSetup) {
    const { prepared, possible, settings } = setup;
    this.plan = gibbsPlan(prepared, { blockEntries: settings.blockEntries, watches: true });
    this.layout = tallyLayoutOf(prepared, this.plan, possible);
    const watching = { ...prepared, problem: { ...prepared.problem, targets: this.plan.watched } };
    this.watchedLayout = tallyLayoutOf(watching, this.plan, possible);
    this.cost = this.plan.cost;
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
    const { plan } = this;
    const { prepared, settings, context } = this.setup;
    if (this.warmUp?.hasSamples) addSums(this.earlierSums, this.presentSums());
    const run = settings.shard.index + settings.shard.count * this.attachments++;
    const counts = chainCountsFor(backend, plan, expectedChainSamples(settings));
    const { superchains } = counts;
    const states = new ChainStates(backend, counts);
    [this.states, this.round, this.queued] = [states, undefined, []];
    this.warmUp = new WarmUp(this.watchedLayout, superchains, Math.max(WARM_UP_ALLOWANCE, this.wanted / states.chains));
    const starts = startingStates(prepared, { backend, plan, superchains, context, run });
    [this.sweeper, this.readSketched] = await Promise.all([
      Sweeper.open(states, plan, context.seed, run),
      this.sketched.length > 0 ? states.reader(this.sketched, plan.program.sizes) : undefined,
      starts.then((words) => states.start(words)),
    ]);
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
      const piece = this.sweeper.queue(left, perDispatch);
      lastQueued = piece.done;
      left -= piece.samples;
      this.completed += piece.samples;
      if (this.sweeper.roundIsQueued) this.endRound(this.round);
    }
    await Promise.all([lastQueued, this.collect()]);
  }

  /** A round that is under way does not count as submitted, but the first is completed so that there is an estimate. */
  async flush(): Promise<void> {
    if (this.submitted === 0 && this.round) await this.advance(this.sweeper.roundSamples);
  }

  snapshot(): SamplerSnapshot {
    const { layout, warmUp, sketch } = this;
    const { variables } = this.setup.prepared.problem.model;
    const nameOf = (entry: number): string => variables[this.plan.watched[entry]]?.name ?? 'the joint posterior';
    const sums = this.presentSums();
    addSums(sums, this.earlierSums);
    const { rHat, warning = this.diagnoseFrozen(sums, nameOf) } = warmUp.diagnose(nameOf);
    const diagnostics = { nestedRHat: rHat, chains: this.states.chains, warmUpSweeps: warmUp.discarded };
    const hasEstimates = layout.entries.some(({ slot }) => slot !== undefined) && this.wanted > 0;
    return { sums, sketch, diagnostics, warnings: warning !== undefined && hasEstimates ? [warning] : [] };
  }

  /** Looks for a target that the evidence bears on, which every chain holds for certain though the model does not force it. */
  private diagnoseFrozen(sums: PooledSums, nameOf: (entry: number) => string): string | undefined {
    if (this.plan.independent || sums.weight === 0) return undefined;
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
    const { warmUp, queued, sweeper } = this;
    const { chains } = this.states;
    const leftInEpoch = queued.reduce((left, { sweeps }) => left - sweeps, warmUp.sweepsLeftInEpoch);
    const wanted = warmUp.warmedUp ? this.samplesLeft : Infinity;
    const samplesLeft = queued.reduce((left, { sweeps, counted }) => left - sweeps * counted, wanted);
    if (leftInEpoch <= 0 || samplesLeft <= 0) return undefined;
    const round = nextRound(Math.min(sweeper.maxRoundSweeps, leftInEpoch), samplesLeft, chains);
    sweeper.beginRound(round.sweeps, round.counted);
    return round;
  }

  private endRound(round: SweepRound): void {
    const results = Promise.all([this.sweeper.sums(), this.readSketched?.()]);
    // It may fail while an earlier round is awaited, which must not count as unhandled.
    results.catch(() => undefined);
    this.queued.push({ ...round, results });
    this.submitted += this.sweeper.roundSamples;
    this.round = undefined;
  }

  private async collect(): Promise<void> {
    const { superchains } = this.states.counts;
    for (const round of this.queued.splice(0)) {
      const [sums, columns] = await round.results;
      const hasRestarted = this.warmUp.add(round.sweeps, sums, sweepCounts(round, superchains));
      if (hasRestarted) this.sketch = new QuantileSketch(this.sketched.length);
      if (columns) addChainsTo(this.sketch, columns, () => 0);
    }
  }
}
