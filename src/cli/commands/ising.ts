/** The command `ising`. */

import { type Command, InvalidArgumentError, Option } from 'commander';
import { drawScan, InputError, type IsingOptions, ising } from '../../index.ts';
import { writeOutput, writeWhole } from '../files/files.ts';
import { type FormatFlags, formatOption, loadModel } from '../files/model-file.ts';
import { describeIsing, isingCsv } from '../ising-report.ts';
import { type ComputeOptions, number, withComputeOptions } from '../options.ts';
import { counted } from '../report.ts';
import { conclude, print, printJson, runTask } from '../terminal.ts';

/** More than the library takes, which says so itself. */
const MAX_RANGE_LENGTH = 1e4;

interface IsingFlags extends Omit<IsingOptions, 'temperature'>, ComputeOptions, FormatFlags {
  readonly temperature: number | number[];
  readonly output?: string;
  readonly svg?: string;
}

/** A number, or FROM:TO:STEP with both ends included. */
function range(text: string): number[] {
  const parts = text.split(':').map(number);
  if (parts.length === 1) return parts;
  const [from, to, step] = parts;
  const length = Math.floor(Math.abs(to - from) / step + 1e-9) + 1;
  if (parts.length !== 3 || !(step > 0 && length <= MAX_RANGE_LENGTH)) {
    throw new InvalidArgumentError(
      'A range is FROM:TO:STEP, such as 2:2.5:0.05, with a step above 0 and not too fine.',
    );
  }
  return Array.from({ length }, (_, i) => Number((from + Math.sign(to - from) * i * step).toPrecision(12)));
}

/** One temperature, or a scan: a list, a range, or the option given again. */
function temperatures(text: string, earlier?: number | number[]): number | number[] {
  if (earlier === undefined && !/[,:]/.test(text)) return number(text);
  return [earlier ?? [], text.split(',').flatMap(range)].flat();
}

async function run(path: string | undefined, { json, output, svg, format, ...flags }: IsingFlags): Promise<void> {
  if (json && output === '-') throw new InputError('--json and -o - both write to standard output; use one of them');
  if (format && path === undefined) throw new InputError('--format is for an edge list; name its file');
  const model = path === undefined ? undefined : await loadModel(path, { format });
  const result = await runTask(({ signal, onProgress }) =>
    ising({
      ...flags,
      model,
      signal,
      onProgress: (progress) => onProgress(progress, `${counted(progress.sweeps)} sweeps`),
    }),
  );
  conclude(result.warnings, result.diagnostics.converged);
  if (svg) await writeWhole(svg, drawScan(result));
  if (output) await writeOutput(output, isingCsv(result));
  if (json) printJson(result);
  else if (output !== '-') print(describeIsing(result));
}

export function addIsing(program: Command): void {
  const start = new Option('--start <state>', 'the first state (default: with the field, else up; a model: random)');
  const command = program
    .command('ising')
    .description('simulate the Ising model on a periodic lattice or any graph; figures are for each spin')
    .argument('[model]', 'an edge list or another binary pairwise field, in place of a lattice')
    .addOption(formatOption())
    .option('--size <n>', 'the side of the lattice, an even number', number)
    .option('--dimensions <d>', '2 for the square lattice, 3 for the cubic one (default: 2)', number)
    .requiredOption(
      '--temperature <t>',
      'one, or a scan such as 2,2.2,2.4 or 2:2.5:0.05; the critical one is 2.269 (cubic: 4.512)',
      temperatures,
    )
    .option('--field <b>', 'external field, E = −Σ x x′ − b Σ x (default: 0)', number)
    .addOption(start.choices(['up', 'down', 'random']))
    .option('--replicas <n>', 'independent copies at each temperature (default: by the size)', number)
    .option('--sweeps <n>', 'sweeps that are measured (default: until the run has converged)', number)
    .option('--burn-in <n>', 'sweeps before those (default: a quarter of the run; with --sweeps, 200 or more)', number)
    .option('--time-limit <seconds>', 'stop after this long (default: 60; with --sweeps, none)', number)
    .option('-o, --output <file>', 'also write the figures as CSV, a row for each temperature; - is standard output')
    .option('--svg <file>', 'also draw the curves, with error bars');
  withComputeOptions(command).action(run);
}
