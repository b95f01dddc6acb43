/** Hugin's NET language: discrete tables, and `normal(mean, variance)` for continuous nodes. */
import { InputError } from '../../model/errors.ts';
import { configurationCount, normaliseRow } from '../../model/rows.ts';
import { type GaussianComponent, isContinuous, type Network } from '../../model/types.ts';
import { Draft, type Warn } from './draft.ts';
import { type Scanner, type Syntax, scan } from './scanner.ts';

const SYNTAX: Syntax = { marks: '{}();=|",%', comment: '%' };
const NAME_IN_SUM = /[\p{L}\p{N}_.]+/uy;

interface Reading {
  readonly scanner: Scanner;
  readonly draft: Draft;
  /** The nodes whose rows are counts, and those without a table. */
  readonly counted: string[];
  readonly uniform: string[];
}

/** Reads `{ key = value; ... }`. A value that `read` does not take is skipped. */
function readAttributes(scanner: Scanner, read: (key: string) => void): void {
  scanner.expect('{');
  while (!scanner.accept('}')) {
    const key = scanner.name('an attribute or "}"').toLowerCase();
    scanner.expect('=');
    const { at } = scanner;
    read(key);
    if (scanner.at === at) scanner.skipPast(';');
    else scanner.expect(';');
  }
}

function readNode({ scanner, draft }: Reading, continuous: boolean): void {
  const name = scanner.name();
  let states: string[] = [];
  readAttributes(scanner, (key) => {
    if (key !== 'states') return;
    scanner.expect('(');
    // Hugin leaves the labels of numbered states empty.
    states = scanner.namesUntil(')').map((state, index) => state || String(index));
  });
  draft.declare(name, continuous ? undefined : states);
}

/** Calls `read` at each item of a nested list. */
function readNested(scanner: Scanner, read: () => void): void {
  let depth = 0;
  do {
    if (scanner.accept('(')) depth++;
    else if (depth > 0 && scanner.accept(')')) depth--;
    else if (!scanner.accept(',')) read();
  } while (depth > 0);
}

function readTerm({ scanner, draft }: Reading, inputs: readonly number[]): { input: number; value: number } {
  const value = scanner.seesNumber() ? scanner.leadingNumber() : undefined;
  if (value !== undefined && !scanner.accept('*')) return { input: -1, value };
  const name = scanner.match(NAME_IN_SUM, 'a number or a parent');
  const input = inputs.indexOf(draft.index(name));
  if (input < 0) throw new InputError(`${name} is not a continuous parent of this node`);
  return { input, value: value ?? (scanner.accept('*') ? scanner.leadingNumber() : 1) };
}

function readNormal(reading: Reading, inputs: readonly number[]): GaussianComponent {
  const { scanner } = reading;
  if (!scanner.keyword('normal')) scanner.unexpected('"normal"');
  scanner.expect('(');
  const terms = [0, ...inputs.map(() => 0)];
  do {
    scanner.accept('+');
    const sign = scanner.accept('-') ? -1 : 1;
    const { input, value } = readTerm(reading, inputs);
    terms[input + 1] += sign * value;
  } while (scanner.sees('+') || scanner.sees('-'));
  scanner.expect(',');
  const variance = scanner.number('a variance');
  if (variance < 0) throw new InputError(`the variance ${variance} is negative`);
  scanner.expect(')');
  return { weight: 1, intercept: terms[0], coefficients: terms.slice(1), deviation: Math.sqrt(variance) };
}

function readGaussian(reading: Reading, child: number, family: readonly number[]): void {
  const { scanner, draft } = reading;
  const inputs = family.filter((parent) => isContinuous(draft.variables[parent]));
  const parents = family.filter((parent) => !isContinuous(draft.variables[parent]));
  const needed = configurationCount(draft.family(child, parents, inputs.length + 3));
  const rows: GaussianComponent[][] = [];
  readNested(scanner, () => {
    if (rows.length === needed) scanner.unexpected('")"');
    rows.push([readNormal(reading, inputs)]);
  });
  if (rows.length < needed)
    throw new InputError(`${draft.variables[child].name} has ${rows.length} normals and needs ${needed}`);
  draft.define(child, { type: 'gaussian', parents, inputs, rows });
}

function readTable({ scanner, draft, counted }: Reading, child: number, parents: readonly number[]): void {
  const { name, states } = draft.variables[child];
  const numbers: number[] = [];
  readNested(scanner, () => numbers.push(scanner.number('a number or ")"')));
  const values = Float64Array.from(numbers);
  let counts = false;
  for (let start = 0; start < values.length && !counts; start += states.length)
    counts = normaliseRow(values, start, states.length) !== undefined;
  draft.defineTable(child, parents, values, counts);
  if (counts) counted.push(name);
}

function readPotential(reading: Reading): void {
  const { scanner, draft } = reading;
  scanner.expect('(');
  const child = draft.index(scanner.name());
  if (!scanner.accept('|') && !scanner.sees(')')) scanner.unexpected('"|" or ")" after the one child');
  const parents = scanner.namesUntil(')').map((name) => draft.index(name));
  const variable = draft.variables[child];
  const keys = new Set<string>();
  readAttributes(scanner, (key) => {
    keys.add(key);
    if (key === 'data') (isContinuous(variable) ? readGaussian : readTable)(reading, child, parents);
  });
  if (keys.has('data')) return;
  if (keys.has('model_data'))
    throw new InputError(`${variable.name} is given by expressions; have Hugin generate its table, and save that`);
  if (isContinuous(variable)) throw new InputError(`${variable.name} has no data`);
  const length = variable.states.length * configurationCount(draft.family(child, parents));
  draft.defineTable(child, parents, new Float64Array(length).fill(1), true);
  reading.uniform.push(variable.name);
}

function readDeclaration(reading: Reading): void {
  const { scanner } = reading;
  const continuous = !scanner.keyword('discrete') && scanner.keyword('continuous');
  const refused = ['decision', 'utility', 'function', 'instance', 'temporal'].find((word) => scanner.keyword(word));
  if (refused)
    throw new InputError(`${scanner.name()} is a node of kind "${refused}", which a Bayesian network cannot hold`);
  if (scanner.keyword('node')) readNode(reading, continuous);
  else if (scanner.keyword('potential')) readPotential(reading);
  else scanner.unexpected('"node" or "potential"');
}

function some(names: readonly string[]): string {
  return names.length > 5 ? `${names.slice(0, 5).join(', ')} and ${names.length - 5} more` : names.join(', ');
}

export function parseHugin(text: string, fileName: string, warn: Warn): Network {
  const draft = new Draft();
  const counted: string[] = [];
  const uniform: string[] = [];
  scan(text, fileName, SYNTAX, (scanner) => {
    const isClass = scanner.keyword('class');
    if (isClass) {
      draft.name = scanner.name();
      scanner.expect('{');
    } else if (scanner.keyword('net')) readAttributes(scanner, () => {});
    while (isClass ? !scanner.accept('}') : !scanner.done) {
      const { at } = scanner;
      scanner.name('"node" or "potential"');
      if (isClass && scanner.accept('=')) scanner.skipPast(';');
      else {
        scanner.at = at;
        readDeclaration({ scanner, draft, counted, uniform });
      }
    }
    if (!scanner.done) scanner.unexpected('the end of the file after one class');
  });
  const model = draft.finish(fileName);
  if (counted.length > 0) warn(`${fileName}: rows of ${some(counted)} do not sum to 1, and are read as counts`);
  if (uniform.length > 0) warn(`${fileName}: no table for ${some(uniform)}; as in Hugin, that means uniform`);
  return model;
}
