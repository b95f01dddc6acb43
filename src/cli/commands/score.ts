/** The command `score`: how well a model explains and predicts the rows of a CSV file. */
import type { Command } from 'commander';
import { entriesInOrder, METHODS, type ScoreOptions, type ScoreResult, score, type TargetScore } from '../../index.ts';
import { nameList } from '../evidence.ts';
import { loadModel } from '../files/model-file.ts';
import { tableChunks, tableName } from '../files/table-file.ts';
import { type ComputeOptions, methodOption, number, repeated, withComputeOptions } from '../options.ts';
import { aligned, counted, howRun, plural } from '../report.ts';
import { conclude, print, printJson, runTask } from '../terminal.ts';

interface ScoreFlags extends ComputeOptions, Omit<ScoreOptions, 'targets'> {
  readonly target?: string[];
}

/** The confusion matrix of a target with more states is too wide for a terminal. */
const MAX_PRINTED_STATES = 12;

function describeLikelihood({ rows, logLikelihood, impossibleRows, possibleLogLikelihood }: ScoreResult): string[] {
  const total = (log: number, count: number): string =>
    `${log.toFixed(2)} on ${plural(count, 'row')}, ${(log / count).toFixed(4)} a row`;
  if (impossibleRows === 0) return [`log likelihood ${total(logLikelihood, rows)}`];
  const cause = `log likelihood -Infinity: the model gives probability 0 to ${counted(impossibleRows)} of ${plural(rows, 'row')}`;
  return impossibleRows === rows
    ? [cause]
    : [cause, `without them ${total(possibleLogLikelihood, rows - impossibleRows)}`];
}

function describeTarget([name, target]: [string, TargetScore]): string[] {
  const { rows, accuracy = 0, logLoss = 0, confusion, rootMeanSquareError = 0 } = target;
  const head = `${name}, on ${plural(rows, 'row')}`;
  if (rows === 0) return ['', `${head}: no score`];
  if (!confusion) return ['', `${head}: root mean square error ${Number(rootMeanSquareError.toPrecision(5))}`];
  const matrix = entriesInOrder(confusion).map(([actual, row]) => ({
    actual,
    counts: entriesInOrder(row).map(([, n]) => n),
  }));
  const commonest = Math.max(...matrix.map(({ counts }) => counts.reduce((a, b) => a + b)));
  const baseline = `its commonest state has ${(commonest / rows).toFixed(4)}`;
  const summary = `${head}: accuracy ${accuracy.toFixed(4)} (${baseline}), log loss ${logLoss.toFixed(4)}`;
  if (matrix.length > MAX_PRINTED_STATES) return ['', summary, '  --json has the confusion matrix'];
  const table = aligned([
    ['actual \\ predicted', ...matrix.map(({ actual }) => actual)],
    ...matrix.map(({ actual, counts }) => [actual, ...counts.map(counted)]),
  ]);
  return ['', summary, ...table.map((line) => `  ${line}`)];
}

async function run(argument: string, data: string, { target, json, ...options }: ScoreFlags): Promise<void> {
  const model = await loadModel(argument);
  const result = await runTask(({ signal, onProgress }) =>
    score(model, tableChunks(data), {
      ...options,
      targets: nameList(model, target),
      name: tableName(data),
      signal,
      onProgress: (now) => onProgress(now, `row ${counted(now.rows)}`),
    }),
  );
  conclude(result.warnings, result.diagnostics.converged);
  if (json) return printJson(result);
  const targets = entriesInOrder(result.targets).flatMap(describeTarget);
  print([...describeLikelihood(result), ...targets, '', `${result.method}, ${howRun(result)}`].join('\n'));
}

export function addScore(program: Command): void {
  const command = program
    .command('score')
    .description('the log likelihood of a CSV file under a model, and how well each target is predicted')
    .argument('<model>', 'a model file or a built-in example')
    .argument('<data>', 'a CSV file with one case a row, or - for standard input')
    .option('-t, --target <var>', 'a variable to predict from the rest of its row (repeatable)', repeated)
    .addOption(methodOption('how to answer each row', METHODS))
    .option('--samples <n>', 'draw this many for each row that is sampled', number)
    .option('--tolerance <x>', 'sample a row until no standard error exceeds this (default: 0.002)', number)
    .option('--time-limit <seconds>', 'sample a row for at most this long (default: 60)', number);
  withComputeOptions(command).action(run);
}
