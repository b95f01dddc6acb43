/** One call of a task: it picks the method, and runs again if the device fails or the particles are too few. */
import { InputError, NoAnswerError } from '../model/errors.ts';
import type { DynamicNetwork, Model, Variable } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, DEFAULT_TIME_LIMIT } from '../runtime/options.ts';
import { attemptAfter, type ParticleAttempt, type SeriesEngine, type SeriesTask, StepCounter } from './engine.ts';
import { planExact } from './exact/engine.ts';
import { dynamicOf, SERIES_OPTIONS, type SeriesOptions, type SeriesProgress } from './options.ts';
import { particleEngine } from './particles/engine.ts';
import type { SeriesSummary } from './results.ts';
import { emptySheet, rowLayout, type Sheet } from './sheet.ts';

/** One run of an engine through the series. */
export interface SeriesRun {
  readonly method: SeriesSummary['method'];
  readonly engine: SeriesEngine;
  /** The targets. */
  readonly variables: readonly Variable[];
}

export class SeriesJob {
  readonly model: DynamicNetwork;
  readonly context: RunContext<SeriesProgress>;
  readonly firstAttempt: ParticleAttempt;

  constructor(
    caller: string,
    model: Model,
    readonly options: SeriesOptions,
    checks = SERIES_OPTIONS,
  ) {
    checkOptions(caller, options, checks);
    this.model = dynamicOf(model);
    this.context = new RunContext(options, options.timeLimit ?? DEFAULT_TIME_LIMIT);
    this.firstAttempt = { samples: options.samples, breadth: 0 };
  }

  /** @param isRerun whether the run is given up at the time limit */
  async startRun(task: SeriesTask, attempt: ParticleAttempt, isRerun = false): Promise<SeriesRun> {
    const { method = 'auto' } = this.options;
    const variables = task.targets.map((v) => task.model.variables[v]);
    const counter = new StepCounter(this.context, task.length, isRerun);
    const exact = method === 'particles' ? undefined : planExact(task);
    if (exact && (method === 'exact' || exact.beatsParticles)) {
      return { method: 'exact', engine: exact.start(counter), variables };
    }
    if (method === 'exact') {
      const cause = 'its state is too large, or neither discrete nor linear Gaussian';
      throw new NoAnswerError(`${task.model.name} has no exact method: ${cause}. Use the method particles`);
    }
    return { method: 'particles', engine: await particleEngine(task, counter, this.options, attempt), variables };
  }

  summaryOf({ method, engine }: SeriesRun): SeriesSummary {
    const { warnings, ...figures } = engine.summary();
    return { ...this.context.result(method, warnings), ...figures };
  }

  /** Does a task on a whole series, and again with other particles while that may help and there is time. */
  async runWithReruns<Answer>(
    task: SeriesTask,
    answerOf: (run: SeriesRun) => Promise<Answer>,
  ): Promise<{ summary: SeriesSummary; answer: Answer }> {
    const { context } = this;
    let next: ParticleAttempt | undefined = this.firstAttempt;
    let latest: { summary: SeriesSummary; answer: Answer } | undefined;
    const runOnce = async (attempt: ParticleAttempt): Promise<ParticleAttempt | undefined> => {
      const startedAt = context.elapsed;
      const run = await this.startRun(task, attempt, latest !== undefined);
      const answer = await answerOf(run);
      latest = { summary: this.summaryOf(run), answer };
      return run.engine.nextAttempt?.(context.secondsLeft / (context.elapsed - startedAt));
    };
    try {
      while (next) {
        const attempt: ParticleAttempt = next;
        next = await context.withCpuFallback(() => runOnce(attempt)).catch(attemptAfter);
      }
      return latest as { summary: SeriesSummary; answer: Answer };
    } catch (error) {
      // A larger run that outlasts the time limit, or does not fit, leaves the answer of the one before.
      if (!latest || !(error instanceof NoAnswerError)) throw error;
      return { ...latest, summary: { ...latest.summary, seconds: context.elapsed } };
    } finally {
      context.close();
    }
  }
}

/** The most numbers in one result. */
const MAX_VALUES = 2 ** 29;

/** An empty sheet for `count` steps from time `first`. */
export function sheetFor({ variables, method }: SeriesRun, first: number, count: number): Sheet {
  if (count * rowLayout(variables).width <= MAX_VALUES) return emptySheet(variables, first, count, method !== 'exact');
  throw new InputError(`the result would hold more than ${MAX_VALUES} numbers; ask for fewer targets or steps`);
}
