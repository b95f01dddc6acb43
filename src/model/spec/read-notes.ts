/** Reads the notes of a spec: its labels, descriptions and positions. */
import { notesOf } from '../notes.ts';
import type { Notes, Variable, VariableNotes } from '../types.ts';
import { byState, type Fields, fail, finite, list, text } from './shape.ts';

/** Format 1 takes any value as a description. A list is taken for its lines. */
function descriptionOf(value: unknown): string {
  const lineOf = (line: unknown): string => (typeof line === 'string' ? line : JSON.stringify(line));
  return [value ?? []].flat().map(lineOf).join('\n');
}

function pair(value: unknown, path: string): [number, number] | undefined {
  if (value === undefined) return undefined;
  const items = list(value, path);
  if (items.length !== 2) fail(path, `has ${items.length} numbers and needs 2`);
  return [finite(items[0], `${path}[0]`), finite(items[1], `${path}[1]`)];
}

export function modelNotes({ label = '', description }: Fields, labelPath = 'label'): Notes {
  return notesOf({ label: text(label, labelPath), description: descriptionOf(description) });
}

export function variableNotes(fields: Fields, path: string, variable: Variable): VariableNotes {
  const place = `${path}.stateLabels`;
  const labels = fields.stateLabels === undefined ? undefined : byState(fields.stateLabels, place, variable);
  return notesOf({
    ...modelNotes(fields, `${path}.label`),
    position: pair(fields.position, `${path}.position`),
    size: pair(fields.size, `${path}.size`),
    stateLabels: labels?.map((label, i) => text(label ?? '', `${place}.${variable.states[i]}`)),
  });
}
