import { statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import {
  type Cases,
  type DecodeResult,
  decode,
  filter,
  filterStream,
  InputError,
  type Model,
  type Observations,
  predict,
  readCases,
  SERIES_METHODS,
  type SeriesOptions,
  type SeriesResult,
  type SeriesSummary,
  smooth,
} from '../../index.ts';
import { nameList } from '../evidence.ts';
import { writeOutput } from '../files/files.ts';
import { loadModel } from '../files/model-file.ts';
import { tableChunks, tableName } from '../files/table-file.ts';
import { type ComputeOptions, number, repeated, withComputeOptions } from '../options.ts';
import { counted } from '../report.ts';
import { pathRows, SeriesWriter, sheetRows, summaryText } from '../series-report.ts';
import { printable, runTask, warn } from '../terminal.ts';

interface Flags extends ComputeOptions, SeriesOptions {
  readonly observations?: string;
  readonly target?: string[];
  readonly output?: string;
  readonly steps?: number;
}

type Part = SeriesResult | DecodeResult;
type Answer = (model: Model, observations: Observations, options: Flags) => AsyncIterable<Part> | Promise<Part>[];

/** A file of up to so many bytes is filtered whole, so that all of its steps gain from particles that are added. */
const SHORT_FILE = 2 ** 18;

function isShortFile(path = '-'): boolean {
  const file = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
  return file?.isFile() === true && file.size <= SHORT_FILE;
}

const COMMANDS: Record<string, { readonly description: string; readonly answer: Answer }> = {
  filter: {
    description: 'the state of a dynamic network at each step, given the readings so far',
    answer: (model, observations, options) =>
      isShortFile(options.observations) && options.samples === undefined
        ? [filter(model, observations, options)]
        : filterStream(model, observations, options),
  },
  smooth: { description: 'the state at each step, given all the readings', answer: (...given) => [smooth(...given)] },
  predict: { description: 'the state at the steps after the last reading', answer: (...given) => [predict(...given)] },
  decode: { description: 'the most likely path, given all the readings', answer: (...given) => [decode(...given)] },
};

/** Spreadsheets leave rows of bare separators below a table, and here each one is a step. */
async function* watchingEnd({ batches, observed, name }: Cases): Cases['batches'] {
  let empty = 0;
  for await (const batch of batches) {
    const rows = Math.floor(batch.values.findLastIndex((value) => !Number.isNaN(value)) / observed.length) + 1;
    empty = (rows > 0 ? 0 : empty) + batch.lines.length - rows;
    yield batch;
  }
  if (empty > 0)
    warn(`${name} ends with ${counted(empty)} ${empty === 1 ? 'row' : 'rows'} of no readings; each counts as a step`);
}

async function readObservations(model: Model, path: string | undefined): Promise<Observations> {
  if (path === undefined) return [];
  const cases = await readCases(model, tableChunks(path), { name: tableName(path), series: true });
  const { observed, extraColumns } = cases;
  if (observed.length > 0 && extraColumns.length > 0)
    warn(`these columns are not variables, and are ignored: ${extraColumns.join(', ')}`);
  return { ...cases, batches: watchingEnd(cases) };
}

/** Copies by name, since spreading a result would build all of its steps. */
function summaryOf(part: Part): SeriesSummary {
  const keys = Object.keys(part).filter((key) => key !== 'steps' && key !== 'path') as (keyof SeriesSummary)[];
  return Object.fromEntries(keys.map((key) => [key, part[key]])) as unknown as SeriesSummary;
}

async function run(answer: Answer, argument: string, flags: Flags): Promise<void> {
  const model = await loadModel(argument, { dynamic: true });
  if (model.kind !== 'dynamic') throw new InputError(`${argument} is not a dynamic network; use query`);
  const { output, json } = flags;
  const format = json || /\.json$/i.test(output ?? '') ? 'json' : output === undefined ? 'table' : 'csv';
  const targets = nameList(model, flags.target);
  const observations = await readObservations(model, flags.observations);
  const writer = new SeriesWriter(format);
  let last: Part | undefined;
  await runTask(({ signal, progress }) => {
    const onProgress: Flags['onProgress'] = ({ fraction, steps }) => {
      if (writer.steps === 0 || (output ?? '-') !== '-') progress(fraction, `${counted(steps)} steps`);
    };
    async function* chunks(): AsyncGenerator<string> {
      for await (last of answer(model, observations, { ...flags, targets, signal, onProgress })) {
        for (const chunk of writer.chunks('sheet' in last ? sheetRows(last.sheet) : pathRows(last))) {
          signal.throwIfAborted();
          yield chunk;
        }
      }
      yield writer.ending(summaryOf(last as Part));
    }
    // A stream that is waiting for its next reading must end too.
    signal.addEventListener('abort', () => flags.observations === '-' && process.stdin.destroy(signal.reason));
    return writeOutput(output, chunks());
  });
  const summary = summaryOf(last as Part);
  if (output !== undefined) process.stderr.write(printable(summaryText(summary, writer.steps)));
  for (const warning of summary.warnings) warn(warning);
  if (!summary.diagnostics.converged) process.exitCode = 3;
}

export function addTemporal(program: Command): void {
  for (const [name, { description, answer }] of Object.entries(COMMANDS)) {
    const readings = new Option('--observations <file>', 'a CSV file with a row for each step; - is standard input');
    const command = program
      .command(name)
      .description(description)
      .argument('<model>', 'a dynamic network: a model file, or the example umbrella or highway')
      .addOption(readings.makeOptionMandatory(name !== 'predict'));
    if (name === 'predict') command.option('--steps <k>', 'how many steps ahead', number, 1);
    const usual = name === 'predict' ? 'all' : 'all but the sensors that are read';
    command
      .option('-t, --target <var>', `a variable to report (repeatable; default: ${usual})`, repeated)
      .addOption(new Option('--method <name>', 'how to answer').choices(SERIES_METHODS).default('auto'))
      .option(
        '--samples <n>',
        'the number of particles, such as 1e6 (default: 131072, and more if they degenerate)',
        number,
      )
      .option('--tolerance <x>', 'add particles until no standard error exceeds this (default: none)', number)
      .option('--time-limit <seconds>', 'add no particles that would take longer (default: 60)', number)
      .option('-o, --output <file>', 'write CSV here, or JSON if the name ends in .json; - is standard output');
    withComputeOptions(command).action((argument: string, flags: Flags) => run(answer, argument, flags));
  }
}
