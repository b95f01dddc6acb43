import type { Backend } from '../../backends/backend.ts';
import { type GibbsPlan, gibbsPlan } from '../../plan/gibbs/plan.ts';
import type { Subject } from '../../plan/prepare.ts';
import { type Ledger, readLedger, spansOf } from '../../statistics/estimates.ts';
import { Sketch } from '../../statistics/sketch.ts';
import { addGroup, addSums, emptySums, type Sums } from '../../statistics/sums.ts';
import type { Harvest, Sampler, Settings } from '../sampler.ts';
import { LANES } from '../step-kernel.ts';
import { ledgerOf, type Possible, sketchedOf } from '../tally-layout.ts';
import { Chains, startChains, superchainsFor, sweepCost } from './chains.ts';
import { WarmUp } from './warm-up.ts';

/** The work of one chain between two readings of the sums, and the most sweeps that float32 sums take in. */
const LEG_WORK = 2 ** 14;
const MOST_LEG_SWEEPS = 128;
/** With a number of samples to draw, warm-up may take this many sweeps, or as many as the samples if that is more. */
const PATIENCE = 2048;
/** The superchains whose states feed the quantiles. */
const SKETCHED_SUPERCHAINS = 256;

/** Thousands of Gibbs chains. Its errors come from the spread between superchains, so they allow for autocorrelation. */
export class GibbsSampler implements Sampler {
  readonly method = 'gibbs';
  readonly ledger: Ledger;
  readonly cost: number;
  drawn = 0;
  private readonly plan: GibbsPlan;
  private readonly sketched: number[];
  private readonly wanted: number;
  /** The samples of chains that were on a device which failed. */
  private readonly rescued: Sums;
  private sketch: Sketch;
  private attachments = 0;
  private chains!: Chains;
  private warmUp!: WarmUp;

  constructor(
    private readonly subject: Subject,
    possible: Possible,
    private readonly settings: Settings,
  ) {
    this.plan = gibbsPlan(subject, settings.blockEntries);
    this.ledger = ledgerOf(subject, this.plan, possible);
    this.cost = sweepCost(this.plan);
    this.sketched = sketchedOf(subject, this.ledger);
    this.sketch = new Sketch(this.sketched.length);
    this.rescued = emptySums(this.ledger.slots + spansOf(this.ledger).length);
    this.wanted = Math.ceil((settings.samples - settings.shard.index) / settings.shard.count);
  }

  get completed(): number {
    return this.drawn;
  }

  get finished(): boolean {
    return this.left <= 0;
  }

  private get left(): number {
    return this.wanted - this.rescued.samples - this.warmUp.kept.counts.reduce((a, b) => a + b);
  }

  async attach(backend: Backend): Promise<void> {
    const { subject, plan, settings } = this;
    if (this.warmUp?.kept.counts[0] > 0) addSums(this.rescued, this.ownSums());
    const run = settings.shard.index + settings.shard.count * this.attachments++;
    const superchains = superchainsFor(backend, plan, this.wanted);
    this.warmUp = new WarmUp(this.ledger, superchains, Math.max(PATIENCE, this.wanted / superchains / LANES));
    const states = await startChains(backend, subject, plan, superchains, settings.seed, run);
    this.chains = new Chains(backend, plan, states, settings.seed, run, settings.kernel);
  }

  async advance(samples: number, secondsLeft: number): Promise<void> {
    const goal = this.drawn + samples;
    do await this.leg(secondsLeft);
    while (this.drawn < goal && !this.finished);
  }

  async settle(): Promise<void> {}

  harvest(): Harvest {
    const { ledger, warmUp, subject } = this;
    const { model, targets } = subject.problem;
    const nameOf = (entry: number): string => model.variables[targets[entry]]?.name ?? 'the joint posterior';
    const sums = this.ownSums();
    addSums(sums, this.rescued);
    const { rHat, faults } = warmUp.diagnose(nameOf);
    const frozen = this.frozenEntry(sums);
    if (frozen >= 0 && faults.length === 0)
      faults.push(`no chain can move ${nameOf(frozen)}, so they may all be trapped`);
    const figures = { nestedRHat: rHat, chains: warmUp.kept.counts.length * LANES, warmUpSweeps: warmUp.discarded };
    return { sums, sketch: this.sketch, figures, faults: ledger.slots > 0 && this.wanted > 0 ? faults : [] };
  }

  /** A target with evidence at or below it that every chain holds for certain, though the model does not force it. */
  private frozenEntry(sums: Sums): number {
    if (this.plan.independent || sums.weight === 0) return -1;
    const relevant = new Set(this.subject.relevant);
    return readLedger(this.ledger, sums).readings.findIndex(
      ({ values, errors }, i) =>
        relevant.has(this.subject.problem.targets[i]) && errors.length > 1 && errors[values.indexOf(1)] > 0,
    );
  }

  private ownSums(): Sums {
    const { ledger } = this;
    const spans = spansOf(ledger);
    // A shard may have no samples to draw, and its warm-up must not stand in for them.
    const epoch = this.finished ? this.warmUp.kept : this.warmUp.best();
    const sums = { ...emptySums(ledger.slots + spans.length), logUnit: 0 };
    epoch.counts.forEach((count, g) => {
      addGroup(sums, spans, epoch.sums, g * ledger.slots, count, 1);
      sums.groups += Number(count > 0);
    });
    return { ...sums, samples: sums.weight, sampleSquares: sums.weight };
  }

  private async leg(secondsLeft: number): Promise<void> {
    const { chains, warmUp } = this;
    const { superchains } = chains;
    const all = superchains * LANES;
    const left = warmUp.warm ? this.left : Infinity;
    const counted = Math.min(all, left);
    const most = Math.min(MOST_LEG_SWEEPS, LEG_WORK / this.cost, warmUp.sweepsLeftInEpoch, left / all);
    const sweeps = Math.max(1, Math.floor(most));
    const sums = await chains.leg(sweeps, secondsLeft, counted);
    const counts = Array.from({ length: superchains }, (_, g) => sweeps * Math.ceil((counted - g) / superchains));
    const values = this.sketched.length > 0 && (await chains.states(Math.min(superchains, SKETCHED_SUPERCHAINS)));
    this.drawn += sweeps * all;
    if (warmUp.add(sweeps, sums, counts) && values) this.sketch = new Sketch(this.sketched.length);
    if (values) this.sketchStates(new Float32Array(values.buffer));
  }

  private sketchStates(values: Float32Array): void {
    const words = this.plan.program.variables * LANES;
    for (let first = 0; first < values.length; first += words) {
      for (let lane = 0; lane < LANES; lane++)
        this.sketch.add(0, values, (c) => first + this.sketched[c] * LANES + lane);
    }
  }
}
