/** Filtering, prediction, smoothing and the most likely path. */
import { InputError } from '../model/errors.ts';
import type { Model, Schema } from '../model/types.ts';
import { type OptionChecks, option } from '../runtime/options.ts';
import type { SeriesTask } from './engine.ts';
import { MAX_STEPS, SERIES_OPTIONS, type SeriesOptions, targetsOf } from './options.ts';
import { batchesOf, noReadings, type Observations, type Readings, wholeSeries } from './readings.ts';
import { type DecodeResult, pathOf, type SeriesResult, type SeriesSummary, seriesResult } from './results.ts';
import { SeriesJob, sheetFor } from './run.ts';
import { StreamFilter } from './stream-filter.ts';
import { withCheckedTimes } from './time-column.ts';

type PredictOptions<S extends Schema = Schema> = SeriesOptions<S> & { readonly steps?: number };

const PREDICT_OPTIONS: OptionChecks<PredictOptions> = {
  ...SERIES_OPTIONS,
  steps: option.integer('steps', 1, MAX_STEPS),
};

function noRows(): InputError {
  return new InputError('there are no readings: give one row for each time step');
}

/** The whole series, which must not be empty, and the task on it. */
async function readTask(
  kind: SeriesTask['kind'],
  { model, options }: SeriesJob,
  observations: Observations,
): Promise<{ readings: Readings; task: SeriesTask }> {
  const readings = await wholeSeries(model, withCheckedTimes(observations));
  if (readings.count === 0) throw noRows();
  return { readings, task: { kind, model, targets: targetsOf(model, options, readings), length: readings.count } };
}

async function estimate<S extends Schema>(
  kind: 'filter' | 'smooth',
  model: Model,
  observations: Observations,
  options: SeriesOptions,
): Promise<SeriesResult<S>> {
  const job = new SeriesJob(kind, model, options);
  const { readings, task } = await readTask(kind, job, observations);
  const { summary, answer } = await job.runWithReruns(task, async (run) => {
    const sheet = sheetFor(run, 1, readings.count);
    await run.engine[kind](readings, sheet);
    return sheet;
  });
  return seriesResult(summary, answer);
}

/** The state at each step, given the readings up to it. */
export async function filter<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> = {},
): Promise<SeriesResult<S>> {
  return estimate('filter', model, observations as Observations, options as SeriesOptions);
}

/** The state at each step, given all the readings. */
export async function smooth<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> = {},
): Promise<SeriesResult<S>> {
  return estimate('smooth', model, observations as Observations, options as SeriesOptions);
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
  const job = new SeriesJob('filterStream', model, options as SeriesOptions);
  let stream: StreamFilter | undefined;
  try {
    for await (const batch of batchesOf(job.model, withCheckedTimes(observations as Observations))) {
      if (batch.count === 0) continue;
      stream ??= await StreamFilter.open(job, targetsOf(job.model, job.options, batch));
      for (const readings of stream.partsOf(batch)) {
        const { summary, sheet } = await stream.take(readings);
        yield seriesResult(summary, sheet);
      }
    }
    if (!stream) throw noRows();
  } finally {
    job.context.close();
  }
}

/** The `steps` steps after the last reading, 1 by default. There may be no readings. */
export async function predict<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: PredictOptions<NoInfer<S>> = {},
): Promise<SeriesResult<S>> {
  const job = new SeriesJob('predict', model, options as SeriesOptions, PREDICT_OPTIONS);
  const readings = await wholeSeries(job.model, withCheckedTimes(observations as Observations));
  const future = noReadings(options.steps ?? 1);
  const targets = targetsOf(job.model, job.options, future);
  const task: SeriesTask = { kind: 'filter', model: job.model, targets, length: readings.count + future.count };
  const { summary, answer } = await job.runWithReruns(task, async (run) => {
    const sheet = sheetFor(run, readings.count + 1, future.count);
    await run.engine.filter(readings);
    await run.engine.filter(future, sheet);
    return sheet;
  });
  return seriesResult(summary, answer);
}

/** The most likely path from t = 1, given all the readings. By particles, it is the best path that they hold. */
export async function decode<S extends Schema>(
  model: Model<S>,
  observations: Observations<NoInfer<S>>,
  options: SeriesOptions<NoInfer<S>> = {},
): Promise<DecodeResult<S>> {
  const job = new SeriesJob('decode', model, options as SeriesOptions);
  const { readings, task } = await readTask('decode', job, observations as Observations);
  const { summary, answer } = await job.runWithReruns(task, ({ engine }) => engine.decode(readings));
  const variables = task.targets.map((v) => model.variables[v]);
  return pathOf<S, SeriesSummary>(summary, variables, answer, readings.count);
}
