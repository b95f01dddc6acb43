/** A sampler as a job for the run loop, with the rules for when a query stops. */
import type { Backend } from '../backends/backend.ts';
import { exactCost, solveExact } from '../exact/solve.ts';
import type { Problem } from '../model/problem.ts';
import type { ResumableJob, RunContext } from '../runtime/context.ts';
import type { Sampler, SamplerSettings } from '../samplers/sampler.ts';
import { type Assessment, assess } from './assessment.ts';
import { type ReportedVariables, reportedVariables } from './result.ts';

/** The tolerance is tested at fixed counts of samples, so that where a run stops does not depend on timing. */
const FIRST_TEST_SAMPLES = 2 ** 14;
const TEST_GROWTH = 1.2;
/** Once so many samples have had no weight, an exact method that costs no more than this is asked whether any can. */
const SUSPICIOUS_SAMPLES = 1e4;
const MAX_PROOF_COST = 2e8;

export type StopReason = 'samples' | 'tolerance' | 'time' | 'signal';

export class SamplerRun implements ResumableJob {
  readonly pipelined = true;
  readonly endsOnAbort = true;
  readonly cost: number;
  readonly coreSeconds: number;
  /** Once this is set, no samples are under way. */
  stopReason?: StopReason;
  private readonly variables: ReportedVariables;
  /** This shard's part of the samples that were asked for. */
  private readonly samplesWanted: number;
  /** What the tolerance seems to need, going by the latest test. */
  private samplesNeeded = Infinity;
  private nextTest: number;
  private triedProof = false;

  constructor(
    private readonly problem: Problem,
    readonly sampler: Sampler,
    private readonly settings: SamplerSettings,
    private readonly context: RunContext,
  ) {
    const { samples, shard, tolerance } = settings;
    this.variables = reportedVariables(problem);
    this.cost = sampler.cost;
    this.samplesWanted = samples / shard.count;
    this.coreSeconds = 1e-9 * this.cost * Math.min(this.samplesWanted, 1 / tolerance ** 2);
    this.nextTest = tolerance > 0 ? FIRST_TEST_SAMPLES : Infinity;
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
      if (limit !== 'signal') await sampler.crossCheck?.();
      this.stopReason = limit;
    } else if (isTestDue) await this.testTolerance();
    return sampler.completed - completedBefore;
  }

  /** Nothing, while no sample has any weight. Throws if that is because the evidence is impossible. */
  assess(): Assessment | undefined {
    const { sampler, settings } = this;
    const snapshot = sampler.snapshot();
    const { weight, samples } = snapshot.sums;
    if (weight === 0 && samples >= Math.min(SUSPICIOUS_SAMPLES, settings.samples)) this.throwIfImpossible();
    return assess(this.variables, sampler.layout, snapshot, settings.tolerance);
  }

  private limitReached(): StopReason | undefined {
    if (this.sampler.finished) return 'samples';
    if (this.context.aborted) return 'signal';
    return this.context.secondsLeft <= 0 ? 'time' : undefined;
  }

  private async testTolerance(): Promise<void> {
    const { sampler } = this;
    let assessment = this.assess();
    if (assessment?.diagnostics.converged && sampler.crossCheck) {
      await sampler.crossCheck();
      assessment = this.assess();
    }
    if (assessment?.diagnostics.converged) this.stopReason = 'tolerance';
    const shortfall = (assessment?.diagnostics.largestError ?? Infinity) / this.settings.tolerance;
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
