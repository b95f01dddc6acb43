/** A batch should take about this long: short enough for a desktop's GPU and for Ctrl-C, long enough to be cheap. */
const BATCH_SECONDS = 0.04;
const LONGEST_SECONDS = 0.3;
/** How much of the past each new batch leaves in the rate. */
const MEMORY = 0.6;

/** Sizes batches from the time that the last few took. */
export class Pace {
  /** The samples to ask for next. */
  batch: number;
  private samples = 0;
  private seconds = 0;
  private goal = BATCH_SECONDS;
  private overruns = 0;

  constructor(first: number) {
    this.batch = Math.max(1, first);
  }

  /** In samples a second. */
  get rate(): number {
    return this.samples / Math.max(1e-4, this.seconds);
  }

  /** Notes that some samples were completed in so many seconds. Those still under way must not be counted. */
  record(samples: number, seconds: number, secondsLeft: number): void {
    this.samples = MEMORY * this.samples + samples;
    this.seconds = MEMORY * this.seconds + seconds;
    // If smaller batches stay slow, the time is one workgroup's latency, and shrinking them further only idles the GPU.
    this.overruns = seconds > 1.1 * this.goal ? this.overruns + 1 : 0;
    if (this.overruns >= 4) [this.goal, this.overruns] = [Math.min(LONGEST_SECONDS, 2 * this.goal), 0];
    const fitting = this.rate * Math.min(this.goal, secondsLeft / 2);
    if (this.samples > 0) this.batch = Math.max(1, Math.min(4 * this.batch, fitting));
  }
}
