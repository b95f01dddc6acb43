/**
 * Gibbs sampling with thousands of chains. A sample is one sweep of one chain. The errors come from the spread between
 * superchains, so they allow for autocorrelation.
 */
import type { Backend } from '../../backends/backend.ts';
import { type GibbsPlan, gibbsPlan } from '../../plan/gibbs/plan.ts';
import { LANES } from '../../plan/steps/layouts.ts';
import { emptySumsFor, estimatesOf, lastStatesOf, type TallyLayout } from '../../statistics/estimates.ts';
import { QuantileSketch } from '../../statistics/quantile-sketch.ts';
import { addGroup, addSums, type PooledSums } from '../../statistics/sums.ts';
import type { Sampler, SamplerSnapshot, SamplingSetup } from '../sampler.ts';
import { sketchedVariables, tallyLayoutOf } from '../tally-layout.ts';
import { Chains, stateIndex, superchainsFor } from './chains.ts';
import { startingStates } from './starts.ts';
import { WarmUp } from './warm-up.ts';

/** A round is the sweeps between two reads of the float32 sums. These bound one chain's work and sweeps in it. */
const MAX_ROUND_WORK = 2 ** 14;
const MAX_ROUND_SWEEPS = 128;
/** With a number of samples to draw, warm-up may take this many sweeps, or as many as are to be kept if that is more. */
const WARM_UP_ALLOWANCE = 2048;
/** The superchains whose states feed the quantiles. */
const SKETCHED_SUPERCHAINS = 256;

export class GibbsSampler implements Sampler {
  readonly method = 'gibbs';
  readonly layout: TallyLayout;
  readonly cost: number;
  completed = 0;
  private readonly plan: GibbsPlan;
  private readonly sketched: number[];
  /** This shard's part of the samples. */
  private readonly wanted: number;
  /** The samples of chains that were on a device which failed. */
  private readonly earlierSums: PooledSums;
  private sketch: QuantileSketch;
  private attachments = 0;
  private chains!: Chains;
  private warmUp!: WarmUp;

  constructor(private readonly setup: SamplingSetup) {
    const { prepared, possible, settings } = setup;
    this.plan = gibbsPlan(prepared, settings.blockEntries);
    this.layout = tallyLayoutOf(prepared, this.plan, possible);
    this.cost = this.plan.cost;
    this.sketched = sketchedVariables(prepared.problem, this.layout);
    this.sketch = new QuantileSketch(this.sketched.length);
    this.earlierSums = emptySumsFor(this.layout);
    this.wanted = Math.ceil((settings.samples - settings.shard.index) / settings.shard.count);
  }

  get submitted(): number {
    return this.completed;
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
    const superchains = superchainsFor(backend, plan, this.wanted);
    this.warmUp = new WarmUp(this.layout, superchains, Math.max(WARM_UP_ALLOWANCE, this.wanted / superchains / LANES));
    const states = await startingStates(prepared, { backend, plan, superchains, seed: context.seed, run });
    this.chains = new Chains(backend, plan, states, context.seed, run, settings.kernel);
  }

  async advance(samples: number, secondsToGo: number): Promise<void> {
    const goal = this.completed + samples;
    do await this.runRound(secondsToGo);
    while (this.completed < goal && !this.finished);
  }

  /** A round is complete when `advance` returns, so there is nothing to wait for. */
  async flush(): Promise<void> {}

  snapshot(): SamplerSnapshot {
    const { layout, warmUp, sketch } = this;
    const { model, targets } = this.setup.prepared.problem;
    const nameOf = (entry: number): string => model.variables[targets[entry]]?.name ?? 'the joint posterior';
    const sums = this.presentSums();
    addSums(sums, this.earlierSums);
    const { rHat, warning = this.diagnoseFrozen(sums, nameOf) } = warmUp.diagnose(nameOf);
    const diagnostics = { nestedRHat: rHat, chains: warmUp.kept.counts.length * LANES, warmUpSweeps: warmUp.discarded };
    const hasEstimates = layout.slots > 0 && this.wanted > 0;
    return { sums, sketch, diagnostics, warnings: warning !== undefined && hasEstimates ? [warning] : [] };
  }

  /** Looks for a target that the evidence bears on, which every chain holds for certain though the model does not force it. */
  private diagnoseFrozen(sums: PooledSums, nameOf: (entry: number) => string): string | undefined {
    if (this.plan.independent || sums.weight === 0) return undefined;
    const { problem, relevant } = this.setup.prepared;
    const isRelevant = new Set(relevant);
    const frozen = estimatesOf(this.layout, sums).estimates.findIndex(
      ({ values, errors }, i) =>
        isRelevant.has(problem.targets[i]) && errors.length > 1 && errors[values.indexOf(1)] > 0,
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

  private async runRound(secondsToGo: number): Promise<void> {
    const { chains, warmUp, sketched } = this;
    const { superchains } = chains;
    const allChains = superchains * LANES;
    const left = warmUp.warmedUp ? this.samplesLeft : Infinity;
    const maxSweeps = Math.min(
      MAX_ROUND_SWEEPS,
      MAX_ROUND_WORK / this.cost,
      warmUp.sweepsLeftInEpoch,
      left / allChains,
    );
    const sweeps = Math.max(1, Math.floor(maxSweeps));
    // The last sweep may need only some of the chains, and takes them from the superchains in turn.
    const counted = Math.min(allChains, left);
    const counts = Array.from({ length: superchains }, (_, g) => sweeps * Math.ceil((counted - g) / superchains));
    const sums = await chains.sweep(sweeps, secondsToGo, counted);
    const states = sketched.length > 0 && (await chains.states(Math.min(superchains, SKETCHED_SUPERCHAINS)));
    this.completed += sweeps * allChains;
    if (warmUp.add(sweeps, sums, counts)) this.sketch = new QuantileSketch(sketched.length);
    if (states) this.addToSketch(new Float32Array(states.buffer));
  }

  private addToSketch(values: Float32Array): void {
    const { plan, sketched } = this;
    for (let chain = 0; chain < values.length / plan.program.variables; chain++) {
      this.sketch.add(0, values, (column) => stateIndex(plan, chain, sketched[column]));
    }
  }
}
