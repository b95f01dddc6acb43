/** The result of a query, and how estimates by index become its records by name. */

import { withKeyOrder } from '../model/key-order.ts';
import type { Moments, Posterior, Problem } from '../model/problem.ts';
import type { Schema, Variable } from '../model/types.ts';
import type { RunContext } from '../runtime/context.ts';
import type { JobResult, SamplingDiagnostics } from '../runtime/result.ts';
import type { ShardData } from './shard-format.ts';

type ByState<S extends Schema> = {
  readonly [Name in keyof S as string extends Name ? Name : S[Name] extends string ? Name : never]: Readonly<
    Record<Extract<S[Name], string>, number>
  >;
};

export interface Diagnostics extends SamplingDiagnostics {
  /** Of the weighted samplers: the shape of the largest weights' tail, or null if they are nearly all equal. */
  readonly paretoK?: number | null;
  /** Of importance sampling: the most entries in a table of the proposal, or 0 if it follows the network's graph. */
  readonly proposalCap?: number;
  /** Of Gibbs sampling. */
  readonly nestedRHat?: number;
  readonly chains?: number;
  readonly warmUpSweeps?: number;
  /** Of tempering. */
  readonly populations?: number;
  readonly effectivePopulations?: number;
  readonly levels?: number;
  readonly sweepsPerLevel?: number;
}

export interface JointPosterior {
  readonly variables: readonly string[];
  readonly rows: readonly {
    readonly states: readonly string[];
    readonly probability: number;
    readonly standardError: number;
  }[];
}

export interface QueryResult<S extends Schema = Schema> extends JobResult {
  /** 0 from an exact method. */
  readonly samples: number;
  /** The natural log of the probability or density of the evidence; log Z for a field; null from Gibbs. */
  readonly logEvidence: number | null;
  readonly logEvidenceError: number | null;
  readonly marginals: ByState<S>;
  readonly standardErrors: ByState<S>;
  readonly moments: Readonly<Record<string, Moments>>;
  readonly joint?: JointPosterior;
  readonly diagnostics: Diagnostics;
  /** What `merge` needs, when the query was one shard of several. */
  readonly shard?: ShardData;
}

/** The warnings of a run that ended before it had drawn all its samples. */
export const CUT_SHORT = { signal: 'the run was interrupted', time: 'the time limit came before all the samples' };

/** The variables that a result reports. */
export interface ReportedVariables {
  readonly targets: readonly Variable[];
  readonly joint: readonly Variable[];
}

/** One target's answer: probabilities with their errors, or moments. */
export type TargetAnswer = { readonly values: ArrayLike<number>; readonly errors?: ArrayLike<number> } | Moments;

type NamedAnswers = Pick<QueryResult, 'marginals' | 'standardErrors' | 'moments' | 'joint'>;

export function reportedVariables({ model, targets, joint }: Problem): ReportedVariables {
  return { targets: targets.map((v) => model.variables[v]), joint: joint.map((v) => model.variables[v]) };
}

/** Like `record[name] = value`, but `__proto__` is a name like any other. */
function put<T>(record: Record<string, T>, name: string, value: T): void {
  if (name !== '__proto__') record[name] = value;
  else Object.defineProperty(record, name, { value, enumerable: true, writable: true, configurable: true });
}

function byState({ states }: Variable, numbers?: ArrayLike<number>): Record<string, number> {
  const record: Record<string, number> = {};
  for (let k = 0; k < states.length; k++) put(record, states[k], numbers?.[k] ?? 0);
  return withKeyOrder(record, states);
}

/** @param answers for each target in turn, then for the joint posterior if there is one */
export function namedAnswers({ targets, joint }: ReportedVariables, answers: readonly TargetAnswer[]): NamedAnswers {
  const named = { marginals: {}, standardErrors: {}, moments: {} };
  targets.forEach((variable, i) => {
    const answer = answers[i];
    if ('mean' in answer) {
      put(named.moments, variable.name, answer);
      return;
    }
    put(named.marginals, variable.name, byState(variable, answer.values));
    put(named.standardErrors, variable.name, byState(variable, answer.errors));
  });
  const names = targets.map(({ name }) => name);
  for (const byName of [named.marginals, named.standardErrors, named.moments]) withKeyOrder(byName, names);
  const last = answers[targets.length];
  if (joint.length === 0 || 'mean' in last) return named;
  const configurations = joint.reduce<string[][]>(
    (before, { states }) => before.flatMap((row) => states.map((s) => [...row, s])),
    [[]],
  );
  const rows = configurations.map((states, i) => ({
    states,
    probability: last.values[i],
    standardError: last.errors?.[i] ?? 0,
  }));
  return { ...named, joint: { variables: joint.map(({ name }) => name), rows } };
}

/** A result without the facts of how it was run. */
export type QueryAnswer = Omit<QueryResult, Exclude<keyof JobResult, 'warnings'> | 'shard'>;

export function queryResult(context: RunContext, method: string, answer: QueryAnswer): QueryResult {
  const job = context.result(method, answer.warnings);
  // Much faster than two spreads, which counts for a table of cases.
  return Object.assign(job, answer, { warnings: job.warnings });
}

export function exactAnswer(problem: Problem, { logEvidence, marginals, moments, joint }: Posterior): QueryAnswer {
  const answers = problem.targets.map(
    (v): TargetAnswer => moments.get(v) ?? { values: marginals.get(v) as ArrayLike<number> },
  );
  if (joint) answers.push({ values: joint });
  const named = namedAnswers(reportedVariables(problem), answers);
  return { samples: 0, logEvidence, logEvidenceError: 0, ...named, diagnostics: { converged: true }, warnings: [] };
}
