/** Hugin's NET language: discrete tables, and `normal(mean, variance)` for continuous nodes. */
import { InputError, quoteSome } from '../../model/errors.ts';
import { configurationCount, normaliseRow } from '../../model/rows.ts';
import { type GaussianComponent, isContinuous, type Network } from '../../model/types.ts';
import { NetworkBuilder, type Warn } from './network-builder.ts';
import { type Scanner, type Syntax, scan } from './scanner.ts';

const SYNTAX: Syntax = { marks: '{}();=|",%', comment: '%' };
const NAME_IN_SUM = /[\p{L}\p{N}_.]+/uy;

/** The state of reading one file. */
interface HuginFile {
  readonly scanner: Scanner;
  readonly builder: NetworkBuilder;
  /** For warnings, the names of the nodes whose rows are counts, and of those that have no table. */
  readonly withCounts: string[];
  readonly withoutTable: string[];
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

function readNode({ scanner, builder }: HuginFile, continuous: boolean): void {
  const name = scanner.name();
  let states: string[] = [];
  readAttributes(scanner, (key) => {
    if (key !== 'states') return;
    scanner.expect('(');
    // Hugin leaves the labels of numbered states empty.
    states = scanner.namesUntil(')').map((state, index) => state || String(index));
  });
  builder.declare(name, continuous ? undefined : states);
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

/** One term of a mean: a constant, whose `input` is -1, or a continuous parent with its coefficient. */
function readTerm({ scanner, builder }: HuginFile, inputs: readonly number[]): { input: number; value: number } {
  const value = scanner.seesNumber() ? scanner.leadingNumber() : undefined;
  if (value !== undefined && !scanner.accept('*')) return { input: -1, value };
  const name = scanner.match(NAME_IN_SUM, 'a number or a parent');
  const input = inputs.indexOf(builder.index(name));
  if (input < 0) throw new InputError(`${name} is not a continuous parent of this node`);
  return { input, value: value ?? (scanner.accept('*') ? scanner.leadingNumber() : 1) };
}

function readNormal(file: HuginFile, inputs: readonly number[]): GaussianComponent {
  const { scanner } = file;
  if (!scanner.keyword('normal')) scanner.unexpected('"normal"');
  scanner.expect('(');
  const terms = [0, ...inputs.map(() => 0)];
  do {
    scanner.accept('+');
    const sign = scanner.accept('-') ? -1 : 1;
    const { input, value } = readTerm(file, inputs);
    terms[input + 1] += sign * value;
  } while (scanner.sees('+') || scanner.sees('-'));
  scanner.expect(',');
  const variance = scanner.number('a variance');
  if (variance < 0) throw new InputError(`the variance ${variance} is negative`);
  scanner.expect(')');
  return { weight: 1, intercept: terms[0], coefficients: terms.slice(1), deviation: Math.sqrt(variance) };
}

function readGaussian(file: HuginFile, child: number, family: readonly number[]): void {
  const { scanner, builder } = file;
  const inputs = family.filter((parent) => isContinuous(builder.variables[parent]));
  const parents = family.filter((parent) => !isContinuous(builder.variables[parent]));
  const needed = configurationCount(builder.reserveRows(child, parents, inputs.length + 3));
  const rows: GaussianComponent[][] = [];
  readNested(scanner, () => {
    if (rows.length === needed) scanner.unexpected('")"');
    rows.push([readNormal(file, inputs)]);
  });
  if (rows.length < needed)
    throw new InputError(`${builder.variables[child].name} has ${rows.length} normals and needs ${needed}`);
  builder.define(child, { type: 'gaussian', parents, inputs, rows });
}

function readTable({ scanner, builder, withCounts }: HuginFile, child: number, parents: readonly number[]): void {
  const { name, states } = builder.variables[child];
  const numbers: number[] = [];
  readNested(scanner, () => numbers.push(scanner.number('a number or ")"')));
  const values = Float64Array.from(numbers);
  let counts = false;
  for (let start = 0; start < values.length && !counts; start += states.length)
    counts = normaliseRow(values, start, states.length) !== undefined;
  builder.defineTable(child, parents, values, counts);
  if (counts) withCounts.push(name);
}

function readPotential(file: HuginFile): void {
  const { scanner, builder } = file;
  scanner.expect('(');
  const child = builder.index(scanner.name());
  if (!scanner.accept('|') && !scanner.sees(')')) scanner.unexpected('"|" or ")" after the one child');
  const parents = scanner.namesUntil(')').map((name) => builder.index(name));
  const variable = builder.variables[child];
  const keys = new Set<string>();
  readAttributes(scanner, (key) => {
    keys.add(key);
    if (key === 'data') (isContinuous(variable) ? readGaussian : readTable)(file, child, parents);
  });
  if (keys.has('data')) return;
  if (keys.has('model_data'))
    throw new InputError(`${variable.name} is given by expressions; have Hugin generate its table, and save that`);
  if (isContinuous(variable)) throw new InputError(`${variable.name} has no data`);
  const length = variable.states.length * configurationCount(builder.reserveRows(child, parents));
  builder.defineTable(child, parents, new Float64Array(length).fill(1), true);
  file.withoutTable.push(variable.name);
}

function readDeclaration(file: HuginFile): void {
  const { scanner } = file;
  const continuous = !scanner.keyword('discrete') && scanner.keyword('continuous');
  const refused = ['decision', 'utility', 'function', 'instance', 'temporal'].find((word) => scanner.keyword(word));
  if (refused)
    throw new InputError(`${scanner.name()} is a node of kind "${refused}", which a Bayesian network cannot hold`);
  if (scanner.keyword('node')) readNode(file, continuous);
  else if (scanner.keyword('potential')) readPotential(file);
  else scanner.unexpected('"node" or "potential"');
}

export function parseHugin(text: string, fileName: string, warn: Warn): Network {
  const builder = new NetworkBuilder();
  const withCounts: string[] = [];
  const withoutTable: string[] = [];
  scan(text, fileName, SYNTAX, (scanner) => {
    const isClass = scanner.keyword('class');
    if (isClass) {
      builder.name = scanner.name();
      scanner.expect('{');
    } else if (scanner.keyword('net')) readAttributes(scanner, () => {});
    while (isClass ? !scanner.accept('}') : !scanner.done) {
      const { at } = scanner;
      scanner.name('"node" or "potential"');
      if (isClass && scanner.accept('=')) scanner.skipPast(';');
      else {
        scanner.at = at;
        readDeclaration({ scanner, builder, withCounts, withoutTable });
      }
    }
    if (!scanner.done) scanner.unexpected('the end of the file after one class');
  });
  const model = builder.finish(fileName);
  if (withCounts.length > 0)
    warn(`${fileName}: rows of ${quoteSome(withCounts)} do not sum to 1, and are read as counts`);
  if (withoutTable.length > 0)
    warn(`${fileName}: no table for ${quoteSome(withoutTable)}; as in Hugin, that means uniform`);
  return model;
}
