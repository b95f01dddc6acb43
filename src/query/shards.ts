import { InputError } from '../model/errors.ts';
import type { Problem } from '../model/problem.ts';
import type { Sampler, Settings } from '../samplers/sampler.ts';
import { Sketch } from '../statistics/sketch.ts';
import { addSums, emptySums } from '../statistics/sums.ts';
import { Tail } from '../statistics/weights.ts';
import { judge, noWeight, SHAPE_POINTS, sampledOutcome } from './assessment.ts';
import { namesOf, type QueryResult } from './result.ts';
import { SHARD_VERSION, type ShardData } from './shard-data.ts';

async function digest(value: unknown): Promise<string> {
  const plain = (_: string, each: unknown): unknown => (each instanceof Float64Array ? each.join() : each);
  const hash = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(JSON.stringify(value, plain)));
  return Array.from(new Uint8Array(hash, 0, 8), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export async function shardOf(
  problem: Problem,
  sampler: Sampler,
  { shard, seed, samples }: Settings,
): Promise<ShardData> {
  const { model, findings, targets, joint } = problem;
  const { sums, sketch, ...rest } = sampler.harvest();
  const fingerprint = {
    model: await digest({ ...model, name: '' }),
    evidence: await digest([[...findings], targets, joint]),
    method: await digest([sampler.method, seed, samples, shard.count]),
  };
  const plain = { ...sums, sum: [...sums.sum], square: [...sums.square], cross: [...sums.cross] };
  const { ledger } = sampler;
  return {
    version: SHARD_VERSION,
    ...shard,
    fingerprint,
    names: namesOf(problem),
    ledger,
    sums: plain,
    sketch: sketch.data(SHAPE_POINTS),
    ...rest,
  };
}

export interface MergeOptions {
  /** What to call each part in messages. */
  readonly names?: readonly string[];
}

const DIFFERENCES = {
  model: 'another model or other interventions',
  evidence: 'other evidence or targets',
  method: 'another method, seed, total of samples or number of shards',
} as const;

function checkShard(part: QueryResult, name: string): ShardData {
  const shard = part?.shard;
  if (!shard) throw new InputError(`${name} is not a shard: make one with query --shard i/n --json`);
  if (shard.version !== SHARD_VERSION) {
    throw new InputError(
      `${name} has shard format ${shard.version}, and this version of Ergodic reads format ${SHARD_VERSION}`,
    );
  }
  const { sums, ledger, fingerprint, names, sketch, figures, faults, index, count } = shard;
  const lists = [sums?.sum, sums?.square, sums?.cross];
  const numbers = [
    index,
    count,
    ledger?.slots,
    sums?.samples,
    sums?.groups,
    sums?.logUnit,
    sums?.weight,
    sums?.weightSquares,
    sums?.sampleSquares,
  ];
  const whole =
    [ledger?.entries, names?.targets, names?.joint, sketch?.columns, faults, ...lists].every(Array.isArray) &&
    [...numbers, ...lists.flat()].every(Number.isFinite) &&
    lists.every((list) => list.length === sums.sum.length && list.length >= ledger.slots);
  if (!whole || !fingerprint || !figures || index >= count)
    throw new InputError(`${name} is damaged: run that shard again`);
  return shard;
}

/** Numbers as ranges, such as "2, 5-9". */
function ranges(numbers: readonly number[]): string {
  const starts = numbers.filter((n, i) => numbers[i - 1] !== n - 1);
  const ends = numbers.filter((n, i) => numbers[i + 1] !== n + 1);
  return starts.map((start, i) => (start === ends[i] ? start : `${start}-${ends[i]}`)).join(', ');
}

/** Pools the results of shards. With some missing, the rest still give an estimate, which does not count as converged. */
export function merge(parts: readonly QueryResult[], options: MergeOptions = {}): QueryResult {
  if (parts.length === 0) throw new InputError('there are no shards to merge');
  const nameOf = (i: number): string => options.names?.[i] ?? `part ${i + 1}`;
  const shards = parts.map((part, i) => checkShard(part, nameOf(i)));
  const [first] = shards;
  const seen = new Map<number, number>();
  shards.forEach((shard, i) => {
    for (const [key, difference] of Object.entries(DIFFERENCES) as [keyof typeof DIFFERENCES, string][]) {
      if (shard.fingerprint[key] !== first.fingerprint[key])
        throw new InputError(`${nameOf(i)} has ${difference} than ${nameOf(0)}`);
    }
    if (JSON.stringify(shard.ledger) !== JSON.stringify(first.ledger)) {
      throw new InputError(
        `${nameOf(i)} was planned differently from ${nameOf(0)}: run all shards on one kind of backend`,
      );
    }
    const twin = seen.get(shard.index);
    if (twin !== undefined) throw new InputError(`${nameOf(twin)} and ${nameOf(i)} are both shard ${shard.index}`);
    seen.set(shard.index, i);
  });

  const sums = emptySums(first.sums.sum.length);
  const sketch = new Sketch(first.sketch.columns.length);
  const tail = new Tail();
  for (const shard of shards.toSorted((a, b) => a.index - b.index)) {
    // Pilots on different devices can settle on different proposals, whose weights have different scales.
    const shift = (shard.logScale ?? 0) - (first.logScale ?? 0);
    addSums(sums, { ...shard.sums, logUnit: shard.sums.logUnit + shift });
    sketch.addData({ ...shard.sketch, logWeight: shard.sketch.logWeight + shift });
    tail.add(shard.tail?.map((log) => log + shift) ?? []);
  }
  const missing = Array.from({ length: first.count }, (_, i) => i).filter((i) => !seen.has(i));
  const faults = [...new Set(shards.flatMap((shard) => shard.faults))];
  if (missing.length > 0) faults.unshift(`${missing.length} of ${first.count} shards are missing: ${ranges(missing)}`);
  const pooled = (key: string, values: number[]): number =>
    values.reduce((a, b) => (key === 'chains' ? a + b : Math.max(a, b)));
  const figures = Object.fromEntries(
    Object.keys(first.figures).map((key) => [
      key,
      pooled(
        key,
        shards.map((s) => s.figures[key]),
      ),
    ]),
  );
  const opinion = shards.find((shard) => shard.opinion)?.opinion;
  const harvest = {
    sums,
    sketch,
    opinion,
    logScale: first.logScale,
    tail: first.tail && tail.largest(),
    figures,
    faults,
  };
  const verdict = judge(first.names, first.ledger, harvest, 0);
  if (!verdict) throw noWeight(sums.samples);
  const { method, seed, backend, adapter } = parts[0];
  const seconds = parts.reduce((most, part) => Math.max(most, part.seconds), 0);
  return { method, seed, backend, adapter, seconds, ...sampledOutcome(first.names, first.ledger, verdict) };
}
