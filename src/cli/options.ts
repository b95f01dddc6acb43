/** The command-line options that several commands share, and the parsers of their values. */
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { BackendOptions } from '../index.ts';

/** The options of every command that runs kernels. */
export interface ComputeOptions extends BackendOptions {
  readonly seed?: number;
  readonly json?: boolean;
}

/** Parses an option's number, such as `0.5` or `1e9`. The library checks its range. */
export function number(text: string): number {
  if (text.trim() === '' || Number.isNaN(Number(text))) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

/** Collects a repeatable option. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function jsonOption(): Option {
  return new Option('--json', 'print the result as JSON');
}

/** The first of the methods is the default. */
export function methodOption(description: string, methods: readonly string[]): Option {
  return new Option('--method <name>', description).choices(methods).default(methods[0]);
}

export function withComputeOptions(command: Command): Command {
  return command
    .addOption(new Option('--backend <name>', 'where the kernels run').choices(['auto', 'gpu', 'cpu']).default('auto'))
    .option('--adapter <name>', 'run on this GPU: its number in `ergodic devices`, or words of its name')
    .option('--threads <n>', 'CPU threads (default: one for each core)', number)
    .option('--seed <n>', 'seed of the random numbers (default: drawn and reported)', number)
    .addOption(jsonOption());
}
