/** What the writers of other tools' formats share. */
import { tableOf } from '../../../model/density.ts';
import { InputError, quoteSome } from '../../../model/errors.ts';
import { checkLimit, LIMITS } from '../../../model/limits.ts';
import { NOTE_KEYS } from '../../../model/notes.ts';
import { configurationCount } from '../../../model/rows.ts';
import { within } from '../../../model/spec/shape.ts';
import type { Model, Network, Node, Variable, VariableNotes } from '../../../model/types.ts';
import type { Warn } from '../network-builder.ts';

export function cannotHold(format: string, what: string, repair = 'write JSON'): never {
  throw new InputError(`${format} cannot hold ${what}; ${repair}`);
}

export function cannotHoldName(format: string, name: string): never {
  cannotHold(format, `the name ${JSON.stringify(name)}`, 'rename it, or write BIF or JSON');
}

export function networkFor(format: string, model: Model): Network {
  if (model.kind === 'field') cannotHold(format, 'a Markov random field', 'write UAI or JSON');
  if (model.kind === 'dynamic') cannotHold(format, 'a dynamic network', 'unroll it, or write JSON');
  return model;
}

const NOTE_NAMES = {
  label: 'labels',
  description: 'descriptions',
  position: 'positions',
  size: 'sizes of nodes',
  stateLabels: 'labels of states',
};

/** Warns of the model's notes that a format has no place for. */
export function warnOfLostNotes(
  format: string,
  model: Model,
  kept: readonly (keyof VariableNotes)[],
  warn: Warn,
): void {
  const owners: readonly (VariableNotes & { name: string })[] = [model, ...model.variables];
  const lost = NOTE_KEYS.filter(
    (key) => !kept.includes(key) && owners.some((owner) => owner[key] !== undefined && owner[key] !== owner.name),
  );
  if (lost.length > 0)
    warn(`${format} has no place for these, which are dropped: ${lost.map((key) => NOTE_NAMES[key]).join(', ')}`);
}

/** Warns of the noisy and deterministic nodes that are written as tables. `keeps` tells which are not. */
export function warnOfFullTables(
  format: string,
  { variables, nodes }: Network,
  warn: Warn,
  keeps = (_: Node) => false,
): void {
  const expanded = variables.filter((_, v) => !['table', 'gaussian'].includes(nodes[v].type) && !keeps(nodes[v]));
  if (expanded.length > 0)
    warn(
      `${format} has no short form for ${quoteSome(expanded.map(({ name }) => name))}, so it gets their full tables`,
    );
}

export interface WrittenTable {
  readonly child: Variable;
  readonly parents: readonly Variable[];
  /** One for each configuration of the parents. */
  readonly rows: readonly Float64Array[];
}

export function rowsOf(values: Float64Array, size: number): Float64Array[] {
  return Array.from({ length: values.length / size }, (_, row) => values.subarray(row * size, (row + 1) * size));
}

/** Gives each variable's full table, expanding compact nodes as long as the file stays within its limit. */
export function tablesFor(format: string, { variables, nodes }: Network): (variable: number) => WrittenTable {
  let entries = 0;
  return (v) => {
    const [child, node] = [variables[v], nodes[v]];
    if (node.type === 'gaussian') cannotHold(format, `the continuous variable ${child.name}`);
    if (node.inputs.length > 0)
      cannotHold(format, `the ${node.type} node ${child.name}, which has a continuous parent`);
    const parents = node.parents.map((parent) => variables[parent]);
    entries += configurationCount(parents) * child.states.length;
    const place = `${format} needs a full table for the ${node.type} node ${child.name}, which JSON does not`;
    within(node.type === 'table' ? '' : place, () =>
      checkLimit('table entries to write', entries, LIMITS.writtenEntries),
    );
    return { child, parents, rows: rowsOf(tableOf(variables, node, child), child.states.length) };
  };
}
