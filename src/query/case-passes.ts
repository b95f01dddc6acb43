/**
 * Answers a question for the rows of a table. A named target is predicted from the rest of its row, so each one that has
 * a column takes a pass of its own over the rows, without that column.
 */
import { type CaseFindings, type CaseProblem, posteriorSizes, sliceFindings } from '../cases/columns.ts';
import { ImpossibleEvidenceError, InputError } from '../model/errors.ts';
import { recordInOrder } from '../model/key-order.ts';
import type { Model } from '../model/types.ts';
import type { RunContext } from '../runtime/context.ts';
import { caseSolverFor } from './case-methods.ts';
import type { CaseSolver, SolvedCases } from './case-solver.ts';
import type { RunOptions } from './options.ts';
import { problemOf, type Question } from './question.ts';
import type { QueryResult } from './result.ts';

/** The rows of one answer, so that its columns stay small however long the table is. */
const MAX_ANSWER_ROWS = 2 ** 18;
const MAX_ANSWER_ENTRIES = 2 ** 22;

interface TableQuestion extends Question, RunOptions {
  readonly logLikelihood?: boolean;
}

/** The variables of a table that have columns, and what messages call it. */
interface TableColumns {
  readonly name: string;
  readonly observed: readonly number[];
}

/** The rows from `start` on. */
export interface TableAnswers extends SolvedCases {
  readonly start: number;
  readonly logLikelihood?: Float64Array;
}

/** What is asked without some columns. */
interface CasePass {
  readonly hidden: readonly number[];
  readonly targets: number[];
  joint: readonly number[];
}

/** One result from those of a row's passes. `main` has the log evidence. */
function joinResults({ model, targets }: CaseProblem, parts: readonly QueryResult[], main: QueryResult): QueryResult {
  const names = targets.map((v) => model.variables[v].name);
  const joined = <T>(of: (part: QueryResult) => Readonly<Record<string, T>>): Record<string, T> => {
    const all = new Map(parts.flatMap((part) => Object.entries(of(part))));
    return recordInOrder(names.filter((name) => all.has(name)).map((name) => [name, all.get(name) as T]));
  };
  const errorOf = ({ diagnostics }: QueryResult): number => diagnostics.largestError ?? 0;
  const worst = parts.reduce((a, b) => (errorOf(b) > errorOf(a) ? b : a));
  const joint = parts.find((part) => part.joint)?.joint;
  return {
    ...worst,
    seconds: parts.reduce((sum, { seconds }) => sum + seconds, 0),
    logEvidence: main.logEvidence,
    logEvidenceError: main.logEvidenceError,
    marginals: joined((part) => part.marginals),
    standardErrors: joined((part) => part.standardErrors),
    moments: joined((part) => part.moments),
    ...(joint && { joint }),
    diagnostics: { ...worst.diagnostics, converged: parts.every(({ diagnostics }) => diagnostics.converged) },
    warnings: [...new Set(parts.flatMap(({ warnings }) => warnings))],
  };
}

export class TableSolver {
  readonly problem: CaseProblem;
  /** Those that give the posteriors; then the one for the log evidence, and that for the log likelihood, if they are others. */
  private readonly passes: CasePass[] = [];
  private readonly solvers: readonly CaseSolver[];
  private readonly evidencePass: number;
  private readonly likelihoodPass?: number;
  /** How many of the passes a row needs for its answer. */
  private readonly answerPasses: number;
  private readonly maxRows: number;

  /** @param needsResults whether whole results will be asked for, and not only the columns */
  constructor(model: Model, table: TableColumns, question: TableQuestion, needsResults: boolean, context: RunContext) {
    const { observed } = table;
    const shared = problemOf(model, question);
    const twice = observed.find((v) => shared.findings.has(v));
    if (twice !== undefined) {
      throw new InputError(`${model.variables[twice].name} is both a column of ${table.name} and given as evidence`);
    }
    const { joint } = shared;
    const omitsObserved = !question.targets?.length;
    const asksAll = omitsObserved && joint.length === 0 && !question.logLikelihood;
    const everyTarget = asksAll
      ? [...new Set([...shared.targets, ...shared.findings.keys()])].sort((a, b) => a - b)
      : [];
    const targets = omitsObserved ? everyTarget : shared.targets;
    this.problem = { ...shared, targets, observed, omitsObserved };
    for (const v of targets) this.passes[this.passWithout(omitsObserved ? [] : [v])].targets.push(v);
    if (joint.length > 0) this.passes[this.passWithout(joint)].joint = joint;
    this.evidencePass = this.passWithout([...(omitsObserved ? [] : targets), ...joint]);
    this.answerPasses = this.passes.length;
    if (question.logLikelihood) this.likelihoodPass = this.passWithout([]);
    this.solvers = this.passes.map(({ hidden, ...asked }) => {
      const problem = { ...this.problem, ...asked, observed: observed.filter((v) => !hidden.includes(v)) };
      return caseSolverFor(problem, question, needsResults, context);
    });
    const entries = posteriorSizes(this.problem).reduce((sum, size) => sum + size, 1);
    this.maxRows = Math.min(MAX_ANSWER_ROWS, Math.ceil(MAX_ANSWER_ENTRIES / entries));
  }

  /** Answers some rows, in order. Those that take long come a few at a time. */
  async *answer(findings: CaseFindings): AsyncGenerator<TableAnswers> {
    for (let start = 0; start < findings.rows; ) {
      const ahead = sliceFindings(findings, start, findings.rows);
      const wanted = this.solvers.map((solver, p) => solver.rowsAtOnce(this.findingsOf(p, ahead)));
      const some = sliceFindings(ahead, 0, Math.min(ahead.rows, this.maxRows, ...wanted));
      const parts: SolvedCases[] = [];
      for (const [p, solver] of this.solvers.entries()) parts.push(await solver.answer(this.findingsOf(p, some)));
      yield { ...this.join(parts), start };
      start += some.rows;
    }
  }

  /** The index of the pass that has no column for these variables. It is added if it is new. */
  private passWithout(variables: readonly number[]): number {
    const hidden = this.problem.observed.filter((v) => variables.includes(v));
    const known = this.passes.findIndex((pass) => `${pass.hidden}` === `${hidden}`);
    return known >= 0 ? known : this.passes.push({ hidden, targets: [], joint: [] }) - 1;
  }

  private findingsOf(pass: number, { rows, columns }: CaseFindings): CaseFindings {
    return { rows, columns: columns.filter((_, j) => !this.passes[pass].hidden.includes(this.problem.observed[j])) };
  }

  private join(parts: readonly SolvedCases[]): Omit<TableAnswers, 'start'> {
    const { problem, passes, evidencePass, likelihoodPass } = this;
    const main = parts[evidencePass];
    const logLikelihood = likelihoodPass === undefined ? undefined : parts[likelihoodPass].logEvidence.slice();
    for (const [row, error] of parts[likelihoodPass ?? -1]?.errors ?? []) {
      (logLikelihood as Float64Array)[row] = error instanceof ImpossibleEvidenceError ? -Infinity : Number.NaN;
    }
    if (parts.length === 1) return { ...main, logLikelihood };
    const posteriors = problem.targets.map((v) => {
      const p = passes.findIndex(({ targets }) => targets.includes(v));
      return parts[p].posteriors[passes[p].targets.indexOf(v)];
    });
    for (const [p, { joint, targets }] of passes.entries())
      if (joint.length > 0) posteriors.push(parts[p].posteriors[targets.length]);
    const answering = parts.slice(0, this.answerPasses);
    const largestError = answering
      .map((part) => part.largestError)
      .reduce((a, b) => a.map((error, row) => Math.max(error, b[row])));
    const unconverged = new Map<number, readonly string[]>();
    for (const [row, warnings] of parts.flatMap((part) => [...part.unconverged])) {
      unconverged.set(row, [...new Set([...(unconverged.get(row) ?? []), ...warnings])]);
    }
    return {
      rows: main.rows,
      posteriors,
      logEvidence: main.logEvidence,
      logLikelihood,
      largestError,
      unconverged,
      errors: new Map(answering.flatMap(({ errors }) => [...errors])),
      warnings: parts.flatMap(({ warnings = [] }) => [...warnings]),
      result(row) {
        const results = answering.map((part) => part.result(row));
        return joinResults(problem, results, results[evidencePass]);
      },
    };
  }
}
