import type { Moments, Posterior, Problem } from '../model/problem.ts';
import type { Schema, Variable } from '../model/types.ts';
import type { ShardData } from './shard-data.ts';

type ByState<S extends Schema> = {
  readonly [Name in keyof S as string extends Name ? Name : S[Name] extends string ? Name : never]: Readonly<
    Record<Extract<S[Name], string>, number>
  >;
};

export interface Diagnostics {
  /** False when the estimate missed the tolerance or failed a diagnostic. The warnings say which. */
  readonly converged: boolean;
  /** Of a sampler: the largest standard error; for a mean, in posterior deviations. */
  readonly largestError?: number;
  /** Of the weighted samplers. */
  readonly effectiveSampleSize?: number;
  readonly paretoK?: number | null;
  /** Of importance sampling: the most entries in a table of the proposal, or 0 if likelihood weighting was better. */
  readonly proposalCap?: number;
  /** Of Gibbs sampling. */
  readonly nestedRHat?: number;
  readonly chains?: number;
  readonly warmUpSweeps?: number;
}

export interface JointPosterior {
  readonly variables: readonly string[];
  readonly rows: readonly {
    readonly states: readonly string[];
    readonly probability: number;
    readonly standardError: number;
  }[];
}

export interface QueryResult<S extends Schema = Schema> {
  /** The method that ran. */
  readonly method: string;
  readonly seed: number;
  /** 0 from an exact method. */
  readonly samples: number;
  readonly backend: 'gpu' | 'cpu';
  readonly adapter: string | null;
  readonly seconds: number;
  /** The natural log of the probability or density of the evidence; log Z for a field; null from Gibbs. */
  readonly logEvidence: number | null;
  readonly logEvidenceError: number | null;
  readonly marginals: ByState<S>;
  readonly standardErrors: ByState<S>;
  readonly moments: Readonly<Record<string, Moments>>;
  readonly joint?: JointPosterior;
  readonly diagnostics: Diagnostics;
  readonly warnings: readonly string[];
  /** What `merge` needs, when the query was one shard of several. */
  readonly shard?: ShardData;
}

/** The variables that a result reports. */
export interface Names {
  readonly targets: readonly Variable[];
  readonly joint: readonly Variable[];
}

/** One target's answer: probabilities with their errors, or moments. */
export type Answer = { readonly values: ArrayLike<number>; readonly errors?: ArrayLike<number> } | Moments;

export type Answers = Pick<QueryResult, 'marginals' | 'standardErrors' | 'moments' | 'joint'>;

export function namesOf({ model, targets, joint }: Problem): Names {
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
  return record;
}

/** @param answers for each target in turn, then for the joint posterior if there is one */
export function namedAnswers({ targets, joint }: Names, answers: readonly Answer[]): Answers {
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

/** A result without what only its run knows. */
export type Outcome = Omit<QueryResult, 'method' | 'seed' | 'backend' | 'adapter' | 'seconds' | 'shard'>;

export function exactOutcome(problem: Problem, { logEvidence, marginals, moments, joint }: Posterior): Outcome {
  const answers = problem.targets.map(
    (v): Answer => moments.get(v) ?? { values: marginals.get(v) as ArrayLike<number> },
  );
  if (joint) answers.push({ values: joint });
  const named = namedAnswers(namesOf(problem), answers);
  return { samples: 0, logEvidence, logEvidenceError: 0, ...named, diagnostics: { converged: true }, warnings: [] };
}
