/** `ergodic sample`: streams samples as CSV. */
import type { Command } from 'commander';
import { csvLine, InputError, SAMPLE_METHODS, type SampleBatch, type SampleOptions, sample } from '../../index.ts';
import { nameList, type QuestionFlags, questionOf, withQuestionOptions } from '../evidence.ts';
import { writeOutput } from '../files/files.ts';
import { type FormatFlags, formatOption, loadModel } from '../files/model-file.ts';
import { type ComputeOptions, methodOption, number, repeated, withComputeOptions } from '../options.ts';
import { counted, place } from '../report.ts';
import { rowWriter } from '../sample-rows.ts';
import { conclude, printJson, runTask } from '../terminal.ts';

interface SampleFlags extends QuestionFlags, FormatFlags, ComputeOptions, Pick<SampleOptions, 'samples' | 'method'> {
  readonly target?: string[];
  readonly output?: string;
}

async function run(argument: string, flags: SampleFlags): Promise<void> {
  const { likelihood, evidenceFile, format, target, json, output, ...runOptions } = flags;
  const toFile = output !== undefined && output !== '-';
  if (json && !toFile) throw new InputError('samples are CSV, and --json reports on them: add -o FILE');
  const model = await loadModel(argument, { format });
  const options = { ...runOptions, ...(await questionOf(flags, model)), targets: nameList(model, target) };
  const weighted = model.kind === 'field' || Object.keys(options.evidence).length > 0;
  let rows = 0;
  let last: SampleBatch | undefined;
  await runTask(({ signal, onProgress }) => {
    async function* chunks(): AsyncGenerator<string | Buffer> {
      let write: ReturnType<typeof rowWriter> | undefined;
      for await (last of sample(model, { ...options, signal, onProgress: toFile ? onProgress : undefined })) {
        if (!write) yield csvLine([...last.variables.map(({ name }) => name), ...(weighted ? ['logWeight'] : [])]);
        write ??= rowWriter(last, weighted);
        rows += last.logWeights.length;
        yield write(last);
      }
    }
    return writeOutput(output, chunks());
  });
  const { seed, backend, adapter, drawn, warnings } = last as SampleBatch;
  conclude(warnings);
  const dropped = rows < drawn ? ` (${counted(drawn - rows)} more had no weight)` : '';
  const summary = `wrote ${counted(rows)} samples${dropped}, drawn ${place({ backend, adapter })} with seed ${seed}`;
  if (json) printJson({ samples: drawn, rows, output, seed, backend, adapter });
  else process.stderr.write(`${summary}\n`);
}

export function addSample(program: Command): void {
  const command = program
    .command('sample')
    .description('stream samples as CSV, with a column of log weights when there is evidence')
    .argument('<model>', 'a model file, or a built-in example')
    .requiredOption('--samples <n>', 'how many to draw, such as 1e6', number)
    .option('-o, --output <file>', 'the CSV file (default: standard output)');
  withQuestionOptions(command)
    .addOption(formatOption())
    .option('-t, --target <var>', 'a column to write (repeatable; default: all)', repeated)
    .addOption(methodOption('how to draw', SAMPLE_METHODS));
  withComputeOptions(command).action(run);
}
