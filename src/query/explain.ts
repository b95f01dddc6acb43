import type { BackendOptions } from '../backends/backend.ts';
import { mostProbable, mostProbableCost } from '../exact/most-probable.ts';
import { checkChoice } from '../model/checks.ts';
import { InputError } from '../model/errors.ts';
import { resolveEvidence } from '../model/evidence.ts';
import type { Problem } from '../model/problem.ts';
import { isContinuous, type Model, type Schema } from '../model/types.ts';
import { Station } from '../runtime/context.ts';
import { anneal, type Explanation } from '../samplers/anneal/anneal.ts';
import { EXACT_UNIT } from '../samplers/importance/proposals.ts';
import { problemOf, type Question, settingsOf } from './options.ts';
import type { QueryResult } from './result.ts';

export const EXPLAIN_METHODS = ['auto', 'exact', 'anneal'] as const;

const UNPROVEN = 'annealing finds a probable assignment, but cannot prove that none is more probable';

export interface ExplainOptions<S extends Schema = Schema>
  extends Pick<Question<S>, 'evidence' | 'do'>,
    BackendOptions {
  /** `auto` is exact if that fits in memory and in half the time limit. */
  readonly method?: (typeof EXPLAIN_METHODS)[number];
  /** In seconds. The default is 60. */
  readonly timeLimit?: number;
  readonly seed?: number;
  /** Ends the search with the best so far. */
  readonly signal?: AbortSignal;
  /** Called as the chains cool. */
  readonly onProgress?: (progress: { readonly fraction: number }) => void;
}

export interface ExplainResult<S extends Schema = Schema>
  extends Pick<QueryResult, 'seed' | 'backend' | 'adapter' | 'seconds' | 'warnings'> {
  readonly method: 'exact' | 'anneal';
  /** The state of each variable that is neither observed nor set. */
  readonly assignment: { readonly [Name in keyof S]?: Extract<S[Name], string> };
  /** Of the assignment together with the evidence. For a field it is not divided by Z. */
  readonly logProbability: number;
}

function exactly(problem: Problem): Explanation {
  const { states, logProbability } = mostProbable(problem);
  return { values: problem.model.variables.map((_, v) => states.get(v) ?? 0), logProbability };
}

/** The most probable assignment of all variables, given the evidence. */
export async function explain<S extends Schema>(
  model: Model<S>,
  options: ExplainOptions<NoInfer<S>> = {},
): Promise<ExplainResult<S>> {
  const started = performance.now();
  const elapsed = (): number => (performance.now() - started) / 1000;
  const { method = 'auto', signal } = options;
  checkChoice('method of explaining', method, EXPLAIN_METHODS);
  const { seed, timeLimit } = settingsOf({ ...options, method: 'auto' });
  const asked = problemOf(model, { ...(options as Question), targets: [], joint: [] });
  // A continuous variable that is set is a constant, so it is as good as observed.
  const set = [...resolveEvidence(asked.model, (options as Question).do)].filter(([, { type }]) => type === 'value');
  const problem = { ...asked, findings: new Map([...asked.findings, ...set]) };
  const open = model.variables.find(
    (variable, v) => isContinuous(variable) && problem.findings.get(v)?.type !== 'value',
  );
  if (open)
    throw new InputError(`explain assigns discrete variables only: observe ${open.name}, or discretise the model`);
  const exact =
    method === 'exact' || (method === 'auto' && EXACT_UNIT * mostProbableCost(problem) <= 0.5e9 * timeLimit);
  const station = new Station(options);
  try {
    // A few hundred chains are too few to fill a GPU, so `auto` keeps them on the CPU.
    const hurried = (): boolean => signal?.aborted || elapsed() > timeLimit;
    const { values, logProbability } = exact
      ? exactly(problem)
      : await anneal(problem, await station.open(0), seed, hurried, options.onProgress);
    const assignment = Object.fromEntries(
      problem.targets.map((v) => [model.variables[v].name, model.variables[v].states[values[v]]]),
    );
    return {
      method: exact ? 'exact' : 'anneal',
      seed,
      backend: station.kind,
      adapter: station.adapter,
      seconds: elapsed(),
      assignment: assignment as ExplainResult<S>['assignment'],
      logProbability,
      warnings: exact ? [] : [UNPROVEN, ...(hurried() ? ['the cooling was cut short'] : [])],
    };
  } finally {
    station.close();
  }
}
