/** The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it. */
import { InputError, suggestion } from '../../model/errors.ts';
import type { Network, Variable } from '../../model/types.ts';
import { KeyedTable } from './keyed-table.ts';
import { NetworkBuilder, type Warn } from './network-builder.ts';
import { notesIn, plainProperty, readNetworkProperties } from './properties.ts';
import { type Scanner, type Syntax, scan } from './scanner.ts';

const SYNTAX: Syntax = { marks: '{}(),;|"', comment: '//' };

/** A property is free text up to a semicolon. A semicolon between quotes on its first line does not end it. */
const PROPERTY = /(?:"[^"\r\n]*"|[^;\r\n]){0,65536}/y;

/** Adds a property to `properties`, if one comes next. */
function readProperty(scanner: Scanner, properties: string[]): boolean {
  if (!scanner.keyword('property')) return false;
  const start = scanner.at;
  PROPERTY.lastIndex = start;
  PROPERTY.test(scanner.text);
  const end = scanner.text.indexOf(';', PROPERTY.lastIndex);
  scanner.at = end < 0 ? scanner.text.length : end;
  scanner.expect(';');
  properties.push(plainProperty(scanner.text.slice(start, end)));
  return true;
}

function words(scanner: Scanner): string[] {
  const found: string[] = [];
  while (scanner.seesName()) found.push(scanner.name());
  return found;
}

/** A bare state may hold brackets, as in `(0-5]`, and a slash that starts no comment. */
const STATE = /(?:[^\s,;{}|"/]|\/(?![/*])){1,65536}/y;

function stateWord(scanner: Scanner): string {
  return scanner.sees('"') ? scanner.name() : scanner.match(STATE, 'a state or "}"');
}

/** Commas are optional, so only the declared count tells whether a space separates two states or lies inside one. */
function readStates(scanner: Scanner, name: string): string[] {
  if (!scanner.keyword('discrete')) {
    const type = scanner.name('"discrete"');
    throw new InputError(`${name} is of type ${type}, and BIF has tables only for discrete variables`);
  }
  let declared: number | undefined;
  if (scanner.accept('[')) {
    declared = scanner.leadingNumber('the number of states');
    scanner.expect(']');
  }
  scanner.expect('{');
  const groups: string[][] = [[]];
  while (!scanner.accept('}')) {
    if (scanner.accept(',')) groups.push([]);
    else groups[groups.length - 1].push(stateWord(scanner));
  }
  const joined = groups.filter((group) => group.length > 0).map((group) => group.join(' '));
  const states = (declared === undefined ? groups.length > 1 : joined.length === declared) ? joined : groups.flat();
  if (states.length === (declared ?? states.length)) return states;
  if (joined.length > (declared ?? 0) && joined.some((state) => /^[([][^)\]]*$/.test(state))) {
    throw new InputError(
      `the states of ${name} hold commas without quotes, as pgmpy's faulty BIFWriter leaves intervals such as ` +
        '(0, 10]; have pgmpy save XMLBIF instead, or give the states names without commas',
    );
  }
  throw new InputError(`${name} declares ${declared} states and lists ${states.length}`);
}

function readVariable(scanner: Scanner, builder: NetworkBuilder): void {
  const start = scanner.at;
  const name = [scanner.name(), ...words(scanner)].join(' ');
  scanner.expect('{');
  let states: string[] = [];
  const properties: string[] = [];
  while (!scanner.accept('}')) {
    if (scanner.keyword('type')) states = readStates(scanner, name);
    else if (!scanner.accept(';') && !readProperty(scanner, properties))
      scanner.unexpected('"type", "property" or "}"');
  }
  const end = scanner.at;
  scanner.at = start;
  builder.declare(name, states, properties.length > 0 ? notesIn(properties, builder.omitted) : undefined);
  scanner.at = end;
}

/** The names of a child and its parents. */
function readFamily(scanner: Scanner, builder: NetworkBuilder): string[] {
  scanner.expect('(');
  const groups: string[][] = [];
  do groups.push(words(scanner));
  while (scanner.accept(',') || scanner.accept('|'));
  if (groups[0].length === 0) scanner.unexpected('a variable');
  scanner.expect(')');
  return groups.flatMap((group) => (builder.has(group.join(' ')) ? group.join(' ') : group));
}

const PLAIN_LABEL = /[^,()"]+/y;

interface StateLabels {
  readonly indexes: ReadonlyMap<string, number>;
  /** The states that are more than one word, longest first. */
  readonly phrases: readonly string[];
}

function labelsOf({ states }: Variable): StateLabels {
  const phrases = states.filter((state) => /[ ()]/.test(state)).sort((a, b) => b.length - a.length);
  return { indexes: new Map(states.map((state, index) => [state, index])), phrases };
}

/** A fast path for `readKey`, since most of a large file is keys spelt as `a, b)`. Gives -1 for any other spelling. */
function readPlainKey(scanner: Scanner, labels: readonly StateLabels[]): number {
  const { text } = scanner;
  let { at } = scanner;
  let row = 0;
  for (let i = 0; i < labels.length; i++) {
    const last = i === labels.length - 1;
    PLAIN_LABEL.lastIndex = at;
    if (!PLAIN_LABEL.test(text)) return -1;
    const end = PLAIN_LABEL.lastIndex;
    const state = labels[i].indexes.get(text.slice(at, end));
    if (state === undefined || text[end] !== (last ? ')' : ',')) return -1;
    row = row * labels[i].indexes.size + state;
    at = !last && text[end + 1] === ' ' ? end + 2 : end + 1;
  }
  scanner.at = at;
  return labels.length > 0 ? row : -1;
}

/** The rows that the labels between brackets stand for. There are several if a label is the wildcard `*`. */
function readKey(scanner: Scanner, parents: readonly Variable[], labels: readonly StateLabels[]): number[] {
  let rows = [0];
  for (let i = 0; i < parents.length; i++) {
    const { name, states } = parents[i];
    const quoted = scanner.sees('"');
    const phrase = quoted ? undefined : labels[i].phrases.find((each) => scanner.literal(each));
    if (phrase === undefined && !scanner.seesName()) scanner.unexpected(`a state of ${name}`);
    const label = phrase ?? scanner.name();
    const state = labels[i].indexes.get(label);
    if (state !== undefined) for (let r = 0; r < rows.length; r++) rows[r] = rows[r] * states.length + state;
    else if (label === '*') rows = rows.flatMap((row) => states.map((_, each) => row * states.length + each));
    else if (scanner.done) scanner.unexpected('")"');
    else throw new InputError(`${name} has no state ${JSON.stringify(label)}${suggestion(label, states)}`);
    scanner.accept(',');
  }
  scanner.expect(')');
  return rows;
}

function readTable(
  scanner: Scanner,
  builder: NetworkBuilder,
  family: readonly string[],
  labelCache: StateLabels[],
): void {
  const [child, ...parents] = family.map((name) => builder.index(name));
  const table = new KeyedTable(scanner, builder, child, parents);
  for (const parent of parents) labelCache[parent] ??= labelsOf(builder.variables[parent]);
  const labels = parents.map((parent) => labelCache[parent]);
  const properties: string[] = [];
  scanner.expect('{');
  while (!scanner.accept('}')) {
    if (scanner.accept('(')) {
      const row = readPlainKey(scanner, labels);
      table.readRows(row >= 0 ? [row] : readKey(scanner, table.parents, labels));
    } else if (scanner.keyword('table')) table.readWhole();
    else if (scanner.keyword('default')) table.readDefault();
    else if (!scanner.accept(';') && !readProperty(scanner, properties))
      scanner.unexpected('a row, "table", "default" or "}"');
  }
  if (properties.length > 0) builder.omitted.add('properties of tables');
  table.finish();
}

function readHeader(scanner: Scanner, builder: NetworkBuilder): void {
  const name = words(scanner).join(' ');
  builder.name = name === 'unknown' ? '' : name;
  scanner.expect('{');
  const properties: string[] = [];
  while (!scanner.accept('}')) if (!readProperty(scanner, properties)) scanner.unexpected('"property" or "}"');
  readNetworkProperties(properties, builder);
}

export function parseBif(text: string, fileName: string, warn: Warn): Network {
  const builder = new NetworkBuilder();
  scan(text, fileName, SYNTAX, (scanner) => {
    const labelCache: StateLabels[] = [];
    // The positions of tables that come before the declaration of one of their variables.
    const postponed: number[] = [];
    while (!scanner.done) {
      if (scanner.keyword('probability')) {
        const start = scanner.at;
        const family = readFamily(scanner, builder);
        if (family.every((name) => builder.has(name))) readTable(scanner, builder, family, labelCache);
        else {
          postponed.push(start);
          scanner.skipPast('}');
        }
      } else if (scanner.keyword('variable')) readVariable(scanner, builder);
      else if (scanner.keyword('network')) readHeader(scanner, builder);
      else if (!scanner.accept(';')) scanner.unexpected('"network", "variable" or "probability"');
    }
    for (const start of postponed) {
      scanner.at = start;
      readTable(scanner, builder, readFamily(scanner, builder), labelCache);
    }
  });
  return builder.finish(fileName, warn);
}
