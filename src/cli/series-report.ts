/** Estimates or a path over time, written a part at a time: as a table to read, as CSV, or as JSON. */

import { csvLine, type Path, pathAt, type SeriesSummary, type Sheet, stepAt } from '../index.ts';
import { columnNames, counted, place, plural, summaryLines } from './report.ts';
import { printable } from './terminal.ts';

/** Some steps, in each of the forms in which they can be written. */
interface SeriesRows {
  readonly count: number;
  /** The name of the list in JSON, and one of its items. */
  readonly key: 'steps' | 'path';
  item(row: number): unknown;
  readonly csv: TextColumns;
  readonly table: TextColumns;
}

interface TextColumns {
  readonly header: readonly string[];
  cells(row: number): (string | number)[];
}

type SeriesFormat = 'json' | 'csv' | 'table';

/** With more states, the table shows only the likeliest. */
const MAX_SHOWN_STATES = 4;
const ROWS_PER_CHUNK = 1024;

/** Rounds to the third significant digit of the deviation. */
function toPrecisionOf(x: number, deviation: number): string {
  return deviation > 0 ? x.toFixed(Math.max(0, Math.min(20, 2 - Math.floor(Math.log10(deviation))))) : `${x}`;
}

function tableColumns({ variables, offsets, width, first, values, errors }: Sheet): TextColumns {
  const header = variables.flatMap(({ name, states }) => {
    if (states.length === 0) return [name, 'deviation'];
    return states.length > MAX_SHOWN_STATES ? [name, 'probability'] : states.map((state) => `${name}=${state}`);
  });
  const probability = (at: number): string => values[at].toFixed(errors ? 3 : 6);
  const cells = (row: number): string[] =>
    variables.flatMap(({ states }, i) => {
      const at = row * width + offsets[i];
      if (states.length === 0)
        return [values[at], Math.sqrt(values[at + 1])].map((x) => toPrecisionOf(x, Math.sqrt(values[at + 1])));
      if (states.length <= MAX_SHOWN_STATES) return states.map((_, k) => probability(at + k));
      const likeliest = states.reduce((best, _, k) => (values[at + k] > values[at + best] ? k : best), 0);
      return [states[likeliest], probability(at + likeliest)];
    });
  return { header: ['t', ...header], cells: (row) => [first + row, ...cells(row)] };
}

function csvColumns({ variables, offsets, width, first, values, errors }: Sheet): TextColumns {
  const names = variables.flatMap(columnNames);
  const variances = new Set(offsets.filter((_, i) => variables[i].states.length === 0).map((at) => at + 1));
  const uncertain = errors ? [...names.keys()].filter((at) => !variances.has(at)) : [];
  const cells = (row: number): number[] => {
    const line = [first + row];
    for (let at = 0; at < width; at++) line.push(values[row * width + at]);
    for (const at of uncertain) line.push(Number(errors?.[row * width + at].toPrecision(3)));
    return line;
  };
  return { header: ['t', ...names, ...uncertain.map((at) => `${names[at]} error`)], cells };
}

export function sheetRows(sheet: Sheet): SeriesRows {
  const item = (row: number): unknown => stepAt(sheet, row);
  return { count: sheet.count, key: 'steps', item, csv: csvColumns(sheet), table: tableColumns(sheet) };
}

export function pathRows(path: Path): SeriesRows {
  const { variables, columns } = path;
  const header = ['t', ...variables.map(({ name }) => name)];
  const cells = (row: number, format: (x: number) => number | string): (string | number)[] => [
    row + 1,
    ...variables.map(({ name, states }) =>
      states.length > 0 ? states[columns[name][row]] : format(columns[name][row]),
    ),
  ];
  return {
    count: columns[variables[0].name].length,
    key: 'path',
    item: (row) => pathAt(path, row),
    csv: { header, cells: (row) => cells(row, (x) => x) },
    table: { header, cells: (row) => cells(row, (x) => (Math.abs(x) < 1e3 ? x.toPrecision(5) : x.toFixed(2))) },
  };
}

export function summaryText(summary: SeriesSummary, steps: number): string {
  const { method, samples, seed, diagnostics } = summary;
  const { largestError = 0, effectiveSampleSize = 0 } = diagnostics;
  const done = `${plural(steps, 'step')} in ${Number(summary.seconds.toPrecision(2))} s`;
  const how =
    method === 'exact' ? `exact: ${done}` : `${counted(samples)} particles: ${done} ${place(summary)}, seed ${seed}`;
  const worst = `standard error ${largestError.toPrecision(2)}, effective sample size ${counted(effectiveSampleSize)}`;
  return `${summaryLines(summary, how, method === 'exact' ? [] : [`at the worst step: ${worst}`]).join('\n')}\n`;
}

/** Turns the parts of one series into text. A table's columns widen when they must, since rows are not held back. */
export class SeriesWriter {
  steps = 0;
  private readonly widths: number[] = [4];

  constructor(private readonly format: SeriesFormat) {}

  *chunks(rows: SeriesRows): Generator<string> {
    for (let first = 0; first < rows.count; first += ROWS_PER_CHUNK) {
      const indexes = Array.from({ length: Math.min(ROWS_PER_CHUNK, rows.count - first) }, (_, i) => first + i);
      const text = this.text(rows, indexes, this.steps === 0);
      this.steps += indexes.length;
      yield text;
    }
  }

  /** What follows the last row. */
  ending(summary: SeriesSummary): string {
    if (this.format === 'json') return `],${JSON.stringify(summary).slice(1)}\n`;
    return this.format === 'table' ? `\n${printable(summaryText(summary, this.steps))}` : '';
  }

  private text(rows: SeriesRows, indexes: readonly number[], isFirst: boolean): string {
    if (this.format === 'json') {
      const items = indexes.map((row) => JSON.stringify(rows.item(row)));
      return (isFirst ? `{"${rows.key}":[` : ',') + items.join(',');
    }
    const { header, cells } = rows[this.format];
    const lines = [...(isFirst ? [header] : []), ...indexes.map(cells)];
    if (this.format === 'csv') return lines.map((line) => csvLine(line)).join('');
    const { widths } = this;
    for (const line of lines)
      for (const [i, cell] of line.entries()) widths[i] = Math.max(widths[i] ?? 0, `${cell}`.length);
    return printable(
      lines.map((line) => `${line.map((cell, i) => `${cell}`.padStart(widths[i])).join('  ')}\n`).join(''),
    );
  }
}
