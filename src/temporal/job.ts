/** One call of a task: it picks the method, and runs again if the device fails or the particles are too few. */
import { platform } from '#platform';
import { InputError, NoAnswerError } from '../model/errors.ts';
import type { DynamicNetwork, Model, Schema, Variable } from '../model/types.ts';
import { chooseSeed } from '../runtime/seed.ts';
import { Station } from '../runtime/station.ts';
import type { Engine, Pace, Task } from './engine.ts';
import { planExact } from './exact/engine.ts';
import { isLinearGaussian } from './exact/kalman.ts';
import { checkOptions, dynamicOf, type SeriesOptions } from './options.ts';
import { particleEngine } from './particles/engine.ts';
import { moreParticles, timeLimitOf } from './particles/growth.ts';
import type { SeriesSummary } from './results.ts';
import { emptySheet, rowLayout, type Sheet } from './sheet.ts';

/** Up to so many multiply-adds a step, `auto` is exact for a discrete state. */
const MAX_AUTO_COST = 2 ** 23;
/** The most numbers in one result, and in one part of a stream. */
const MAX_VALUES = 2 ** 29;
const PART_VALUES = 2 ** 16;
/** The steps in one part of a stream of particles, whose steps are slow. */
const PARTICLE_PART = 64;
const PAUSE_MS = 20;

export interface Job {
  readonly model: DynamicNetwork;
  readonly options: SeriesOptions;
  readonly seed: number;
  readonly started: number;
  /** Holds the backend of the latest run. */
  readonly station: Station;
}

export interface Run {
  readonly engine: Engine;
  readonly variables: readonly Variable[];
  /** The steps in one part of a stream. */
  readonly part: number;
  sheet(first: number, count: number): Sheet;
  summary(): SeriesSummary;
}

export function jobOf<S extends Schema>(model: Model, given: SeriesOptions<S>): Job {
  const options = given as SeriesOptions;
  checkOptions(options);
  const station = new Station(options);
  return { model: dynamicOf(model), options, seed: chooseSeed(options.seed), started: performance.now(), station };
}

function secondsOf({ started }: Job): number {
  return (performance.now() - started) / 1000;
}

function paceOf({ signal, onProgress }: SeriesOptions, length: number, deadline: () => number): Pace {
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
    if (paused > deadline()) throw new NoAnswerError('the time limit has passed');
  };
}

/** @param deadline when, by `performance.now()`, the run gives up */
export async function begin(job: Job, task: Task, samples: number | undefined, deadline: () => number): Promise<Run> {
  const { targets, length } = task;
  const { model, options, seed, station } = job;
  const { method = 'auto' } = options;
  const plan = method === 'particles' ? undefined : planExact(model, targets, task.kind === 'decode');
  if (method === 'exact' && !plan) {
    const cause = 'its state is too large, or neither discrete nor linear Gaussian';
    throw new NoAnswerError(`${model.name} has no exact method: ${cause}. Use the method particles`);
  }
  // Particles are no match for a Kalman filter, least of all in many dimensions.
  const isWorthIt = method === 'exact' || isLinearGaussian(model) || (plan?.cost ?? 0) <= MAX_AUTO_COST;
  const exact = isWorthIt ? plan : undefined;
  const pace = paceOf(options, length, deadline);
  const engine = await (exact?.start(pace) ??
    particleEngine(model, task, { ...options, seed, samples }, pace, station));
  const variables = targets.map((v) => model.variables[v]);
  const { width } = rowLayout(variables);
  const sheet = (first: number, count: number): Sheet => {
    if (count * width <= MAX_VALUES) return emptySheet(variables, first, count, !exact);
    throw new InputError(`the result would hold more than ${MAX_VALUES} numbers; ask for fewer targets or steps`);
  };
  const summary = (): SeriesSummary => {
    const account = engine.account();
    const warnings = [...account.warnings, ...station.warnings];
    return { method: exact ? 'exact' : 'particles', seed, seconds: secondsOf(job), ...account, warnings };
  };
  const part = Math.min(exact ? Infinity : PARTICLE_PART, Math.ceil(PART_VALUES / width));
  return { engine, variables, part, sheet, summary };
}

/** Does a task on a whole series, and again with more particles while that may help and there is time. */
export async function whole<Result extends SeriesSummary>(
  job: Job,
  task: Task,
  answer: (run: Run) => Promise<Result>,
): Promise<Result> {
  const { options, station, started } = job;
  const deadline = started + 1000 * timeLimitOf(options);
  let result: Result | undefined;
  try {
    for (let { samples } = options; ; ) {
      const before = performance.now();
      const attempt = async () => answer(await begin(job, task, samples, () => (result ? deadline : Infinity)));
      result = await station.restarting(attempt);
      const now = performance.now();
      samples = moreParticles(result, task, options, (deadline - now) / (now - before));
      if (samples === undefined) return result;
    }
  } catch (error) {
    // A larger run that outlasts the time limit, or does not fit, leaves the answer of the one before.
    if (result && error instanceof NoAnswerError) return Object.assign(result, { seconds: secondsOf(job) });
    throw error;
  } finally {
    station.close();
  }
}
