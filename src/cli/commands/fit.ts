/** The command `fit`: a model's parameters from a CSV file. */
import type { Command } from 'commander';
import { type FitOptions, fit as fitTo, writeModel } from '../../index.ts';
import { loadModel } from '../files/model-file.ts';
import { tableChunks } from '../files/table-file.ts';
import { type LearningFlags, runLearning, withLearningOptions } from '../learning.ts';
import { number, repeated } from '../options.ts';

export function addFit(program: Command): void {
  const command = program
    .command('fit')
    .description("estimate a model's parameters from a CSV file")
    .argument('<model>', 'a model file or a built-in example')
    .argument('<data>', 'a CSV file with a column for each variable, or - for standard input')
    .option('--prior-weight <n>', "how many cases each row of the model's own numbers counts for", number)
    .option('--hidden <variable>', 'a variable that has no column (repeatable)', repeated)
    .option('--restarts <n>', 'with a hidden variable, the random starts that EM also tries (default: 8)', number)
    .option('--series <column>', 'for a dynamic network, the column that tells several series apart');
  withLearningOptions(command).action(async (argument: string, data: string, flags: FitOptions & LearningFlags) => {
    const model = await loadModel(argument);
    // A format that cannot hold the model is refused before the work, not after it.
    if (model.kind !== 'field') await writeModel(model, flags.output);
    const { output, json, ...options } = flags;
    await runLearning(data, { output, json }, (task) => fitTo(model, tableChunks(data), { ...options, ...task }));
  });
}
