/**
 * A filter whose steps are given out as they come. With particles it remembers the first readings, so that a new run,
 * on another device or with more particles, can catch up and take the latest steps again. Steps already given out stand.
 */
import { NoAnswerError } from '../model/errors.ts';
import { attemptAfter, type ParticleAttempt, type SeriesTask } from './engine.ts';
import { type Readings, rowsOf } from './readings.ts';
import type { SeriesSummary } from './results.ts';
import { type SeriesJob, type SeriesRun, sheetFor } from './run.ts';
import { rowLayout, type Sheet } from './sheet.ts';

const MAX_REMEMBERED_STEPS = 2 ** 14;
/** A part holds at most so many numbers. With particles, whose steps are slow, it also holds few steps. */
const MAX_PART_VALUES = 2 ** 16;
const MAX_PARTICLE_PART_STEPS = 64;

interface StreamPart {
  readonly summary: SeriesSummary;
  readonly sheet: Sheet;
}

/** The verdict on steps of which the earlier came from another run. */
function joinSummaries(earlier: SeriesSummary, later: SeriesSummary): SeriesSummary {
  const [a, b] = [earlier.diagnostics, later.diagnostics];
  const diagnostics = {
    ...b,
    converged: a.converged && b.converged,
    largestError: Math.max(a.largestError ?? 0, b.largestError ?? 0),
    effectiveSampleSize: Math.min(a.effectiveSampleSize ?? Infinity, b.effectiveSampleSize ?? Infinity),
  };
  return { ...later, diagnostics, warnings: [...new Set([...earlier.warnings, ...later.warnings])] };
}

export class StreamFilter {
  private readonly partSteps: number;
  private particles: ParticleAttempt;
  private steps = 0;
  /** The readings so far, while a new run could still go through them. */
  private remembered?: Readings[];
  /** The summary of the last part given out, and that of the last part from an earlier run. */
  private latest?: SeriesSummary;
  private earlier?: SeriesSummary;
  /** Seconds of work, without the waits for readings: in all, and in the present run. */
  private seconds = 0;
  private runSeconds = 0;

  constructor(
    private readonly job: SeriesJob,
    private readonly task: SeriesTask,
    private run: SeriesRun | undefined,
  ) {
    const { method, variables } = run as SeriesRun;
    const fitting = Math.ceil(MAX_PART_VALUES / rowLayout(variables).width);
    this.partSteps = method === 'exact' ? fitting : Math.min(fitting, MAX_PARTICLE_PART_STEPS);
    this.remembered = method === 'exact' ? undefined : [];
    this.particles = job.firstAttempt;
  }

  static async open(job: SeriesJob, targets: readonly number[]): Promise<StreamFilter> {
    const task: SeriesTask = { kind: 'filter', model: job.model, targets, length: Infinity };
    return new StreamFilter(job, task, await job.context.withCpuFallback(() => job.startRun(task, job.firstAttempt)));
  }

  /** Cuts readings into the parts that `take` is given. */
  *partsOf(readings: Readings): Generator<Readings> {
    for (let row = 0; row < readings.count; row += this.partSteps) {
      yield rowsOf(readings, row, Math.min(this.partSteps, readings.count - row));
    }
  }

  async take(readings: Readings): Promise<StreamPart> {
    const { context } = this.job;
    let part: StreamPart;
    try {
      part = await context.withCpuFallback(() => this.attempt(readings));
    } catch (error) {
      if (!this.remembered) throw error;
      return this.retake(readings, attemptAfter(error));
    }
    const { summary, sheet } = part;
    // Once a step that failed has been given out, other particles cannot change the verdict.
    if (this.remembered && (this.latest?.diagnostics.converged ?? true)) {
      const next = this.run?.engine.nextAttempt?.((context.timeLimit - this.seconds) / this.runSeconds);
      if (next) return this.retake(readings, next);
    }
    this.steps += readings.count;
    if (this.steps > MAX_REMEMBERED_STEPS) this.remembered = undefined;
    this.remembered?.push(readings);
    this.latest = this.earlier ? joinSummaries(this.earlier, summary) : summary;
    return { summary: this.latest, sheet };
  }

  private retake(readings: Readings, particles: ParticleAttempt): Promise<StreamPart> {
    this.particles = particles;
    this.run = undefined;
    return this.take(readings);
  }

  private async attempt(readings: Readings): Promise<StreamPart> {
    const { context } = this.job;
    const startedAt = context.elapsed;
    const run = this.run ?? (await this.catchUp());
    // A run that throws is not used again.
    this.run = undefined;
    const sheet = sheetFor(run, this.steps + 1, readings.count);
    await run.engine.filter(readings, sheet);
    this.run = run;
    const seconds = context.elapsed - startedAt;
    this.seconds += seconds;
    this.runSeconds += seconds;
    return { summary: this.job.summaryOf(run), sheet };
  }

  /** A new run that has been through the readings so far. */
  private async catchUp(): Promise<SeriesRun> {
    if (!this.remembered) {
      throw new NoAnswerError(`the device failed at step ${this.steps + 1}, too late to begin again on the CPU`);
    }
    this.earlier = this.latest;
    this.runSeconds = 0;
    const run = await this.job.startRun(this.task, this.particles);
    for (const readings of this.remembered) await run.engine.filter(readings);
    return run;
  }
}
