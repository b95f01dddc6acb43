/** Filtering, prediction, smoothing and the most likely path. */
import { checkInteger } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import type { Model, Schema } from '../model/types.ts';
import { type Job, jobOf, whole } from './job.ts';
import { MAX_STEPS, type SeriesOptions, targetsOf } from './options.ts';
import { type DecodeResult, pathOf, type SeriesResult, type SeriesSummary, seriesResult } from './results.ts';
import { batchesOf, noReadings, type Observations, type Readings, rowsOf, wholeSeries } from './series.ts';
import { openStream, type Stream } from './stream.ts';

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
  let stream: Stream | undefined;
  try {
    for await (const batch of batchesOf(job.model, observations as Observations)) {
      if (batch.count === 0) continue;
      stream ??= await openStream(job, targetsOf(job.model, job.options, batch));
      for (let row = 0; row < batch.count; row += stream.part) {
        const { summary, sheet } = await stream.take(rowsOf(batch, row, Math.min(stream.part, batch.count - row)));
        yield seriesResult(summary, sheet);
      }
    }
    if (!stream) throw noRows();
  } finally {
    job.station.close();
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
  checkInteger('steps', steps, 1, MAX_STEPS);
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
