/** The workers' side of the Series view. */
import {
  csvLine,
  type DynamicNetwork,
  filter,
  type SeriesOptions,
  type SeriesResult,
  type Sheet,
  smooth,
  type Variable,
} from '../../src/index.ts';
import type { Link } from '../engine/protocol.ts';
import { loadModel, type Source, type UserFile } from '../engine/sources.ts';
import { beliefsOf, PASSES, type Pass } from './beliefs.ts';
import { type Readings, type Simulation, simulated, tabulated } from './readings.ts';

/** A result without its steps by name, which would be slow to build and to send. */
export type SeriesEstimates = Pick<
  SeriesResult,
  'method' | 'backend' | 'seconds' | 'samples' | 'logEvidence' | 'diagnostics' | 'warnings' | 'sheet'
>;

export type SeriesMessage =
  | {
      readonly type: 'readings';
      readonly variables: readonly Variable[];
      readonly readings: Readings;
      /** Those of the model's file. */
      readonly warnings: readonly string[];
    }
  | { readonly type: 'progress'; readonly fraction: number }
  | { readonly type: Pass; readonly result: SeriesEstimates };

export interface SeriesRequest extends Pick<SeriesOptions, 'method' | 'backend' | 'samples' | 'seed'> {
  readonly source: Source;
  readonly data: UserFile | Simulation;
}

const TASKS = { filtered: filter, smoothed: smooth };

export async function track({ source, data, ...settings }: SeriesRequest, link: Link<SeriesMessage>): Promise<void> {
  const loaded = await loadModel(source);
  const model = loaded.model as DynamicNetwork;
  const { variables } = model;
  const { readings, observations } = 'file' in data ? await tabulated(model, data.file) : simulated(model, data);
  link.send({ type: 'readings', variables, readings, warnings: loaded.warnings });
  const options: SeriesOptions = {
    ...settings,
    targets: readings.hidden.map((v) => variables[v].name),
    signal: link.signal,
    onProgress: ({ fraction }) => link.send({ type: 'progress', fraction }),
  };
  for (const type of PASSES) {
    const result = await TASKS[type](model, await observations(), options);
    const { method, backend, seconds, samples, logEvidence, diagnostics, warnings, sheet } = result;
    link.send({ type, result: { method, backend, seconds, samples, logEvidence, diagnostics, warnings, sheet } });
  }
}

/** The columns of one pass, each with its heading first. */
function csvColumns(pass: Pass, sheet: Sheet): (string | number)[][] {
  return sheet.variables.flatMap((variable) => {
    const { name, states } = variable;
    const labels = states.length > 0 ? states.map((state) => `P(${name}=${state})`) : [`mean(${name})`];
    return labels.flatMap((label, state) => {
      const beliefs = beliefsOf(sheet, variable, state);
      const columns = [[`${pass} ${label}`, ...beliefs.map(({ value }) => value)]];
      if (sheet.errors) columns.push([`${pass} error of ${label}`, ...beliefs.map(({ error }) => error)]);
      if (states.length === 0) columns.push([`${pass} sd(${name})`, ...beliefs.map(({ deviation = 0 }) => deviation)]);
      return columns;
    });
  });
}

/** Every estimate as a CSV file, with a row for each step. */
export async function writeEstimates(sheets: readonly [Pass, Sheet][], link: Link<Blob>): Promise<void> {
  const columns = sheets.flatMap(([pass, sheet]) => csvColumns(pass, sheet));
  const lines = columns[0].map((_, row) => csvLine([row || 'step', ...columns.map((column) => column[row])]));
  link.send(new Blob(lines, { type: 'text/csv' }));
}
