/**
 * How much work goes into one batch, from the time that the last two took. Work is counted in the nanoseconds that it
 * is expected to take one CPU core. Only the ratios between a job's costs need to be about right.
 */
import { batchSeconds, DISPATCH_SECONDS, MAX_BATCH_SECONDS } from '../backends/timing.ts';

/** After so many slow batches in a row, the target is doubled. */
const MAX_OVERRUNS = 4;
/** Until it is measured, a device is taken to be 40 times as slow as a CPU core, as a software adapter can be. */
const FIRST_RATE = 2.5e7;
const MAX_GROWTH = 4;

export class BatchSizer {
  /** The work to ask for next. */
  work: number;
  /** The work done in a second; 0 until some is complete. */
  rate = 0;
  private targetSeconds: number;
  private previous = { work: 0, seconds: 0 };
  private overruns = 0;

  /** @param latency the seconds that the device's driver takes to report finished work */
  constructor(private readonly latency = 0) {
    this.targetSeconds = batchSeconds(latency);
    this.work = FIRST_RATE * this.targetSeconds;
  }

  /** The most work for one dispatch of the next batch. */
  get dispatchWork(): number {
    return this.work * (DISPATCH_SECONDS / batchSeconds(this.latency));
  }

  /**
   * Notes that some work was completed in so many seconds. Work that is still under way must not be counted.
   * @param secondsLeft until the time limit, which the next batch should not overshoot
   */
  record(work: number, seconds: number, secondsLeft: number): void {
    // Two batches that were under way together may be reported together, so that the second seems to take no time.
    // The sum of two always covers the whole of one.
    const [pairWork, pairSeconds] = [this.previous.work + work, this.previous.seconds + seconds];
    this.previous = { work, seconds };
    if (pairWork === 0) return;
    this.rate = pairWork / Math.max(1e-4, pairSeconds);
    // If ever smaller batches stay slow, each has a fixed cost, and shrinking them further only idles the device.
    this.overruns = pairSeconds / 2 > 1.1 * this.targetSeconds ? this.overruns + 1 : 0;
    if (this.overruns >= MAX_OVERRUNS) {
      this.targetSeconds = Math.min(MAX_BATCH_SECONDS, 2 * this.targetSeconds);
      this.overruns = 0;
    }
    // A job that goes on past its time limit has no reason to take small steps.
    const nearTheEnd = secondsLeft > 0 ? Math.max(this.latency, secondsLeft / 2) : Infinity;
    const allowed = Math.min(this.targetSeconds, nearTheEnd);
    const next = Math.min(MAX_GROWTH * Math.max(this.work, work), this.rate * allowed);
    // Batches that took no longer than the latency show only that the device is at least this fast.
    const isLowerBound = pairSeconds / 2 < 1.2 * this.latency && allowed === this.targetSeconds;
    this.work = isLowerBound ? Math.max(this.work, next) : next;
  }
}
