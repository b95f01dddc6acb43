/** The `ergodic` command. It adds every subcommand of `commands/`, and turns an error into a message and a status. */
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { InputError } from '../index.ts';
import { checkOutputs } from './files/outputs.ts';
import { EXIT_STATUS, printError } from './terminal.ts';

const program = new Command('ergodic')
  .description('Sampling and exact inference for graphical models, on the GPU or the CPU')
  .version(version)
  .hook('preAction', (_, command) => checkOutputs(command))
  .addHelpText(
    'after',
    '\nTry:\n  ergodic query burglary -e JohnCalls=true -e MaryCalls=true\n  ergodic info burglary --variables',
  )
  .showHelpAfterError('Add --help to see how it is called.')
  .exitOverride();

// Whatever a file in commands/ exports must be a function that adds its subcommands.
const commands = import.meta.glob<Record<string, (program: Command) => void>>('./commands/*.ts', { eager: true });
for (const add of Object.values(commands).flatMap(Object.values)) add(program);

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_STATUS.badInput;
    return;
  }
  printError(error instanceof Error ? error.message : String(error));
  process.exitCode = error instanceof InputError ? EXIT_STATUS.badInput : EXIT_STATUS.noAnswer;
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader that has seen enough, such as `head`, is not a failure.
  if (error.code !== 'EPIPE') fail(new Error(`cannot write the output: ${error.message}`));
  process.exit();
});

// A closed standard error only loses the warnings.
process.stderr.on('error', () => {});

await program.parseAsync().catch(fail);
