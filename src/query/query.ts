/** `query` and `estimates`: the posterior of one case. */
import type { Problem } from '../model/problem.ts';
import type { Model, Schema } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, type JobProgress, type MonitorOptions, type OptionChecks } from '../runtime/options.ts';
import { noWeightError, sampledAnswer } from './assessment.ts';
import { startMethod, takeOver } from './choose.ts';
import { RUN_OPTIONS, type RunOptions, settingsOf, shardOption } from './options.ts';
import { problemOf, QUESTION_OPTIONS, type Question } from './question.ts';
import { EVIDENCE_SHARE, type EvidenceRun, withRareStates } from './rare-states.ts';
import { CUT_SHORT, exactAnswer, type QueryAnswer, type QueryResult, queryResult } from './result.ts';
import { SamplerRun } from './sampler-run.ts';
import { shardDataOf } from './shards.ts';

export interface Progress<S extends Schema = Schema> extends JobProgress {
  readonly estimate: QueryResult<S>;
}

/** `onProgress` is called about ten times a second, with the estimate so far. */
export interface QueryOptions<S extends Schema = Schema> extends Question<S>, RunOptions, MonitorOptions<Progress<S>> {}

/** Of a question, only whether it names its targets matters once it is a problem. */
type SolveOptions = RunOptions & Pick<Question, 'targets'>;

const QUERY_OPTIONS: OptionChecks<QueryOptions> = { ...QUESTION_OPTIONS, ...RUN_OPTIONS, shard: shardOption };

/** So many times `auto` lets a witness take over from the run that it has refuted. */
const MAX_TAKEOVERS = 2;
const REPORT_SECONDS = 0.1;
/** An estimate of a large model takes a while to put together. The next waits at least this many times as long. */
const REPORT_SPACING = 30;

/** One shard may see no sample with any weight while the others do, so it still has a result to merge. */
function emptyShardAnswer(samples: number): QueryAnswer {
  const nothing = { logEvidence: null, logEvidenceError: null, marginals: {}, standardErrors: {}, moments: {} };
  return {
    samples,
    ...nothing,
    diagnostics: { converged: false },
    warnings: ['no sample of this shard had any weight'],
  };
}

/** Whether a relative tolerance holds for the targets: when they are named, or there is no evidence to resolve. */
function resolvesTargets({ model, findings, targets, joint }: Problem, options: SolveOptions): boolean {
  const isPrior = model.kind === 'network' && findings.size === 0;
  const areNamed = Boolean(options.targets?.length) && targets.length > 0;
  return Boolean(options.relativeTolerance) && (areNamed || joint.length > 0 || isPrior);
}

/** Runs for single states, each with a seed of its own, in the time that the main run has left. */
function evidenceRuns(options: RunOptions, context: RunContext): EvidenceRun {
  let { seed } = context;
  return async (problem, relativeTolerance) => {
    if (context.aborted || context.secondsLeft <= 0) return undefined;
    seed = (seed + 1) % Number.MAX_SAFE_INTEGER;
    const own = { seed, relativeTolerance, timeLimit: context.secondsLeft, onProgress: undefined };
    return queryProblem(problem, { ...options, ...own }).catch((error) => {
      if (error !== options.signal?.reason) throw error;
      return undefined;
    });
  };
}

/** The answer of a run that has stopped, with a warning if it was cut short. */
async function finalAnswer(
  problem: Problem,
  run: SamplerRun,
  options: SolveOptions,
  context: RunContext,
): Promise<QueryAnswer> {
  const { shard, samples, signal, relativeTolerance = 0 } = options;
  const { stopReason, sampler } = run;
  const assessment = run.assess();
  if (!assessment && !shard) throw stopReason === 'signal' ? signal?.reason : noWeightError(sampler.submitted);
  let answer = assessment ? sampledAnswer(assessment) : emptyShardAnswer(sampler.submitted);
  if (assessment && resolvesTargets(problem, options)) {
    const resolved = await withRareStates(problem, assessment, relativeTolerance, evidenceRuns(options, context));
    answer = { ...sampledAnswer(resolved.assessment), samples: answer.samples + resolved.samples };
  }
  if (stopReason === 'signal' || (context.aborted && !answer.diagnostics.converged)) {
    const diagnostics = { ...answer.diagnostics, converged: false };
    return { ...answer, diagnostics, warnings: [CUT_SHORT.signal, ...answer.warnings] };
  }
  if (stopReason !== 'time' || samples === undefined) return answer;
  return { ...answer, warnings: [...answer.warnings, CUT_SHORT.time] };
}

/** Runs a sampler until it stops. If `live`, it yields estimates on the way. */
async function* progressOf(run: SamplerRun, context: RunContext, live: boolean): AsyncGenerator<Progress> {
  let nextReport = 0;
  for await (const _ of context.batches(run)) {
    const startedAt = context.elapsed;
    const assessment = live && !run.done && startedAt >= nextReport && run.assess();
    if (!assessment) continue;
    const estimate = queryResult(context, run.sampler.method, sampledAnswer(assessment));
    nextReport = context.elapsed + Math.max(REPORT_SECONDS, REPORT_SPACING * (context.elapsed - startedAt));
    yield { fraction: run.fraction, estimate };
  }
}

/** Answers a problem, with estimates on the way if `live`. The last one that it yields is the result. */
async function* solve(problem: Problem, options: SolveOptions, live: boolean): AsyncGenerator<Progress> {
  const { method = 'auto', shard } = options;
  const asked = settingsOf(options);
  const evidenceShare = resolvesTargets(problem, options) ? EVIDENCE_SHARE : 1;
  const settings = { ...asked, relativeTolerance: asked.relativeTolerance && evidenceShare * asked.relativeTolerance };
  const context = new RunContext(options, settings.timeLimit);
  context.throwIfAborted();
  try {
    let started = await context.withCpuFallback(() => startMethod(problem, method, settings, context, !!shard));
    let run: SamplerRun;
    for (let turns = method === 'auto' && !shard ? MAX_TAKEOVERS : 0; ; turns--) {
      if ('posterior' in started) {
        // Pilot runs may have opened a GPU, which had no part in this answer.
        context.close();
        yield { fraction: 1, estimate: queryResult(context, started.method, exactAnswer(problem, started.posterior)) };
        return;
      }
      run = new SamplerRun(started.setup, started.sampler, turns > 0);
      yield* progressOf(run, context, live);
      const { successor } = run;
      if (!successor) break;
      const { setup } = started;
      started = await context.withCpuFallback(() => takeOver(setup, successor));
    }
    const result = queryResult(context, run.sampler.method, await finalAnswer(problem, run, options, context));
    const estimate = shard ? { ...result, shard: await shardDataOf(problem, run, settings, context.seed) } : result;
    yield { fraction: 1, estimate };
  } finally {
    context.close();
  }
}

/** The result for a problem, given options that have been checked. */
export async function queryProblem(
  problem: Problem,
  options: SolveOptions & MonitorOptions<Progress>,
): Promise<QueryResult> {
  let last: Progress | undefined;
  for await (last of solve(problem, options, options.onProgress !== undefined)) options.onProgress?.(last);
  return (last as Progress).estimate;
}

/** Posterior marginals, moments and the probability of the evidence, each with its standard error. */
export async function query<S extends Schema>(
  model: Model<S>,
  options: QueryOptions<NoInfer<S>> = {},
): Promise<QueryResult<S>> {
  checkOptions('query', options, QUERY_OPTIONS);
  return (await queryProblem(problemOf(model, options as Question), options as QueryOptions)) as QueryResult<S>;
}

/** The same as `query`, as ever better estimates, about ten a second. Leaving the loop ends the run. */
export async function* estimates<S extends Schema>(
  model: Model<S>,
  options: QueryOptions<NoInfer<S>> = {},
): AsyncGenerator<QueryResult<S>> {
  checkOptions('estimates', options, QUERY_OPTIONS);
  for await (const progress of solve(problemOf(model, options as Question), options, true)) {
    options.onProgress?.(progress as Progress<S>);
    yield progress.estimate as QueryResult<S>;
  }
}
