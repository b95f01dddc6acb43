/** The command `ising`. */

import { type Command, Option } from 'commander';
import { type IsingOptions, type IsingResult, ising } from '../../index.ts';
import { type ComputeOptions, number, withComputeOptions } from '../options.ts';
import { howRun } from '../report.ts';
import { conclude, print, printJson, runTask } from '../terminal.ts';

function describe(result: IsingResult): string {
  const { size, temperature, field, sweeps, burnIn, standardErrors } = result;
  const figure = (name: keyof typeof standardErrors): string =>
    `${result[name].toFixed(6).padStart(9)} ± ${standardErrors[name].toFixed(6)}`;
  return [
    `${size} × ${size} spins at temperature ${temperature}${field === 0 ? '' : ` in a field of ${field}`}`,
    `energy           ${figure('energy')}`,
    `|magnetisation|  ${figure('magnetisation')}`,
    ...(field === 0 ? [] : [`magnetisation    ${figure('signedMagnetisation')}`]),
    `${burnIn} + ${sweeps} sweeps ${howRun(result)}`,
    `${Number((result.updatesPerSecond / 1e9).toPrecision(3))} spin updates a nanosecond`,
  ].join('\n');
}

async function run({ json, ...options }: IsingOptions & ComputeOptions): Promise<void> {
  const result = await runTask((task) => ising({ ...options, ...task }));
  conclude(result.warnings, result.diagnostics.converged);
  if (json) printJson(result);
  else print(describe(result));
}

export function addIsing(program: Command): void {
  const command = program
    .command('ising')
    .description('simulate the Ising model on a periodic square lattice; figures are for each spin')
    .requiredOption('--size <n>', 'the side of the lattice, an even number', number)
    .requiredOption('--temperature <t>', 'in units of the coupling; the critical one is 2.269', number)
    .option('--field <b>', 'external field, E = −Σ x x′ − b Σ x (default: 0)', number)
    .addOption(
      new Option('--start <state>', 'the first state (default: down in a negative field, else up)').choices([
        'up',
        'down',
        'random',
      ]),
    )
    .option('--sweeps <n>', 'sweeps that are measured (default: 1000 to 4000, or more near the critical point)', number)
    .option('--burn-in <n>', 'sweeps before those (default: 200, or more near the critical point)', number);
  withComputeOptions(command).action(run);
}
