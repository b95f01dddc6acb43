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
  variableNamed,
} from '../index.ts';
import { writeOutput } from './files/files.ts';
import { tableChunks, tableName } from './files/table-file.ts';
import { counted } from './report.ts';
import { printable, type Task, warn } from './terminal.ts';

interface Layout {
  readonly header: string;
  line(row: CaseResult): string;
}

function csvLayout(model: Model, extraColumns: readonly string[], { targets = [], joint = [] }: Question): Layout {
  if (joint.length > 0) throw new InputError('a joint posterior for each case needs --json');
  const variables = targets.length > 0 ? targets.map((name) => variableNamed(model, name)) : model.variables;
  const indexes = variables.map((variable) => model.variables.indexOf(variable));
  const columns = variables.flatMap(({ name, states }) =>
    states.length > 0 ? states.map((state) => `${name}=${state}`) : [`${name} mean`, `${name} variance`],
  );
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
      // Eight decimals are written several times faster than seventeen digits.
      const short = (p: number): number => (p > 1e-4 ? Math.round(p * 1e8) / 1e8 : p);
      for (const [k, state] of states.entries())
        cells.push(marginal ? short(marginal[state]) : Number.isNaN(value) ? '' : Number(k === value));
    });
    const { converged, largestError = 0 } = result.diagnostics;
    return csvLine([
      ...cells,
      result.logEvidence ?? '',
      largestError,
      `${converged}`,
      converged ? '' : result.warnings.join('; '),
    ]);
  };
  return {
    header: csvLine(['line', ...extraColumns, ...columns, 'logEvidence', 'largestError', 'converged', 'problem']),
    line,
  };
}

function jsonLayout(extraColumns: readonly string[]): Layout {
  const line = ({ line, extras, result, error }: CaseResult): string => {
    const columns = Object.fromEntries(extraColumns.map((name, i) => [name, extras[i]]));
    return `${JSON.stringify({ line, columns, ...result, error: error?.message })}\n`;
  };
  return { header: '', line };
}

export async function answerTable(
  model: Model,
  path: string,
  options: Question & RunOptions,
  { json, output }: { readonly json?: boolean; readonly output?: string },
  { signal, progress }: Task,
): Promise<void> {
  if (options.shard) throw new InputError('a table of cases has no shards; split its rows instead');
  const cases = await readCases(model, tableChunks(path), { name: tableName(path) });
  const { extraColumns } = cases;
  if (extraColumns.length > 0) warn(`these columns are not variables, and pass through: ${extraColumns.join(', ')}`);
  const layout =
    json || /\.jsonl?(\.gz)?$/i.test(output ?? '') ? jsonLayout(extraColumns) : csvLayout(model, extraColumns, options);
  const counts = { rows: 0, bad: 0, unanswered: 0, doubtful: 0 };
  async function* lines(): AsyncGenerator<string> {
    let { header } = layout;
    for await (const rows of queryCases(model, cases, { ...options, signal })) {
      for (const { result, error } of rows) {
        if (error) process.stderr.write(`error: ${printable(error.message)}\n`);
        if (error) counts[error instanceof InputError ? 'bad' : 'unanswered']++;
        else if (!result?.diagnostics.converged) counts.doubtful++;
      }
      counts.rows += rows.length;
      if (output !== undefined) progress(0, `${counted(counts.rows)} cases`);
      yield header + rows.map(layout.line).join('');
      header = '';
    }
    yield header;
  }
  await writeOutput(output, lines());
  if (counts.doubtful > 0) warn(`${counted(counts.doubtful)} of ${counted(counts.rows)} cases did not converge`);
  process.exitCode = counts.bad > 0 ? 2 : counts.unanswered > 0 ? 1 : counts.doubtful > 0 ? 3 : 0;
}
