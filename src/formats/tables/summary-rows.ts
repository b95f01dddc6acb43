/** Recognises the rows of totals and averages that spreadsheets put among the cases. */
import type { CsvRow } from './csv-rows.ts';

const TOTAL = /^\s*(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|totale|totaal|somme|suma)\s*:?\s*$/i;
const GROUP_TOTAL = /^\s*totals? \S|\S totals?\s*:?\s*$/i;
const STATISTIC =
  /^\s*(?:all|overall|mean|average|avg|median|count|min(?:imum)?|max(?:imum)?|sd|std|st\.? ?dev|mittelwert)\s*:?\s*$/i;

/** So many rows above, each with a label of its own, show that a column names its rows. */
const MIN_DISTINCT_LABELS = 10;
const MAX_REMEMBERED_LABELS = 1000;

export function isTotalLabel(cell: string): boolean {
  return TOTAL.test(cell);
}

/** Whether a cell could be the label of a summary row. It could also be a state, or somebody's name. */
export function isSummaryLabel(cell: string): boolean {
  return TOTAL.test(cell) || STATISTIC.test(cell) || GROUP_TOTAL.test(cell);
}

export function summaryProblem(label: string): string {
  const kind = STATISTIC.test(label) ? 'statistics' : 'totals';
  return `this is a row of ${kind} (${JSON.stringify(label.trim())}), not a case; delete it`;
}

/** Finds the summary rows of a stream, where only the rows above are known, by a label in an extra column. */
export class SummaryRowFinder {
  /** The labels of the first column so far, until one of them is repeated. */
  private distinct?: Set<string> = new Set();

  constructor(private readonly extraColumns: ReadonlySet<number>) {}

  /**
   * Must be called for every row, in order.
   * @param hasState whether the row gives some discrete variable a state, which a summary seldom does
   */
  problemOf({ cells }: CsvRow, hasState: boolean): string | undefined {
    const column = cells[0] === '' ? cells.findIndex((cell) => cell !== '') : 0;
    if (!this.extraColumns.has(column)) return undefined;
    const label = cells[column];
    const named = this.distinct?.size ?? 0;
    const isSummary = hasState
      ? named >= MIN_DISTINCT_LABELS && isTotalLabel(label)
      : named > 1 || column > 0
        ? isSummaryLabel(label)
        : isTotalLabel(label);
    if (isSummary) return summaryProblem(label);
    if (this.distinct?.has(label)) this.distinct = undefined;
    else if (named < MAX_REMEMBERED_LABELS) this.distinct?.add(label);
    return undefined;
  }
}
