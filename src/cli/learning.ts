/** What the commands `fit` and `learn` share. */

import type { Command } from 'commander';
import type { FitOptions, FitResult, LearningProgress, Model, Unseen } from '../index.ts';
import { saveModel } from './files/model-file.ts';
import { tableName } from './files/table-file.ts';
import { type ComputeOptions, number, withComputeOptions } from './options.ts';
import { counted, plural } from './report.ts';
import { conclude, print, printJson, runTask } from './terminal.ts';

export interface LearningFlags extends ComputeOptions {
  readonly output: string;
}

const SHOWN_VARIABLES = 10;
const SHOWN_CONFIGURATIONS = 2;

export function withLearningOptions(command: Command): Command {
  return withComputeOptions(
    command
      .requiredOption('-o, --output <file>', 'the model to write, in the format of its extension')
      .option('--log-weights <column>', "the column that holds the log of each row's weight")
      .option('--no-log-weights', 'take a column logWeight as an ordinary one')
      .option('--tolerance <x>', 'EM stops when an iteration gains this log likelihood a row (default: 1e-6)', number)
      .option('--max-iterations <n>', 'the most iterations of EM (default: 1000)', number)
      .option('--samples <n>', 'draws for each group of missing cells that cannot be solved exactly', number),
  );
}

function describeProgress({ stage, done }: LearningProgress): string {
  if (stage === 'reading') return `reading row ${counted(done)}`;
  return stage === 'searching' ? 'searching' : `EM iteration ${done}`;
}

function describeUnseen({ variable, count, of, configurations }: Unseen): string {
  const shown = configurations.slice(0, SHOWN_CONFIGURATIONS).map((configuration) => {
    const states = Object.entries(configuration).map(([parent, state]) => `${parent}=${state}`);
    return `(${states.join(', ')})`;
  });
  return `  ${variable}, ${count} of ${of}: ${shown.join(' ')}${count > shown.length ? ' ...' : ''}`;
}

function describeFit({ rows, logLikelihood, inference, history, unseen }: FitResult<Model>): string[] {
  const em =
    inference === 'none' ? '' : `, after ${plural(history.length, 'iteration')} of EM with ${inference} inference`;
  const lines = [`log likelihood ${logLikelihood.toFixed(2)} on ${plural(rows, 'row')}${em}`];
  if (unseen.length > 0) lines.push('parent configurations that the data never shows:');
  lines.push(...unseen.slice(0, SHOWN_VARIABLES).map(describeUnseen));
  if (unseen.length > SHOWN_VARIABLES)
    lines.push(`  and some of ${plural(unseen.length - SHOWN_VARIABLES, 'more variable')}; --json lists them`);
  return lines;
}

/** Runs a job on the table at `path`, writes the model that it gives, and prints `describe` and the fit. */
export async function runLearning<Result extends FitResult<Model>>(
  path: string,
  { output, json }: LearningFlags,
  job: (options: Pick<FitOptions, 'name' | 'signal' | 'onProgress'>) => Promise<Result>,
  describe: (result: Result) => string[] = () => [],
): Promise<Result> {
  const result = await runTask(({ signal, onProgress }) =>
    job({ name: tableName(path), signal, onProgress: (now) => onProgress(now, describeProgress(now)) }),
  );
  const { model, ...report } = result;
  await saveModel(model, output);
  conclude(result.warnings, result.diagnostics.converged);
  if (json) printJson(report);
  else print([...describe(result), ...describeFit(result), `wrote ${output} (seed ${result.seed})`].join('\n'));
  return result;
}
