/**
 * Runs a scan: its burn-in, and then either the sweeps that were asked for, or twice as many again and again until every
 * temperature has converged. The size of the batches changes no result.
 */
import { nextPowerOfTwo } from '../../math/power-of-two.ts';
import { NoAnswerError } from '../../model/errors.ts';
import type { BatchedJob } from '../../runtime/context.ts';
import type { LatticeContext, SweepProgress } from '../stepper.ts';
import { judgeRung, type MeasuredSpan, type RungVerdict } from './convergence.ts';
import { AMPLE_REPLICAS } from './figures.ts';
import { MomentBins } from './moment-bins.ts';
import { compileRecorder, ScanRecorder } from './recorder.ts';
import { BURN_IN_SHARE, planScan, type ScanLength, type ScanPlan } from './scan-plan.ts';
import type { ScanSetup, ScanSystem } from './system.ts';

/** Few replicas need the bins for the autocorrelation, and many only for the burn-in and the check for drift. */
const MAX_BINS = { few: 2048, ample: 16 };

export interface ScanOutcome {
  readonly replicas: number;
  readonly sweeps: number;
  readonly burnIn: number;
  /** For each temperature, coldest first. */
  readonly verdicts: readonly RungVerdict[];
  readonly exchangeRates: readonly number[];
  readonly updates: number;
  readonly updatesPerSecond: number;
  readonly isTimedOut: boolean;
}

class ScanJob implements BatchedJob<SweepProgress> {
  done = false;
  isTimedOut = false;
  verdicts: readonly RungVerdict[] = [];
  /** When the first batch had ended, which may have waited for kernels to compile, and its sweeps. */
  timedFrom?: { readonly seconds: number; readonly sweeps: number };
  readonly cost: number;
  readonly pipelined: boolean;
  private nextCheck: number;
  private deadline: number;
  /** The batch that the device may still be working on. */
  private underWay = { rounds: 0, finished: Promise.resolve() as Promise<unknown> };

  constructor(
    private readonly context: LatticeContext,
    private readonly plan: ScanPlan,
    private readonly recorder: ScanRecorder,
    private readonly bins: MomentBins,
    private readonly judge: (span: MeasuredSpan) => RungVerdict[],
    { cost, pipelined }: Required<Pick<BatchedJob, 'cost' | 'pipelined'>>,
  ) {
    this.cost = cost;
    this.pipelined = pipelined;
    this.nextCheck = plan.firstCheck;
    this.deadline = context.timeLimit;
  }

  get span(): MeasuredSpan {
    const { bins, plan } = this;
    const firstBin = plan.leavesOutBins ? Math.floor(BURN_IN_SHARE * bins.count) : 0;
    const burnIn = plan.burnIn + firstBin * bins.lengthAt(bins.samples) * plan.interval;
    return { bins, firstBin, burnIn, sweeps: this.recorder.sweeps - burnIn };
  }

  progress(): SweepProgress {
    const { sweeps } = this.recorder;
    const { burnIn, firstCheck, maxSweeps } = this.plan;
    const planned = firstCheck === maxSweeps ? sweeps / (burnIn + maxSweeps) : 0;
    return { fraction: this.done ? 1 : Math.min(1, Math.max(planned, this.context.elapsed / this.deadline)), sweeps };
  }

  async advance(wanted: number): Promise<number> {
    const { context, plan, recorder, bins } = this;
    const isKept = recorder.sweeps >= plan.burnIn;
    // The bins grow at powers of two, and the samples that are summed together must be of one length of bin.
    const nextGrowth = Math.max(bins.maxBins, nextPowerOfTwo(recorder.samples + 1));
    const end = plan.burnIn + (isKept ? Math.min(this.nextCheck, nextGrowth * plan.interval) : 0);
    const rounds = this.timedFrom ? Math.min(wanted, recorder.room) : 1;
    const sweeps = Math.min(rounds * plan.interval, end - recorder.sweeps);
    const { finished } = await recorder.submit(sweeps, plan.interval, isKept);
    if (!isKept && !plan.timesBurnIn) this.deadline = context.elapsed + context.timeLimit;
    const isCheck = recorder.sweeps === plan.burnIn + this.nextCheck;
    this.isTimedOut = context.elapsed >= this.deadline && recorder.sweeps < plan.burnIn + plan.maxSweeps;
    const isSummed = recorder.sweeps === end || recorder.isFull || this.isTimedOut;

    const previous = this.underWay;
    const all = Promise.all([previous.finished, finished, isSummed && recorder.sumInto(bins)]);
    // A failure is reported to whoever waits next, which may be never.
    all.catch(() => undefined);
    this.underWay = { rounds: sweeps / plan.interval, finished: all };
    // A GPU is kept busy with this batch while the next is prepared.
    if (this.pipelined && this.timedFrom && !isCheck && !this.isTimedOut) {
      await previous.finished;
      return previous.rounds;
    }
    await all;
    this.underWay = { rounds: 0, finished: Promise.resolve() };
    this.timedFrom ??= { seconds: context.elapsed, sweeps: recorder.sweeps };
    if (isCheck || this.isTimedOut) this.check();
    return previous.rounds + sweeps / plan.interval;
  }

  private check(): void {
    const { plan, recorder } = this;
    if (recorder.samples === 0) {
      const made = `${recorder.sweeps} of the ${plan.burnIn} sweeps of burn-in`;
      throw new NoAnswerError(`the time limit passed after ${made}; allow more time, or a shorter burn-in`);
    }
    this.verdicts = this.judge(this.span);
    const isFinished = this.verdicts.every((verdict) => verdict.isFinished);
    this.done = isFinished || this.isTimedOut || this.nextCheck >= plan.maxSweeps;
    this.nextCheck = Math.min(plan.maxSweeps, 2 * this.nextCheck);
  }
}

export async function runScan(
  context: LatticeContext,
  system: ScanSystem,
  setup: ScanSetup,
  length: ScanLength,
): Promise<ScanOutcome> {
  const work = system.work(setup);
  const plan = planScan(system, setup, work, length);
  const shape = { ...work.shape, dispatches: (work.shape.dispatches ?? 0) * plan.expectedSweeps };
  const backend = await context.openBackend(1e-9 * work.chains * work.chainCost * plan.expectedSweeps, shape);
  const compiling = compileRecorder(backend, system);
  // A failure is reported by the first batch, unless another comes before it.
  compiling.catch(() => undefined);
  const chains = await system.open(backend, setup);
  const recorder = new ScanRecorder(backend, system, setup, chains, compiling);

  const { replicas } = chains;
  const { temperatures } = setup;
  const slots = temperatures.length * replicas;
  const maxBins = replicas < AMPLE_REPLICAS ? MAX_BINS.few / nextPowerOfTwo(replicas) : MAX_BINS.ample;
  const bins = new MomentBins(system, temperatures.length, replicas, maxBins);
  const judge = (span: MeasuredSpan): RungVerdict[] =>
    temperatures.map((temperature, rung) => judgeRung(span, rung, system, temperature));
  const pace = { cost: slots * work.chainCost * plan.interval, pipelined: backend.kind === 'gpu' };
  const job = new ScanJob(context, plan, recorder, bins, judge, pace);
  await context.run(job);

  const { timedFrom = { seconds: 0, sweeps: 0 } } = job;
  const isTimed = recorder.sweeps > timedFrom.sweeps;
  const [timedSweeps, timedSeconds] = isTimed
    ? [recorder.sweeps - timedFrom.sweeps, context.elapsed - timedFrom.seconds]
    : [recorder.sweeps, context.elapsed];
  return {
    replicas,
    sweeps: job.span.sweeps,
    burnIn: job.span.burnIn,
    verdicts: job.verdicts,
    exchangeRates: await recorder.exchangeRates(),
    updates: system.sites * slots * recorder.sweeps,
    updatesPerSecond: (system.sites * slots * timedSweeps) / Math.max(1e-6, timedSeconds),
    isTimedOut: job.isTimedOut,
  };
}
