/** Reads a table into a column for each variable of a model. The first bad row is an error. */

import { type CaseBatch, type Cases, readCases } from '../../formats/tables/cases.ts';
import { looseName } from '../../formats/tables/csv-cells.ts';
import { InputError, quoteSome, suggestion } from '../../model/errors.ts';
import { variableIndex } from '../../model/evidence.ts';
import { isContinuous, type Model, type Variable } from '../../model/types.ts';
import type { FitOptions } from '../fit.ts';
import type { LearningContext } from '../options.ts';
import { checkMagnitudes } from './column-scale.ts';
import {
  type Data,
  type DataColumn,
  type Dataset,
  joinChunks,
  missingValue,
  RowCollector,
  tableSource,
} from './dataset.ts';
import { LogWeightColumn } from './log-weights.ts';
import { SeriesSplitter } from './series.ts';
import { checkSums } from './stray-rows.ts';

const MAX_STATES = 2 ** 15 - 1;

function checkColumns({ name, headerLine, variables, observed }: Cases, hidden: ReadonlySet<number>): void {
  const present = new Set(observed);
  const absent = variables.filter((_, v) => !present.has(v) && !hidden.has(v)).map((variable) => variable.name);
  if (absent.length === 0) return;
  const repair = 'add it, or name the variable as hidden (--hidden)';
  throw new InputError(`${name}:${headerLine}: no column for ${quoteSome(absent)}; ${repair}`);
}

function findExtraColumn({ name, headerLine, extraColumns }: Cases, column: string): number {
  const index = extraColumns.findIndex((each) => looseName(each) === looseName(column));
  if (index >= 0) return index;
  throw new InputError(`${name}:${headerLine}: no extra column "${column}"${suggestion(column, extraColumns)}`);
}

/** Column `j` of a batch. */
function chunkOf({ values, lines }: CaseBatch, j: number, variable: Variable): DataColumn {
  const rows = lines.length;
  const width = values.length / rows;
  if (isContinuous(variable)) return new Float64Array(rows).map((_, i) => values[i * width + j]);
  const chunk = new Int16Array(rows);
  for (let i = 0; i < rows; i++) chunk[i] = values[i * width + j] >= 0 ? values[i * width + j] : -1;
  return chunk;
}

/** A hidden variable has no chunks, and all its cells are missing. */
function columnOf(variable: Variable, chunks: DataColumn[], rows: number): DataColumn {
  const Kind: new (length: number) => DataColumn = isContinuous(variable) ? Float64Array : Int16Array;
  if (chunks.length > 0) return joinChunks(chunks, Kind);
  const column = new Kind(rows);
  return column.fill(missingValue(column));
}

export async function readDataset(
  model: Model,
  data: Data,
  options: Pick<FitOptions, 'name' | 'hidden' | 'series' | 'logWeights'>,
  context: LearningContext,
): Promise<Dataset> {
  const { variables } = model;
  const { name = 'the data' } = options;
  const hidden = new Set(options.hidden?.map((each) => variableIndex(model, each)));
  const large = variables.find(({ states }) => states.length > MAX_STATES);
  if (large) {
    throw new InputError(`${large.name} has ${large.states.length} states; learning takes ${MAX_STATES} at most`);
  }
  // Even a learned model is read without its mark, so that an unknown state is an error and no data is dropped.
  const cases = await readCases({ variables }, tableSource(data), { name, series: model.kind === 'dynamic' });
  try {
    checkColumns(cases, hidden);
    const logWeights =
      model.kind === 'dynamic' ? undefined : LogWeightColumn.among(cases.extraColumns, options.logWeights, name);
    const seriesAt = options.series === undefined ? -1 : findExtraColumn(cases, options.series);
    const chunks = variables.map((): DataColumn[] => []);
    const rows = new RowCollector(name, context);
    const series = new SeriesSplitter();
    for await (const batch of cases.batches) {
      for (const message of batch.errors.values()) throw new InputError(message);
      for (const [j, v] of cases.observed.entries())
        if (!hidden.has(v)) chunks[v].push(chunkOf(batch, j, variables[v]));
      if (seriesAt >= 0) for (const cells of batch.extras) series.add(cells[seriesAt]);
      logWeights?.add(batch.extras, batch.lines);
      await rows.add(batch.lines);
    }
    const lines = rows.finish();
    const columns = variables.map((variable, v) => columnOf(variable, chunks[v], rows.count));
    const { weights, warnings: weightWarnings = [] } = logWeights?.finish() ?? {};
    const unused = cases.extraColumns.filter((_, j) => j !== logWeights?.index && j !== seriesAt);
    const warnings = [
      ...(unused.length > 0 ? [`columns that are not used: ${quoteSome(unused)}`] : []),
      ...weightWarnings,
    ];
    const dataset = { name, variables, columns, lines, weights, seriesStarts: [0], warnings };
    checkMagnitudes(dataset);
    checkSums(dataset);
    return seriesAt < 0 ? dataset : series.split(dataset, cases.extraColumns[seriesAt]);
  } finally {
    await cases.close();
  }
}
