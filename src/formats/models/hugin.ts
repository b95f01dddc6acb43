/** Hugin's NET language: discrete tables, and `normal(mean, variance)` for continuous nodes. */
import { InputError } from '../../model/errors.ts';
import { configurationCount } from '../../model/rows.ts';
import { type GaussianComponent, isContinuous, type Network } from '../../model/types.ts';
import {
  type HuginFile,
  readAttribute,
  readAttributes,
  readNetAttribute,
  readNode,
  withYFlipped,
} from './hugin-nodes.ts';
import { NetworkBuilder, type Warn } from './network-builder.ts';
import { type Scanner, type Syntax, scan } from './scanner.ts';

const SYNTAX: Syntax = { marks: '{}();=|",%', comment: '%' };
const NAME_IN_SUM = /[\p{L}\p{N}_.]+/uy;
/** Hugin writes an empty list of expressions for a node whose table was once given by them. */
const EMPTY_LIST = /[\s(),]*;/y;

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

function readTable({ scanner, builder }: HuginFile, child: number, parents: readonly number[]): void {
  const numbers: number[] = [];
  readNested(scanner, () => {
    if (scanner.literal('...'))
      throw new InputError(
        'this table is cut short by "...", as pgmpy\'s faulty NETWriter does; have it save BIF instead',
      );
    numbers.push(scanner.number('a number or ")"'));
  });
  builder.defineTable(child, parents, Float64Array.from(numbers), true);
}

function readPotential(file: HuginFile): void {
  const { scanner, builder } = file;
  scanner.expect('(');
  const child = builder.index(scanner.name());
  if (!scanner.accept('|') && !scanner.sees(')')) scanner.unexpected('"|" or ")" after the one child');
  const parents = scanner.namesUntil(')').map((name) => builder.index(name));
  const variable = builder.variables[child];
  const keys = new Set<string>();
  readAttributes(file, (key) => {
    EMPTY_LIST.lastIndex = scanner.at;
    if (EMPTY_LIST.test(scanner.text)) return;
    keys.add(key);
    if (key === 'data') (isContinuous(variable) ? readGaussian : readTable)(file, child, parents);
  });
  if (keys.has('data')) return;
  if (keys.has('model_data'))
    throw new InputError(`${variable.name} is given by expressions; have Hugin generate its table, and save that`);
  if (isContinuous(variable)) throw new InputError(`${variable.name} has no data`);
  const length = variable.states.length * configurationCount(builder.reserveRows(child, parents));
  builder.defineTable(child, parents, new Float64Array(length).fill(1 / variable.states.length));
  builder.noteRepair('noTable', variable);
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
  scan(text, fileName, SYNTAX, (scanner) => {
    const file: HuginFile = { scanner, builder };
    const isClass = scanner.keyword('class');
    if (isClass) {
      builder.name = scanner.name();
      scanner.expect('{');
    } else if (scanner.keyword('net')) readAttributes(file, (key) => readNetAttribute(file, key));
    while (isClass ? !scanner.accept('}') : !scanner.done) {
      const { at } = scanner;
      scanner.name('"node" or "potential"');
      const isAttribute = isClass && scanner.sees('=');
      scanner.at = at;
      if (isAttribute) readAttribute(file, (key) => readNetAttribute(file, key));
      else readDeclaration(file);
    }
    if (!scanner.done) scanner.unexpected('the end of the file after one class');
  });
  const model = builder.finish(fileName, warn);
  return { ...model, variables: withYFlipped(model.variables) };
}
