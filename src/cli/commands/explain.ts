/** `ergodic explain`: the most probable assignment. */
import type { Command } from 'commander';
import { EXPLAIN_METHODS, type ExplainOptions, entriesInOrder, explain } from '../../index.ts';
import { type QuestionFlags, questionOf, withQuestionOptions } from '../evidence.ts';
import { loadModel } from '../files/model-file.ts';
import { type ComputeOptions, methodOption, number, withComputeOptions } from '../options.ts';
import { aligned, place } from '../report.ts';
import { conclude, print, printJson, runTask } from '../terminal.ts';

interface ExplainFlags extends QuestionFlags, ComputeOptions, Pick<ExplainOptions, 'method' | 'timeLimit'> {}

async function run(argument: string, flags: ExplainFlags): Promise<void> {
  const model = await loadModel(argument);
  const { likelihood, evidenceFile, json, ...runOptions } = flags;
  const options = { ...runOptions, ...(await questionOf(flags, model)) };
  const result = await runTask((task) => explain(model, { ...options, ...task }));
  const how = result.method === 'anneal' ? `anneal ${place(result)}, seed ${result.seed}` : result.method;
  const summary = `${how}: log probability ${result.logProbability.toFixed(6)}, with the evidence`;
  if (json) printJson(result);
  else print([...aligned(entriesInOrder(result.assignment) as string[][]), '', summary].join('\n'));
  conclude(result.warnings);
}

export function addExplain(program: Command): void {
  const command = program
    .command('explain')
    .description('the most probable assignment, given the evidence')
    .argument('<model>', 'a model file, or a built-in example');
  withQuestionOptions(command)
    .addOption(methodOption('how to search', EXPLAIN_METHODS))
    .option('--time-limit <seconds>', 'stop annealing after this long (default: 60)', number);
  withComputeOptions(command).action(run);
}
