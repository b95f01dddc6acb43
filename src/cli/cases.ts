/** `query` on a table of cases: one line of CSV or JSON for each row. */

import {
  type CaseResult,
  csvLine,
  InputError,
  type Model,
  type Question,
  queryCases,
  type RunOptions,
  readCases,
  recordInOrder,
  variableNamed,
} from '../index.ts';
import { writeOutput } from './files/files.ts';
import { tableChunks, tableName } from './files/table-file.ts';
import { columnNames, counted } from './report.ts';
import { EXIT_STATUS, printError, type TaskControls, warn } from './terminal.ts';

const MAX_WARNINGS = 10;

interface CaseFormat {
  readonly header: string;
  line(row: CaseResult): string;
}

/** Eight decimals are written several times faster than seventeen digits. */
function shortened(probability: number): number {
  return probability > 1e-4 ? Math.round(probability * 1e8) / 1e8 : probability;
}

function csvFormat(model: Model, extraColumns: readonly string[], { targets = [], joint = [] }: Question): CaseFormat {
  if (joint.length > 0) throw new InputError('a joint posterior for each case needs --json');
  const variables = targets.length > 0 ? targets.map((name) => variableNamed(model, name)) : model.variables;
  const indexes = variables.map((variable) => model.variables.indexOf(variable));
  const columns = variables.flatMap(columnNames);
  const line = ({ line, extras, observed, result, error }: CaseResult): string => {
    const cells: (string | number)[] = [line, ...extras];
    if (!result) return csvLine([...cells, ...columns.map(() => ''), '', '', '', error?.message ?? '']);
    variables.forEach(({ name, states }, i) => {
      const value = observed[indexes[i]];
      if (states.length === 0) {
        const { mean = value, variance = 0 } = result.moments[name] ?? {};
        cells.push(mean, variance);
      }
      const marginal = Object.hasOwn(result.marginals, name) && result.marginals[name];
      for (const [k, state] of states.entries())
        cells.push(marginal ? shortened(marginal[state]) : Number.isNaN(value) ? '' : Number(k === value));
    });
    const { converged, largestError = 0 } = result.diagnostics;
    cells.push(result.logEvidence ?? '', largestError, `${converged}`, converged ? '' : result.warnings.join('; '));
    return csvLine(cells);
  };
  const header = csvLine(['line', ...extraColumns, ...columns, 'logEvidence', 'largestError', 'converged', 'problem']);
  return { header, line };
}

function jsonFormat(extraColumns: readonly string[]): CaseFormat {
  const line = ({ line, extras, result, error }: CaseResult): string => {
    const columns = recordInOrder(extraColumns.map((name, i) => [name, extras[i]]));
    return `${JSON.stringify({ line, columns, ...result, error: error?.message })}\n`;
  };
  return { header: '', line };
}

export async function answerTable(
  model: Model,
  path: string,
  options: Question & RunOptions,
  { json, output }: { readonly json?: boolean; readonly output?: string },
  { signal, onProgress }: TaskControls,
): Promise<void> {
  if (options.shard) throw new InputError('a table of cases has no shards; split its rows instead');
  const cases = await readCases(model, tableChunks(path), { name: tableName(path) });
  const { extraColumns } = cases;
  if (extraColumns.length > 0) warn(`these columns are not variables, and pass through: ${extraColumns.join(', ')}`);
  const format =
    json || /\.jsonl?(\.gz)?$/i.test(output ?? '') ? jsonFormat(extraColumns) : csvFormat(model, extraColumns, options);
  const counts = { rows: 0, badInput: 0, noAnswer: 0, notConverged: 0 };
  // A row that failed has its warnings in its own line. The others, such as that of a failed GPU, are printed once.
  const warnings = new Set<string>();
  async function* lines(): AsyncGenerator<string> {
    let { header } = format;
    for await (const rows of queryCases(model, cases, { ...options, signal })) {
      for (const { result, error } of rows) {
        if (error) printError(error.message);
        if (error) counts[error instanceof InputError ? 'badInput' : 'noAnswer']++;
        else if (!result?.diagnostics.converged) counts.notConverged++;
        else for (const warning of result.warnings) if (warnings.size < MAX_WARNINGS) warnings.add(warning);
      }
      counts.rows += rows.length;
      if (output !== undefined) onProgress({ fraction: 0 }, `${counted(counts.rows)} cases`);
      yield header + rows.map(format.line).join('');
      header = '';
    }
    yield header;
  }
  await writeOutput(output, lines());
  for (const warning of warnings) warn(warning);
  if (counts.notConverged > 0)
    warn(`${counted(counts.notConverged)} of ${counted(counts.rows)} cases did not converge`);
  const worst = (['badInput', 'noAnswer', 'notConverged'] as const).find((outcome) => counts[outcome] > 0);
  if (worst) process.exitCode = EXIT_STATUS[worst];
}
