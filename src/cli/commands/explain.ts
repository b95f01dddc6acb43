/** `ergodic explain`: the most probable assignment. */
import type { Command } from 'commander';
import { EXPLAIN_METHODS, type ExplainOptions, type ExplainResult, entriesInOrder, explain } from '../../index.ts';
import { type QuestionFlags, questionOf, withQuestionOptions } from '../evidence.ts';
import { type FormatFlags, formatOption, loadModel } from '../files/model-file.ts';
import { type ComputeOptions, methodOption, number, withComputeOptions } from '../options.ts';
import { aligned, place } from '../report.ts';
import { conclude, print, printJson, runTask } from '../terminal.ts';

interface ExplainFlags
  extends QuestionFlags,
    FormatFlags,
    ComputeOptions,
    Pick<ExplainOptions, 'method' | 'timeLimit' | 'sweeps'> {}

function scoreOf({ cut, energy, logProbability }: ExplainResult): string {
  if (energy === undefined) return `log probability ${logProbability.toFixed(6)}, with the evidence`;
  return `${cut === undefined ? 'energy' : 'cut'} ${Number((cut ?? energy).toPrecision(14))}`;
}

async function run(argument: string, flags: ExplainFlags): Promise<void> {
  const { likelihood, evidenceFile, format, json, ...runOptions } = flags;
  const model = await loadModel(argument, { format });
  const options = { ...runOptions, ...(await questionOf(flags, model)) };
  // Max-product has no answer until it ends, and does not pause for signals.
  const result = await runTask((task) => explain(model, { ...options, ...task }), 'once it reports progress');
  const how = result.method === 'anneal' ? `anneal ${place(result)}, seed ${result.seed}` : result.method;
  const summary = `${how}: ${scoreOf(result)}`;
  if (json) printJson(result);
  else print([...aligned(entriesInOrder(result.assignment) as string[][]), '', summary].join('\n'));
  conclude(result.warnings, !result.interrupted);
}

export function addExplain(program: Command): void {
  const command = program
    .command('explain')
    .description('the most probable assignment, given the evidence')
    .argument('<model>', 'a model file, or a built-in example');
  withQuestionOptions(command)
    .addOption(methodOption('how to search', EXPLAIN_METHODS))
    .addOption(formatOption())
    .option('--time-limit <seconds>', 'anneal for this long (default: while it gains, and at most 60)', number)
    .option('--sweeps <n>', 'anneal in one cooling of so many sweeps', number);
  withComputeOptions(command).action(run);
}
