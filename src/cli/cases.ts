/** `query` on a table of cases: one line of CSV or JSON for each row. */

import {
  type Cases,
  type CasesOptions,
  InputError,
  type Model,
  type Question,
  queryBatches,
  queryCases,
  type RunOptions,
  readCases,
  recordInOrder,
  variableNamed,
} from '../index.ts';
import { fillingWriter, posteriorWriter } from './case-rows.ts';
import { statOf, writeOutput } from './files/files.ts';
import { tableChunks, tableName } from './files/table-file.ts';
import { counted } from './report.ts';
import { EXIT_STATUS, printError, type TaskControls, warn } from './terminal.ts';

const MAX_WARNINGS = 10;
/** A file is read so many rows at a time. A pipe's rows are answered as they arrive. */
const FILE_BATCH_ROWS = 4096;

interface TableFlags {
  readonly json?: boolean;
  readonly fill?: boolean;
  readonly output?: string;
}

/** The text for some rows, and what became of them. */
interface WrittenRows {
  readonly text: string | Uint8Array;
  readonly rows: number;
  readonly errors: Iterable<Error>;
  readonly notConverged: number;
  /** Those that are in no row's own line, such as that of a failed GPU. */
  readonly warnings: readonly string[];
}

async function* jsonRows(model: Model, cases: Cases, options: CasesOptions): AsyncGenerator<WrittenRows> {
  for await (const rows of queryCases(model, cases, options)) {
    const lines = rows.map(({ line, extras, result, error }) => {
      const columns = recordInOrder(cases.extraColumns.map((name, i) => [name, extras[i]]));
      return `${JSON.stringify({ line, columns, ...result, error: error?.message })}\n`;
    });
    yield {
      text: lines.join(''),
      rows: rows.length,
      errors: rows.flatMap(({ error }) => error ?? []),
      notConverged: rows.filter(({ result }) => result?.diagnostics.converged === false).length,
      warnings: rows.flatMap(({ result }) => (result?.diagnostics.converged ? result.warnings : [])),
    };
  }
}

async function* csvRows(model: Model, cases: Cases, options: CasesOptions, fill: boolean): AsyncGenerator<WrittenRows> {
  const named = [...new Set(options.targets?.map((name) => variableNamed(model, name)))];
  const fixed = Object.keys({ ...options.evidence, ...options.do }).map((name) => variableNamed(model, name));
  const targets = named.length > 0 ? named : model.variables.filter((variable) => !(fill && fixed.includes(variable)));
  const writer = fill ? fillingWriter(cases, targets, named.length > 0) : posteriorWriter(cases, targets);
  // The header waits for the first rows, so that a wrong question writes nothing.
  let header: WrittenRows[] = [{ text: writer.header, rows: 0, errors: [], notConverged: 0, warnings: [] }];
  for await (const batch of queryBatches(model, cases, options)) {
    const { rows, errors, unconverged, warnings } = batch;
    yield* header;
    header = [];
    yield { text: writer.rows(batch), rows, errors: errors.values(), notConverged: unconverged.size, warnings };
  }
  yield* header;
}

/** Says which columns are not taken as evidence. */
function warnOfColumns({ extraColumns, observed, variables }: Cases, model: Model, { targets = [] }: Question): void {
  if (extraColumns.length > 0) warn(`these columns are not variables, and pass through: ${extraColumns.join(', ')}`);
  const named = new Set(targets.map((name) => variableNamed(model, name)));
  const own = observed.map((v) => variables[v]).filter((variable) => named.has(variable));
  if (own.length === 0 || named.size === 1) return;
  const names = own.map(({ name }) => name).join(', ');
  warn(
    `each target is predicted from the rest of its row, so the cells of ${names} are evidence for the other targets`,
  );
}

export async function answerTable(
  model: Model,
  path: string,
  options: Question & RunOptions,
  { json, fill = false, output }: TableFlags,
  { signal, onProgress }: TaskControls,
): Promise<void> {
  if (options.shard) throw new InputError('a table of cases has no shards; split its rows instead');
  const isJson = json || /\.jsonl?(\.gz)?$/i.test(output ?? '');
  if (fill && isJson) throw new InputError('--fill writes the table itself, which is CSV and not JSON');
  if (options.joint?.length && !isJson) throw new InputError('a joint posterior for each case needs --json');
  const minBatchRows = path !== '-' && (await statOf(path))?.isFile() ? FILE_BATCH_ROWS : undefined;
  const cases = await readCases(model, tableChunks(path), { name: tableName(path), keepCells: fill, minBatchRows });
  warnOfColumns(cases, model, options);
  const written = isJson
    ? jsonRows(model, cases, { ...options, signal })
    : csvRows(model, cases, { ...options, signal }, fill);
  const counts = { rows: 0, badInput: 0, noAnswer: 0, notConverged: 0 };
  const warnings = new Set<string>();
  async function* chunks(): AsyncGenerator<string | Uint8Array> {
    for await (const some of written) {
      for (const error of some.errors) {
        printError(error.message);
        counts[error instanceof InputError ? 'badInput' : 'noAnswer']++;
      }
      for (const warning of some.warnings) if (warnings.size < MAX_WARNINGS) warnings.add(warning);
      counts.notConverged += some.notConverged;
      counts.rows += some.rows;
      if (output !== undefined) onProgress({ fraction: 0 }, `${counted(counts.rows)} cases`);
      yield some.text;
    }
  }
  await writeOutput(output, chunks());
  for (const warning of [...cases.warnings, ...warnings]) warn(warning);
  if (counts.notConverged > 0)
    warn(`${counted(counts.notConverged)} of ${counted(counts.rows)} cases did not converge`);
  const worst = (['badInput', 'noAnswer', 'notConverged'] as const).find((outcome) => counts[outcome] > 0);
  if (worst) process.exitCode = EXIT_STATUS[worst];
}
