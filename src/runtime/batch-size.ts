/**
 * How much work goes into one batch, from the time that the last few took. Work is counted in the nanoseconds that it
 * is expected to take one CPU core. Only the ratios between a job's costs need to be about right.
 */

/** A batch should take about this long: short enough for a desktop's GPU and for Ctrl-C, long enough to be cheap. */
const TARGET_SECONDS = 0.04;
const MAX_TARGET_SECONDS = 0.3;
/** After so many slow batches in a row, the target is doubled. */
const MAX_OVERRUNS = 4;
const FIRST_WORK = 1e6;
const MAX_GROWTH = 4;
/** The measured rate is a moving average, in which each batch counts for this share of the next. */
const DECAY = 0.6;

export class BatchSizer {
  /** The work to ask for next. */
  work = FIRST_WORK;
  private recentWork = 0;
  private recentSeconds = 0;
  private targetSeconds = TARGET_SECONDS;
  private overruns = 0;

  /** The work done in a second. */
  get rate(): number {
    return this.recentWork / Math.max(1e-4, this.recentSeconds);
  }

  /**
   * Notes that some work was completed in so many seconds. Work that is still under way must not be counted.
   * @param secondsLeft until the time limit, which the next batch should not overshoot
   */
  record(work: number, seconds: number, secondsLeft: number): void {
    this.recentWork = DECAY * this.recentWork + work;
    this.recentSeconds = DECAY * this.recentSeconds + seconds;
    // If ever smaller batches stay slow, the time is the device's latency, and shrinking them further only idles it.
    this.overruns = seconds > 1.1 * this.targetSeconds ? this.overruns + 1 : 0;
    if (this.overruns >= MAX_OVERRUNS) {
      this.targetSeconds = Math.min(MAX_TARGET_SECONDS, 2 * this.targetSeconds);
      this.overruns = 0;
    }
    // A job that goes on past its time limit has no reason to take small steps.
    const allowed = secondsLeft > 0 ? Math.min(this.targetSeconds, secondsLeft / 2) : this.targetSeconds;
    if (this.recentWork > 0) this.work = Math.min(MAX_GROWTH * Math.max(this.work, work), this.rate * allowed);
  }
}
