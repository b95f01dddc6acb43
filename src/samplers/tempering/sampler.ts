/**
 * Tempering. In a pass, independent populations of Gibbs chains climb from a flat distribution to the posterior, and
 * are then swept there. A sample is one of those last sweeps of one chain. Each population counts in proportion to its
 * own estimate of the evidence, which is what gives the modes their right shares. The errors come from the spread
 * between populations.
 */
import type { Backend } from '../../backends/backend.ts';
import { RunningMoments } from '../../math/moments.ts';
import { emptySumsFor, lastStatesOf, type TallyLayout } from '../../statistics/estimates.ts';
import { addEpoch, type Epoch, emptyEpoch } from '../../statistics/mixing.ts';
import { QuantileSketch } from '../../statistics/quantile-sketch.ts';
import { addGroup, type PooledSums, rescaleTo } from '../../statistics/sums.ts';
import type { KernelColumn } from '../column-copier.ts';
import type { ChainKernel, ChainSet, RoundSweeper } from '../gibbs/chain-kernel.ts';
import { addChainsTo, expectedChainSamples, samplesOfShard } from '../gibbs/chain-states.ts';
import { chainKernelFor } from '../gibbs/choose-kernel.ts';
import { nextRound, sweepCounts } from '../gibbs/sweeper.ts';
import type { Sampler, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { sketchedVariables, tallyLayoutOf } from '../tally-layout.ts';
import { firstRunOf, Ladder, MAX_LEVEL_SWEEPS } from './ladder.ts';

const FIRST_LEVEL_SWEEPS = 2;
const MAX_SWEEPS_AT_A_LEVEL = 256;
/** The sweeps at the posterior, as a share of those of the climb. */
const KEPT_SHARE = 0.5;
/** Above this variance of the populations' log evidence, a few of them outweigh the rest. The sweeps are then doubled. */
const MAX_LOG_EVIDENCE_VARIANCE = 1;
/** The errors can be trusted with so many effective populations, or with fewer that are half of all. */
const AMPLE_POPULATIONS = 200;
const MIN_POPULATIONS = 16;

export class TemperingSampler implements Sampler {
  readonly method = 'tempering';
  readonly layout: TallyLayout;
  readonly cost: number;
  /** These count the sweeps of the climbs too. */
  submitted = 0;
  completed = 0;
  private readonly kernel: ChainKernel;
  private readonly sketched: number[];
  private readonly wanted: number;
  private sums: PooledSums;
  private sketch: QuantileSketch;
  private levelSweeps = FIRST_LEVEL_SWEEPS;
  /** The sweeps at a level in the passes that `sums` holds, and the levels of the last of them. */
  private summarised = { levelSweeps: FIRST_LEVEL_SWEEPS, levels: 0, wasRushed: false };
  private attachments = 0;
  private ladder!: Ladder;
  private rounds!: AsyncGenerator<RoundSweeper, void>;
  private round?: RoundSweeper;

  constructor(private readonly setup: SamplingSetup) {
    const { prepared, possible, settings } = setup;
    this.kernel = chainKernelFor(setup, false);
    this.layout = tallyLayoutOf(prepared, this.kernel, possible);
    // Weighing and resampling add about as much again.
    this.cost = 2 * this.kernel.cost;
    this.sketched = sketchedVariables(prepared.problem, this.layout);
    this.wanted = samplesOfShard(settings);
    [this.sums, this.sketch] = [emptySumsFor(this.layout), new QuantileSketch(this.sketched.length)];
  }

  get finished(): boolean {
    return this.sums.samples >= this.wanted;
  }

  /** A pass that was under way on another device is lost, and the levels are chosen again. */
  async attach(backend: Backend): Promise<void> {
    const { settings, context } = this.setup;
    const run = firstRunOf(settings.shard.index + settings.shard.count * this.attachments++);
    const request = { backend, context, run, samples: expectedChainSamples(settings), sketched: this.sketched };
    const set = await this.kernel.openPopulations(request);
    this.ladder = await Ladder.open(backend, set.tempered, context.seed, run);
    [this.rounds, this.round] = [this.passes(set), undefined];
  }

  async advance(samples: number, perDispatch = samples): Promise<void> {
    const goal = this.submitted + samples;
    let lastQueued: Promise<void> | undefined;
    for (let left = samples; left > 0 && this.submitted < goal && !this.finished; ) {
      this.round ??= (await this.rounds.next()).value ?? undefined;
      if (!this.round) break;
      const piece = this.round.queue(left, perDispatch);
      lastQueued = piece.done;
      left -= piece.samples;
      this.completed += piece.samples;
      if (!this.round.roundIsQueued) continue;
      this.submitted += this.round.roundSamples;
      this.round = undefined;
    }
    await lastQueued;
  }

  /** Only whole passes count. If the run must end before the first is complete, that one is rushed to its end. */
  async flush(): Promise<void> {
    const { context } = this.setup;
    if (!context.aborted && context.secondsLeft > 0) return;
    this.ladder.isRushed = true;
    while (this.sums.groups === 0 && !this.finished) await this.advance(this.ladder.populations.tempered.chains);
  }

  snapshot(): SamplerSnapshot {
    const { sums, sketch } = this;
    const { weight, weightSquares, groups, samples } = sums;
    const effective = weight > 0 ? weight ** 2 / weightSquares : 0;
    // The error of the evidence is read from `sampleSquares`, so that is set to give the spread between populations.
    const spread = (Math.max(0, weightSquares - weight ** 2 / groups) * groups) / Math.max(1, groups - 1);
    const sampleSquares = groups > 0 ? spread + weight ** 2 / samples : 0;
    const { levelSweeps, levels, wasRushed } = this.summarised;
    const diagnostics = { populations: groups, effectivePopulations: effective, levels, sweepsPerLevel: levelSweeps };
    const warnings: string[] = [];
    if (wasRushed) warnings.push('there was no time to pass through all the levels of tempering');
    else if (effective < Math.max(MIN_POPULATIONS, Math.min(AMPLE_POPULATIONS, groups / 2))) {
      const figure = `${Math.round(effective)} of ${groups} are effective`;
      warnings.push(`the populations disagree about the probability of the evidence (${figure})`);
    }
    return { sums: { ...sums, sampleSquares }, sketch, logScale: 0, diagnostics, warnings };
  }

  private async *passes({ chains, superchains, sweeper, readSketched }: ChainSet): AsyncGenerator<RoundSweeper, void> {
    const { ladder } = this;
    while (!this.finished) {
      const { levelSweeps } = this;
      const logEvidence = yield* ladder.climb(levelSweeps);
      const wasRushed = ladder.isRushed;
      const levels = ladder.sharpnesses.length;
      // Passes with more sweeps replace those whose populations disagreed, once one of them is complete.
      const replaces = levelSweeps > this.summarised.levelSweeps;
      let samplesLeft = this.wanted - (replaces ? 0 : this.sums.samples);
      let sweepsLeft = wasRushed ? 1 : Math.min(MAX_LEVEL_SWEEPS, Math.ceil(KEPT_SHARE * levels * levelSweeps));
      const results: Promise<[Float32Array, number[], KernelColumn[] | undefined]>[] = [];
      while (sweepsLeft > 0 && samplesLeft > 0) {
        const round = nextRound(Math.min(sweeper.maxRoundSweeps, sweepsLeft), samplesLeft, chains);
        sweeper.beginRound(round.sweeps, round.counted);
        yield sweeper;
        results.push(Promise.all([sweeper.sums(), sweepCounts(round, superchains), readSketched?.()]));
        // It may fail before it is awaited, which must not count as unhandled.
        results.at(-1)?.catch(() => undefined);
        sweepsLeft -= round.sweeps;
        samplesLeft -= round.sweeps * round.counted;
      }
      const rounds = await Promise.all(results);
      if (replaces) [this.sums, this.sketch] = [emptySumsFor(this.layout), new QuantileSketch(this.sketched.length)];
      const epoch = emptyEpoch(superchains, this.layout.slots);
      for (const [sums, sweepsOfEach, columns] of rounds) {
        addEpoch(epoch, sums, sweepsOfEach);
        if (columns) addChainsTo(this.sketch, columns, (population) => logEvidence[population]);
      }
      this.addPass(epoch, logEvidence);
      this.summarised = { levelSweeps, levels, wasRushed };
    }
  }

  private addPass({ sums: slots, counts }: Epoch, logEvidence: Float64Array): void {
    const { sums, layout } = this;
    const lastStates = lastStatesOf(layout);
    const spread = new RunningMoments();
    for (const [population, count] of counts.entries()) {
      const log = logEvidence[population];
      spread.add(log);
      sums.samples += count;
      sums.groups += Number(count > 0);
      if (log > -Infinity) addGroup(sums, lastStates, slots, population * layout.slots, count, rescaleTo(sums, log));
    }
    // A population that died out makes the variance NaN.
    const agree = spread.sampleVariance <= MAX_LOG_EVIDENCE_VARIANCE;
    if (!agree) this.levelSweeps = Math.min(MAX_SWEEPS_AT_A_LEVEL, 2 * this.levelSweeps);
  }
}
