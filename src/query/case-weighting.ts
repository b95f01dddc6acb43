/**
 * Answers the rows of a table by likelihood weighting or rejection, many in one dispatch. Each row draws in rounds, until
 * it converges or meets a limit. Like any sampled answer, it needs a bound or a witness.
 */
import {
  type CaseAnswers,
  type CaseFindings,
  type CaseProblem,
  emptyAnswers,
  sliceFindings,
} from '../cases/columns.ts';
import { exactCost } from '../exact/solve.ts';
import { observedValue } from '../model/problem.ts';
import { isContinuous } from '../model/types.ts';
import { RunContext } from '../runtime/context.ts';
import { STREAMS } from '../runtime/seed.ts';
import { EXACT_UNIT_COST } from '../samplers/importance/proposals.ts';
import type { SamplerSettings, SamplingSetup } from '../samplers/sampler.ts';
import type { Estimate } from '../statistics/estimates.ts';
import type { Witness } from '../statistics/support.ts';
import { type Assessment, evidenceOf, noWeightError } from './assessment.ts';
import { CaseSampler } from './case-sampler.ts';
import { type CaseSolver, rowEntries, type SolvedCases } from './case-solver.ts';
import { setUpSampling } from './choose.ts';
import { type RunOptions, settingsOf } from './options.ts';
import { type QueryResult, queryResult } from './result.ts';
import { RowPlan, type SampledRow } from './weighted-rows.ts';
import { WitnessSearch } from './witnesses.ts';

const FIRST_ROUND_SAMPLES = 2 ** 14;
/** The rows in hand have about this much work in their first round, within the limits below. */
const WORK_AT_ONCE = { cpu: 2e8, gpu: 2e10 };
const MIN_ROWS_AT_ONCE = 24;
const MAX_ROWS_AT_ONCE = 1024;
/** More rows in hand than this are taken as the start of a long table, which makes a GPU worth starting. */
const LONG_BATCH_ROWS = 100;
/** If a row costs an exact method no more than this, that is the witness of all rows. */
const MAX_EXACT_WITNESS_COST = 4e8;

type WeightingMethod = 'rejection' | 'likelihood-weighting';

/** One row of exact answers. */
function exactWitnessOf({ model, targets }: CaseProblem, answers: CaseAnswers, row: number): Witness {
  const estimates = rowEntries(answers, row).map((values, t): Estimate => {
    const isMean = t < targets.length && isContinuous(model.variables[targets[t]]);
    return { values, errors: isMean ? [0] : values.map(() => 0) };
  });
  const logEvidence = answers.logEvidence[row];
  return { name: 'an exact method', estimates, logEvidence: Number.isNaN(logEvidence) ? undefined : logEvidence };
}

function storeRow(answers: CaseAnswers, row: number, { estimates, snapshot, diagnostics, warnings }: Assessment): void {
  for (let t = 0; t < estimates.length; t++) {
    const { values } = estimates[t];
    for (let k = 0; k < values.length; k++) answers.posteriors[t][k * answers.rows + row] = values[k];
  }
  answers.logEvidence[row] = evidenceOf(snapshot).logEvidence ?? Number.NaN;
  answers.largestError[row] = diagnostics.largestError;
  if (!diagnostics.converged) answers.unconverged.set(row, warnings);
}

class WeightingSolver implements CaseSolver {
  private readonly settings: SamplerSettings;
  private readonly shared: RowPlan;
  private readonly sampler: CaseSampler;
  private readonly firstRound: number;
  private manyFollow = false;
  /** It has a context of its own, so that the sampler keeps its backend. Null once it is known to cost too much. */
  private exact?: { readonly solver: CaseSolver; readonly context: RunContext } | null;
  /** Of the rows in hand that have needed one. */
  private readonly exactWitnesses = new Map<SampledRow, Witness[]>();
  private readonly searches = new Map<SampledRow, WitnessSearch>();

  constructor(
    private readonly problem: CaseProblem,
    private readonly method: WeightingMethod,
    private readonly options: RunOptions,
    private readonly context: RunContext,
    private readonly exactSolverOn: (context: RunContext) => CaseSolver,
  ) {
    this.settings = settingsOf(options);
    this.shared = new RowPlan(problem, method === 'rejection');
    const { plan, layout } = this.shared;
    this.sampler = new CaseSampler({ plan, layout, seed: context.seed, stream: STREAMS.samples });
    const { tolerance, samples } = this.settings;
    this.firstRound = tolerance > 0 || samples === Infinity ? Math.min(FIRST_ROUND_SAMPLES, samples) : samples;
  }

  rowsAtOnce({ rows }: CaseFindings): number {
    this.manyFollow ||= rows > LONG_BATCH_ROWS;
    const byWork = WORK_AT_ONCE[this.sampler.isOnGpu ? 'gpu' : 'cpu'] / (this.firstRound * this.sampler.cost);
    return Math.max(MIN_ROWS_AT_ONCE, Math.min(MAX_ROWS_AT_ONCE, Math.floor(byWork)));
  }

  async answer(findings: CaseFindings): Promise<SolvedCases> {
    const { context, method } = this;
    const startedAt = context.elapsed;
    const rows = this.shared.rowsOf(findings);
    await this.sampleRows(rows, findings);
    const seconds = (context.elapsed - startedAt) / findings.rows;
    const answers = emptyAnswers(this.problem, findings.rows);
    for (const { row, assessment } of rows) {
      if (assessment) storeRow(answers, row, assessment);
      else answers.errors.set(row, noWeightError());
    }
    const result = (row: number): QueryResult =>
      Object.assign(queryResult(context, method, rows[row].answer()), { seconds });
    return { ...answers, result };
  }

  private async sampleRows(rows: readonly SampledRow[], findings: CaseFindings): Promise<void> {
    const { context, sampler, firstRound } = this;
    const { tolerance, samples, timeLimit } = this.settings;
    sampler.coreSeconds = 1e-9 * sampler.cost * firstRound * rows.length * (this.manyFollow ? 100 : 1);
    // The time limit holds for each row, and those in a round share its time equally.
    let secondsPerRow = 0;
    let [drawn, blocks] = [0, 0];
    for (let unfinished = rows; unfinished.length > 0; ) {
      const startedAt = context.elapsed;
      // After the first round, a row that has not finished draws half as many samples again.
      sampler.beginRound(
        unfinished,
        blocks,
        Math.min(samples - drawn, drawn === 0 ? firstRound : Math.ceil(drawn / 2)),
      );
      await context.run(sampler);
      [drawn, blocks] = [drawn + sampler.roundSamples, blocks + sampler.range.blocks];
      secondsPerRow += (context.elapsed - startedAt) / unfinished.length;
      const isLast = drawn >= samples || secondsPerRow >= timeLimit;
      if (tolerance > 0 || isLast) await this.assessRows(unfinished, findings);
      unfinished = isLast ? [] : unfinished.filter(({ assessment }) => !assessment?.diagnostics.converged);
    }
    this.exactWitnesses.clear();
    this.searches.clear();
  }

  private async assessRows(rows: readonly SampledRow[], findings: CaseFindings): Promise<void> {
    const { settings, exactWitnesses } = this;
    for (const row of rows) row.assess(settings, exactWitnesses.get(row));
    const unsupported = rows.filter(({ assessment }) => assessment?.needsWitness);
    if (unsupported.length > 0) await this.findExactWitnesses(unsupported, findings);
    for (const row of unsupported) {
      if (exactWitnesses.has(row)) row.assess(settings, exactWitnesses.get(row));
      else await this.searchWitness(row);
    }
  }

  /** Answers the rows together by an exact method, if that is cheap. */
  private async findExactWitnesses(rows: readonly SampledRow[], { columns }: CaseFindings): Promise<void> {
    const { problem } = this;
    if (this.exact === undefined) {
      const cost = exactCost({ ...problem, targets: [...new Set([...problem.targets, ...problem.observed])] });
      const context = new RunContext({ ...this.options, seed: this.context.seed, onProgress: undefined });
      this.exact =
        EXACT_UNIT_COST * cost > MAX_EXACT_WITNESS_COST ? null : { solver: this.exactSolverOn(context), context };
    }
    if (!this.exact) return;
    const { solver, context } = this.exact;
    const chosen = {
      rows: rows.length,
      columns: columns.map((column) => Float64Array.from(rows, ({ row }) => column[row])),
    };
    await context.closeAfter(async () => {
      for (let start = 0; start < rows.length; ) {
        const end = Math.min(rows.length, start + solver.rowsAtOnce(sliceFindings(chosen, start, rows.length)));
        const answers = await solver.answer(sliceFindings(chosen, start, end));
        for (let i = 0; i < end - start; i++) {
          if (!answers.errors.has(i)) this.exactWitnesses.set(rows[start + i], [exactWitnessOf(problem, answers, i)]);
        }
        start = end;
      }
    });
  }

  /** Treats the row as a query of its own would be treated. */
  private async searchWitness(row: SampledRow): Promise<void> {
    const { settings, context, method } = this;
    const { problem } = row;
    const setUp = (): Promise<SamplingSetup> => setUpSampling(problem, settings, context);
    const search = this.searches.get(row) ?? new WitnessSearch({ problem, setUp, method, cost: this.sampler.cost });
    this.searches.set(row, search);
    row.assess(settings, search.witnesses, true);
    const { assessment } = row;
    if (assessment?.needsWitness && (await context.withCpuFallback(() => search.search(assessment)))) {
      row.assess(settings, search.witnesses, true);
    }
  }
}

/**
 * Undefined unless the method and the evidence allow it.
 * @param exactSolverOn makes what answers the same rows exactly
 */
export function caseSamplerFor(
  problem: CaseProblem,
  options: RunOptions,
  context: RunContext,
  exactSolverOn: (context: RunContext) => CaseSolver,
): CaseSolver | undefined {
  const { method } = options;
  const { model, findings, observed } = problem;
  // With a relative tolerance, a rare state gets a run of its own.
  if ((method !== 'rejection' && method !== 'likelihood-weighting') || options.relativeTolerance) return undefined;
  // A column holds a state or a value, so it cannot stand for an interval or a likelihood.
  if ([...findings.keys()].some((v) => observedValue(findings, v) === undefined)) return undefined;
  const columns = [...observed, ...findings.keys()];
  if (method === 'rejection' && columns.some((v) => isContinuous(model.variables[v]))) return undefined;
  return new WeightingSolver(problem, method, options, context, exactSolverOn);
}
