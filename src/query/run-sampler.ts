/** The one run loop: it sizes batches, decides when to stop, and survives a device that fails. */
import type { Backend } from '../backends/backend.ts';
import { Pace } from '../runtime/batch-size.ts';
import type { Station } from '../runtime/context.ts';
import type { Sampler, Settings } from '../samplers/sampler.ts';
import type { Verdict } from './assessment.ts';

/** The tolerance is tested at these counts of samples, which do not depend on timing. */
const FIRST_CHECK = 2 ** 14;
const CHECK_GROWTH = 1.2;

export interface Moment {
  /** Why the run is over, once it is. */
  readonly stop?: 'samples' | 'tolerance' | 'time' | 'signal';
  /** How much of the run is done, as far as can be told. */
  readonly fraction: number;
}

export interface Course {
  readonly settings: Settings;
  readonly signal?: AbortSignal;
  elapsed(): number;
  /** The sampler's present state, judged. */
  judge(): Verdict | undefined;
}

/** The seconds that a run might take one CPU core. */
export function expectedWork({ cost }: Sampler, { samples, tolerance, timeLimit, shard }: Settings): number {
  const wanted = Math.min(samples / shard.count, tolerance > 0 ? 1 / tolerance ** 2 : Infinity);
  return Math.min(1e-9 * cost * wanted, timeLimit);
}

/** Yields after every batch. When it has yielded a moment with `stop`, nothing is under way. */
export async function* drive(sampler: Sampler, station: Station, course: Course): AsyncGenerator<Moment> {
  const { settings, signal, elapsed } = course;
  const { timeLimit, tolerance } = settings;
  const share = settings.samples / settings.shard.count;
  const attach = (backend: Backend): Promise<void> => sampler.attach(backend);
  const first = await station.open(expectedWork(sampler, settings));
  await station.surviving(async () => (station.warnings.length === 0 ? attach(first) : undefined), attach);

  const firstBatch = Math.min(FIRST_CHECK, 1e7 / sampler.cost);
  let pace = new Pace(firstBatch);
  let check = tolerance > 0 ? FIRST_CHECK : Infinity;
  /** The samples that the tolerance seems to need. */
  let needed = Infinity;
  let secondsLeft = 0;
  // A batch under way also runs while the caller has the floor, so that time counts too.
  let paced = elapsed();
  let stop: Moment['stop'];
  const step = async (): Promise<void> => {
    const before = sampler.completed;
    await sampler.advance(Math.max(1, Math.min(pace.batch, check - sampler.drawn)), secondsLeft);
    stop = sampler.finished ? 'samples' : signal?.aborted ? 'signal' : elapsed() >= timeLimit ? 'time' : undefined;
    if (stop || sampler.drawn >= check) await sampler.settle();
    pace.record(sampler.completed - before, elapsed() - paced, timeLimit - elapsed());
    paced = elapsed();
    // The first batches are too small to fill a device, so their rate says little.
    const remaining = (Math.min(share, needed) - sampler.drawn) / Math.max(pace.rate, 1e9 / sampler.cost);
    secondsLeft = Math.min(remaining, timeLimit - elapsed(), Number.isFinite(share) ? Infinity : 20 * elapsed());
    if (stop && stop !== 'signal') await sampler.review?.();
    if (stop || sampler.drawn < check) return;
    let verdict = course.judge();
    if (verdict?.diagnostics.converged && sampler.review) {
      await sampler.review();
      verdict = course.judge();
    }
    if (verdict?.diagnostics.converged) stop = 'tolerance';
    needed = verdict ? sampler.drawn * Math.max(1.5, (verdict.largestError / tolerance) ** 2) : Infinity;
    check = sampler.drawn * CHECK_GROWTH;
  };
  while (!stop) {
    await station.surviving(step, (backend) => {
      pace = new Pace(firstBatch);
      return attach(backend);
    });
    const fraction = stop ? 1 : Math.max(sampler.drawn / Math.min(share, needed), elapsed() / timeLimit);
    yield { stop, fraction: Math.min(1, fraction) };
  }
}
