/** The attributes of a Hugin NET file, and its nodes with their states, labels, descriptions and positions. */
import { positionRange } from '../../model/notes.ts';
import type { Variable, VariableNotes } from '../../model/types.ts';
import { isLearnedKey } from './learned-properties.ts';
import type { NetworkBuilder } from './network-builder.ts';
import { numericStates, stateNumberOf } from './numeric-states.ts';
import { pairIn } from './properties.ts';
import type { Scanner } from './scanner.ts';

/** The state of reading one file. */
export interface HuginFile {
  readonly scanner: Scanner;
  readonly builder: NetworkBuilder;
  /** The size of every node that has none of its own. */
  nodeSize?: VariableNotes['size'];
}

/** Reads `key = value;`, and gives `read` the key in lower case. A value that `read` does not take is omitted. */
export function readAttribute({ scanner, builder }: HuginFile, read: (key: string) => void): void {
  const key = scanner.name('an attribute or "}"');
  scanner.expect('=');
  scanner.skip();
  const { at } = scanner;
  read(key.toLowerCase());
  const isTaken = scanner.at > at;
  if (isTaken) scanner.expect(';');
  else scanner.skipPast(';');
  if (isTaken || /^[\s(),"]*;$/.test(scanner.text.slice(at, scanner.at))) return;
  builder.omitted.add(/^HR(_|UNTIME)/.test(key) ? "the settings of Hugin's editor" : key);
}

export function readAttributes(file: HuginFile, read: (key: string) => void): void {
  file.scanner.expect('{');
  while (!file.scanner.accept('}')) readAttribute(file, read);
}

/** The text of the value that comes next. The scanner is left at the semicolon that ends it. */
function valueText(scanner: Scanner): string {
  const { at } = scanner;
  scanner.skipPast(';');
  return scanner.text.slice(at, --scanner.at).trim();
}

/** Hugin's editor writes a line break in a string as `\n`. */
function readText(scanner: Scanner): string {
  const text = valueText(scanner).replace(/^"(.*)"$/s, '$1');
  return text.replace(/\\(["\\n])/g, (_, escaped) => (escaped === 'n' ? '\n' : escaped));
}

export function readNetAttribute(file: HuginFile, key: string): void {
  const { scanner, builder } = file;
  if (key === 'name') builder.name = readText(scanner).replace(/^(unknown|unnamedBN)$/, '');
  else if (key === 'label') builder.notes = { ...builder.notes, label: readText(scanner) };
  else if (key === 'hr_desc') builder.notes = { ...builder.notes, description: readText(scanner) };
  else if (isLearnedKey(key)) builder.learned.set(key, readText(scanner));
  else if (key === 'node_size') file.nodeSize = pairIn(valueText(scanner));
}

function readList(scanner: Scanner): string[] {
  scanner.expect('(');
  return scanner.namesUntil(')');
}

/** Hugin leaves the names of numbered, interval and Boolean states empty. */
function huginStates(
  name: string,
  given: readonly string[],
  subtype = '',
  values: readonly string[] = [],
): Omit<Variable, 'name'> {
  if (subtype === 'number' || subtype === 'interval')
    return numericStates(name, given, { intervals: subtype === 'interval', numbers: values.map(stateNumberOf) });
  if (subtype !== 'boolean') return { states: given.map((state, index) => state || String(index)) };
  return { states: ['false', 'true'].map((state, index) => given[index] || state) };
}

export function readNode(file: HuginFile, continuous: boolean): void {
  const { scanner, builder } = file;
  const name = scanner.name();
  const lists = new Map<string, string[]>();
  const texts = new Map<string, string>();
  readAttributes(file, (key) => {
    if (key === 'states' || key === 'state_values') lists.set(key, readList(scanner));
    else if (/^(label|position|subtype|hr_(desc|nodesize|state_\d+))$/.test(key)) texts.set(key, readText(scanner));
  });
  const subtype = texts.get('subtype')?.toLowerCase();
  const { states, stateLabels } = huginStates(name, lists.get('states') ?? [], subtype, lists.get('state_values'));
  if (subtype === 'number' || subtype === 'boolean') builder.omitted.add(`subtype = ${subtype}`);
  const position = pairIn(texts.get('position') ?? '');
  const size = pairIn(texts.get('hr_nodesize') ?? '') ?? file.nodeSize;
  builder.declare(name, continuous ? undefined : states, {
    label: texts.get('label'),
    description: texts.get('hr_desc'),
    position,
    size: position && size?.every((length) => length > 0) ? size : undefined,
    stateLabels: states.map((_, i) => texts.get(`hr_state_${i}`) || (stateLabels?.[i] ?? '')),
  });
}

/** Hugin's y runs upwards. The top and the bottom node change places, so doing this twice gives the same numbers. */
export function withYFlipped(variables: readonly Variable[]): Variable[] {
  const [top, bottom] = positionRange(variables, 1);
  return variables.map((variable) => {
    const { position } = variable;
    return position ? { ...variable, position: [position[0], top + bottom - position[1]] } : variable;
  });
}
