/** A sampler as a job for the run loop, with the rules for when a query stops. */
import type { Backend } from '../backends/backend.ts';
import type { JobShape } from '../backends/choice.ts';
import { exactCost, solveExact } from '../exact/solve.ts';
import type { Problem } from '../model/problem.ts';
import type { ResumableJob, RunContext } from '../runtime/context.ts';
import { BOUND_WORTH } from '../samplers/importance/proposals.ts';
import { ImportanceSampler } from '../samplers/importance/sampler.ts';
import type { Sampler, SamplerSettings, SamplingSetup } from '../samplers/sampler.ts';
import type { Witness } from '../statistics/support.ts';
import { type Assessment, assess, evidenceOf } from './assessment.ts';
import { type ReportedVariables, reportedVariables } from './result.ts';
import { WitnessSearch, type WitnessSource } from './witnesses.ts';

/** The tolerance is tested at fixed counts of samples, so that where a run stops does not depend on timing. */
const FIRST_TEST_SAMPLES = 2 ** 14;
const TEST_GROWTH = 1.2;
/** Once so many samples have had no weight, an exact method that costs no more than this is asked whether any can. */
const SUSPICIOUS_SAMPLES = 1e4;
const MAX_PROOF_COST = 2e8;
/** The other shards' sums differ from this one's, so its own bound must hold by this factor. */
const SHARD_MARGIN = 4;
/** A shard may be stopped at any time, so it looks for its witness early: after so many nanoseconds of one core's work. */
const FIRST_SHARD_TEST_COST = 2e7;
const SHARD_TEST_GROWTH = 4;

export type StopReason = 'samples' | 'tolerance' | 'time' | 'signal' | 'refuted';

export class SamplerRun implements ResumableJob {
  readonly pipelined = true;
  readonly endsOnAbort = true;
  readonly cost: number;
  readonly shape: JobShape = { kernels: 2 };
  /** Once this is set, no samples are under way. */
  stopReason?: StopReason;
  private readonly variables: ReportedVariables;
  /** This shard's part of the samples that were asked for. */
  private readonly samplesWanted: number;
  /** What the tolerance seems to need, going by the latest test. */
  private samplesNeeded = Infinity;
  /** What it would need if every sample were effective. */
  private readonly firstGuess: number;
  private readonly hasTolerance: boolean;
  private nextTest: number;
  private triedProof = false;
  private readonly settings: SamplerSettings;
  private readonly context: RunContext;
  private readonly problem: Problem;
  private readonly witnessSearch: WitnessSearch;

  /** @param givesWay whether the run ends as soon as a witness refutes it, so that another method can take over */
  constructor(
    setup: SamplingSetup,
    readonly sampler: Sampler,
    private readonly givesWay = false,
  ) {
    const { problem } = setup.prepared;
    const { samples, shard, tolerance, relativeTolerance } = setup.settings;
    [this.problem, this.settings, this.context] = [problem, setup.settings, setup.context];
    const proposal = sampler instanceof ImportanceSampler ? sampler.proposal : undefined;
    this.witnessSearch = new WitnessSearch({
      problem,
      setUp: () => setup,
      method: sampler.method,
      cost: sampler.cost,
      proposal,
    });
    this.variables = reportedVariables(problem);
    this.cost = sampler.cost;
    this.samplesWanted = samples / shard.count;
    this.hasTolerance = tolerance > 0 || relativeTolerance !== undefined;
    const firstShardTest = shard.count > 1 ? Math.ceil(FIRST_SHARD_TEST_COST / this.cost) : Infinity;
    this.nextTest = this.hasTolerance ? FIRST_TEST_SAMPLES : firstShardTest;
    this.firstGuess = Math.min(tolerance || Infinity, relativeTolerance ?? Infinity) ** -2 || Infinity;
  }

  /** When this rises, the run may move to a GPU. Gibbs would have to start new chains there, so it stays where it is. */
  get coreSeconds(): number {
    const rises = this.sampler.method !== 'gibbs' && Number.isFinite(this.samplesNeeded);
    return 1e-9 * this.cost * Math.min(this.samplesWanted, Math.max(this.firstGuess, rises ? this.samplesNeeded : 0));
  }

  get witnesses(): readonly Witness[] {
    return this.witnessSearch.witnesses;
  }

  /** The method that is to take over from a run that was refuted. */
  get successor(): WitnessSource | undefined {
    return this.stopReason === 'refuted' ? this.witnessSearch.source : undefined;
  }

  get done(): boolean {
    return this.stopReason !== undefined;
  }

  /** How much of the run is done, as far as can be told. */
  get fraction(): number {
    const { elapsed, timeLimit } = this.context;
    return this.done ? 1 : Math.min(1, Math.max(this.sampler.submitted / this.samplesExpected, elapsed / timeLimit));
  }

  private get samplesExpected(): number {
    return Math.min(this.samplesWanted, this.samplesNeeded);
  }

  attach(backend: Backend): void | Promise<void> {
    return this.sampler.attach(backend);
  }

  async advance(samples: number, perDispatch: number): Promise<number> {
    const { sampler } = this;
    const completedBefore = sampler.completed;
    await sampler.advance(Math.max(1, Math.min(samples, this.nextTest - sampler.submitted)), perDispatch);
    const limit = this.limitReached();
    const isTestDue = sampler.submitted >= this.nextTest;
    if (limit || isTestDue) await sampler.flush();
    if (limit) {
      if (limit !== 'signal') await this.lookForWitness(limit === 'time');
      this.stopReason = limit;
    } else if (isTestDue) await this.test();
    return sampler.completed - completedBefore;
  }

  /** Nothing, while no sample has any weight. Throws if that is because the evidence is impossible. */
  assess(): Assessment | undefined {
    const { sampler, settings } = this;
    const snapshot = sampler.snapshot();
    const { weight, samples } = snapshot.sums;
    if (weight === 0 && samples >= Math.min(SUSPICIOUS_SAMPLES, settings.samples)) this.throwIfImpossible();
    return assess(this.variables, sampler.layout, snapshot, settings, this.witnesses);
  }

  private limitReached(): StopReason | undefined {
    if (this.sampler.finished) return 'samples';
    if (this.context.aborted) return 'signal';
    return this.context.secondsLeft <= 0 ? 'time' : undefined;
  }

  /** A shard's samples may fail alone and pass once they are merged, so it stores a witness unless it has a bound. */
  private async lookForWitness(isUrgent: boolean): Promise<void> {
    const assessment = this.assess();
    if (!assessment || this.witnesses.some(({ estimates }) => estimates)) return;
    const isUnboundedShard = this.settings.shard.count > 1 && assessment.boundShortfall > 1 / SHARD_MARGIN;
    if (assessment.needsWitness || isUnboundedShard) await this.witnessSearch.search(assessment, isUrgent);
  }

  private async test(): Promise<void> {
    const { sampler, settings } = this;
    if (!this.hasTolerance) {
      await this.lookForWitness(false);
      this.nextTest = sampler.submitted * SHARD_TEST_GROWTH;
      return;
    }
    let assessment = this.assess();
    const costOfBound = ((assessment?.boundShortfall ?? Infinity) - 1) * sampler.submitted * this.cost;
    if (assessment?.needsWitness && costOfBound > BOUND_WORTH / 2 && (await this.witnessSearch.search(assessment))) {
      assessment = this.assess();
    }
    if (assessment?.diagnostics.converged) this.stopReason = 'tolerance';
    else if (assessment?.isRefuted && this.givesWay) this.stopReason = 'refuted';
    const relativeError = assessment ? (evidenceOf(assessment.snapshot).logEvidenceError ?? 0) : Infinity;
    const shortfall = Math.max(
      settings.tolerance > 0 ? (assessment?.diagnostics.largestError ?? Infinity) / settings.tolerance : 0,
      settings.relativeTolerance ? relativeError / settings.relativeTolerance : 0,
    );
    this.samplesNeeded = sampler.submitted * Math.max(1.5, shortfall ** 2);
    this.nextTest = sampler.submitted * TEST_GROWTH;
  }

  private throwIfImpossible(): void {
    if (this.triedProof) return;
    this.triedProof = true;
    const evidenceOnly = { ...this.problem, targets: [], joint: [] };
    if (exactCost(evidenceOnly) <= MAX_PROOF_COST) solveExact(evidenceOnly, 'exact');
  }
}
