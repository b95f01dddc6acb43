/** Many cases as typed arrays: their findings, and their answers. No row needs an object of its own. */
import { tableSize } from '../factors/loops.ts';
import { type Finding, observedValue, type Problem } from '../model/problem.ts';
import { isContinuous, stateCounts } from '../model/types.ts';

/** The indexes of a variable's states, or its values. A missing cell is NaN, or a negative index. */
export type CaseColumn =
  Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array;

/** What is asked of every row: the findings that all rows share, and every target that some row has. */
export interface CaseProblem extends Problem {
  /** The variables that have a column. */
  readonly observed: readonly number[];
  /** Whether the result of a row leaves out the targets that it observes, as it does where none was named. */
  readonly omitsObserved: boolean;
}

export interface CaseFindings {
  readonly rows: number;
  /** One for each of the problem's `observed` variables. */
  readonly columns: readonly CaseColumn[];
}

export interface CaseAnswers {
  readonly rows: number;
  /**
   * For each target, and last for the joint posterior if there is one. Entry k of row r is at k · rows + r. The entries
   * are the probabilities of the states, or a mean and a variance. A target that the row observes is certain.
   */
  readonly posteriors: readonly Float64Array[];
  /** NaN where the method gives none. */
  readonly logEvidence: Float64Array;
  readonly largestError: Float64Array;
  /** The warnings of each row that did not converge. */
  readonly unconverged: Map<number, readonly string[]>;
  /** Why a row has no answer. Its numbers mean nothing. */
  readonly errors: Map<number, Error>;
}

/** The answers of a method that leaves some rows to another. */
export interface PartialAnswers {
  readonly answers: CaseAnswers;
  readonly unsolved: readonly number[];
}

/** How many entries each of a problem's posteriors has for one row. */
export function posteriorSizes({ model, targets, joint }: Problem): number[] {
  const sizes = stateCounts(model);
  return [...targets.map((v) => sizes[v] || 2), ...(joint.length > 0 ? [tableSize(joint, sizes)] : [])];
}

/** Answers of zeros, for a method to fill in. */
export function emptyAnswers(problem: Problem, rows: number): CaseAnswers {
  return {
    rows,
    posteriors: posteriorSizes(problem).map((size) => new Float64Array(size * rows)),
    logEvidence: new Float64Array(rows),
    largestError: new Float64Array(rows),
    unconverged: new Map(),
    errors: new Map(),
  };
}

/** The rows from `start` to `end`, without a copy. */
export function sliceFindings({ columns }: CaseFindings, start: number, end: number): CaseFindings {
  return { rows: end - start, columns: columns.map((column) => column.subarray(start, end)) };
}

/** One row as a problem of its own. */
export function rowProblem(problem: CaseProblem, { columns }: CaseFindings, row: number): Problem {
  const { model, observed, joint } = problem;
  const findings = new Map<number, Finding>(problem.findings);
  observed.forEach((v, j) => {
    const value = columns[j][row];
    if (!isContinuous(model.variables[v])) {
      if (value >= 0) findings.set(v, { type: 'state', state: value });
    } else if (!Number.isNaN(value)) findings.set(v, { type: 'value', value });
  });
  const isUnobserved = (v: number): boolean => observedValue(findings, v) === undefined;
  return {
    model,
    findings,
    joint,
    targets: problem.omitsObserved ? problem.targets.filter(isUnobserved) : problem.targets,
  };
}
