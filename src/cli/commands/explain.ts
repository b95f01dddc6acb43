import { type Command, Option } from 'commander';
import { EXPLAIN_METHODS, type ExplainOptions, explain } from '../../index.ts';
import { type EvidenceOptions, parseAssignments, readEvidence, withEvidenceOptions } from '../evidence.ts';
import { loadModel } from '../model-file.ts';
import { type ComputeOptions, number, repeated, withComputeOptions } from '../options.ts';
import { aligned } from '../report.ts';
import { print, printJson, runTask, warn } from '../terminal.ts';

interface Flags extends EvidenceOptions, ComputeOptions, Pick<ExplainOptions, 'method' | 'timeLimit'> {
  readonly do?: string[];
}

async function run(argument: string, flags: Flags): Promise<void> {
  const model = await loadModel(argument);
  const options = { ...flags, evidence: await readEvidence(flags, model), do: parseAssignments(model, flags.do) };
  const result = await runTask(({ signal }) => explain(model, { ...options, signal }));
  const summary = `${result.method}: log probability ${result.logProbability.toFixed(6)}, with the evidence`;
  if (flags.json) printJson(result);
  else print([...aligned(Object.entries(result.assignment) as string[][]), '', summary].join('\n'));
  for (const warning of result.warnings) warn(warning);
}

export function addExplain(program: Command): void {
  const command = program
    .command('explain')
    .description('the most probable assignment, given the evidence')
    .argument('<model>', 'a model file, or a built-in example');
  withEvidenceOptions(command)
    .option('--do <var=value>', 'an intervention (repeatable)', repeated)
    .addOption(new Option('--method <name>', 'how to search').choices(EXPLAIN_METHODS).default('auto'))
    .option('--time-limit <seconds>', 'stop annealing after this long (default: 60)', number);
  withComputeOptions(command).action(run);
}
