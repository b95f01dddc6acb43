/**
 * The exact E-step of whole rows, by the kernel that answers tables of cases. It takes the place of the missing
 * components where the rows are many and mostly differ, and all that is missing is discrete.
 *
 * The result is that of the components: a row counts for a family only if the family has a missing cell in it, and its
 * child is not barren.
 */
import type { CaseFindings } from '../../cases/columns.ts';
import { caseProgram, FLAGS_PER_COLUMN } from '../../cases/program.ts';
import { Propagator } from '../../cases/propagator.ts';
import { packTables } from '../../cases/tables.ts';
import { unionOf } from '../../factors/tables.ts';
import { factorOfLogs } from '../../model/log-factors.ts';
import { configurationCount, configurationStates } from '../../model/rows.ts';
import { stateCounts } from '../../model/types.ts';
import type { Family, FamilyData } from '../data/families.ts';
import { countsLogLikelihood } from '../estimators/table.ts';
import type { LearningContext } from '../options.ts';
import { MAX_FACTOR_ENTRIES } from './discrete.ts';
import type { EStep } from './e-step.ts';
import { type DataRow, findMissingComponents, type MissingComponent } from './missing-components.ts';

/** Fewer distinct rows do not repay compiling the kernel. */
const MIN_DISTINCT_ROWS = 2000;
/** The nanoseconds that a component takes for each of its factors in an iteration, with a share of finding it. */
const COMPONENT_FACTOR_COST = 400;
/** Float32 leaves the log likelihood uncertain by up to about this much for each row. */
export const MIN_KERNEL_TOLERANCE = 2e-7;
/** If the kernel leaves a larger share of the rows to float64, it is given up. */
const MAX_UNSOLVED_SHARE = 0.1;

/** What all sets of rows of one dataset share. */
interface RowModel {
  readonly data: FamilyData;
  /** The families that have a variable with missing cells, by index, and all the columns that those have. */
  readonly families: readonly number[];
  readonly observed: readonly number[];
  /** For each of those families, 1 in each row that counts for it. */
  readonly counting: readonly Uint8Array[];
  readonly propagator: Propagator;
  readonly context: LearningContext;
}

const columnsOf = ({ variables }: Family): number[] => variables.map(({ column }) => column);

/** For each family, 1 in each row in which it has a missing cell and its child, or a descendant, is observed. */
function countingRows({ columns, families, lines }: FamilyData, used: readonly number[]): Uint8Array[] {
  const rows = lines.length;
  const matters = columns.map(() => new Uint8Array(rows));
  const childrenLeft = columns.map(() => 0);
  const parentsOf = (f: number): number[] => columnsOf(families[f]).slice(0, -1);
  for (const f of used) for (const parent of parentsOf(f)) childrenLeft[parent]++;
  const isUsed = new Set(used);
  const childrenFirst = used.filter((f) => childrenLeft[f] === 0);
  for (const f of childrenFirst) {
    const [own, cells] = [matters[f], columns[f]];
    for (let row = 0; row < rows; row++) own[row] |= Number(cells[row] >= 0);
    for (const parent of parentsOf(f)) {
      const above = matters[parent];
      for (let row = 0; row < rows; row++) above[row] |= own[row];
      if (--childrenLeft[parent] === 0 && isUsed.has(parent)) childrenFirst.push(parent);
    }
  }
  return used.map((f) => {
    const counts = new Uint8Array(rows);
    const own = matters[f];
    for (const column of columnsOf(families[f])) {
      const cells = columns[column];
      for (let row = 0; row < rows; row++) counts[row] |= own[row] & Number(cells[row] < 0);
    }
    return counts;
  });
}

/** Counts by a hash, which is close enough. */
function distinctRows({ columns, lines }: FamilyData, observed: readonly number[], rows: readonly DataRow[]): number {
  const hashes = new Int32Array(lines.length);
  for (const v of observed) {
    const cells = columns[v];
    for (let row = 0; row < hashes.length; row++) hashes[row] = Math.imul(hashes[row] ^ (cells[row] + 2), 0x01000193);
  }
  return new Set(rows.map(({ row }) => hashes[row])).size;
}

/** The columns that the kernel reads: the cells, the flags of the families that count, and the weights up to 1. */
function findingsOf({ data, observed, counting }: RowModel, rows: readonly DataRow[], maxWeight: number): CaseFindings {
  const places = Int32Array.from(rows.map(({ row }) => row));
  const cells = observed.map((v) => {
    const [all, kept] = [data.columns[v], new Int16Array(places.length)];
    for (let i = 0; i < kept.length; i++) kept[i] = all[places[i]];
    return kept;
  });
  const flags = Array.from(
    { length: Math.ceil(counting.length / FLAGS_PER_COLUMN) },
    () => new Int32Array(places.length),
  );
  counting.forEach((counts, f) => {
    const [bits, bit] = [flags[Math.floor(f / FLAGS_PER_COLUMN)], f % FLAGS_PER_COLUMN];
    for (let i = 0; i < bits.length; i++) bits[i] |= counts[places[i]] << bit;
  });
  const weights = Float32Array.from(rows.map(({ weight }) => weight / maxWeight));
  return { rows: places.length, columns: [...cells, ...flags, weights] };
}

/** For each family, the weight of these rows' complete cases in each entry of its table. */
function completeCounts({ data, families }: RowModel, rows: readonly DataRow[]): Float64Array[] {
  const places = Int32Array.from(rows.map(({ row }) => row));
  const entries = new Int32Array(places.length);
  return families.map((f) => {
    const { variables } = data.families[f];
    entries.fill(0);
    for (const { column, states } of variables) {
      const [cells, size] = [data.columns[column], states.length];
      // A missing cell sets every bit.
      for (let i = 0; i < entries.length; i++)
        entries[i] = (entries[i] * size + cells[places[i]]) | ((entries[i] | cells[places[i]]) >> 31);
    }
    const counts = new Float64Array(configurationCount(variables));
    for (let i = 0; i < entries.length; i++) if (entries[i] >= 0) counts[entries[i]] += rows[i].weight;
    return counts;
  });
}

/** What the kernel did, and the components of the rows that it left. */
interface RowOutcome {
  readonly logLikelihood: number;
  readonly rest: readonly MissingComponent[];
}

export class RowEStep {
  private readonly maxWeight: number;
  private readonly findings: CaseFindings;
  private readonly complete: readonly Float64Array[];
  /** For each family, every case that it can have, in the order of its table. */
  private readonly cases: readonly number[][][];
  /** The components of all rows, once the kernel has been given up. */
  private components?: readonly MissingComponent[];

  /** Undefined unless the kernel applies, and is expected to be faster than the components. */
  static of(data: FamilyData, context: LearningContext): RowEStep | undefined {
    if (!data.independent || data.lines.length < MIN_DISTINCT_ROWS) return undefined;
    const families = [...data.families.keys()].filter((f) =>
      data.families[f].variables.some(({ incomplete }) => incomplete),
    );
    const tableSizes = families.map((f) => configurationCount(data.families[f].variables));
    if (families.length === 0 || tableSizes.some((size) => size === 0 || size > MAX_FACTOR_ENTRIES)) return undefined;
    const counting = countingRows(data, families);
    const factors = new Int32Array(data.lines.length);
    for (const counts of counting) for (let row = 0; row < factors.length; row++) factors[row] += counts[row];
    const all = Array.from(factors, (_, row) => ({ row, weight: data.weights?.[row] ?? 1 }));
    const rows = all.filter(({ row, weight }) => factors[row] > 0 && weight > 0);
    const scopes = families.map((f) => columnsOf(data.families[f]));
    const observed = unionOf(scopes);
    const distinct = distinctRows(data, observed, rows);
    if (distinct < MIN_DISTINCT_ROWS) return undefined;
    const graph = { sizes: stateCounts(data), scopes, variables: observed, observed, wanted: [...scopes.keys()] };
    const program = caseProgram({ ...graph, complete: new Set() }, 'tallied');
    const meanFactors = rows.reduce((sum, { row }) => sum + factors[row], 0) / rows.length;
    if (!program || program.cost * rows.length > COMPONENT_FACTOR_COST * meanFactors * distinct) return undefined;
    return new RowEStep(
      { data, families, observed, counting, propagator: new Propagator(program, context), context },
      rows,
    );
  }

  private constructor(
    private readonly model: RowModel,
    readonly rows: readonly DataRow[],
  ) {
    this.maxWeight = rows.reduce((max, { weight }) => Math.max(max, weight), 0);
    this.findings = findingsOf(model, rows, this.maxWeight);
    this.complete = completeCounts(model, rows);
    this.cases = model.families.map((f) => {
      const { variables } = model.data.families[f];
      return Array.from({ length: configurationCount(variables) }, (_, entry) => configurationStates(variables, entry));
    });
  }

  /** The most factors that the rows have. */
  get factorCount(): number {
    return this.rows.length * this.model.families.length;
  }

  /** The same step on other rows of the data. */
  withRows(rows: readonly DataRow[]): RowEStep {
    return new RowEStep(this.model, rows);
  }

  async expect(step: EStep): Promise<RowOutcome> {
    const { model, rows, cases } = this;
    const { data, families, propagator, context } = model;
    if (this.components) return { logLikelihood: 0, rest: this.components };
    const factors = families.map((f, i) => {
      const { estimator, node } = step[f];
      return factorOfLogs([], Float64Array.from(cases[i].map((values) => estimator.logDensity(node, values))));
    });
    const { logTotals, posteriors, unsolved } = await propagator.propagate(this.findings, packTables(factors));
    if (unsolved.length > MAX_UNSOLVED_SHARE * rows.length) {
      this.components = await findMissingComponents(data, context, rows);
      return this.expect(step);
    }
    const left = unsolved.map((i) => rows[i]);
    const leftComplete = completeCounts(model, left);
    let logLikelihood = 0;
    for (let i = 0; i < rows.length; i++) logLikelihood += rows[i].weight * logTotals[i];
    let at = 0;
    families.forEach((f, i) => {
      const { estimator, expected } = step[f];
      for (const values of cases[i]) {
        const count = posteriors[at++] * this.maxWeight;
        if (count > 0) estimator.add(expected, values, count);
      }
      // The kernel's totals include the complete cases, which the caller counts itself.
      const solvedComplete = this.complete[i].map((count, entry) => count - leftComplete[i][entry]);
      logLikelihood -= countsLogLikelihood(solvedComplete, factors[i].values);
    });
    return { logLikelihood, rest: await findMissingComponents(data, context, left) };
  }
}
