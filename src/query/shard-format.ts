/** What a shard stores, so that `merge` needs neither the model nor the options. Every name here is part of the format. */
import { InputError } from '../model/errors.ts';
import type { Variable } from '../model/types.ts';
import type { TallyLayout } from '../statistics/estimates.ts';
import type { SketchData } from '../statistics/quantile-sketch.ts';
import type { PooledSums } from '../statistics/sums.ts';
import type { Witness } from '../statistics/support.ts';

export const SHARD_VERSION = 1;

export interface ShardData {
  readonly version: number;
  readonly index: number;
  readonly count: number;
  /** Digests of what every shard must have in common. */
  readonly fingerprint: { readonly model: string; readonly evidence: string; readonly method: string };
  readonly names: { readonly targets: readonly Variable[]; readonly joint: readonly Variable[] };
  readonly ledger: TallyLayout;
  /** Version 0.1.0 stored neither this list nor `logMaxWeight`. */
  readonly witnesses?: readonly Witness[];
  // The rest is a `SamplerSnapshot`, whose `diagnostics` and `warnings` are the last two.
  readonly sums: PooledSums<readonly number[]>;
  readonly sketch: SketchData;
  readonly logScale?: number;
  readonly tail?: readonly number[];
  readonly logMaxWeight?: number;
  readonly figures: Readonly<Record<string, number>>;
  readonly faults: readonly string[];
}

function isWholeWitness(witness: Witness, entries: number): boolean {
  const { name, estimates = [] } = witness ?? {};
  if (typeof name !== 'string' || !Array.isArray(estimates) || estimates.length > entries) return false;
  return estimates.every((estimate) => Array.isArray(estimate?.values) && Array.isArray(estimate.errors));
}

function isWhole(shard: ShardData): boolean {
  const { sums, ledger, fingerprint, names, sketch, figures, faults, index, count, witnesses = [] } = shard;
  if (!sums || !ledger || !fingerprint || !figures) return false;
  const lists = [sums.sum, sums.square, sums.cross];
  const { samples, groups, logUnit, weight, weightSquares, sampleSquares } = sums;
  const numbers = [index, count, ledger.slots, samples, groups, logUnit, weight, weightSquares, sampleSquares];
  return (
    [ledger.entries, names?.targets, names?.joint, sketch?.columns, faults, witnesses, ...lists].every(Array.isArray) &&
    [...numbers, ...lists.flat()].every(Number.isFinite) &&
    lists.every((list) => list.length === sums.sum.length && list.length >= ledger.slots) &&
    witnesses.every((witness) => isWholeWitness(witness, ledger.entries.length)) &&
    index < count
  );
}

/** @param name what messages call the part that the data came from */
export function checkedShard(shard: ShardData | undefined, name: string): ShardData {
  if (!shard) throw new InputError(`${name} is not a shard: make one with query --shard i/n --json`);
  if (shard.version !== SHARD_VERSION) {
    throw new InputError(
      `${name} has shard format ${shard.version}, and this version of Ergodic reads format ${SHARD_VERSION}`,
    );
  }
  if (!isWhole(shard)) throw new InputError(`${name} is damaged: run that shard again`);
  return shard;
}
