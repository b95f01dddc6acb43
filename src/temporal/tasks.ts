/** Filtering, prediction, smoothing and the most likely path. */
import { platform } from '#platform';
import { chooseSeed } from '../backends/seed.ts';
import { checkInteger } from '../model/checks.ts';
import { InputError, NoAnswerError } from '../model/errors.ts';
import type { DynamicNetwork, Model, Schema, Variable } from '../model/types.ts';
import type { Engine, Pace, Task } from './engine.ts';
import { planExact } from './exact.ts';
import { isLinearGaussian } from './kalman.ts';
import { checkOptions, dynamicOf, MOST_PARTICLES, MOST_STEPS, type SeriesOptions, targetsOf } from './options.ts';
import { particleEngine } from './particles.ts';
import { type DecodeResult, pathOf, type SeriesResult, type SeriesSummary, seriesResult } from './results.ts';
import { batchesOf, noReadings, type Observations, type Readings, rowsOf, wholeSeries } from './series.ts';
import { emptySheet, rowLayout, type Sheet } from './sheet.ts';

/** Up to so many multiply-adds a step, `auto` is exact for a discrete state. */
const MOST_AUTO_COST = 2 ** 23;
/** The most numbers in one result, and in one part of a stream. */
const MOST_VALUES = 2 ** 29;
const PART_VALUES = 2 ** 16;
/** The steps in one part of a stream of particles, whose steps are slow. */
const PARTICLE_PART = 64;
const PAUSE_MS = 20;

interface Job {
  readonly model: DynamicNetwork;
  readonly options: SeriesOptions;
  readonly seed: number;
  readonly started: number;
}

interface Run {
  readonly engine: Engine;
  readonly variables: readonly Variable[];
  /** The steps in one part of a stream. */
  readonly part: number;
  sheet(first: number, count: number): Sheet;
  summary(): SeriesSummary;
}

function jobOf<S extends Schema>(model: Model, given: SeriesOptions<S>): Job {
  const options = given as SeriesOptions;
  checkOptions(options);
  return { model: dynamicOf(model), options, seed: chooseSeed(options.seed), started: performance.now() };
}

function paceOf({ signal, onProgress }: SeriesOptions, length: number): Pace {
  let steps = 0;
  let paused = performance.now();
  return async (taken) => {
    steps += taken;
    if (performance.now() - paused > PAUSE_MS) {
      onProgress?.({ fraction: steps / length, steps: Math.floor(steps) });
      await platform.nextTask();
      paused = performance.now();
    }
    signal?.throwIfAborted();
  };
}

async function begin(job: Job, task: Task): Promise<Run> {
  const { targets, length } = task;
  const { model, options, seed, started } = job;
  const { method = 'auto' } = options;
  const plan = method === 'particles' ? undefined : planExact(model, targets, task.kind === 'decode');
  if (method === 'exact' && !plan) {
    const cause = 'its state is too large, or neither discrete nor linear Gaussian';
    throw new NoAnswerError(`${model.name} has no exact method: ${cause}. Use the method particles`);
  }
  // Particles are no match for a Kalman filter, least of all in many dimensions.
  const isWorthIt = method === 'exact' || isLinearGaussian(model) || (plan?.cost ?? 0) <= MOST_AUTO_COST;
  const exact = isWorthIt ? plan : undefined;
  const pace = paceOf(options, length);
  const engine = await (exact?.start(pace) ?? particleEngine(model, task, { ...options, seed }, pace));
  const variables = targets.map((v) => model.variables[v]);
  const { width } = rowLayout(variables);
  const sheet = (first: number, count: number): Sheet => {
    if (count * width <= MOST_VALUES) return emptySheet(variables, first, count, !exact);
    throw new InputError(`the result would hold more than ${MOST_VALUES} numbers; ask for fewer targets or steps`);
  };
  const summary = (): SeriesSummary => {
    const seconds = (performance.now() - started) / 1000;
    return { method: exact ? 'exact' : 'particles', seed, seconds, ...engine.account() };
  };
  const part = Math.min(exact ? Infinity : PARTICLE_PART, Math.ceil(PART_VALUES / width));
  return { engine, variables, part, sheet, summary };
}

/** Does a task on a whole series, and again with more particles while that may meet the tolerance in time. */
async function whole<Result extends SeriesSummary>(
  job: Job,
  task: Task,
  answer: (run: Run) => Promise<Result>,
): Promise<Result> {
  const { tolerance = 0, timeLimit = 60 } = job.options;
  for (let { samples } = job.options, before = 0; ; ) {
    const run = await begin({ ...job, options: { ...job.options, samples } }, task);
    const result = await answer(run).finally(() => run.engine.close?.());
    const { converged, largestError = 0 } = result.diagnostics;
    if (converged || tolerance === 0 || job.options.samples !== undefined) return result;
    const affordable = Math.min(
      (timeLimit - result.seconds) / (result.seconds - before),
      MOST_PARTICLES / result.samples,
    );
    if (!(affordable >= 2)) return result;
    samples = Math.floor(result.samples * Math.min(affordable, Math.max(2, 1.5 * (largestError / tolerance) ** 2)));
    before = result.seconds;
  }
}

function noRows(): InputError {
  return new InputError('there are no readings: give one row for each time step');
}

async function seriesOf({ model }: Job, observations: Observations): Promise<Readings> {
  const readings = await wholeSeries(model, observations);
  if (readings.count === 0) throw noRows();
  return readings;
}

async function estimate<S extends Schema>(kind: 'filter' | 'smooth', job: Job, observations: Observations) {
  const readings = await seriesOf(job, observations);
  const targets = targetsOf(job.model, job.options, readings);
  return whole(job, { kind, targets, length: readings.count }, async (run) => {
    const sheet = run.sheet(1, readings.count);
    await run.engine[kind](readings, sheet);
    return seriesResult<S>(run.summary(), sheet);
  });
}

/** The state at each step, given the readings up to it. */
export async function filter<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> = {},
): Promise<SeriesResult<S>> {
  return estimate('filter', jobOf(model, options), observations as Observations);
}

/** The state at each step, given all the readings. */
export async function smooth<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> = {},
): Promise<SeriesResult<S>> {
  return estimate('smooth', jobOf(model, options), observations as Observations);
}

/**
 * Filters readings as they arrive, in constant memory. Each result holds the steps since the one before, with the
 * evidence and the diagnostics of the whole series so far.
 */
export async function* filterStream<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> = {},
): AsyncGenerator<SeriesResult<S>> {
  const job = jobOf(model, options);
  let run: Run | undefined;
  let next = 1;
  try {
    for await (const batch of batchesOf(job.model, observations as Observations)) {
      run ??= await begin(job, { kind: 'filter', targets: targetsOf(job.model, job.options, batch), length: Infinity });
      for (let row = 0; row < batch.count; row += run.part) {
        const sheet = run.sheet(next, Math.min(run.part, batch.count - row));
        await run.engine.filter(rowsOf(batch, row, sheet.count), sheet);
        next += sheet.count;
        yield seriesResult(run.summary(), sheet);
      }
    }
    if (next === 1) throw noRows();
  } finally {
    run?.engine.close?.();
  }
}

/** The `steps` steps after the last reading, 1 by default. There may be no readings. */
export async function predict<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> & { readonly steps?: number } = {},
): Promise<SeriesResult<S>> {
  const job = jobOf(model, options);
  const { steps = 1 } = options;
  checkInteger('steps', steps, 1, MOST_STEPS);
  const readings = await wholeSeries(job.model, observations as Observations);
  const future = noReadings(steps);
  const targets = targetsOf(job.model, job.options, future);
  return whole(job, { kind: 'filter', targets, length: readings.count + steps }, async (run) => {
    const sheet = run.sheet(readings.count + 1, steps);
    await run.engine.filter(readings);
    await run.engine.filter(future, sheet);
    return seriesResult<S>(run.summary(), sheet);
  });
}

/** The most likely path from t = 1, given all the readings. By particles, it is the best path that they hold. */
export async function decode<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> = {},
): Promise<DecodeResult<S>> {
  const job = jobOf(model, options);
  const readings = await seriesOf(job, observations as Observations);
  const targets = targetsOf(job.model, job.options, readings);
  return whole(job, { kind: 'decode', targets, length: readings.count }, async (run) => {
    const columns = await run.engine.decode(readings);
    return pathOf<S, SeriesSummary>(run.summary(), run.variables, columns, readings.count);
  });
}
