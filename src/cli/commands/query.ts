/** `ergodic query`: posteriors for one case, or for each row of a table. */
import { type Command, InvalidArgumentError } from 'commander';
import {
  type Evidence,
  InputError,
  METHODS,
  type Model,
  type Progress,
  query,
  type RunOptions,
  variableNamed,
  writeMar,
  writePr,
} from '../../index.ts';
import { answerTable } from '../cases.ts';
import { isTable, nameList, type QuestionFlags, questionOf, withQuestionOptions } from '../evidence.ts';
import { writeWhole } from '../files/files.ts';
import { type FormatFlags, formatOption, loadModel } from '../files/model-file.ts';
import { type ComputeOptions, methodOption, number, repeated, withComputeOptions } from '../options.ts';
import { counted, report } from '../report.ts';
import { runTask } from '../terminal.ts';

interface QueryFlags extends QuestionFlags, FormatFlags, ComputeOptions, RunOptions {
  readonly target?: string[];
  readonly joint?: string[];
  readonly output?: string;
  readonly fill?: boolean;
  readonly mar?: string;
  readonly pr?: string;
}

function shard(text: string): RunOptions['shard'] {
  const [, index, count] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  if (index === undefined) throw new InvalidArgumentError('It must be i/n, such as 0/4.');
  return { index: Number(index), count: Number(count) };
}

/** Refuses, before the run, a query whose result `--mar` or `--pr` could not write. */
function checkUaiFiles({ mar, pr, method }: QueryFlags, model: Model, targets: string[], fixed: Evidence): void {
  if (pr !== undefined && method === 'gibbs')
    throw new InputError('gibbs does not estimate the evidence, which --pr needs; use --method importance');
  if (mar === undefined) return;
  const reported = targets.length > 0 ? targets.map((name) => variableNamed(model, name)) : model.variables;
  writeMar(model, Object.fromEntries(reported.map(({ name }) => [name, {}])), fixed);
}

async function run(argument: string, flags: QueryFlags): Promise<void> {
  // The flags that are left over are the API's own options.
  const { likelihood, evidenceFile, format, target, json, output, fill, mar, pr, ...runOptions } = flags;
  const model = await loadModel(argument, { format });
  const table = evidenceFile !== undefined && (await isTable(evidenceFile)) ? evidenceFile : undefined;
  const question = await questionOf(table === undefined ? flags : { ...flags, evidenceFile: undefined }, model);
  const [targets, joint] = [target, flags.joint].map((names) => nameList(model, names));
  const options = { ...runOptions, ...question, targets, joint };
  if (table !== undefined) {
    if (mar ?? pr) throw new InputError('--mar and --pr hold one case, not a table of them');
    return runTask((task) => answerTable(model, table, options, flags, task));
  }
  if (fill) throw new InputError('--fill writes a table of cases; name one with --evidence-file');
  const fixed = { ...question.evidence, ...question.do };
  checkUaiFiles(flags, model, targets, fixed);
  // A scheduler ends a job with SIGTERM. A shard then stops as it does for Ctrl-C, and writes the sums that it has.
  const terminated = new AbortController();
  if (flags.shard) process.on('SIGTERM', () => terminated.abort(new Error('terminated')));
  const result = await runTask((task) => {
    const signal = AbortSignal.any([task.signal, terminated.signal]);
    const onProgress = ({ fraction, estimate: { samples, diagnostics } }: Progress): void =>
      task.onProgress(
        { fraction },
        `${counted(samples)} samples, largest error ${diagnostics.largestError?.toPrecision(2)}`,
      );
    return query(model, { ...options, signal, onProgress: process.stderr.isTTY ? onProgress : undefined });
  });
  // The files come first, since a closed pipe ends the process. The result is printed even if one of them fails.
  try {
    if (output !== undefined && output !== '-') await writeWhole(output, `${JSON.stringify(result)}\n`);
    if (mar !== undefined) await writeWhole(mar, writeMar(model, result.marginals, fixed));
    if (pr !== undefined) await writeWhole(pr, writePr(result.logEvidence));
  } finally {
    report(result, json || output === '-');
  }
}

export function addQuery(program: Command): void {
  const command = program
    .command('query')
    .description('posterior marginals, moments and the probability of the evidence')
    .argument('<model>', 'a model file, or a built-in example such as burglary');
  withQuestionOptions(command)
    .addOption(formatOption())
    .option('-t, --target <var>', 'a variable to report (repeatable; default: all that are unobserved)', repeated)
    .option('--joint <vars>', 'report the joint posterior of these variables, such as A,B', repeated)
    .addOption(methodOption('how to answer', METHODS))
    .option('--samples <n>', 'draw this many, such as 1e9; lifts the next two defaults', number)
    .option('--tolerance <x>', 'stop when no standard error exceeds this (default: 0.002; 0 for none)', number)
    .option(
      '--relative-tolerance <x>',
      'for rare events: also resolve the evidence, and each state of the named targets, to this share of its own size',
      number,
    )
    .option('--time-limit <seconds>', 'stop after this long (default: 60)', number)
    .option('--shard <i/n>', 'draw part i (from 0) of n, for merge', shard)
    .option('-o, --output <file>', 'also write the result as JSON; for a table of cases, write it here instead')
    .option(
      '--fill',
      'write the table of cases itself, with predictions for the targets, or with its missing cells filled in',
    )
    .option('--mar <file>', "write the marginals in the UAI competition's format")
    .option('--pr <file>', "write the evidence's probability in the UAI competition's format");
  withComputeOptions(command).action(run);
}
