import type { Variable } from '../model/types.ts';
import type { Ledger, Reading } from '../statistics/estimates.ts';
import type { SketchData } from '../statistics/sketch.ts';
import type { Sums } from '../statistics/sums.ts';

export const SHARD_VERSION = 1;

/** What a shard stores, so that `merge` needs neither the model nor the options. */
export interface ShardData {
  readonly version: number;
  readonly index: number;
  readonly count: number;
  /** Digests of what every shard must have in common. */
  readonly fingerprint: { readonly model: string; readonly evidence: string; readonly method: string };
  readonly names: { readonly targets: readonly Variable[]; readonly joint: readonly Variable[] };
  readonly ledger: Ledger;
  readonly sums: Sums<readonly number[]>;
  readonly sketch: SketchData;
  readonly logScale?: number;
  readonly tail?: readonly number[];
  readonly opinion?: readonly Reading[];
  readonly figures: Readonly<Record<string, number>>;
  readonly faults: readonly string[];
}
