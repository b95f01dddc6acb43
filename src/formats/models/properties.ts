/** The free-text properties of BIF and XMLBIF, in which tools keep notes such as `position = (54, 35)`. */
import type { VariableNotes } from '../../model/types.ts';
import { isLearnedKey } from './learned-properties.ts';
import type { NetworkBuilder } from './network-builder.ts';

const unquoted = (text: string): string => text.trim().replace(/^"(.*)"$/s, '$1');

/** Two numbers with anything around them, such as "(54, 35)". */
export function pairIn(text: string): [number, number] | undefined {
  const numbers = text.match(/[-+]?\.?\d[\d.]*(e[-+]?\d+)?/gi)?.map(Number) ?? [];
  return numbers.length === 2 && numbers.every(Number.isFinite) ? [numbers[0], numbers[1]] : undefined;
}

/** A property of BIF, without the quotes that JavaBayes puts around all of it, and aGrUM around its value. */
export function plainProperty(text: string): string {
  return unquoted(text).replace(/^(\w+\s*=\s*)"(.*)"$/s, '$1$2');
}

function keyAndValue(property: string): [string, string] {
  const [, key, value] = /^\s*([^\s=]*)\s*=?\s*(.*)$/s.exec(property) ?? [];
  return [key, value];
}

/** The notes among some properties. The keys of the others are added to `omitted`. */
export function notesIn(properties: readonly string[], omitted: Set<string>): VariableNotes {
  const notes: { -readonly [Key in keyof VariableNotes]: VariableNotes[Key] } = {};
  for (const property of properties) {
    const [key, value] = keyAndValue(property);
    // pgmpy writes `weight = None` for every variable.
    if (key === '' || /^\w+ = None\s*$/.test(property)) continue;
    if (key === 'label' || key === 'description') notes[key] = value.trim();
    else if (key === 'position' && pairIn(value)) notes.position = pairIn(value);
    else omitted.add(`property ${key.slice(0, 40)}`);
  }
  return notes;
}

/** Gives the builder what the properties of the network itself say. */
export function readNetworkProperties(properties: readonly string[], builder: NetworkBuilder): void {
  const others = properties.filter((property) => !isLearnedKey(keyAndValue(property)[0]));
  const { label, description } = notesIn(others, builder.omitted);
  builder.notes = { label, description };
  for (const [key, value] of properties.map(keyAndValue)) if (isLearnedKey(key)) builder.learned.set(key, value.trim());
}
