import { type Command, Option } from 'commander';
import { csvCell, csvLine, SAMPLE_METHODS, type SampleBatch, type SampleOptions, sample } from '../../index.ts';
import { type EvidenceOptions, nameList, parseAssignments, readEvidence, withEvidenceOptions } from '../evidence.ts';
import { writeOutput } from '../files.ts';
import { loadModel } from '../model-file.ts';
import { type ComputeOptions, number, repeated, withComputeOptions } from '../options.ts';
import { counted, place } from '../report.ts';
import { printJson, runTask } from '../terminal.ts';

interface Flags extends EvidenceOptions, ComputeOptions, Pick<SampleOptions, 'samples' | 'method'> {
  readonly do?: string[];
  readonly target?: string[];
  readonly output?: string;
}

/** Room for a number and its separator. */
const NUMBER_BYTES = 32;

/** Writes rows as bytes. Each state's cell is encoded once, which is several times faster than joining strings. */
function rowWriter({ variables }: SampleBatch, weighted: boolean): (batch: SampleBatch) => Buffer {
  const width = variables.length + Number(weighted);
  const ending = (column: number): string => (column === width - 1 ? '\n' : ',');
  const cells = variables.map(({ states }, j) => states.map((state) => Buffer.from(csvCell(state) + ending(j))));
  const rowBytes = cells.reduce(
    (sum, each) => sum + each.reduce((most, { length }) => Math.max(most, length), NUMBER_BYTES),
    NUMBER_BYTES,
  );
  return ({ columns, logWeights }) => {
    const bytes = Buffer.allocUnsafe(rowBytes * logWeights.length);
    let at = 0;
    for (let i = 0; i < logWeights.length; i++) {
      for (let j = 0; j < width; j++) {
        const value = j < columns.length ? columns[j][i] : logWeights[i];
        const cell = j < columns.length && cells[j].length > 0 && cells[j][value];
        if (cell) for (let b = 0; b < cell.length; b++) bytes[at++] = cell[b];
        else at += bytes.write(value + ending(j), at, 'latin1');
      }
    }
    return bytes.subarray(0, at);
  };
}

async function run(argument: string, flags: Flags): Promise<void> {
  const model = await loadModel(argument);
  const evidence = await readEvidence(flags, model);
  const options = { ...flags, evidence, do: parseAssignments(model, flags.do), targets: nameList(model, flags.target) };
  const weighted = model.kind === 'field' || Object.keys(evidence).length > 0;
  const toFile = flags.output !== undefined && flags.output !== '-';
  let rows = 0;
  let last: SampleBatch | undefined;
  await runTask(({ signal, progress }) => {
    async function* chunks(): AsyncGenerator<string | Buffer> {
      let write: ReturnType<typeof rowWriter> | undefined;
      for await (last of sample(model, { ...options, signal })) {
        if (!write) yield csvLine([...last.variables.map(({ name }) => name), ...(weighted ? ['logWeight'] : [])]);
        write ??= rowWriter(last, weighted);
        rows += last.logWeights.length;
        if (toFile) progress(last.drawn / flags.samples);
        yield write(last);
      }
    }
    return writeOutput(flags.output, chunks());
  });
  const { seed, backend, adapter, drawn } = last as SampleBatch;
  const dropped = rows < drawn ? ` (${counted(drawn - rows)} more had no weight)` : '';
  if (flags.json && toFile) printJson({ samples: drawn, rows, output: flags.output, seed, backend, adapter });
  else
    process.stderr.write(
      `wrote ${counted(rows)} samples${dropped}, drawn ${place({ backend, adapter })} with seed ${seed}\n`,
    );
}

export function addSample(program: Command): void {
  const command = program
    .command('sample')
    .description('stream samples as CSV, with a column of log weights when there is evidence')
    .argument('<model>', 'a model file, or a built-in example')
    .requiredOption('--samples <n>', 'how many to draw, such as 1e6', number)
    .option('-o, --output <file>', 'the CSV file (default: standard output)');
  withEvidenceOptions(command)
    .option('--do <var=value>', 'an intervention (repeatable)', repeated)
    .option('-t, --target <var>', 'a column to write (repeatable; default: all)', repeated)
    .addOption(new Option('--method <name>', 'how to draw').choices(SAMPLE_METHODS).default('auto'));
  withComputeOptions(command).action(run);
}
