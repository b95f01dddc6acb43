/**
 * Sorts the sweeps of a set of chains into warm-up and samples. Sweeps come in epochs that double in length. Warm-up
 * ends with the first epoch that passes the diagnostics, and begins again if a later one shows that a mean still drifts.
 */
import type { TallyLayout } from '../../statistics/estimates.ts';
import { addEpoch, driftingEntry, type Epoch, emptyEpoch, MAX_R_HAT, nestedRHat } from '../../statistics/mixing.ts';

const FIRST_EPOCH_SWEEPS = 2;

export class WarmUp {
  warmedUp = false;
  /** How many sweeps were discarded as warm-up. */
  discarded = 0;
  /** The sweeps since warm-up. */
  kept: Epoch;
  private sweeps = 0;
  private epochEnd = FIRST_EPOCH_SWEEPS;
  private current: Epoch;
  private previous?: Epoch;
  /** The latest epoch that was discarded. */
  private lastDiscarded: Epoch;
  /** The entry of the layout that changed by more than chance between the last two epochs. */
  private drifting?: number;

  /** @param maxWarmUpSweeps after so many, warm-up ends whatever the diagnostics say */
  constructor(
    private readonly layout: TallyLayout,
    private readonly superchains: number,
    private readonly maxWarmUpSweeps: number,
  ) {
    [this.kept, this.current, this.lastDiscarded] = [this.empty(), this.empty(), this.empty()];
  }

  get sweepsLeftInEpoch(): number {
    return this.epochEnd - this.sweeps;
  }

  get hasSamples(): boolean {
    return this.kept.counts[0] > 0;
  }

  /** Takes in the sums of some sweeps. Returns whether all the sweeps so far have just been discarded. */
  add(sweeps: number, sums: Float32Array, counts: ArrayLike<number>): boolean {
    addEpoch(this.current, sums, counts);
    if (this.warmedUp) addEpoch(this.kept, sums, counts);
    this.sweeps += sweeps;
    return this.sweeps >= this.epochEnd && this.endEpoch();
  }

  /** What an estimate rests on: the samples, or while there are none, the latest sweeps of the warm-up. */
  usableSweeps(): Epoch {
    return this.hasSamples ? this.kept : this.afterLastDiscarded(this.current);
  }

  /** @param nameOf the name of an entry of the layout */
  diagnose(nameOf: (entry: number) => string): { rHat: number; warning?: string } {
    const worst = nestedRHat(this.layout, this.afterLastDiscarded(this.warmedUp ? this.kept : this.current));
    const rHat = worst.value;
    if (rHat > MAX_R_HAT) {
      const figure = `nested R-hat is ${rHat.toFixed(3)}`;
      return { rHat, warning: `chains from different starts disagree about ${nameOf(worst.entry)} (${figure})` };
    }
    if (this.drifting !== undefined)
      return { rHat, warning: `the estimate of ${nameOf(this.drifting)} is still drifting` };
    return { rHat, warning: this.hasSamples ? undefined : 'the chains have not finished their warm-up' };
  }

  private endEpoch(): boolean {
    const { layout, previous, current } = this;
    this.drifting = previous && driftingEntry(layout, previous, current);
    const outOfBudget = this.sweeps >= this.maxWarmUpSweeps;
    const isSteady = previous !== undefined && this.drifting === undefined;
    const discardEpoch = !this.warmedUp || (this.drifting !== undefined && !outOfBudget);
    if (discardEpoch) {
      this.warmedUp = outOfBudget || (isSteady && nestedRHat(layout, current).value <= MAX_R_HAT);
      this.lastDiscarded = current;
      this.kept = this.empty();
      this.discarded = this.sweeps;
    }
    this.previous = current;
    this.current = this.empty();
    this.epochEnd *= 2;
    return discardEpoch;
  }

  /** The latest discarded epoch together with the sweeps that followed it. */
  private afterLastDiscarded(later: Epoch): Epoch {
    const { sums, counts } = this.lastDiscarded;
    return counts[0] === 0 ? later : addEpoch({ sums: sums.slice(), counts: counts.slice() }, later.sums, later.counts);
  }

  private empty(): Epoch {
    return emptyEpoch(this.superchains, this.layout.slots);
  }
}
