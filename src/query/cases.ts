import { type CaseBatch, type Cases, caseFindings } from '../formats/tables/cases.ts';
import { InputError, NoAnswerError } from '../model/errors.ts';
import { type Findings, observedValue, type Problem } from '../model/problem.ts';
import type { Model, Schema } from '../model/types.ts';
import { Station } from '../runtime/context.ts';
import { CaseWeighting } from '../samplers/weighting/cases.ts';
import { noWeight } from './assessment.ts';
import { problemOf, type Question, type RunOptions, settingsOf } from './options.ts';
import { answer, lastEstimate } from './query.ts';
import type { QueryResult } from './result.ts';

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

/** How many cases are in hand at a time: enough to fill a GPU, or few enough that their objects die young. */
const CASES_TOGETHER = { cpu: 24, gpu: 512 };
/** Answers that come slowly are handed over after this long. */
const HOLD_MS = 200;

function isPoint(findings: Findings, v: number): boolean {
  return observedValue(findings, v) !== undefined;
}

function rowOf(shared: Problem, defaultTargets: boolean, cases: Cases, batch: CaseBatch, row: number) {
  const findings = new Map([...shared.findings, ...caseFindings(cases, batch, row)]);
  const observed = new Float64Array(shared.model.variables.length).fill(Number.NaN);
  for (const v of findings.keys()) observed[v] = observedValue(findings, v) ?? Number.NaN;
  const targets = defaultTargets ? shared.targets.filter((v) => !isPoint(findings, v)) : shared.targets;
  const message = batch.errors.get(row);
  const error = message === undefined ? undefined : new InputError(message);
  return {
    problem: { ...shared, findings, targets },
    known: { line: batch.lines[row], extras: batch.extras[row], observed, error },
  };
}

/**
 * Answers each row of a table from `readCases`, in order and in constant memory. The options, their evidence included,
 * hold for every row. A row that fails is reported, and the others go on.
 */
export async function* queryCases<S extends Schema>(
  model: Model<S>,
  cases: Cases,
  options: Question<NoInfer<S>> & Omit<RunOptions, 'shard'> = {},
): AsyncGenerator<CaseResult<S>[]> {
  const station = new Station(options);
  try {
    const shared = problemOf(model, options as Question);
    const settings = settingsOf(options);
    const { seed } = settings;
    const twice = cases.observed.find((v) => shared.findings.has(v));
    if (twice !== undefined)
      throw new InputError(`${model.variables[twice].name} is both a column of ${cases.name} and given as evidence`);
    const given = [...shared.findings.keys()];
    const { method = 'auto' } = options;
    const columns = [...cases.observed, ...given];
    const rejects = method === 'rejection' && columns.every((v) => model.variables[v].states.length > 0);
    const together = (rejects || method === 'likelihood-weighting') && given.every((v) => isPoint(shared.findings, v));
    const weighting =
      together && new CaseWeighting({ ...shared, findings: new Map() }, columns, settings, station, rejects);
    const failure = (line: number, { message }: Error): Error => new NoAnswerError(`${cases.name}:${line}: ${message}`);

    let numbered = 0;
    for await (const batch of cases.batches) {
      for (let first = 0, count = 0; first < batch.lines.length; first += count) {
        count = CASES_TOGETHER[station.kind];
        const rows = batch.lines
          .slice(first, first + count)
          .map((_, i) => rowOf(shared, !options.targets?.length, cases, batch, first + i));
        let since = performance.now();
        const good = rows.filter(({ known }) => !known.error).map(({ problem }) => ({ problem, number: numbered++ }));
        const outcomes = weighting
          ? (await weighting.solve(good, batch.lines.length > 100, options.signal)).reverse()
          : undefined;
        const seconds = (performance.now() - since) / 1000 / good.length;
        const ran = { method, seed, backend: station.kind, adapter: station.adapter, seconds };
        let results: CaseResult[] = [];
        for (const { problem, known } of rows) {
          options.signal?.throwIfAborted();
          try {
            const outcome = known.error ? undefined : outcomes?.pop();
            if (known.error) results.push(known);
            else if (!outcomes)
              results.push({ ...known, result: await lastEstimate(answer(problem, { ...options, seed }, false)) });
            else if (outcome)
              results.push({
                ...known,
                result: { ...ran, ...outcome, warnings: [...outcome.warnings, ...station.warnings] },
              });
            else throw noWeight();
          } catch (error) {
            if (!(error instanceof NoAnswerError)) throw error;
            results.push({ ...known, error: failure(known.line, error) });
          }
          if (outcomes || performance.now() - since < HOLD_MS) continue;
          yield results as CaseResult<S>[];
          [results, since] = [[], performance.now()];
        }
        if (results.length > 0) yield results as CaseResult<S>[];
      }
    }
  } finally {
    station.close();
    await cases.close();
  }
}
