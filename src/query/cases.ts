/** `queryCases`: the posterior of each row of a table, as a result of its own. */
import type { CaseColumn, CaseFindings } from '../cases/columns.ts';
import type { CaseBatch, Cases } from '../formats/tables/cases.ts';
import { InputError, NoAnswerError } from '../model/errors.ts';
import { observedValue } from '../model/problem.ts';
import type { Model, Schema } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, type JobProgress, type MonitorOptions, type OptionChecks } from '../runtime/options.ts';
import { type TableAnswers, TableSolver } from './case-passes.ts';
import { RUN_OPTIONS, type RunOptions } from './options.ts';
import { QUESTION_OPTIONS, type Question } from './question.ts';
import type { QueryResult } from './result.ts';

/** For a table that is read as a stream, whose length is unknown, `fraction` stays 0. */
export interface CasesProgress extends JobProgress {
  /** How many have been answered. */
  readonly rows: number;
}

export interface CasesOptions<S extends Schema = Schema>
  extends Question<S>,
    Omit<RunOptions, 'shard'>,
    MonitorOptions<CasesProgress> {}

export const CASES_OPTIONS: OptionChecks<CasesOptions> = { ...QUESTION_OPTIONS, ...RUN_OPTIONS };

/** The answer to one row of a table, or why it has none. */
export interface CaseResult<S extends Schema = Schema> {
  readonly line: number;
  /** The row's cells in the table's `extraColumns`. */
  readonly extras: readonly string[];
  /** For each of the model's variables, its observed state's index or its value; NaN if it is unobserved. */
  readonly observed: Float64Array;
  readonly result?: QueryResult<S>;
  /** An `InputError` for a bad row, a `NoAnswerError` for evidence that is impossible. */
  readonly error?: Error;
}

/** So few results are made at a time that they are cheap to collect. */
const RESULTS_AT_ONCE = 64;

function findingsOf({ lines, values }: CaseBatch, width: number): CaseFindings {
  const rows = lines.length;
  const all = new Float64Array(values.length);
  for (let row = 0; row < rows; row++) for (let j = 0; j < width; j++) all[j * rows + row] = values[row * width + j];
  return { rows, columns: Array.from({ length: width }, (_, j): CaseColumn => all.subarray(j * rows, (j + 1) * rows)) };
}

/** The answers to some rows of a batch, from its row `answers.start` on. Their errors name the file and the line. */
export interface AnsweredRows {
  readonly batch: CaseBatch;
  readonly findings: CaseFindings;
  readonly answers: TableAnswers;
}

export async function* answerRows(
  solver: TableSolver,
  cases: Cases,
  context: RunContext<CasesProgress>,
): AsyncGenerator<AnsweredRows> {
  let rows = 0;
  for await (const batch of cases.batches) {
    const findings = findingsOf(batch, cases.observed.length);
    for await (const answers of solver.answer(findings)) {
      const { start, errors } = answers;
      for (const [row, { message }] of errors) {
        errors.set(row, new NoAnswerError(`${cases.name}:${batch.lines[start + row]}: ${message}`));
      }
      for (const [row, message] of batch.errors) {
        if (row >= start && row < start + answers.rows) errors.set(row - start, new InputError(message));
      }
      rows += answers.rows;
      context.report({ fraction: 0, rows });
      yield { batch, findings, answers };
    }
  }
}

/**
 * Answers each row of a table from `readCases`, in order and in constant memory. The options, their evidence included,
 * hold for every row. A named target is predicted from the rest of its row. A row that fails is reported, and the others go on.
 */
export async function* queryCases<S extends Schema>(
  model: Model<S>,
  cases: Cases,
  options: CasesOptions<NoInfer<S>> = {},
): AsyncGenerator<CaseResult<S>[]> {
  let context: RunContext<CasesProgress> | undefined;
  try {
    checkOptions('queryCases', options, CASES_OPTIONS);
    context = new RunContext(options);
    const solver = new TableSolver(model, cases, options as CasesOptions, true, context);
    const given = Float64Array.from(model.variables, (_, v) => observedValue(solver.problem.findings, v) ?? Number.NaN);
    for await (const { batch, findings, answers } of answerRows(solver, cases, context)) {
      const resultOf = (row: number): CaseResult => {
        const place = answers.start + row;
        const observed = given.slice();
        for (const [j, v] of cases.observed.entries()) observed[v] = findings.columns[j][place];
        const [line, extras, error] = [batch.lines[place], batch.extras[place], answers.errors.get(row)];
        return error ? { line, extras, observed, error } : { line, extras, observed, result: answers.result(row) };
      };
      for (let first = 0; first < answers.rows; first += RESULTS_AT_ONCE) {
        const length = Math.min(RESULTS_AT_ONCE, answers.rows - first);
        yield Array.from({ length }, (_, i) => resultOf(first + i) as CaseResult<S>);
        await context.pause();
      }
    }
  } finally {
    context?.close();
    await cases.close();
  }
}
