/**
 * Chooses how the rows of a table are answered. Exact answers are worked out for many rows together where that is
 * cheaper. Every row that this leaves is a query of its own, with its own choice of method and its own time limit.
 */
import {
  type CaseFindings,
  type CaseProblem,
  emptyAnswers,
  type PartialAnswers,
  rowProblem,
} from '../cases/columns.ts';
import { DiscreteCases } from '../cases/discrete.ts';
import { GaussianCases } from '../cases/gaussian.ts';
import { exactCost } from '../exact/solve.ts';
import { PLANNING_COST } from '../exact/tree-plans.ts';
import { NoAnswerError } from '../model/errors.ts';
import type { RunContext } from '../runtime/context.ts';
import { EXACT_UNIT_COST } from '../samplers/importance/proposals.ts';
import { type CaseSolver, rowPosterior, type SolvedCases, storeResult } from './case-solver.ts';
import { caseSamplerFor } from './case-weighting.ts';
import type { Method, RunOptions } from './options.ts';
import { queryProblem } from './query.ts';
import { exactAnswer, type QueryResult, queryResult } from './result.ts';

/** Enumeration is not among them: it is there to check the others. */
const SHARED_METHODS: readonly Method[] = ['auto', 'exact', 'elimination', 'junction-tree'];
/** Until the rows times the variables reach this, answering each row in float64 takes less time than compiling the kernel. */
const MIN_KERNEL_CELLS = 25_000;
/** How many rows are planned alone, to compare their cost with the kernel's. */
const TRIAL_ROWS = 3;
/** Answers are handed over about this often, if they come slowly. */
const HAND_OVER_SECONDS = 0.2;
const MAX_GROWTH = 16;

class RowSolver implements CaseSolver {
  private readonly sharesWork: boolean;
  /** Null once it is known not to apply. */
  private discrete?: DiscreteCases | null;
  private readonly gaussian?: GaussianCases;
  /** What answers the rows in hand together, and how many of those are left. */
  private together?: DiscreteCases | GaussianCases;
  private rowsInHand = 0;
  private rowsSeen = 0;
  /** As many rows as take about `HAND_OVER_SECONDS`. */
  private pace = 1;

  constructor(
    private readonly problem: CaseProblem,
    private readonly options: RunOptions,
    needsResults: boolean,
    private readonly context: RunContext,
  ) {
    this.sharesWork = SHARED_METHODS.includes(options.method ?? 'auto');
    if (this.sharesWork) this.gaussian = GaussianCases.of(problem, !needsResults, context);
  }

  rowsAtOnce(ahead: CaseFindings): number {
    if (this.rowsInHand === 0) {
      this.rowsInHand = ahead.rows;
      this.rowsSeen += ahead.rows;
      const together = this.gaussian ?? this.kernelFor(ahead);
      if (together !== this.together) this.pace = 1;
      this.together = together;
    }
    return this.together instanceof DiscreteCases ? Math.max(this.pace, this.together.minRows) : this.pace;
  }

  async answer(findings: CaseFindings): Promise<SolvedCases> {
    const { problem, context } = this;
    const { rows } = findings;
    const startedAt = context.elapsed;
    const { answers, unsolved }: PartialAnswers = (await this.together?.answer(findings)) ?? {
      answers: emptyAnswers(problem, rows),
      unsolved: [...new Array(rows).keys()],
    };
    const seconds = (context.elapsed - startedAt) / rows;
    const alone = new Map<number, QueryResult>();
    const warnings = new Set<string>();
    const rowOptions = { ...this.options, seed: context.seed, onProgress: undefined };
    for (const row of unsolved) {
      await context.pause();
      try {
        const result = await queryProblem(rowProblem(problem, findings, row), rowOptions);
        storeResult(problem, answers, findings, row, result);
        alone.set(row, result);
        if (result.diagnostics.converged) for (const warning of result.warnings) warnings.add(warning);
      } catch (error) {
        if (!(error instanceof NoAnswerError)) throw error;
        answers.errors.set(row, error);
      }
    }
    this.rowsInHand -= rows;
    const inTime = Math.ceil((rows * HAND_OVER_SECONDS) / (context.elapsed - startedAt));
    this.pace = Math.min(inTime, Math.max(this.pace, MAX_GROWTH * rows));
    const method = this.options.method === 'elimination' ? 'elimination' : 'junction-tree';
    const resultOfColumns = (row: number): QueryResult => {
      const answer = exactAnswer(rowProblem(problem, findings, row), rowPosterior(problem, answers, row));
      return Object.assign(queryResult(context, method, answer), { seconds });
    };
    return { ...answers, warnings, result: (row) => alone.get(row) ?? resultOfColumns(row) };
  }

  private kernelFor(ahead: CaseFindings): DiscreteCases | undefined {
    const { problem, options } = this;
    const isShort = this.rowsSeen * problem.model.variables.length < MIN_KERNEL_CELLS;
    if (!this.sharesWork || (isShort && options.backend !== 'gpu')) return undefined;
    if (this.discrete === undefined) this.discrete = DiscreteCases.of(problem, this.context) ?? null;
    const cost = this.discrete?.prepare(ahead) ?? Infinity;
    if (!this.discrete || cost === Infinity) return undefined;
    // A row alone has a tree of its own, which its evidence may make far smaller, but which must first be planned.
    const planning = PLANNING_COST * this.discrete.factorCount;
    if (cost < planning) return this.discrete;
    const trials = Math.min(TRIAL_ROWS, ahead.rows);
    let aloneCost = planning;
    for (let i = 0; i < trials; i++) {
      const row = Math.floor((i * ahead.rows) / trials);
      aloneCost += (EXACT_UNIT_COST * exactCost(rowProblem(problem, ahead, row))) / trials;
    }
    return cost < aloneCost ? this.discrete : undefined;
  }
}

/** @param needsResults whether whole results will be asked for, and not only the columns */
export function caseSolverFor(
  problem: CaseProblem,
  options: RunOptions,
  needsResults: boolean,
  context: RunContext,
): CaseSolver {
  const exactOptions = { ...options, method: 'exact' } as const;
  const exactSolverOn = (own: RunContext): CaseSolver => new RowSolver(problem, exactOptions, false, own);
  return (
    caseSamplerFor(problem, options, context, exactSolverOn) ?? new RowSolver(problem, options, needsResults, context)
  );
}
