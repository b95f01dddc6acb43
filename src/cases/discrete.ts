/** Exact answers for the rows of a discrete problem, by the kernel. */
import { decomposesCheaply } from '../factors/decompose.ts';
import { factorise } from '../factors/factor-graph.ts';
import { tableSize } from '../factors/loops.ts';
import { indicator, restrict } from '../factors/tables.ts';
import { relevantVariables } from '../model/graph.ts';
import type { Factor } from '../model/types.ts';
import type { RunContext } from '../runtime/context.ts';
import {
  type CaseAnswers,
  type CaseFindings,
  type CaseProblem,
  type PartialAnswers,
  posteriorSizes,
} from './columns.ts';
import { type CaseProgram, caseProgram } from './program.ts';
import { Propagator } from './propagator.ts';
import { type PackedTables, packTables } from './tables.ts';

/** Where a tree costs no more nanoseconds than this for each factor, slicing out the complete columns would gain little. */
const CHEAP_FACTOR_COST = 50;
/** If the whole tree is too large, a column with so few missing cells is still sliced, and those rows are left unsolved. */
const MAX_MISSING_SHARE = 0.01;
/** A log evidence this close to 0 is rounding error, as in a row with no findings. */
const LOG_ROUNDING = 5e-7;
const MIN_ROWS = 256;
/** In nanoseconds of a CPU core. */
const MIN_BATCH_COST = 1e7;

export class DiscreteCases {
  /** How many factors the problem has. */
  readonly factorCount: number;
  private readonly programFor: (complete: ReadonlySet<number>) => CaseProgram | undefined;
  private readonly tables: PackedTables;
  /** The program for any cells missing. */
  private readonly general?: CaseProgram;
  /** The variables whose columns have been complete enough in every batch so far. */
  private complete?: readonly number[];
  private propagator?: Propagator;

  /** Undefined if some variable that matters is continuous, or cannot be written as factors. */
  static of(problem: CaseProblem, context: RunContext): DiscreteCases | undefined {
    const { model, findings, observed, targets, joint } = problem;
    const kept = relevantVariables(model, [...findings.keys(), ...observed, ...targets, ...joint]);
    const applies = model.kind === 'field' || kept.every((v) => decomposesCheaply(model.nodes[v]));
    return applies ? new DiscreteCases(problem, kept, context) : undefined;
  }

  private constructor(
    private readonly problem: CaseProblem,
    kept: readonly number[],
    private readonly context: RunContext,
  ) {
    const { model, findings, observed, targets, joint } = problem;
    const { sizes, domains, variables, logScale, ...graph } = factorise(model, findings, kept);
    const ones = (scope: readonly number[]): Factor => ({
      scope,
      values: new Float64Array(tableSize(scope, sizes)).fill(1),
    });
    const factors = graph.factors.map((factor) => restrict(factor, sizes, domains));
    // A variable that is in no factor must still be summed over.
    const held = new Set(factors.flatMap(({ scope }) => scope));
    for (const v of variables)
      if (!held.has(v)) factors.push(domains[v] ? indicator(v, sizes[v], domains[v]) : ones([v]));
    const asked = [...targets.map((v) => [v]), ...(joint.length > 0 ? [joint] : [])];
    const wanted = asked.map((scope) => factors.push(ones(scope)) - 1);
    const scopes = factors.map(({ scope }) => scope);
    const packed = packTables(factors);
    this.tables = { ...packed, logScale: packed.logScale + logScale };
    this.factorCount = factors.length;
    this.programFor = (complete) => caseProgram({ sizes, scopes, variables, observed, complete, wanted }, 'written');
    this.general = this.programFor(new Set());
    this.use(this.general);
  }

  /** Fewer rows at a time would leave lanes and threads idle. */
  get minRows(): number {
    return Math.max(MIN_ROWS, Math.ceil(MIN_BATCH_COST / (this.propagator as Propagator).cost));
  }

  /** Plans for these rows, and gives the nanoseconds that one of them would take: infinite if the tree is too large. */
  prepare({ rows, columns }: CaseFindings): number {
    const { observed, joint } = this.problem;
    const generalCost = this.general?.cost ?? Infinity;
    if (generalCost <= CHEAP_FACTOR_COST * this.factorCount) return generalCost;
    const tolerated = this.general ? 0 : rows * MAX_MISSING_SHARE;
    const before = new Set(this.complete ?? observed);
    const complete = observed.filter(
      (v, j) => before.has(v) && !joint.includes(v) && missingStates(columns[j]) <= tolerated,
    );
    if (complete.length !== this.complete?.length) {
      const sliced = complete.length > 0 ? this.programFor(new Set(complete)) : undefined;
      this.use(sliced && sliced.cost < generalCost ? sliced : this.general);
      this.complete = complete;
    }
    return this.propagator?.cost ?? Infinity;
  }

  /** The rows must have been prepared for. */
  async answer(findings: CaseFindings): Promise<PartialAnswers> {
    const { rows } = findings;
    const { logTotals, posteriors, unsolved } = await (this.propagator as Propagator).propagate(findings, this.tables);
    for (let row = 0; row < rows; row++) if (Math.abs(logTotals[row]) < LOG_ROUNDING) logTotals[row] = 0;
    let end = 0;
    const views = posteriorSizes(this.problem).map((size) => {
      end += size * rows;
      return posteriors.subarray(end - size * rows, end);
    });
    const answers: CaseAnswers = {
      rows,
      posteriors: views,
      logEvidence: logTotals,
      largestError: new Float64Array(rows),
      unconverged: new Map(),
      errors: new Map(),
    };
    return { answers, unsolved };
  }

  private use(program: CaseProgram | undefined): void {
    this.propagator = program && new Propagator(program, this.context);
  }
}

function missingStates(column: ArrayLike<number>): number {
  let count = 0;
  for (let row = 0; row < column.length; row++) if (!(column[row] >= 0)) count++;
  return count;
}
