/** Ergodic's own format, which is a spec written as JSON. */

import { suggestion } from '../../model/errors.ts';
import { entriesInOrder } from '../../model/key-order.ts';
import { NOTE_KEYS } from '../../model/notes.ts';
import { dynamicNetwork, hiddenMarkov } from '../../model/spec/dynamic.ts';
import { field } from '../../model/spec/field.ts';
import { network } from '../../model/spec/network.ts';
import { type Fields, fail, isRecord, record, within } from '../../model/spec/shape.ts';
import { specOf } from '../../model/spec/spec-of.ts';
import type { Model } from '../../model/types.ts';
import { jsonOf } from '../json-text.ts';
import { bnlearnNetwork } from './bnlearn.ts';
import { baseName, type Warn } from './network-builder.ts';

const builders: Readonly<Record<string, (spec: never) => Model>> = {
  network,
  field,
  dynamic: dynamicNetwork,
  'hidden-markov': hiddenMarkov,
};

function kindOf({ kind, factors, prior, emission }: Fields): unknown {
  return kind ?? (emission ? 'hidden-markov' : factors ? 'field' : prior ? 'dynamic' : 'network');
}

export function parseJson(text: string, fileName: string, warn: Warn): Model {
  const data = jsonOf(text, fileName);
  if (isRecord(data) && data.cpds !== undefined) return bnlearnNetwork(data, fileName, warn);
  return within(fileName, () => {
    const spec = record(data, '');
    const kind = kindOf(spec);
    if (typeof kind === 'string' && Object.hasOwn(builders, kind))
      return builders[kind]({ name: baseName(fileName), ...spec } as never);
    const given = typeof kind === 'string' ? kind : '';
    return fail('kind', `no kind of model ${JSON.stringify(given)}${suggestion(given, Object.keys(builders))}`);
  });
}

const LINE_WIDTH = 100;

/** JSON that keeps a row of numbers, and anything else that is short, on one line. */
function layOut(value: unknown, indent: string): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const items = isList
    ? value.map((item) => layOut(item, inner))
    : entriesInOrder(value as Fields).map(([key, item]) => `${JSON.stringify(key)}: ${layOut(item, inner)}`);
  const width = items.reduce((sum, item) => sum + item.length + 2, inner.length);
  const oneLine = (width < LINE_WIDTH && indent !== '') || (isList && typeof value[0] === 'number');
  if (oneLine) return isList ? `[${items.join(', ')}]` : `{ ${items.join(', ')} }`;
  return `${isList ? '[' : '{'}\n${inner}${items.join(`,\n${inner}`)}\n${indent}${isList ? ']' : '}'}`;
}

export function writeJson(model: Model, warn: Warn): string {
  if (model.kind === 'field' && model.variables.some((variable) => NOTE_KEYS.some((key) => key in variable)))
    warn('the variables of a field have no labels, descriptions or positions in JSON, so these are dropped');
  return `${layOut(specOf(model), '')}\n`;
}
