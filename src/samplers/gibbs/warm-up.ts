import type { Ledger } from '../../statistics/estimates.ts';
import { addEpoch, drifting, type Epoch, emptyEpoch, MOST_R_HAT, nestedRHat } from '../../statistics/mixing.ts';

const FIRST_EPOCH = 2;

/**
 * Sorts a set of chains' sweeps into warm-up and samples. Sweeps come in epochs that double in length. Warm-up ends
 * with the first epoch that passes the diagnostics, and begins again if a later one shows that the means still drift.
 */
export class WarmUp {
  /** All sweeps so far, and those of them that were warm-up. */
  sweeps = 0;
  discarded = 0;
  warm = false;
  /** The sweeps since warm-up. */
  kept: Epoch;
  private current: Epoch;
  private previous?: Epoch;
  /** The epoch that ended the warm-up. */
  private last: Epoch;
  private epochEnd = FIRST_EPOCH;
  private drift?: number;

  /** @param patience the sweeps after which warm-up ends, whatever the diagnostics say */
  constructor(
    private readonly ledger: Ledger,
    private readonly superchains: number,
    private readonly patience: number,
  ) {
    [this.kept, this.current, this.last] = [this.empty(), this.empty(), this.empty()];
  }

  get sweepsLeftInEpoch(): number {
    return this.epochEnd - this.sweeps;
  }

  /** @returns whether the samples so far were just discarded */
  add(sweeps: number, sums: Float32Array, counts: ArrayLike<number>): boolean {
    addEpoch(this.current, sums, counts);
    if (this.warm) addEpoch(this.kept, sums, counts);
    this.sweeps += sweeps;
    if (this.sweeps < this.epochEnd) return false;
    const { ledger, previous, current } = this;
    this.drift = previous && drifting(ledger, previous, current);
    const tired = this.sweeps >= this.patience;
    const restarts = !this.warm || (this.drift !== undefined && !tired);
    if (restarts) {
      this.warm =
        tired ||
        (previous !== undefined && this.drift === undefined && nestedRHat(ledger, current).value <= MOST_R_HAT);
      [this.last, this.kept, this.discarded] = [current, this.empty(), this.sweeps];
    }
    [this.previous, this.current] = [current, this.empty()];
    this.epochEnd *= 2;
    return restarts;
  }

  /** What an estimate rests on: the samples, or for want of any the latest sweeps of the warm-up. */
  best(): Epoch {
    return this.kept.counts[0] > 0 ? this.kept : this.joined(this.current);
  }

  /** @param nameOf the name of an entry of the ledger */
  diagnose(nameOf: (entry: number) => string): { rHat: number; faults: string[] } {
    const worst = nestedRHat(this.ledger, this.joined(this.warm ? this.kept : this.current));
    const faults: string[] = [];
    if (worst.value > MOST_R_HAT) {
      faults.push(
        `chains from different starts disagree about ${nameOf(worst.entry)} (nested R-hat is ${worst.value.toFixed(3)})`,
      );
    } else if (this.drift !== undefined) faults.push(`the estimate of ${nameOf(this.drift)} is still drifting`);
    else if (this.kept.counts[0] === 0) faults.push('the chains have not finished their warm-up');
    return { rHat: worst.value, faults };
  }

  private joined(later: Epoch): Epoch {
    return addEpoch(addEpoch(this.empty(), this.last.sums, this.last.counts), later.sums, later.counts);
  }

  private empty(): Epoch {
    return emptyEpoch(this.superchains, this.ledger.slots);
  }
}
