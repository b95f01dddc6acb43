/** Runs that are split over many machines: each shard stores its sums, and `merge` pools them. */
import { largest } from '../math/log-space.ts';
import { InputError } from '../model/errors.ts';
import { withoutNotes } from '../model/notes.ts';
import type { Problem } from '../model/problem.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import type { Sampler, SamplerSettings, SamplerSnapshot } from '../samplers/sampler.ts';
import { QuantileSketch } from '../statistics/quantile-sketch.ts';
import { addSums, emptySums } from '../statistics/sums.ts';
import { WeightTail } from '../statistics/weights.ts';
import { assess, noWeightError, QUANTILE_POINTS, sampledAnswer } from './assessment.ts';
import { type QueryResult, reportedVariables } from './result.ts';
import { checkedShard, SHARD_VERSION, type ShardData } from './shard-format.ts';

async function digest(value: unknown): Promise<string> {
  const plain = (_: string, each: unknown): unknown => (each instanceof Float64Array ? each.join() : each);
  const hash = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(JSON.stringify(value, plain)));
  return Array.from(new Uint8Array(hash, 0, 8), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export async function shardDataOf(
  problem: Problem,
  sampler: Sampler,
  { shard, samples }: SamplerSettings,
  seed: number,
): Promise<ShardData> {
  const { findings, targets, joint } = problem;
  const model = withoutNotes(problem.model);
  const { sums, sketch, logScale, tail, secondOpinion, diagnostics, warnings } = sampler.snapshot();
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
    opinion: secondOpinion,
    figures: diagnostics,
    faults: warnings,
  };
}

export interface MergeOptions {
  /** What to call each part in messages. */
  readonly names?: readonly string[];
}

const MERGE_OPTIONS: OptionChecks<MergeOptions> = { names: option.names };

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

/** The chains add up. Of any other figure, the largest is the worst. */
function pooledDiagnostic(shards: readonly ShardData[], name: string): number {
  const values = shards.map(({ figures }) => figures[name]);
  return name === 'chains' ? values.reduce((a, b) => a + b) : largest(values);
}

function pooledSnapshot(shards: readonly ShardData[]): SamplerSnapshot {
  const [first] = shards;
  const sums = emptySums(first.sums.sum.length);
  const sketch = new QuantileSketch(first.sketch.columns.length);
  const tail = new WeightTail();
  for (const shard of shards.toSorted((a, b) => a.index - b.index)) {
    // Pilots on different devices can settle on different proposals, whose weights have different scales.
    const shift = (shard.logScale ?? 0) - (first.logScale ?? 0);
    addSums(sums, { ...shard.sums, logUnit: shard.sums.logUnit + shift });
    sketch.addData({ ...shard.sketch, logWeight: shard.sketch.logWeight + shift });
    tail.add(shard.tail?.map((log) => log + shift) ?? []);
  }
  return {
    sums,
    sketch,
    logScale: first.logScale,
    tail: first.tail && tail.largest(),
    secondOpinion: shards.find(({ opinion }) => opinion)?.opinion,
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
  const assessment = assess(shards[0].names, shards[0].ledger, snapshot, 0);
  if (!assessment) throw noWeightError(snapshot.sums.samples);
  const { method, seed, backend, adapter } = parts[0];
  const seconds = largest(parts.map((part) => part.seconds));
  return { method, seed, backend, adapter, seconds, ...sampledAnswer(assessment) };
}
