/** Runs that are split over many machines: each shard stores its sums, and `merge` pools them. */
import { largest } from '../math/log-space.ts';
import { InputError } from '../model/errors.ts';
import { withoutNotes } from '../model/notes.ts';
import type { Problem } from '../model/problem.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import type { SamplerSettings, SamplerSnapshot } from '../samplers/sampler.ts';
import { QuantileSketch } from '../statistics/quantile-sketch.ts';
import { addSums, emptySums } from '../statistics/sums.ts';
import type { Witness } from '../statistics/support.ts';
import { WeightTail } from '../statistics/weights.ts';
import { assess, noWeightError, QUANTILE_POINTS, sampledAnswer } from './assessment.ts';
import { CUT_SHORT, type QueryResult, reportedVariables } from './result.ts';
import type { SamplerRun } from './sampler-run.ts';
import { checkedShard, SHARD_VERSION, type ShardData } from './shard-format.ts';

async function digest(value: unknown): Promise<string> {
  const plain = (_: string, each: unknown): unknown => (each instanceof Float64Array ? each.join() : each);
  const hash = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(JSON.stringify(value, plain)));
  return Array.from(new Uint8Array(hash, 0, 8), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export async function shardDataOf(
  problem: Problem,
  { sampler, witnesses }: SamplerRun,
  { shard, samples }: SamplerSettings,
  seed: number,
): Promise<ShardData> {
  const { findings, targets, joint } = problem;
  const model = withoutNotes(problem.model);
  const { sums, sketch, logScale, tail, logMaxWeight, diagnostics, warnings } = sampler.snapshot();
  return {
    version: SHARD_VERSION,
    index: shard.index,
    count: shard.count,
    fingerprint: {
      model: await digest({ ...model, name: '' }),
      evidence: await digest([[...findings], targets, joint]),
      method: await digest([sampler.method, seed, samples, shard.count]),
    },
    names: reportedVariables({ ...problem, model }),
    ledger: sampler.layout,
    sums: { ...sums, sum: [...sums.sum], square: [...sums.square], cross: [...sums.cross] },
    sketch: sketch.data(QUANTILE_POINTS),
    logScale,
    tail,
    logMaxWeight,
    witnesses,
    figures: diagnostics,
    faults: warnings,
  };
}

export interface MergeOptions {
  /** What to call each part in messages. */
  readonly names?: readonly string[];
}

const MERGE_OPTIONS: OptionChecks<MergeOptions> = { names: option.names };

const NO_STORED_WITNESS = 'these shards are from version 0.1.0, which stored no witness; run them again to get one';

const DIFFERENCES: readonly (readonly [keyof ShardData['fingerprint'], string])[] = [
  ['model', 'another model or other interventions'],
  ['evidence', 'other evidence or targets'],
  ['method', 'another method, seed, total of samples or number of shards'],
];

/** Refuses shards that are not different parts of one run. */
function checkSameRun(shards: readonly ShardData[], nameOf: (part: number) => string): void {
  const [first] = shards;
  const partOf = new Map<number, number>();
  shards.forEach(({ fingerprint, ledger, index }, part) => {
    const difference = DIFFERENCES.find(([key]) => fingerprint[key] !== first.fingerprint[key]);
    if (difference) throw new InputError(`${nameOf(part)} has ${difference[1]} than ${nameOf(0)}`);
    if (JSON.stringify(ledger) !== JSON.stringify(first.ledger)) {
      const advice = 'run all shards on one kind of backend';
      throw new InputError(`${nameOf(part)} was planned differently from ${nameOf(0)}: ${advice}`);
    }
    const earlier = partOf.get(index);
    if (earlier !== undefined) throw new InputError(`${nameOf(earlier)} and ${nameOf(part)} are both shard ${index}`);
    partOf.set(index, part);
  });
}

/** Numbers as ranges, such as "2, 5-9". */
function ranges(numbers: readonly number[]): string {
  const starts = numbers.filter((n, i) => numbers[i - 1] !== n - 1);
  const ends = numbers.filter((n, i) => numbers[i + 1] !== n + 1);
  return starts.map((start, i) => (start === ends[i] ? start : `${start}-${ends[i]}`)).join(', ');
}

function diagnoseMissing(shards: readonly ShardData[]): string[] {
  const [{ count }] = shards;
  const present = new Set(shards.map(({ index }) => index));
  const missing = Array.from({ length: count }, (_, i) => i).filter((i) => !present.has(i));
  return missing.length > 0 ? [`${missing.length} of ${count} shards are missing: ${ranges(missing)}`] : [];
}

/** Chains and populations add up. Of any other figure, the largest is the worst. */
function pooledDiagnostic(shards: readonly ShardData[], name: string): number {
  const values = shards.map(({ figures }) => figures[name]);
  return ['chains', 'populations', 'effectivePopulations'].includes(name)
    ? values.reduce((a, b) => a + b)
    : largest(values);
}

/** Version 0.1.0 stored no bound. It scaled its weights so that 1 was about the largest possible. */
function logMaxWeightOf({ logMaxWeight, witnesses, tail }: ShardData): number {
  if (witnesses) return logMaxWeight ?? Infinity;
  return tail ? Math.max(0, largest(tail)) : Infinity;
}

/** Shards find the same witnesses, unless they were stopped or ran on other devices. Each kind counts once. */
function witnessesOf(shards: readonly ShardData[]): Witness[] {
  const all = shards.flatMap(({ witnesses = [] }) => witnesses);
  return [...new Map(all.map((each) => [`${each.name} ${each.estimates !== undefined}`, each])).values()];
}

/** Their samples are as good as any, so this alone does not keep a result from converging. */
function noteStopped(parts: readonly QueryResult[], shards: readonly ShardData[]): string[] {
  const cutShort = Object.values(CUT_SHORT);
  const stopped = shards.filter((_, i) => cutShort.some((warning) => parts[i].warnings?.includes(warning)));
  const numbers = ranges(stopped.map(({ index }) => index).sort((a, b) => a - b));
  const count = `${stopped.length} of ${shards[0].count} shards`;
  return stopped.length > 0 ? [`${count} stopped early, and gave the samples that they had: ${numbers}`] : [];
}

function pooledSnapshot(shards: readonly ShardData[]): SamplerSnapshot {
  const [first] = shards;
  const sums = emptySums(first.sums.sum.length);
  const sketch = new QuantileSketch(first.sketch.columns.length);
  const tail = new WeightTail();
  const logMaxWeights: number[] = [];
  for (const shard of shards.toSorted((a, b) => a.index - b.index)) {
    // Pilots on different devices can settle on different proposals, whose weights have different scales.
    const shift = (shard.logScale ?? 0) - (first.logScale ?? 0);
    addSums(sums, { ...shard.sums, logUnit: shard.sums.logUnit + shift });
    sketch.addData({ ...shard.sketch, logWeight: shard.sketch.logWeight + shift });
    tail.add(shard.tail?.map((log) => log + shift) ?? []);
    logMaxWeights.push(logMaxWeightOf(shard) + shift);
  }
  return {
    sums,
    sketch,
    logScale: first.logScale,
    tail: first.tail && tail.largest(),
    logMaxWeight: largest(logMaxWeights),
    diagnostics: Object.fromEntries(Object.keys(first.figures).map((name) => [name, pooledDiagnostic(shards, name)])),
    warnings: [...diagnoseMissing(shards), ...new Set(shards.flatMap(({ faults }) => faults))],
  };
}

/** Pools the results of shards. With some missing, the rest still give an estimate, which does not count as converged. */
export function merge(parts: readonly QueryResult[], options: MergeOptions = {}): QueryResult {
  checkOptions('merge', options, MERGE_OPTIONS);
  if (parts.length === 0) throw new InputError('there are no shards to merge');
  const nameOf = (part: number): string => options.names?.[part] ?? `part ${part + 1}`;
  const shards = parts.map((part, i) => checkedShard(part?.shard, nameOf(i)));
  checkSameRun(shards, nameOf);
  const snapshot = pooledSnapshot(shards);
  const assessment = assess(shards[0].names, shards[0].ledger, snapshot, { tolerance: 0 }, witnessesOf(shards));
  if (!assessment) throw noWeightError(snapshot.sums.samples);
  const { method, seed, backend, adapter } = parts[0];
  const seconds = largest(parts.map((part) => part.seconds));
  const isOld = assessment.needsWitness && shards.every(({ witnesses }) => !witnesses);
  const warnings = [...noteStopped(parts, shards), ...assessment.warnings, ...(isOld ? [NO_STORED_WITNESS] : [])];
  return { method, seed, backend, adapter, seconds, ...sampledAnswer(assessment), warnings };
}
