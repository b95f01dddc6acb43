/** Cuts the rows of a table into series, by the column that labels them. */
import type { Dataset } from './dataset.ts';

export class SeriesSplitter {
  /** For each row, the number of its label, in order of appearance. */
  private readonly series: number[] = [];
  private readonly numbers = new Map<string, number>();

  /** An empty label continues the series above it. */
  add(label: string): void {
    const { series, numbers } = this;
    if ((label !== '' || series.length === 0) && !numbers.has(label)) numbers.set(label, numbers.size);
    series.push(label === '' ? (series.at(-1) ?? 0) : (numbers.get(label) as number));
  }

  /**
   * Starts a series wherever the label changes. If it changes in most rows, the table is sorted by time and not by
   * series, and the rows of each label are first brought together.
   */
  split(data: Dataset, column: string): Dataset {
    const { series, numbers } = this;
    const rows = [...series.keys()];
    const startsOf = (order: readonly number[]): number[] =>
      rows.filter((i) => i === 0 || series[order[i]] !== series[order[i - 1]]);
    const seriesStarts = startsOf(rows);
    if (seriesStarts.length === numbers.size) return { ...data, seriesStarts };
    if (seriesStarts.length <= rows.length / 2) {
      const warning = `some labels of ${column} come back after others; each such stretch is taken as a new series`;
      return { ...data, seriesStarts, warnings: [...data.warnings, warning] };
    }
    const order = rows.toSorted((a, b) => series[a] - series[b]);
    const columns = data.columns.map((cells) => cells.map((_, i) => cells[order[i]]));
    return { ...data, columns, lines: data.lines.map((_, i) => data.lines[order[i]]), seriesStarts: startsOf(order) };
  }
}
