import { exactCost, solveExact } from '../exact/solve.ts';
import type { Problem } from '../model/problem.ts';
import type { Model, Schema } from '../model/types.ts';
import { Station } from '../runtime/context.ts';
import { judge, noWeight, sampledOutcome } from './assessment.ts';
import { begin, type Tools } from './choose.ts';
import { problemOf, type Question, type RunOptions, settingsOf } from './options.ts';
import { exactOutcome, namesOf, type Outcome, type QueryResult } from './result.ts';
import { drive, type Moment } from './run-sampler.ts';
import { shardOf } from './shards.ts';

export interface Progress<S extends Schema = Schema> {
  /** How much of the run is done, from 0 to 1, as far as can be told. */
  readonly fraction: number;
  readonly estimate: QueryResult<S>;
}

export interface QueryOptions<S extends Schema = Schema> extends Question<S>, RunOptions {
  /** Called about ten times a second with the estimate so far. */
  readonly onProgress?: (progress: Progress<S>) => void;
}

const REPORT_SECONDS = 0.1;
/** Once this many samples had no weight, an exact method that costs no more than this is asked whether any can. */
const SUSPICIOUS_SAMPLES = 1e4;
const PROOF_COST = 2e8;

const NOTHING: Outcome = {
  samples: 0,
  logEvidence: null,
  logEvidenceError: null,
  marginals: {},
  standardErrors: {},
  moments: {},
  diagnostics: { converged: false },
  warnings: ['no sample of this shard had any weight'],
};

/** Throws if the evidence can cheaply be shown to be impossible. */
function refuseIfImpossible(problem: Problem): void {
  const bare = { ...problem, targets: [], joint: [] };
  if (exactCost(bare) <= PROOF_COST) solveExact(bare, 'exact');
}

function cutShort(outcome: Outcome, stop: Moment['stop'], wantedSamples: boolean): Outcome {
  if (stop === 'time' && wantedSamples)
    return { ...outcome, warnings: [...outcome.warnings, 'the time limit came before all the samples'] };
  if (stop !== 'signal') return outcome;
  const diagnostics = { ...outcome.diagnostics, converged: false };
  return { ...outcome, diagnostics, warnings: ['the run was interrupted', ...outcome.warnings] };
}

/** Answers a problem, with estimates along the way if `live`. The last one yielded is the result. */
export async function* answer(problem: Problem, options: RunOptions, live: boolean): AsyncGenerator<Progress> {
  const started = performance.now();
  const elapsed = (): number => (performance.now() - started) / 1000;
  const { method = 'auto', signal, shard } = options;
  const settings = settingsOf(options);
  signal?.throwIfAborted();
  const station = new Station(options);
  const resultOf = (ran: string, { samples, ...outcome }: Outcome): QueryResult => {
    const { kind: backend, adapter } = station;
    const warnings = [...outcome.warnings, ...station.warnings];
    return { method: ran, seed: settings.seed, samples, backend, adapter, seconds: elapsed(), ...outcome, warnings };
  };
  let pilots: ReturnType<Station['open']> | undefined;
  const interrupted = (): boolean => signal?.aborted || elapsed() > settings.timeLimit / 2;
  const tools: Tools = { settings, interrupted, backend: () => (pilots ??= station.open(0)) };
  try {
    const sampler = await begin(problem, method, tools, shard !== undefined);
    if ('posterior' in sampler) {
      const estimate = resultOf(sampler.method, exactOutcome(problem, sampler.posterior));
      yield { fraction: 1, estimate: { ...estimate, backend: 'cpu', adapter: null } };
      return;
    }
    const names = namesOf(problem);
    let doubted = false;
    const verdictNow = (): ReturnType<typeof judge> => {
      const harvest = sampler.harvest();
      if (
        !doubted &&
        harvest.sums.weight === 0 &&
        harvest.sums.samples >= Math.min(SUSPICIOUS_SAMPLES, settings.samples)
      ) {
        doubted = true;
        refuseIfImpossible(problem);
      }
      return judge(names, sampler.ledger, harvest, settings.tolerance);
    };
    let nextReport = 0;
    for await (const { stop, fraction } of drive(sampler, station, { settings, signal, elapsed, judge: verdictNow })) {
      if (!stop && !(live && elapsed() >= nextReport)) continue;
      const before = elapsed();
      const verdict = verdictNow();
      if (!verdict && stop && !shard) throw stop === 'signal' ? signal?.reason : noWeight(sampler.drawn);
      if (!verdict && !stop) continue;
      const outcome = verdict ? sampledOutcome(names, sampler.ledger, verdict) : { ...NOTHING, samples: sampler.drawn };
      let estimate = resultOf(sampler.method, cutShort(outcome, stop, options.samples !== undefined));
      if (stop && shard) estimate = { ...estimate, shard: await shardOf(problem, sampler, settings) };
      // A large model takes a while to report, which must not slow the run.
      nextReport = elapsed() + Math.max(REPORT_SECONDS, 30 * (elapsed() - before));
      yield { fraction, estimate };
    }
  } finally {
    station.close();
  }
}

export async function lastEstimate(
  run: AsyncIterable<Progress>,
  onProgress?: (progress: Progress) => void,
): Promise<QueryResult> {
  let last: Progress | undefined;
  for await (last of run) onProgress?.(last);
  return (last as Progress).estimate;
}

/** Posterior marginals, moments and the probability of the evidence, each with its standard error. */
export async function query<S extends Schema>(
  model: Model<S>,
  options: QueryOptions<NoInfer<S>> = {},
): Promise<QueryResult<S>> {
  const { onProgress } = options as QueryOptions;
  const run = answer(problemOf(model, options as Question), options, onProgress !== undefined);
  return (await lastEstimate(run, onProgress)) as QueryResult<S>;
}

/** The same as `query`, as ever better estimates, about ten a second. Leaving the loop ends the run. */
export async function* estimates<S extends Schema>(
  model: Model<S>,
  options: Question<NoInfer<S>> & RunOptions = {},
): AsyncGenerator<QueryResult<S>> {
  for await (const { estimate } of answer(problemOf(model, options as Question), options, true))
    yield estimate as QueryResult<S>;
}
