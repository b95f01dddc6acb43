/** Writes a network as a UAI `BAYES` file, and a random field as a `MARKOV` file. */
import type { Factor, Field, Model } from '../../../model/types.ts';
import type { Warn } from '../network-builder.ts';
import { cannotHold, networkFor, tablesFor, warnOfFullTables, warnOfLostNotes } from './writable.ts';

/** exp(±700) is within float64. */
const LOG_RANGE = 700;
const MAX_SCALE_FACTORS = 10_000;
const MAX_SPLIT_ENTRIES = 2 ** 16;

/** UAI has no constant factor, so a field's becomes uniform factors on its first variable. */
function scaleFactors({ variables, logScale }: Field): Factor[] {
  const length = Math.ceil(Math.abs(logScale) / LOG_RANGE);
  if (length > MAX_SCALE_FACTORS) cannotHold('UAI', `the constant factor exp(${logScale})`);
  const values = new Float64Array(variables[0].states.length).fill(Math.exp(logScale / length));
  return Array.from({ length }, () => ({ scope: [0], values }));
}

/** A factor whose entries are too far apart for float64, as the product of several equal ones. */
function plainFactors({ scope, values, logs }: Factor): Factor[] {
  if (!logs) return [{ scope, values }];
  const range = logs.reduce((most, log) => (log > -Infinity ? Math.max(most, -log) : most), 0);
  const length = Math.ceil(range / LOG_RANGE);
  if (length * logs.length > MAX_SPLIT_ENTRIES) cannotHold('UAI', `energies that are ${range} apart`);
  return Array(length).fill({ scope, values: logs.map((log) => Math.exp(log / length)) });
}

function tablesOf(model: Model): { scope: readonly number[]; rows: readonly Float64Array[] }[] {
  if (model.kind === 'field')
    return [...model.factors.flatMap(plainFactors), ...scaleFactors(model)].map(({ scope, values }) => ({
      scope,
      rows: [values],
    }));
  const network = networkFor('UAI', model);
  const tableAt = tablesFor('UAI', network);
  return network.nodes.map((node, v) => ({ scope: [...node.parents, v], rows: tableAt(v).rows }));
}

export function writeUai(model: Model, warn: Warn): string {
  const { variables } = model;
  const tables = tablesOf(model);
  if (variables.some(({ name, states }, v) => name !== String(v) || states.some((state, s) => state !== String(s)))) {
    warn('UAI keeps no names: variables and states are numbered from 0, in their order');
  }
  if (model.kind === 'network') warnOfFullTables('UAI', model, warn);
  if (model.learned)
    warn('UAI cannot mark a model as learned, so a value that is no state will be an error in a table');
  if (variables.some(({ missing }) => missing))
    warn("UAI does not keep the variables' own spellings of a missing cell");
  warnOfLostNotes('UAI', model, [], warn);
  return [
    model.kind === 'field' ? 'MARKOV' : 'BAYES',
    variables.length,
    variables.map(({ states }) => states.length).join(' '),
    tables.length,
    ...tables.map(({ scope }) => [scope.length, ...scope].join(' ')),
    ...tables.map(({ rows }) => `\n${rows.length * rows[0].length}\n${rows.map((row) => row.join(' ')).join('\n')}`),
    '',
  ].join('\n');
}
