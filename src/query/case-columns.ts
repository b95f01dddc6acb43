/** `queryColumns` and `queryBatches`: the posteriors of many rows as typed arrays, with no object for each row. */
import { type CaseAnswers, type CaseColumn, type CaseProblem, emptyAnswers, sliceFindings } from '../cases/columns.ts';
import type { CaseBatch, Cases } from '../formats/tables/cases.ts';
import { InputError } from '../model/errors.ts';
import { variableIndex } from '../model/evidence.ts';
import { recordInOrder } from '../model/key-order.ts';
import { isRecord } from '../model/spec/shape.ts';
import type { Model, Schema, Variable } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import type { JobResult } from '../runtime/result.ts';
import { type TableAnswers, TableSolver } from './case-passes.ts';
import { answerRows, CASES_OPTIONS, type CasesOptions, type CasesProgress } from './cases.ts';
import { staticModelOf } from './question.ts';

export interface ColumnOptions<S extends Schema = Schema> extends CasesOptions<S> {
  /** Also give the log probability of all of each row's cells. Only the targets that are named are then answered. */
  readonly logLikelihood?: boolean;
}

const COLUMN_OPTIONS: OptionChecks<ColumnOptions> = { ...CASES_OPTIONS, logLikelihood: option.boolean };

/** Each array has an entry for each row, which is NaN if the row has no answer. `method` is that of one row. */
export interface ColumnAnswers
  extends JobResult,
    Pick<CaseAnswers, 'rows' | 'largestError' | 'unconverged' | 'errors'> {
  readonly marginals: Readonly<Record<string, Readonly<Record<string, Float64Array>>>>;
  readonly moments: Readonly<Record<string, { readonly mean: Float64Array; readonly variance: Float64Array }>>;
  /** For each configuration of the `joint` variables, with the last one varying fastest. */
  readonly joint?: readonly Float64Array[];
  /** Of the row's cells, without those of the named targets. */
  readonly logEvidence: Float64Array;
  /** If it was asked for. It is −∞ for a row that is impossible. */
  readonly logLikelihood?: Float64Array;
}

export interface AnswerBatch extends ColumnAnswers, Pick<CaseBatch, 'lines' | 'extras' | 'cells'> {
  /** For each variable that has a column, its states' indexes or its values, with NaN for a missing cell. */
  readonly findings: Readonly<Record<string, CaseColumn>>;
}

/** How some rows were answered. */
function jobOf(answers: TableAnswers, requested: string, context: RunContext): JobResult {
  let row = 0;
  while (answers.errors.has(row)) row++;
  const job = context.result(requested, [...(answers.warnings ?? [])]);
  if (row === answers.rows) return job;
  const { method, backend, adapter } = answers.result(row);
  return { ...job, method, backend, adapter };
}

function namedColumns(
  { model, targets, joint }: CaseProblem,
  answers: CaseAnswers & Pick<TableAnswers, 'logLikelihood'>,
  job: JobResult,
): ColumnAnswers {
  const { rows, posteriors, logEvidence, logLikelihood, largestError, unconverged, errors } = answers;
  const entriesOf = (t: number, length: number): Float64Array[] =>
    Array.from({ length }, (_, k) => posteriors[t].subarray(k * rows, (k + 1) * rows));
  for (const [row, error] of errors) {
    for (const posterior of posteriors)
      for (let at = row; at < posterior.length; at += rows) posterior[at] = Number.NaN;
    logEvidence[row] = largestError[row] = Number.NaN;
    if (logLikelihood && error instanceof InputError) logLikelihood[row] = Number.NaN;
    unconverged.delete(row);
  }
  const marginals: [string, Record<string, Float64Array>][] = [];
  const moments: [string, ColumnAnswers['moments'][string]][] = [];
  targets.forEach((v, t) => {
    const { name, states } = model.variables[v];
    const entries = entriesOf(t, states.length || 2);
    if (states.length > 0) marginals.push([name, recordInOrder(states.map((state, k) => [state, entries[k]]))]);
    else moments.push([name, { mean: entries[0], variance: entries[1] }]);
  });
  return {
    ...job,
    rows,
    marginals: recordInOrder(marginals),
    moments: recordInOrder(moments),
    ...(joint.length > 0 && { joint: entriesOf(targets.length, posteriors[targets.length].length / rows) }),
    logEvidence,
    ...(logLikelihood && { logLikelihood }),
    largestError,
    unconverged,
    errors: new Map([...errors].sort(([a], [b]) => a - b)),
  };
}

/** The same as `queryCases`, with the answers to each batch of rows as columns. */
export async function* queryBatches<S extends Schema>(
  model: Model<S>,
  cases: Cases,
  options: ColumnOptions<NoInfer<S>> = {},
): AsyncGenerator<AnswerBatch> {
  let context: RunContext<CasesProgress> | undefined;
  try {
    checkOptions('queryBatches', options, COLUMN_OPTIONS);
    context = new RunContext(options);
    const solver = new TableSolver(model, cases, options as ColumnOptions, false, context);
    for await (const { batch, findings, answers } of answerRows(solver, cases, context)) {
      const [start, end] = [answers.start, answers.start + answers.rows];
      const { columns } = sliceFindings(findings, start, end);
      yield {
        ...namedColumns(solver.problem, answers, jobOf(answers, options.method ?? 'auto', context)),
        lines: batch.lines.slice(start, end),
        extras: batch.extras.slice(start, end),
        cells: batch.cells.slice(start, end),
        findings: recordInOrder(cases.observed.map((v, j) => [model.variables[v].name, columns[j]])),
      };
    }
  } finally {
    context?.close();
    await cases.close();
  }
}

/** The index of the first cell that is neither missing nor a value of the variable, or -1. */
function firstWrongCell(column: CaseColumn, states: number): number {
  if (states === 0) return Math.max(column.indexOf(Infinity), column.indexOf(-Infinity));
  for (let row = 0; row < column.length; row++) {
    const cell = column[row];
    if (cell >= states || (cell > 0 && (cell | 0) !== cell)) return row;
  }
  return -1;
}

function checkedColumn({ name, states }: Variable, given: unknown): CaseColumn {
  const isTyped =
    ArrayBuffer.isView(given) && !(given instanceof DataView) && typeof (given as CaseColumn)[0] !== 'bigint';
  if (!isTyped && !(Array.isArray(given) && given.every((cell) => typeof cell === 'number'))) {
    const cells = states.length > 0 ? 'the indexes of its states' : 'its values';
    throw new InputError(`the column ${name} must be an array of numbers: ${cells}, with NaN for a missing cell`);
  }
  const column = isTyped ? (given as CaseColumn) : Float64Array.from(given as number[]);
  const row = firstWrongCell(column, states.length);
  if (row < 0) return column;
  const expected = states.length > 0 ? `the index of a state, from 0 to ${states.length - 1}` : 'a finite number';
  throw new InputError(`${name}[${row}] is ${column[row]}; it must be ${expected}, or NaN if it is missing`);
}

/** Copies the answers to some rows into those of all. */
function copyAnswers(some: TableAnswers, all: CaseAnswers & Pick<TableAnswers, 'logLikelihood'>): void {
  const { start, rows } = some;
  some.posteriors.forEach((posterior, t) => {
    for (let k = 0; k * rows < posterior.length; k++) {
      all.posteriors[t].set(posterior.subarray(k * rows, (k + 1) * rows), k * all.rows + start);
    }
  });
  all.logEvidence.set(some.logEvidence, start);
  all.largestError.set(some.largestError, start);
  all.logLikelihood?.set(some.logLikelihood ?? [], start);
  for (const [row, warnings] of some.unconverged) all.unconverged.set(start + row, warnings);
  for (const [row, error] of some.errors) all.errors.set(start + row, error);
}

/**
 * Answers rows that are in memory. A named target is predicted from the rest of its row.
 * @param columns for each variable, its values or the indexes of its states. NaN or a negative index is a missing cell.
 */
export async function queryColumns<S extends Schema>(
  model: Model<S>,
  columns: { readonly [Name in keyof NoInfer<S>]?: CaseColumn | readonly number[] },
  options: ColumnOptions<NoInfer<S>> = {},
): Promise<ColumnAnswers> {
  checkOptions('queryColumns', options, COLUMN_OPTIONS);
  const { variables } = staticModelOf(model);
  if (!isRecord(columns) || Object.keys(columns).length === 0) {
    throw new InputError('the columns must be an object with an array for each observed variable');
  }
  const names = Object.keys(columns);
  const observed = names.map((name) => variableIndex(model, name));
  const twice = observed.find((v, j) => observed.indexOf(v) < j);
  if (twice !== undefined) throw new InputError(`${variables[twice].name} has two columns`);
  const arrays = Object.values(columns).map((column, j) => checkedColumn(variables[observed[j]], column));
  const rows = arrays[0].length;
  const other = arrays.findIndex(({ length }) => length !== rows);
  if (other >= 0) throw new InputError(`${names[0]} has ${rows} rows, but ${names[other]} has ${arrays[other].length}`);
  const context = new RunContext<CasesProgress>(options);
  return context.closeAfter(async () => {
    const { method = 'auto' } = options;
    const solver = new TableSolver(model, { name: 'the table', observed }, options as ColumnOptions, false, context);
    const logLikelihood = options.logLikelihood ? new Float64Array(rows) : undefined;
    const all = { ...emptyAnswers(solver.problem, rows), logLikelihood };
    const warnings = new Set<string>();
    let job: JobResult | undefined;
    for await (const some of solver.answer({ rows, columns: arrays })) {
      copyAnswers(some, all);
      job = jobOf(some, method, context);
      for (const warning of job.warnings) warnings.add(warning);
      const done = some.start + some.rows;
      context.report({ fraction: done / rows, rows: done });
    }
    return namedColumns(solver.problem, all, { ...(job ?? context.result(method)), warnings: [...warnings] });
  });
}
