/** Runs a job on the counting GPU, and estimates from the counts how long it would take on an NVIDIA H100. */
import { platform } from '#platform';
import { type JobOptions, type JobResult, NoAnswerError } from '../../src/index.ts';
import { RunContext } from '../../src/runtime/context.ts';
import { Counts, countingGpu, type ReadContents } from './counting-gpu.ts';

export interface BudgetJob {
  readonly name: string;
  /** How many units of work it does, such as node-samples. */
  readonly work: number;
  readonly unit: string;
  /** The units a second of the fastest such kernel that was measured on an H100, with the card full and no host. */
  readonly kernelRate: number;
  /** In units a second. */
  readonly goal?: number;
  /** Whether the goal is for a run under way, which leaves out opening the device and compiling. */
  readonly isSustained?: boolean;
  readonly reads: ReadContents;
  run(options: JobOptions): Promise<JobResult | undefined>;
}

/** The totals of a whole job. */
export interface Budget {
  readonly hostSeconds: number;
  readonly dispatches: number;
  readonly waits: number;
  readonly bytesUp: number;
  readonly bytesDown: number;
  readonly kernels: number;
  readonly compileRounds: number;
  readonly invocations: number;
  /** How much of the job was run. The totals are scaled up from that. */
  readonly fraction: number;
  /** What the job threw on reading made-up results. The totals lack whatever it would have done next. */
  readonly failure?: string;
}

/** Measured on that card, in seconds. The cost of a byte is assumed, from the speed of its bus. */
const FIXED_COSTS = { device: 0.135, compile: 0.1, dispatch: 6.7e-6, wait: 60e-6, byte: 5e-11 };
/** The share of its full rate that a kernel reached there, by the log2 of its invocations. */
const OCCUPANCY = [
  [13, 0.26],
  [15, 0.83],
  [17, 1],
];
/** That card does the work of about so many CPU cores. This only paces the batches. */
const GPU_CORES = 350;
/** A job is stopped once its batches have taken the host this long. */
const MAX_HOST_SECONDS = 1.5;

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/**
 * Replaces the clock with one that counts the host's own time, and the time that each batch would keep the card busy.
 * Batches then get their real size, even on a busy machine.
 * @returns what undoes this
 */
function paceBatches(counts: Counts): () => void {
  const { batches } = RunContext.prototype;
  const realNow = performance.now.bind(performance);
  const paced = new WeakSet<object>();
  let addedMs = realNow() - 1000 * cpuSeconds();
  performance.now = () => 1000 * cpuSeconds() + addedMs;
  RunContext.prototype.batches = function (job) {
    const advance = job.advance.bind(job);
    const pacedAdvance: typeof advance = async (...wanted) => {
      const before = counts.dispatches;
      const completed = await advance(...wanted);
      if (counts.dispatches > before) addedMs += (1e-6 * completed * job.cost) / GPU_CORES;
      return completed;
    };
    if (!paced.has(job)) job.advance = pacedAdvance;
    paced.add(job);
    return batches.call(this, job);
  };
  return () => {
    RunContext.prototype.batches = batches;
    performance.now = realNow;
  };
}

export async function budgetOf(job: BudgetJob): Promise<Budget> {
  const counts = new Counts();
  const { gpu, adapter, lose } = countingGpu(counts, job.reads);
  const realPlatform = { ...platform };
  Object.assign(platform, { gpu: async () => gpu, adapterNames: async () => [adapter] });
  const stopPacing = paceBatches(counts);
  const startedAt = cpuSeconds();
  const totals = (): number[] => [
    cpuSeconds() - startedAt,
    counts.dispatches,
    counts.waits,
    counts.bytesUp,
    counts.bytesDown,
  ];
  const stop = new AbortController();
  let first: { totals: number[]; fraction: number } | undefined;
  let fraction = 1;
  let remaining = [0, 0, 0, 0, 0];
  const onProgress: JobOptions['onProgress'] = (progress) => {
    if (stop.signal.aborted || !(progress.fraction > 0)) return;
    const now = totals();
    first ??= { totals: now, fraction: progress.fraction };
    const start = first;
    if (now[0] - start.totals[0] < MAX_HOST_SECONDS || progress.fraction <= start.fraction) return;
    // Planning is done by the first batch, so only what came after that is scaled up.
    ({ fraction } = progress);
    remaining = now.map((total, i) => ((total - start.totals[i]) * (1 - fraction)) / (fraction - start.fraction));
    stop.abort();
  };
  let failure: string | undefined;
  try {
    const result = await job.run({ adapter, seed: 1, threads: 1, signal: stop.signal, onProgress });
    if (result?.backend === 'cpu') throw new Error(`${job.name} left the counting GPU: ${result.warnings.join('; ')}`);
  } catch (error) {
    if (error instanceof NoAnswerError) failure = error.message;
    else if (error !== stop.signal.reason) throw error;
  } finally {
    stopPacing();
    Object.assign(platform, realPlatform);
    lose();
  }
  const [hostSeconds, dispatches, waits, bytesUp, bytesDown] = totals().map((total, i) => total + remaining[i]);
  const { kernels, compileRounds, invocations } = counts;
  return { hostSeconds, dispatches, waits, bytesUp, bytesDown, kernels, compileRounds, invocations, fraction, failure };
}

function occupancyOf(invocations: number): number {
  const size = Math.log2(invocations);
  const above = OCCUPANCY.findIndex(([each]) => each >= size);
  if (above < 0) return 1;
  const [upperSize, upper] = OCCUPANCY[above];
  if (above === 0) return upper * 2 ** (size - upperSize);
  const [lowerSize, lower] = OCCUPANCY[above - 1];
  return lower + ((upper - lower) * (size - lowerSize)) / (upperSize - lowerSize);
}

/** The estimated seconds, by their cause. They are added up, although host and card can overlap. */
export function estimatedSeconds(job: BudgetJob, budget: Budget): Record<string, number> {
  const kernels = job.work / job.kernelRate;
  return {
    kernels,
    'too few invocations': kernels / occupancyOf(budget.invocations) - kernels,
    host: budget.hostSeconds,
    start: job.isSustained ? 0 : FIXED_COSTS.device + FIXED_COSTS.compile * budget.compileRounds,
    dispatches: FIXED_COSTS.dispatch * budget.dispatches,
    waits: FIXED_COSTS.wait * budget.waits,
    bytes: FIXED_COSTS.byte * (budget.bytesUp + budget.bytesDown),
  };
}
