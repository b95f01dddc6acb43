/** The worker's side of the Series view. */
import { filter, type SeriesOptions, type SeriesResult, smooth, type Variable } from '../../src/index.ts';
import { loadModel, type ModelSource } from '../engine/model-source.ts';
import type { Link } from '../engine/protocol.ts';
import { type Readings, type Simulation, simulated, tabulated } from './readings.ts';

/** A result without its steps by name, which would be slow to build and to send. */
export type SeriesEstimates = Pick<
  SeriesResult,
  'method' | 'backend' | 'seconds' | 'logEvidence' | 'diagnostics' | 'warnings' | 'sheet'
>;

export type SeriesMessage =
  | { readonly type: 'static' }
  | { readonly type: 'readings'; readonly variables: readonly Variable[]; readonly readings: Readings }
  | { readonly type: 'progress'; readonly fraction: number }
  | { readonly type: 'filtered' | 'smoothed'; readonly result: SeriesEstimates };

export interface SeriesRequest extends Pick<SeriesOptions, 'method' | 'backend' | 'samples'> {
  readonly source: ModelSource;
  readonly data: File | Simulation;
}

export async function track({ source, data, ...settings }: SeriesRequest, link: Link<SeriesMessage>): Promise<void> {
  const { model } = await loadModel(source);
  if (model.kind !== 'dynamic') return link.send({ type: 'static' });
  const { variables } = model;
  const readings = data instanceof File ? await tabulated(model, data) : simulated(model, data);
  link.send({ type: 'readings', variables, readings });
  const numbers = (column: readonly (number | null)[]): number[] => column.map((value) => value ?? Number.NaN);
  const columns = Object.fromEntries([...readings.sensors].map(([v, column]) => [variables[v].name, numbers(column)]));
  const options: SeriesOptions = {
    ...settings,
    signal: link.signal,
    onProgress: ({ fraction }) => link.send({ type: 'progress', fraction }),
  };
  for (const [type, task] of [
    ['filtered', filter],
    ['smoothed', smooth],
  ] as const) {
    const { method, backend, seconds, logEvidence, diagnostics, warnings, sheet } = await task(
      model,
      { columns },
      options,
    );
    link.send({ type, result: { method, backend, seconds, logEvidence, diagnostics, warnings, sheet } });
  }
}
