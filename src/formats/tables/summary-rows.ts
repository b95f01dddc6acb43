/** Recognises the rows of totals and averages that spreadsheets put among the cases. */
import type { CsvRow } from './csv-rows.ts';

const TOTAL = /^\s*(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|totale|totaal|somme|suma)\s*:?\s*$/i;
const GROUP_TOTAL = /^\s*totals? \S|\S totals?\s*:?\s*$/i;
const AVERAGE = /^\s*(?:mean|average|avg|median|mittelwert)\s*:?\s*$/i;
const STATISTIC = /^\s*(?:all|overall|count|min(?:imum)?|max(?:imum)?|sd|std|st\.? ?dev)\s*:?\s*$/i;

/** So many rows above, each with a label of its own, show that a column names its rows. */
const MIN_DISTINCT_LABELS = 10;
const MAX_REMEMBERED_LABELS = 1000;

export function isTotalLabel(cell: string): boolean {
  return TOTAL.test(cell);
}

/** Whether a cell could be the label of a summary row. It could also be a state, or somebody's name. */
export function isSummaryLabel(cell: string): boolean {
  return [TOTAL, GROUP_TOTAL, AVERAGE, STATISTIC].some((pattern) => pattern.test(cell));
}

export function summaryProblem(label: string): string {
  const kind = AVERAGE.test(label) || STATISTIC.test(label) ? 'statistics' : 'totals';
  return `this is a row of ${kind} (${JSON.stringify(label.trim())}), not a case; delete it`;
}

/** Finds the summary rows of a stream, where only the rows above are known, by a label in an extra column. */
export class SummaryRowFinder {
  /** The labels of the first column so far, until one of them is repeated. */
  private distinct?: Set<string> = new Set();
  private isAfterSummary = false;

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
    // Max may be somebody's name, and Average a rating in a column whose labels repeat.
    const isSummary = hasState
      ? named >= MIN_DISTINCT_LABELS && isTotalLabel(label)
      : isTotalLabel(label) || (named > 1 && AVERAGE.test(label)) || (this.isAfterSummary && isSummaryLabel(label));
    this.isAfterSummary = isSummary;
    if (isSummary) return summaryProblem(label);
    if (this.distinct?.has(label)) this.distinct = undefined;
    else if (named < MAX_REMEMBERED_LABELS) this.distinct?.add(label);
    return undefined;
  }
}
