/** Answers the rows of a table by likelihood weighting or rejection, many in one dispatch. */
import { type CaseProblem, emptyAnswers, rowProblem } from '../cases/columns.ts';
import { observedValue } from '../model/problem.ts';
import { isContinuous } from '../model/types.ts';
import type { RunContext } from '../runtime/context.ts';
import { noWeightError } from './assessment.ts';
import { CaseSampler } from './case-sampler.ts';
import { type CaseSolver, storeResult } from './case-solver.ts';
import { type RunOptions, settingsOf } from './options.ts';
import { type QueryResult, queryResult } from './result.ts';

/** How many cases are in hand at a time: enough to fill a GPU, or so few that their objects are cheap to collect. */
const CASES_AT_ONCE = { cpu: 24, gpu: 512 };
/** More rows in hand than this are taken as the start of a long table. */
const LONG_BATCH_ROWS = 100;

/** Undefined unless the method and the evidence allow it. */
export function caseSamplerFor(problem: CaseProblem, options: RunOptions, context: RunContext): CaseSolver | undefined {
  const { method } = options;
  const { model, findings, observed } = problem;
  if (method !== 'rejection' && method !== 'likelihood-weighting') return undefined;
  // A rare state gets a run of its own.
  if (options.relativeTolerance) return undefined;
  const columns = [...observed, ...findings.keys()];
  // A column holds a state or a value, so it cannot stand for an interval or a likelihood.
  if ([...findings.keys()].some((v) => observedValue(findings, v) === undefined)) return undefined;
  if (method === 'rejection' && columns.some((v) => isContinuous(model.variables[v]))) return undefined;
  const sampler = new CaseSampler({ ...problem, findings: new Map() }, columns, method, settingsOf(options), context);
  let manyFollow = false;
  return {
    rowsAtOnce({ rows }) {
      manyFollow ||= rows > LONG_BATCH_ROWS;
      return CASES_AT_ONCE[sampler.isOnGpu ? 'gpu' : 'cpu'];
    },
    async answer(cases) {
      const startedAt = context.elapsed;
      const problems = Array.from({ length: cases.rows }, (_, row) => rowProblem(problem, cases, row));
      const sampled = await sampler.answer(problems, manyFollow);
      const seconds = (context.elapsed - startedAt) / cases.rows;
      const answers = emptyAnswers(problem, cases.rows);
      const results = sampled.map((answer) => answer && { ...queryResult(context, method, answer), seconds });
      for (const [row, result] of results.entries()) {
        if (result) storeResult(problem, answers, cases, row, result);
        else answers.errors.set(row, noWeightError());
      }
      return { ...answers, result: (row) => results[row] as QueryResult };
    },
  };
}
