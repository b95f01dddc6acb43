/** The commands `filter`, `smooth`, `predict` and `decode`. */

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
import { type ComputeOptions, methodOption, number, repeated, withComputeOptions } from '../options.ts';
import { counted, plural } from '../report.ts';
import { pathRows, SeriesWriter, sheetRows, summaryText } from '../series-report.ts';
import { conclude, printable, runTask, warn } from '../terminal.ts';

interface SeriesFlags extends ComputeOptions, SeriesOptions {
  readonly observations?: string;
  readonly target?: string[];
  readonly output?: string;
  readonly steps?: number;
}

type SeriesPart = SeriesResult | DecodeResult;
/** @param path of the file of readings */
type SeriesAnswer = (
  model: Model,
  observations: Observations,
  options: SeriesOptions,
  path?: string,
) => AsyncIterable<SeriesPart> | Promise<SeriesPart>[];

/** A file of up to so many bytes is filtered whole, so that all of its steps gain from particles that are added. */
const SHORT_FILE = 2 ** 18;

function isShortFile(path = '-'): boolean {
  const file = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
  return file?.isFile() === true && file.size <= SHORT_FILE;
}

function inOnePart(task: typeof smooth | typeof decode): SeriesAnswer {
  return (model, observations, options) => [task(model, observations, options)];
}

const COMMANDS: Record<string, { readonly description: string; readonly answer: SeriesAnswer }> = {
  filter: {
    description: 'the state of a dynamic network at each step, given the readings so far',
    answer: (model, observations, options, path) =>
      isShortFile(path) && options.samples === undefined
        ? [filter(model, observations, options)]
        : filterStream(model, observations, options),
  },
  smooth: { description: 'the state at each step, given all the readings', answer: inOnePart(smooth) },
  predict: { description: 'the state at the steps after the last reading', answer: inOnePart(predict) },
  decode: { description: 'the most likely path, given all the readings', answer: inOnePart(decode) },
};

/** Spreadsheets leave rows of bare separators below a table, and here each one is a step. */
async function* warningOfEmptyEnd({ batches, observed, name }: Cases): Cases['batches'] {
  let empty = 0;
  for await (const batch of batches) {
    const rows = Math.floor(batch.values.findLastIndex((value) => !Number.isNaN(value)) / observed.length) + 1;
    empty = (rows > 0 ? 0 : empty) + batch.lines.length - rows;
    yield batch;
  }
  if (empty > 0) warn(`${name} ends with ${plural(empty, 'row')} of no readings; each counts as a step`);
}

async function readObservations(model: Model, path: string | undefined): Promise<Observations> {
  if (path === undefined) return [];
  const cases = await readCases(model, tableChunks(path), { name: tableName(path), series: true });
  const { observed, extraColumns } = cases;
  if (observed.length > 0 && extraColumns.length > 0)
    warn(`these columns are not variables, and are ignored: ${extraColumns.join(', ')}`);
  return { ...cases, batches: warningOfEmptyEnd(cases) };
}

/** Copies by name, since spreading a result would build all of its steps. */
function summaryOf(part: SeriesPart): SeriesSummary {
  const keys = Object.keys(part).filter((key) => key !== 'steps' && key !== 'path') as (keyof SeriesSummary)[];
  return Object.fromEntries(keys.map((key) => [key, part[key]])) as unknown as SeriesSummary;
}

async function run(answer: SeriesAnswer, argument: string, flags: SeriesFlags): Promise<void> {
  const model = await loadModel(argument, { dynamic: true });
  if (model.kind !== 'dynamic') throw new InputError(`${argument} is not a dynamic network; use query`);
  const { observations: path, target, output, json, ...options } = flags;
  const format = json || /\.json$/i.test(output ?? '') ? 'json' : output === undefined ? 'table' : 'csv';
  const targets = nameList(model, target);
  const observations = await readObservations(model, path);
  const writer = new SeriesWriter(format);
  let last: SeriesPart | undefined;
  await runTask((task) => {
    const { signal } = task;
    const onProgress: SeriesFlags['onProgress'] = ({ fraction, steps }) => {
      if (writer.steps === 0 || (output ?? '-') !== '-') task.onProgress({ fraction }, `${counted(steps)} steps`);
    };
    async function* chunks(): AsyncGenerator<string> {
      for await (last of answer(model, observations, { ...options, targets, signal, onProgress }, path)) {
        for (const chunk of writer.chunks('sheet' in last ? sheetRows(last.sheet) : pathRows(last))) {
          signal.throwIfAborted();
          yield chunk;
        }
      }
      yield writer.ending(summaryOf(last as SeriesPart));
    }
    // A stream that is waiting for its next reading must end too.
    signal.addEventListener('abort', () => path === '-' && process.stdin.destroy(signal.reason));
    return writeOutput(output, chunks());
  });
  const summary = summaryOf(last as SeriesPart);
  if (output !== undefined) process.stderr.write(printable(summaryText(summary, writer.steps)));
  conclude(summary.warnings, summary.diagnostics.converged);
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
      .addOption(methodOption('how to answer', SERIES_METHODS))
      .option('--samples <n>', 'particles, such as 1e6 (default: up to 131072, and more if they fail)', number)
      .option('--tolerance <x>', 'add particles until no standard error exceeds this (default: none)', number)
      .option('--time-limit <seconds>', 'add no particles that would take longer (default: 60)', number)
      .option('-o, --output <file>', 'write CSV here, or JSON if the name ends in .json; - is standard output');
    withComputeOptions(command).action((argument: string, flags: SeriesFlags) => run(answer, argument, flags));
  }
}
