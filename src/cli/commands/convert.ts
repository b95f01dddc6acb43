/** `ergodic convert`: writes a model in another format. */
import type { Command } from 'commander';
import { type DynamicNetwork, unroll } from '../../index.ts';
import { type FormatFlags, formatOption, loadModel, saveModel } from '../files/model-file.ts';
import { number } from '../options.ts';

export function addConvert(program: Command): void {
  program
    .command('convert')
    .description('write a model in another format')
    .argument('<in>', 'a model file, or the name of a built-in example')
    .argument('<out>', 'a file ending in .json, .bif, .xmlbif, .net, .xdsl or .uai, and then perhaps .gz')
    .addOption(formatOption())
    .option('--unroll <steps>', 'write so many steps of a dynamic network as an ordinary one', number)
    .action(async (input: string, output: string, options: FormatFlags & { unroll?: number }) => {
      const model = await loadModel(input, { format: options.format });
      await saveModel(options.unroll === undefined ? model : unroll(model as DynamicNetwork, options.unroll), output);
    });
}
