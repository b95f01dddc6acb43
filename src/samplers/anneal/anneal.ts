/**
 * Simulated annealing: the search for a most probable assignment by chains that are slowly cooled. The coolings grow
 * longer in turn, so that there is soon a good answer for a search that is interrupted.
 */
import type { Problem } from '../../model/problem.ts';
import { spinProblemOf } from '../../pairwise/problem.ts';
import type { RunContext } from '../../runtime/context.ts';
import type { Annealer, AnnealingLength, Explanation } from './annealer.ts';
import { SpinAnnealer } from './spin-annealer.ts';
import { StepAnnealer } from './step-annealer.ts';

const FIRST_SWEEPS = 16;
const GROWTH = 4;
/** A search that is to use all its time shares what is left among so many coolings, once they take this share of it. */
const LAST_COOLINGS = 4;
const GROWING_SHARE = 0.03;
/** Any other ends when so many coolings in a row have gained nothing, or before one that would be more than this work. */
const MAX_IDLE_COOLINGS = 3;
const MAX_COOLING_WORK = 2 ** 32;
/** A cooling ends with a few sweeps at this share of its last temperature. */
const QUENCH = { sweeps: 4, share: 0.02 };
/** A gain below this share of the log probability is rounding. */
const ROUNDING = 1e-12;

export interface AnnealingResult extends Explanation {
  /** Of the longest cooling. */
  readonly sweeps: number;
  /** Whether the time limit made a cooling shorter than it was to be. */
  readonly wasCutShort: boolean;
}

class Schedule {
  longestSweeps = 0;
  wasCutShort = false;
  /** The seconds that are kept for the end of a cooling, going by the earlier ones. */
  private endingSeconds: number;
  private totalSweeps = 0;

  /** @param plannedSweeps about how many sweeps all the coolings have, for the progress */
  constructor(
    private readonly annealer: Annealer,
    private readonly context: RunContext,
    private readonly plannedSweeps: number,
  ) {
    // Setting up has included the same kinds of work as an ending.
    this.endingSeconds = context.elapsed / 2;
  }

  /** What is left for sweeping. */
  get seconds(): number {
    return this.context.aborted ? 0 : this.context.secondsLeft - this.endingSeconds;
  }

  /**
   * One cooling. It follows the count of sweeps, or the clock where that is further on.
   * @param sweeps infinite for a cooling that is to take all the `seconds`
   */
  async cool(sweeps: number, seconds = this.seconds): Promise<void> {
    const { annealer, context } = this;
    const { cost, stride, temperatures } = annealer;
    const levels = temperatures.length;
    const end = context.elapsed + seconds;
    // A cooling of a given length ignores the clock for half its time, so that a slow start does not change its result.
    const span = sweeps === Infinity ? seconds : seconds / 2;
    const clockLevel = (): number => (span === Infinity ? 0 : levels * (1 - (end - context.elapsed) / span));
    let [made, skipped] = [0, 0];
    const level = (): number => Math.floor((levels * (made + skipped)) / sweeps);
    const isDone = (): boolean => context.aborted || level() >= levels || context.elapsed >= end;
    annealer.restart();
    await context.run({
      cost,
      endsOnAbort: true,
      get done() {
        return isDone();
      },
      advance: async (wanted, perDispatch) => {
        const before = made;
        while (made - before < wanted && !isDone()) {
          const byClock = Math.min(levels - 1, Math.floor(clockLevel()));
          if (sweeps < Infinity && byClock > level()) skipped = Math.ceil((byClock * sweeps) / levels) - made;
          const now = Math.max(level(), byClock);
          const leftInLevel = Math.ceil(((now + 1) * sweeps) / levels) - made - skipped;
          const inTime = (((now + 1 - clockLevel()) / levels) * span * context.rate) / cost || 1;
          const batch = Math.min(wanted - (made - before), perDispatch, inTime);
          const count = Math.min(leftInLevel, stride * Math.max(1, Math.floor(batch / stride)));
          await annealer.sweep(count, temperatures[now]);
          made += count;
          // A temperature may have to be planned first, which the size of the batch does not allow for.
          if (context.pauseIsDue && made - before < wanted / 8) break;
        }
        return made - before;
      },
      progress: () => ({ fraction: this.fractionAt(this.totalSweeps + made) }),
    });
    this.wasCutShort ||= sweeps < Infinity && made < sweeps && !context.aborted;
    this.totalSweeps += made;
    this.longestSweeps = Math.max(this.longestSweeps, made);
    await this.finishCooling();
  }

  private async finishCooling(): Promise<void> {
    const { annealer, context } = this;
    const { temperatures } = annealer;
    const startedAt = context.elapsed;
    if (!context.aborted) await annealer.sweep(QUENCH.sweeps, QUENCH.share * temperatures[temperatures.length - 1]);
    await annealer.keepBest();
    this.endingSeconds = 1.5 * (context.elapsed - startedAt);
  }

  private fractionAt(sweeps: number): number {
    return Math.min(1, Math.max(sweeps / this.plannedSweeps, this.context.elapsed / this.context.timeLimit));
  }
}

async function coolForAllTheTime(schedule: Schedule, context: RunContext): Promise<void> {
  for (let [sweeps, took] = [FIRST_SWEEPS, 0]; took < GROWING_SHARE * schedule.seconds; sweeps *= GROWTH) {
    const startedAt = context.elapsed;
    await schedule.cool(sweeps);
    took = context.elapsed - startedAt;
  }
  // A large problem has so few sweeps that one cooling of all of them does best.
  const coolings = schedule.longestSweeps < 256 ? 1 : LAST_COOLINGS;
  for (let left = coolings; left > 0 && schedule.seconds > 0; left--)
    await schedule.cool(Infinity, schedule.seconds / left);
}

async function coolWhileItGains(schedule: Schedule, annealer: Annealer, maxSweeps: number): Promise<void> {
  for (let [sweeps, idle] = [FIRST_SWEEPS, 0]; sweeps <= maxSweeps && idle < MAX_IDLE_COOLINGS; sweeps *= GROWTH) {
    if (schedule.seconds <= 0) return;
    const before = annealer.best.logProbability;
    await schedule.cool(sweeps);
    const gains = annealer.best.logProbability - before > ROUNDING * Math.abs(before);
    idle = gains || sweeps === FIRST_SWEEPS ? 0 : idle + 1;
  }
}

export async function anneal(problem: Problem, length: AnnealingLength, context: RunContext): Promise<AnnealingResult> {
  const spins = spinProblemOf(problem);
  const annealer = await (spins
    ? SpinAnnealer.open(spins, length, context)
    : StepAnnealer.open(problem, length, context));
  const maxSweeps = Math.max(FIRST_SWEEPS * GROWTH ** 2, MAX_COOLING_WORK / annealer.cost);
  const schedule = new Schedule(annealer, context, length.sweeps ?? (length.usesAllTime ? Infinity : maxSweeps));
  if (length.sweeps !== undefined) await schedule.cool(length.sweeps);
  else if (length.usesAllTime) await coolForAllTheTime(schedule, context);
  else await coolWhileItGains(schedule, annealer, maxSweeps);
  context.report({ fraction: 1 });
  const sweeps = schedule.longestSweeps;
  const wasCutShort = sweeps === 0 || (schedule.wasCutShort && !length.usesAllTime);
  return { ...annealer.best, sweeps, wasCutShort };
}
