/** The command `learn`: a Bayesian network's structure and parameters from a CSV file. */

import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  type Arc,
  example,
  type LearnOptions,
  type LearnResult,
  learn,
  type Network,
  writeModel,
} from '../../index.ts';
import { loadModel } from '../files/model-file.ts';
import { tableChunks } from '../files/table-file.ts';
import { type LearningFlags, runLearning, withLearningOptions } from '../learning.ts';
import { number, repeated } from '../options.ts';
import { plural } from '../report.ts';

interface LearnFlags extends LearningFlags, Omit<LearnOptions, 'start'> {
  readonly start?: string;
  readonly require?: Arc[];
  readonly forbid?: Arc[];
}

function collectArc(text: string, earlier: readonly Arc[] = []): Arc[] {
  const names = text.split(text.includes('->') ? '->' : ',').map((name) => name.trim());
  if (names.length === 2 && !names.includes('')) return [...earlier, [names[0], names[1]]];
  throw new InvalidArgumentError("Write an arc as PARENT,CHILD or, in quotes, as 'PARENT->CHILD'.");
}

function describe({ model: { variables, nodes }, arcs, score }: LearnResult, scoreName: string): string[] {
  const families = variables.map(({ name, states }, v) => {
    const parents = [...nodes[v].parents, ...nodes[v].inputs].map((parent) => variables[parent].name);
    const kind = states.length > 0 ? plural(states.length, 'state') : 'continuous';
    return `${name} (${kind})${parents.length > 0 ? ` <- ${parents.join(', ')}` : ''}`;
  });
  const scored = score === null ? '' : `, ${scoreName} ${score.toFixed(2)}`;
  return [...families, '', plural(arcs.length, 'arc') + scored];
}

export function addLearn(program: Command): void {
  const command = program
    .command('learn')
    .description("learn a Bayesian network's structure and parameters from a CSV file")
    .argument('<data>', 'a CSV file with a column for each variable, or - for standard input')
    .addOption(new Option('--score <name>', 'what the search maximises').choices(['bic', 'bdeu']).default('bic'))
    .option('--equivalent-sample-size <n>', 'the weight of the prior of BDeu (default: 1)', number)
    .option('--require <parent,child>', 'an arc that must be there (repeatable)', collectArc)
    .option('--forbid <parent,child>', 'an arc that must not be there (repeatable)', collectArc)
    .option('--start <model>', 'a network to start from, which also fixes the variables and their states')
    .option('--max-parents <n>', 'the most parents of a variable', number)
    .option('--tabu <n>', 'the length of the tabu list (default: 10)', number)
    .option('--restarts <n>', 'perturbed restarts (default: twice the number of variables)', number)
    .option('--discrete <column>', 'take a column of numbers as states (repeatable)', repeated)
    .option('--continuous <column>', 'take a column of few numbers as measurements (repeatable)', repeated)
    .option('--ignore <column>', 'leave a column out (repeatable)', repeated)
    .option('--missing <[column=]text>', 'take this text as a missing cell (repeatable)', repeated)
    .option('--keep <[column=]text>', 'take this text, such as NA, as a state (repeatable)', repeated);
  withLearningOptions(command).action(async (data: string, flags: LearnFlags) => {
    // An unknown extension is refused before the work, not after it.
    await writeModel(example('sprinkler'), flags.output);
    const start = flags.start === undefined ? undefined : ((await loadModel(flags.start)) as Network);
    const { output, json, require: required, forbid: forbidden, ...options } = flags;
    await runLearning(
      data,
      { output, json },
      (task) => learn(tableChunks(data), { ...options, start, required, forbidden, ...task }),
      (result) => describe(result, flags.score === 'bdeu' ? 'BDeu' : 'BIC'),
    );
  });
}
