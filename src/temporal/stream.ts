/**
 * A filter whose steps are given out as they come. Particles remember the first readings, so that on another device,
 * or in greater number, they can catch up and take the latest steps again. Steps already given out stand.
 */
import { NoAnswerError } from '../model/errors.ts';
import type { Task } from './engine.ts';
import { begin, type Job, type Run } from './job.ts';
import { moreParticles, timeLimitOf } from './particles/growth.ts';
import type { SeriesSummary } from './results.ts';
import type { Readings } from './series.ts';
import type { Sheet } from './sheet.ts';

/** The most steps that are remembered. */
const MAX_REMEMBERED = 2 ** 14;

interface Part {
  readonly summary: SeriesSummary;
  readonly sheet: Sheet;
}

export interface Stream {
  /** The most steps to take at once. */
  readonly part: number;
  take(readings: Readings): Promise<Part>;
}

/** The verdict on steps of which the earlier came from another run. */
function joined(earlier: SeriesSummary | undefined, later: SeriesSummary): SeriesSummary {
  if (!earlier) return later;
  const [a, b] = [earlier.diagnostics, later.diagnostics];
  const diagnostics = {
    ...b,
    converged: a.converged && b.converged,
    largestError: Math.max(a.largestError ?? 0, b.largestError ?? 0),
    effectiveSampleSize: Math.min(a.effectiveSampleSize ?? Infinity, b.effectiveSampleSize ?? Infinity),
  };
  return { ...later, diagnostics, warnings: [...new Set([...earlier.warnings, ...later.warnings])] };
}

export async function openStream(job: Job, targets: readonly number[]): Promise<Stream> {
  const { options, station } = job;
  const task: Task = { kind: 'filter', targets, length: Infinity };
  let { samples } = options;
  const start = (): Promise<Run> => begin(job, task, samples, () => Infinity);
  let run: Run | undefined = await station.restarting(start);
  let past: Readings[] | undefined = run.summary().method === 'exact' ? undefined : [];
  let steps = 0;
  /** The summaries of the last part given out, and of the last that came from an earlier run. */
  let latest: SeriesSummary | undefined;
  let earlier: SeriesSummary | undefined;
  /** Seconds of work, without the waits for readings: in all, and in the present run. */
  const busy = { all: 0, run: 0 };

  const caughtUp = async (): Promise<Run> => {
    if (!past) throw new NoAnswerError(`the device failed at step ${steps + 1}, too late to begin again on the CPU`);
    [earlier, busy.run] = [latest, 0];
    const fresh = await start();
    for (const readings of past) await fresh.engine.filter(readings);
    return fresh;
  };
  const attempt = async (readings: Readings): Promise<Part> => {
    const began = performance.now();
    const kept = run;
    // A run that throws is not used again.
    run = undefined;
    const current = kept ?? (await caughtUp());
    const sheet = current.sheet(steps + 1, readings.count);
    await current.engine.filter(readings, sheet);
    run = current;
    for (const key of ['all', 'run'] as const) busy[key] += (performance.now() - began) / 1000;
    return { summary: current.summary(), sheet };
  };
  const take = async (readings: Readings): Promise<Part> => {
    const { summary, sheet } = await station.restarting(() => attempt(readings));
    // Once a step that failed is out, no number of particles mends the verdict.
    const mendable = past && (latest?.diagnostics.converged ?? true);
    const more = mendable && moreParticles(summary, task, options, (timeLimitOf(options) - busy.all) / busy.run);
    if (more) {
      [samples, run] = [more, undefined];
      return take(readings);
    }
    steps += readings.count;
    if (steps > MAX_REMEMBERED) past = undefined;
    past?.push(readings);
    latest = joined(earlier, summary);
    return { summary: latest, sheet };
  };
  return { part: run.part, take };
}
