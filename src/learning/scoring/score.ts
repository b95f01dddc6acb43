/** `score`: the log likelihood of a table under a model, and how well the model predicts some of its columns. */
import { type Cases, readCases } from '../../formats/tables/cases.ts';
import { InputError, NoAnswerError, quoteSome } from '../../model/errors.ts';
import { variableIndex } from '../../model/evidence.ts';
import { recordInOrder } from '../../model/key-order.ts';
import type { Model, Schema } from '../../model/types.ts';
import { type AnswerBatch, queryBatches, queryColumns } from '../../query/case-columns.ts';
import type { CasesOptions } from '../../query/cases.ts';
import { RUN_OPTIONS } from '../../query/options.ts';
import { query } from '../../query/query.ts';
import { staticModelOf } from '../../query/question.ts';
import { checkOptions, type OptionChecks, option } from '../../runtime/options.ts';
import type { JobDiagnostics, JobResult } from '../../runtime/result.ts';
import { type Data, tableSource } from '../data/dataset.ts';
import { PredictionTally, type TargetScore } from './predictions.ts';

export interface ScoreOptions<S extends Schema = Schema> extends Omit<CasesOptions<S>, 'evidence' | 'do' | 'joint'> {
  /** The variables to predict, each from the rest of its row. The default is none. */
  readonly targets?: readonly (keyof S & string)[];
  /** What messages call the data. */
  readonly name?: string;
}

const SCORE_OPTIONS: OptionChecks<ScoreOptions> = { targets: option.names, name: option.text, ...RUN_OPTIONS };

export interface ScoreResult extends JobResult {
  readonly rows: number;
  /** Of the observed cells, as a natural log. It is −∞ if any row is impossible. */
  readonly logLikelihood: number;
  /** The rows to which the model gives probability 0. */
  readonly impossibleRows: number;
  /** The log likelihood of the other rows. */
  readonly possibleLogLikelihood: number;
  readonly targets: Readonly<Record<string, TargetScore>>;
  readonly diagnostics: JobDiagnostics;
}

/** Counts rows of one kind, and keeps the line of the first. */
class RowCount {
  count = 0;
  private firstLine = 0;

  add(line: number): void {
    if (this.count++ === 0) this.firstLine = line;
  }

  /** A warning about the rows, if there are any. */
  warnings(what: string): string[] {
    if (this.count === 0) return [];
    return [`${this.count === 1 ? '1 row, on' : `${this.count} rows, the first on`} line ${this.firstLine}: ${what}`];
  }
}

function talliesOf(cases: Cases, targets: readonly string[]): PredictionTally[] {
  return [...new Set(targets.map((name) => variableIndex(cases, name)))].map((v) => {
    const variable = cases.variables[v];
    if (cases.observed.includes(v)) return new PredictionTally(variable);
    throw new InputError(
      `${cases.name}:${cases.headerLine}: no column for the target ${variable.name}, to compare its predictions with`,
    );
  });
}

function columnWarnings({ variables, observed, extraColumns }: Cases): string[] {
  const present = new Set(observed);
  const absent = variables.filter((_, v) => !present.has(v)).map(({ name }) => name);
  return [
    ...(extraColumns.length > 0 ? [`columns that are not used: ${quoteSome(extraColumns)}`] : []),
    ...(absent.length > 0 ? [`variables with no column are summed out: ${quoteSome(absent)}`] : []),
  ];
}

function predictionWarnings({ variable, unpredicted }: PredictionTally): string[] {
  if (unpredicted === 0) return [];
  return [`the scores of ${variable.name} leave out ${unpredicted} of its rows, whose other cells have probability 0`];
}

type RowOptions = Omit<ScoreOptions, 'name'>;

function noLikelihoodError(method: string): NoAnswerError {
  return new NoAnswerError(`${method} does not estimate a likelihood, which score needs; use --method importance`);
}

/** The log of the constant by which a field's factors are divided to give probabilities. A network needs none. */
async function normaliserOf(
  model: Model,
  options: RowOptions,
): Promise<{ log: number; converged: boolean; warnings: readonly string[] }> {
  if (model.kind !== 'field') return { log: 0, converged: true, warnings: [] };
  const result = await query(model, { ...options, targets: [model.variables[0].name], onProgress: undefined });
  if (result.logEvidence === null) throw noLikelihoodError(result.method);
  return { log: result.logEvidence, converged: result.diagnostics.converged, warnings: result.warnings };
}

/** A row has no answer at all if one target has none. In a batch with such rows each target is therefore asked alone. */
async function addPredictions(
  model: Model,
  batch: AnswerBatch,
  tallies: readonly PredictionTally[],
  options: RowOptions,
): Promise<void> {
  const isAskedAlone = batch.errors.size > 0 && tallies.length > 1;
  for (const tally of tallies) {
    const alone = { ...options, targets: [tally.variable.name], seed: batch.seed, onProgress: undefined };
    tally.add(isAskedAlone ? { ...batch, ...(await queryColumns(model, batch.findings, alone)) } : batch);
  }
}

async function scoreCases(model: Model, cases: Cases, options: RowOptions): Promise<ScoreResult> {
  const tallies = talliesOf(cases, options.targets ?? []);
  const targets = tallies.map(({ variable }) => variable.name);
  const [impossible, unconverged] = [new RowCount(), new RowCount()];
  let [rows, possibleLogLikelihood] = [0, 0];
  const normaliser = await normaliserOf(model, options);
  const runWarnings = new Set(normaliser.warnings);
  let last: AnswerBatch | undefined;
  for await (last of queryBatches(model, cases, { ...options, targets, logLikelihood: true })) {
    const [logLikelihood, lines] = [last.logLikelihood as Float64Array, last.lines];
    // An impossible row is part of the score. Any other row without an answer leaves no score.
    for (const [row, error] of last.errors) if (logLikelihood[row] !== -Infinity) throw error;
    if (logLikelihood.includes(Number.NaN)) throw noLikelihoodError(last.method);
    for (const row of last.unconverged.keys()) unconverged.add(lines[row]);
    for (let row = 0; row < last.rows; row++) {
      if (logLikelihood[row] === -Infinity) impossible.add(lines[row]);
      else possibleLogLikelihood += logLikelihood[row] - normaliser.log;
    }
    await addPredictions(model, last, tallies, options);
    for (const warning of last.warnings) runWarnings.add(warning);
    rows += last.rows;
  }
  if (last === undefined || rows === 0) throw new InputError(`${cases.name} has no rows below its header`);
  const { method, seed, backend, adapter, seconds } = last;
  return {
    rows,
    logLikelihood: impossible.count > 0 ? -Infinity : possibleLogLikelihood,
    impossibleRows: impossible.count,
    possibleLogLikelihood,
    targets: recordInOrder(tallies.map((tally) => [tally.variable.name, tally.finish()])),
    diagnostics: { converged: normaliser.converged && unconverged.count === 0 },
    ...{ method, seed, backend, adapter, seconds },
    warnings: [
      ...columnWarnings(cases),
      ...cases.warnings,
      ...runWarnings,
      ...impossible.warnings('probability 0 under the model, so the log likelihood is -Infinity'),
      ...tallies.flatMap(predictionWarnings),
      ...unconverged.warnings('the estimate missed its tolerance or failed its diagnostics'),
    ],
  };
}

export async function scoreModel(model: Model, data: Data, options: ScoreOptions): Promise<ScoreResult> {
  checkOptions('score', options, SCORE_OPTIONS);
  if (options.method === 'gibbs') throw new InputError(noLikelihoodError('gibbs').message);
  const { name = 'the data', ...runOptions } = options;
  const cases = await readCases(staticModelOf(model), tableSource(data), { name });
  try {
    return await scoreCases(model, cases, runOptions);
  } finally {
    await cases.close();
  }
}
