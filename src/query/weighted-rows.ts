/**
 * The rows of a table as weighted runs of one plan. On a GPU a row takes some microseconds, so the host keeps only its
 * sums. The largest weights and the quantiles are worked out only for a row that needs them.
 */
import { type CaseFindings, type CaseProblem, rowProblem } from '../cases/columns.ts';
import { possibleStates } from '../factors/reduce.ts';
import { type Finding, observedValue, type Problem } from '../model/problem.ts';
import { isContinuous } from '../model/types.ts';
import { casesPlan, type ForwardPlan } from '../plan/forward.ts';
import { logLargestLikelihood } from '../plan/likelihoods.ts';
import { prepareProblem } from '../plan/prepare.ts';
import type { Standardisation } from '../plan/standardise.ts';
import { LANES, MISSING } from '../plan/steps/layouts.ts';
import { addPooled, BlockPool, diagnoseRounding, type PooledBlocks } from '../samplers/forward/block-pool.ts';
import type { SamplerSnapshot, Tolerances } from '../samplers/sampler.ts';
import { tallyLayoutOf } from '../samplers/tally-layout.ts';
import { lastStatesOf, type TallyLayout, type TargetLayout } from '../statistics/estimates.ts';
import { QuantileSketch } from '../statistics/quantile-sketch.ts';
import { emptySums, type PooledSums } from '../statistics/sums.ts';
import type { Witness } from '../statistics/support.ts';
import { WeightTail } from '../statistics/weights.ts';
import { type Assessment, assess, sampledAnswer } from './assessment.ts';
import { MIN_ROUND_BLOCKS, type SampledCase } from './case-sampler.ts';
import { type QueryAnswer, type ReportedVariables, reportedVariables } from './result.ts';

const NO_SKETCH = new QuantileSketch(0);

/** What one finding does to its row. */
interface Cell {
  /** As the kernel reads it. */
  readonly word: number;
  /** What takes the place of its variable in the layout, if that is a target. */
  readonly entry?: TargetLayout;
  /** The most that it can add to a log weight. */
  readonly logMaxWeight: number;
}

/** What all the rows share. Every row is laid out with all the targets, of which it may observe some. */
export class RowPlan {
  readonly plan: ForwardPlan;
  readonly layout: TallyLayout;
  readonly variables: ReportedVariables;
  private readonly statistics: number;
  private readonly standardisation: Standardisation;
  /** The variables that a row may observe: those of the table, and then those that all rows observe. */
  private readonly columns: readonly number[];
  /** For each column, its entry in the layout or −1, and the cell of each of its states that has occurred. */
  private readonly entries: readonly number[];
  private readonly cells: Cell[][];
  private rowsSeen = 0;

  /** @param problem its findings must be states and values */
  constructor(
    readonly problem: CaseProblem,
    private readonly rejects: boolean,
  ) {
    const bare = { ...problem, findings: new Map() };
    this.columns = [...problem.observed, ...problem.findings.keys()];
    const prepared = prepareProblem(bare, this.columns);
    this.plan = casesPlan(prepared, this.columns, rejects);
    this.layout = tallyLayoutOf(prepared, this.plan, possibleStates(bare));
    this.variables = reportedVariables(problem);
    this.statistics = this.layout.slots + lastStatesOf(this.layout).length;
    this.standardisation = prepared.standardisation;
    const entryOf = new Map(problem.targets.map((v, i) => [v, i]));
    this.entries = this.columns.map((v) => entryOf.get(v) ?? -1);
    this.cells = this.columns.map(() => []);
  }

  rowsOf(findings: CaseFindings): SampledRow[] {
    const { columns, problem, statistics } = this;
    const width = 1 + columns.length;
    const allWords = new Uint32Array(findings.rows * width).fill(MISSING);
    const allSums = new Float64Array(findings.rows * 3 * statistics);
    return Array.from({ length: findings.rows }, (_, row) => {
      const words = allWords.subarray(row * width, (row + 1) * width);
      words[0] = this.rowsSeen++;
      const entries = this.layout.entries.slice();
      let logMaxWeight = 0;
      for (let column = 0; column < columns.length; column++) {
        const value = findings.columns[column]?.[row] ?? (observedValue(problem.findings, columns[column]) as number);
        const cell = this.cellOf(column, value);
        if (!cell) continue;
        words[1 + column] = cell.word;
        logMaxWeight += cell.logMaxWeight;
        if (cell.entry) entries[this.entries[column]] = cell.entry;
      }
      const sums = emptySums(statistics, allSums.subarray(3 * statistics * row));
      return new SampledRow(this, findings, row, words, { entries, slots: this.layout.slots }, sums, logMaxWeight);
    });
  }

  /** Nothing, if the cell is missing. */
  private cellOf(column: number, value: number): Cell | undefined {
    const v = this.columns[column];
    const cells = this.cells[column];
    if (!isContinuous(this.problem.model.variables[v])) {
      if (value >= 0) cells[value] ??= this.firstCell(column, { type: 'state', state: value });
      return value >= 0 ? cells[value] : undefined;
    }
    if (Number.isNaN(value)) return undefined;
    // The largest density does not depend on the value.
    cells[0] ??= this.firstCell(column, { type: 'value', value });
    const { centres, scales } = this.standardisation;
    const [word] = new Uint32Array(Float32Array.of((value - centres[v]) / scales[v]).buffer);
    return { ...cells[0], word, entry: cells[0].entry && { possible: [], centre: value, scale: 1 } };
  }

  private firstCell(column: number, finding: Finding): Cell {
    const findings = new Map([[this.columns[column], finding]]);
    const logMaxWeight = this.rejects ? 0 : logLargestLikelihood({ model: this.problem.model, findings });
    const word = finding.type === 'state' ? finding.state : 0;
    const entry = this.layout.entries[this.entries[column]];
    return {
      word,
      logMaxWeight,
      entry: entry && { ...entry, possible: entry.possible.map((_, k) => Number(k === word)) },
    };
  }
}

export class SampledRow implements SampledCase {
  assessment?: Assessment;
  private readonly rounds: { readonly pooled: PooledBlocks; readonly samples: number }[] = [];

  constructor(
    private readonly shared: RowPlan,
    private readonly findings: CaseFindings,
    readonly row: number,
    readonly words: Uint32Array,
    private readonly layout: TallyLayout,
    private readonly sums: PooledSums,
    private readonly logMaxWeight: number,
  ) {}

  /** With all the table's targets. */
  get problem(): Problem {
    return rowProblem({ ...this.shared.problem, omitsObserved: false }, this.findings, this.row);
  }

  add(pooled: PooledBlocks, samples: number): void {
    addPooled(this.sums, pooled, samples);
    this.rounds.push({ pooled, samples });
  }

  /** @param checksTail whether to look at the largest weights, which a bound or an exact witness makes needless */
  assess(tolerances: Tolerances, witnesses: readonly Witness[] = [], checksTail = false): void {
    const { shared, sums, logMaxWeight } = this;
    const { logScale } = shared.plan;
    const tail = checksTail ? this.fullSnapshot().tail : [];
    const warnings = diagnoseRounding(sums);
    const snapshot = { sums, sketch: NO_SKETCH, logScale, tail, diagnostics: {}, warnings, logMaxWeight };
    this.assessment = assess(shared.variables, this.layout, snapshot, tolerances, witnesses);
  }

  /** Only for a row that has an assessment. */
  answer(): QueryAnswer {
    const { shared, layout } = this;
    const assessment = this.assessment as Assessment;
    const sketch = shared.plan.recorded.length > 0 ? this.fullSnapshot().sketch : NO_SKETCH;
    const own = new Set(rowProblem(shared.problem, this.findings, this.row).targets);
    const { targets } = shared.problem;
    const isOwn = (_: unknown, entry: number): boolean => entry >= targets.length || own.has(targets[entry]);
    return sampledAnswer({
      ...assessment,
      variables: { ...shared.variables, targets: shared.variables.targets.filter(isOwn) },
      layout: { ...layout, entries: layout.entries.filter(isOwn) },
      estimates: assessment.estimates.filter(isOwn),
      snapshot: { ...assessment.snapshot, sketch },
    });
  }

  private fullSnapshot(): SamplerSnapshot {
    const { problem, plan } = this.shared;
    const pool = new BlockPool(problem, plan, this.layout, new WeightTail(MIN_ROUND_BLOCKS * LANES));
    for (const { pooled, samples } of this.rounds) pool.add(pooled, samples);
    return pool.snapshot();
  }
}
