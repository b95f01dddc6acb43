/** Microsoft's DSC format, as bnlearn and GeNIe write it. */
import { InputError } from '../../model/errors.ts';
import type { Network, VariableNotes } from '../../model/types.ts';
import { KeyedTable } from './keyed-table.ts';
import { NetworkBuilder, type Warn } from './network-builder.ts';
import { pairIn } from './properties.ts';
import { type Scanner, type Syntax, scan } from './scanner.ts';

const SYNTAX: Syntax = { marks: '{}()[],;|":=', comment: '//' };

function skipAssignment(scanner: Scanner): void {
  if (!scanner.accept(':') && !scanner.accept('=')) scanner.keyword('is');
}

function readStates(scanner: Scanner, name: string): string[] {
  if (!scanner.keyword('discrete'))
    throw new InputError(`${name} is of type ${scanner.name('"discrete"')}, and only discrete nodes are read`);
  scanner.expect('[');
  const declared = scanner.count('the number of states');
  scanner.expect(']');
  if (!scanner.accept('=')) scanner.keyword('choices');
  scanner.expect('{');
  const states = scanner.namesUntil('}');
  if (states.length !== declared)
    throw new InputError(`${name} declares ${declared} states and lists ${states.length}`);
  return states;
}

function readNode(scanner: Scanner, builder: NetworkBuilder): void {
  const name = scanner.name();
  let states: string[] = [];
  let notes: VariableNotes = {};
  scanner.expect('{');
  while (!scanner.accept('}')) {
    if (scanner.accept(';')) continue;
    const key = scanner.name('an attribute or "}"').toLowerCase();
    skipAssignment(scanner);
    const { at } = scanner;
    if (key === 'type') states = readStates(scanner, name);
    else {
      if (key === 'name' && scanner.sees('"')) notes = { ...notes, label: scanner.name() };
      else if (key !== 'position') builder.omitted.add(key);
      scanner.skipPast(';');
      if (key === 'position') notes = { ...notes, position: pairIn(scanner.text.slice(at, scanner.at)) };
    }
  }
  builder.declare(name, states, notes);
}

function readKey(scanner: Scanner, { parents }: KeyedTable): number {
  let row = 0;
  for (const { name, states } of parents) {
    row = row * states.length + scanner.count(`a state of ${name}`, states.length - 1);
    scanner.accept(',');
  }
  scanner.expect(')');
  if (!scanner.accept(':')) scanner.accept('=');
  return row;
}

function readTable(scanner: Scanner, builder: NetworkBuilder): void {
  scanner.expect('(');
  const child = builder.index(scanner.name());
  scanner.accept('|');
  const parents = scanner.namesUntil(')').map((name) => builder.index(name));
  const table = new KeyedTable(scanner, builder, child, parents);
  const { name } = builder.variables[child];
  scanner.expect('{');
  // GeNIe writes zeros as the key of every row, and lists the rows in order.
  let inOrder = true;
  for (let count = 0; !scanner.accept('}'); ) {
    if (scanner.keyword('default')) {
      if (!scanner.accept(':')) scanner.accept('=');
      table.readDefault();
    } else if (scanner.sees('(') || scanner.seesNumber()) {
      const key = scanner.accept('(') ? readKey(scanner, table) : 0;
      inOrder &&= key === 0;
      if (inOrder && count === table.rowCount) throw new InputError(`${name} has more than its ${count} rows`);
      table.readRows([inOrder ? count++ : key]);
    } else if (scanner.keyword('function'))
      throw new InputError(`${name} is given by a function, and only tables are read from DSC`);
    else scanner.unexpected('a row or "}"');
  }
  table.finish();
}

export function parseDsc(text: string, fileName: string, warn: Warn): Network {
  const builder = new NetworkBuilder();
  scan(text, fileName, SYNTAX, (scanner) => {
    scanner.keyword('belief');
    if (scanner.keyword('network') && scanner.sees('"')) builder.name = scanner.name().replace(/^unknown$/, '');
    while (!scanner.done) {
      if (scanner.keyword('node')) readNode(scanner, builder);
      else if (scanner.keyword('probability')) readTable(scanner, builder);
      else if (scanner.sees('{') || scanner.keyword('properties')) scanner.skipPast('}');
      else scanner.unexpected('"node" or "probability"');
    }
  });
  return builder.finish(fileName, warn);
}
