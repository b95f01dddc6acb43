/** What answers the rows of a table, and how a row's answer goes from a result into columns and back. */
import { type CaseAnswers, type CaseFindings, type CaseProblem, rowProblem } from '../cases/columns.ts';
import { momentsOf } from '../exact/mixture.ts';
import { type Moments, observedValue, type Posterior } from '../model/problem.ts';
import type { QueryResult } from './result.ts';

export interface SolvedCases extends CaseAnswers {
  /** Warnings of rows that converged all the same. */
  readonly warnings?: Iterable<string>;
  /** The whole result of a row that has no error. */
  result(row: number): QueryResult;
}

export interface CaseSolver {
  /** How many of the rows in hand the next call of `answer` should have, at most. */
  rowsAtOnce(ahead: CaseFindings): number;
  answer(findings: CaseFindings): Promise<SolvedCases>;
}

/** Writes the result of one row into the columns. */
export function storeResult(
  problem: CaseProblem,
  answers: CaseAnswers,
  findings: CaseFindings,
  row: number,
  result: QueryResult,
): void {
  const { rows, posteriors } = answers;
  const known = rowProblem(problem, findings, row).findings;
  const store = (posterior: Float64Array, entries: readonly number[]): void => {
    for (const [k, entry] of entries.entries()) posterior[k * rows + row] = entry;
  };
  problem.targets.forEach((v, t) => {
    const { name, states } = problem.model.variables[v];
    const value = observedValue(known, v);
    if (states.length > 0) {
      store(
        posteriors[t],
        states.map((state, k) => (value === undefined ? result.marginals[name][state] : Number(k === value))),
      );
    } else
      store(
        posteriors[t],
        value === undefined ? [result.moments[name].mean, result.moments[name].variance] : [value, 0],
      );
  });
  if (result.joint)
    store(
      posteriors[problem.targets.length],
      result.joint.rows.map(({ probability }) => probability),
    );
  answers.logEvidence[row] = result.logEvidence ?? Number.NaN;
  answers.largestError[row] = result.diagnostics.largestError ?? 0;
  if (!result.diagnostics.converged) answers.unconverged.set(row, result.warnings);
}

/** One row's entries of each posterior. */
export function rowEntries({ rows, posteriors }: CaseAnswers, row: number): number[][] {
  return posteriors.map((posterior) => {
    const own: number[] = [];
    for (let at = row; at < posterior.length; at += rows) own.push(posterior[at]);
    return own;
  });
}

/** One row of the columns. Its continuous targets must be normal. */
export function rowPosterior({ model, targets, joint }: CaseProblem, answers: CaseAnswers, row: number): Posterior {
  const entries = rowEntries(answers, row);
  const marginals = new Map<number, number[]>();
  const moments = new Map<number, Moments>();
  targets.forEach((v, t) => {
    if (model.variables[v].states.length > 0) marginals.set(v, entries[t]);
    else moments.set(v, momentsOf([{ weight: 1, mean: entries[t][0], deviation: Math.sqrt(entries[t][1]) }]));
  });
  return {
    logEvidence: answers.logEvidence[row],
    marginals,
    moments,
    joint: joint.length > 0 ? entries.at(-1) : undefined,
  };
}
