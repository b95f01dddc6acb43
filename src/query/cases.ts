/** `queryCases`: the posterior of each row of a table. */
import { type CaseBatch, type Cases, caseFindings } from '../formats/tables/cases.ts';
import { InputError, NoAnswerError } from '../model/errors.ts';
import { observedValue, type Problem } from '../model/problem.ts';
import { isContinuous, type Model, type Schema } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { checkOptions, type JobProgress, type MonitorOptions, type OptionChecks } from '../runtime/options.ts';
import { noWeightError } from './assessment.ts';
import { CaseSampler } from './case-sampler.ts';
import { RUN_OPTIONS, type RunOptions, settingsOf } from './options.ts';
import { queryProblem } from './query.ts';
import { problemOf, QUESTION_OPTIONS, type Question } from './question.ts';
import { type QueryResult, queryResult } from './result.ts';

/** `fraction` stays 0, since a table is read as a stream of unknown length. */
export interface CasesProgress extends JobProgress {
  /** How many have been answered. */
  readonly rows: number;
}

export interface CasesOptions<S extends Schema = Schema>
  extends Question<S>,
    Omit<RunOptions, 'shard'>,
    MonitorOptions<CasesProgress> {}

const CASES_OPTIONS: OptionChecks<CasesOptions> = { ...QUESTION_OPTIONS, ...RUN_OPTIONS };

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

/** A row that has been read and not yet answered. A bad one has its error already. */
interface UnansweredCase {
  readonly row: CaseResult;
  readonly problem: Problem;
}

/** How many cases are in hand at a time: enough to fill a GPU, or so few that their objects are cheap to collect. */
const CASES_AT_ONCE = { cpu: 24, gpu: 512 };
/** Answers that come slowly are handed over after this long, without waiting for the others in hand. */
const MAX_HOLD_SECONDS = 0.2;
/** A batch of more rows than this is taken as the start of a long table. */
const LONG_BATCH_ROWS = 100;

/** @param shared the problem that the options alone give */
function readCase(shared: Problem, options: Question, cases: Cases, batch: CaseBatch, index: number): UnansweredCase {
  const findings = new Map([...shared.findings, ...caseFindings(cases, batch, index)]);
  const observed = new Float64Array(shared.model.variables.length).fill(Number.NaN);
  for (const v of findings.keys()) observed[v] = observedValue(findings, v) ?? Number.NaN;
  const targets = options.targets?.length ? shared.targets : shared.targets.filter((v) => Number.isNaN(observed[v]));
  const message = batch.errors.get(index);
  const error = message === undefined ? undefined : new InputError(message);
  return {
    row: { line: batch.lines[index], extras: batch.extras[index], observed, error },
    problem: { ...shared, findings, targets },
  };
}

function withFailure(row: CaseResult, tableName: string, { message }: NoAnswerError): CaseResult {
  return { ...row, error: new NoAnswerError(`${tableName}:${row.line}: ${message}`) };
}

/** The sampler that takes many cases in one dispatch, if the method and the evidence allow it. */
function caseSamplerFor(
  shared: Problem,
  cases: Cases,
  options: RunOptions,
  context: RunContext,
): CaseSampler | undefined {
  const { method } = options;
  const { model, findings } = shared;
  if (method !== 'rejection' && method !== 'likelihood-weighting') return undefined;
  // A rare state gets a run of its own.
  if (options.relativeTolerance) return undefined;
  const columns = [...cases.observed, ...findings.keys()];
  // A column holds a state or a value, so it cannot stand for an interval or a likelihood.
  if ([...findings.keys()].some((v) => observedValue(findings, v) === undefined)) return undefined;
  if (method === 'rejection' && columns.some((v) => isContinuous(model.variables[v]))) return undefined;
  return new CaseSampler({ ...shared, findings: new Map() }, columns, method, settingsOf(options), context);
}

async function answerTogether(
  group: readonly UnansweredCase[],
  tableName: string,
  sampler: CaseSampler,
  manyFollow: boolean,
  context: RunContext,
): Promise<CaseResult[]> {
  const problems = group.filter(({ row }) => !row.error).map(({ problem }) => problem);
  const startedAt = context.elapsed;
  const answers = await sampler.answer(problems, manyFollow);
  const seconds = (context.elapsed - startedAt) / problems.length;
  let next = 0;
  return group.map(({ row }) => {
    if (row.error) return row;
    const answer = answers[next++];
    if (!answer) return withFailure(row, tableName, noWeightError());
    return { ...row, result: { ...queryResult(context, sampler.method, answer), seconds } };
  });
}

async function answerAlone(
  { row, problem }: UnansweredCase,
  tableName: string,
  options: RunOptions,
): Promise<CaseResult> {
  try {
    return row.error ? row : { ...row, result: await queryProblem(problem, options) };
  } catch (error) {
    if (!(error instanceof NoAnswerError)) throw error;
    return withFailure(row, tableName, error);
  }
}

/** Each case is a query of its own, with its own time limit. */
async function* answerOneByOne(
  group: readonly UnansweredCase[],
  tableName: string,
  options: CasesOptions,
  context: RunContext,
): AsyncGenerator<CaseResult[]> {
  const rowOptions = { ...options, seed: context.seed, onProgress: undefined };
  for (let next = 0; next < group.length; ) {
    const results: CaseResult[] = [];
    const handOverAt = context.elapsed + MAX_HOLD_SECONDS;
    do {
      context.throwIfAborted();
      results.push(await answerAlone(group[next++], tableName, rowOptions));
    } while (next < group.length && context.elapsed < handOverAt);
    yield results;
  }
}

async function* answerCases(
  shared: Problem,
  cases: Cases,
  options: CasesOptions,
  context: RunContext,
): AsyncGenerator<CaseResult[]> {
  const twice = cases.observed.find((v) => shared.findings.has(v));
  const name = twice === undefined ? undefined : shared.model.variables[twice].name;
  if (name !== undefined) throw new InputError(`${name} is both a column of ${cases.name} and given as evidence`);
  const sampler = caseSamplerFor(shared, cases, options, context);
  for await (const batch of cases.batches) {
    const rows = batch.lines.length;
    for (let first = 0; first < rows; ) {
      const length = Math.min(rows - first, CASES_AT_ONCE[sampler?.isOnGpu ? 'gpu' : 'cpu']);
      const group = Array.from({ length }, (_, i) => readCase(shared, options, cases, batch, first + i));
      if (sampler) yield await answerTogether(group, cases.name, sampler, rows > LONG_BATCH_ROWS, context);
      else yield* answerOneByOne(group, cases.name, options, context);
      first += length;
    }
  }
}

/**
 * Answers each row of a table from `readCases`, in order and in constant memory. The options, their evidence included,
 * hold for every row. A row that fails is reported, and the others go on.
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
    let rows = 0;
    const shared = problemOf(model, options as Question);
    for await (const results of answerCases(shared, cases, options as CasesOptions, context)) {
      rows += results.length;
      context.report({ fraction: 0, rows });
      yield results as CaseResult<S>[];
    }
  } finally {
    context?.close();
    await cases.close();
  }
}
