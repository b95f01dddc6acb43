import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  type Evidence,
  InputError,
  METHODS,
  type Model,
  type QueryResult,
  query,
  type RunOptions,
  writeMar,
  writePr,
} from '../../index.ts';
import { answerTable } from '../cases.ts';
import {
  type EvidenceOptions,
  isTable,
  nameList,
  parseAssignments,
  readEvidence,
  withEvidenceOptions,
} from '../evidence.ts';
import { writeWhole } from '../files.ts';
import { loadModel } from '../model-file.ts';
import { type ComputeOptions, number, repeated, withComputeOptions } from '../options.ts';
import { counted, report } from '../report.ts';
import { runTask } from '../terminal.ts';

interface Flags extends EvidenceOptions, ComputeOptions, RunOptions {
  readonly do?: string[];
  readonly target?: string[];
  readonly joint?: string[];
  readonly output?: string;
  readonly mar?: string;
  readonly pr?: string;
}

function shard(text: string): RunOptions['shard'] {
  const [, index, count] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  if (index === undefined) throw new InvalidArgumentError('It must be i/n, such as 0/4.');
  return { index: Number(index), count: Number(count) };
}

async function writeFiles(
  { output, mar, pr }: Flags,
  model: Model,
  evidence: Evidence,
  result: QueryResult,
): Promise<void> {
  if (output !== undefined) await writeWhole(output, `${JSON.stringify(result)}\n`);
  if (mar !== undefined) await writeWhole(mar, await writeMar(model, result.marginals, evidence));
  if (pr === undefined) return;
  if (result.logEvidence === null)
    throw new InputError(`${result.method} does not estimate the evidence, which --pr needs`);
  await writeWhole(pr, await writePr(result.logEvidence));
}

async function run(argument: string, flags: Flags): Promise<void> {
  const model = await loadModel(argument);
  const table = flags.evidenceFile !== undefined && isTable(flags.evidenceFile) ? flags.evidenceFile : undefined;
  const evidence = await readEvidence(table === undefined ? flags : { ...flags, evidenceFile: undefined }, model);
  const [targets, joint] = [flags.target, flags.joint].map((names) => nameList(model, names));
  const options = { ...flags, evidence, do: parseAssignments(model, flags.do), targets, joint };
  if (table !== undefined) {
    if (flags.mar ?? flags.pr) throw new InputError('--mar and --pr hold one case, not a table of them');
    return runTask((task) => answerTable(model, table, options, flags, task));
  }
  const result = await runTask(({ signal, progress }) => {
    const onProgress = ({ fraction, estimate }: { fraction: number; estimate: QueryResult }): void =>
      progress(
        fraction,
        `${counted(estimate.samples)} samples, largest error ${estimate.diagnostics.largestError?.toPrecision(2)}`,
      );
    return query(model, { ...options, signal, onProgress: process.stderr.isTTY ? onProgress : undefined });
  });
  report(result, flags.json);
  await writeFiles(flags, model, evidence, result);
}

export function addQuery(program: Command): void {
  const command = program
    .command('query')
    .description('posterior marginals, moments and the probability of the evidence')
    .argument('<model>', 'a model file, or a built-in example such as burglary');
  withEvidenceOptions(command)
    .option('--do <var=value>', 'an intervention, which cuts the variable off from its parents (repeatable)', repeated)
    .option('-t, --target <var>', 'a variable to report (repeatable; default: all that are unobserved)', repeated)
    .option('--joint <vars>', 'report the joint posterior of these variables, such as A,B', repeated)
    .addOption(new Option('--method <name>', 'how to answer').choices(METHODS).default('auto'))
    .option('--samples <n>', 'draw this many, such as 1e9; lifts the next two defaults', number)
    .option('--tolerance <x>', 'stop when no standard error exceeds this (default: 0.002; 0 for none)', number)
    .option('--time-limit <seconds>', 'stop after this long (default: 60)', number)
    .option('--shard <i/n>', 'draw part i (from 0) of n, for merge', shard)
    .option('-o, --output <file>', 'also write the result as JSON; for a table of cases, write it here instead')
    .option('--mar <file>', "write the marginals in the UAI competition's format")
    .option('--pr <file>', "write the evidence's probability in the UAI competition's format");
  withComputeOptions(command).action(run);
}
