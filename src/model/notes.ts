/** What a model says for people to read, and where an editor draws it. No calculation depends on any of it. */
import type { StaticModel, VariableNotes } from './types.ts';

export const NOTE_KEYS = ['label', 'description', 'position', 'size', 'stateLabels'] as const;

/** The space between two time slices that are drawn side by side. */
const SLICE_GAP = 160;

/** The notes of a model or a variable, without those that are missing or empty. */
export function notesOf(source: VariableNotes): VariableNotes {
  const isGiven = (note: unknown): boolean => note !== undefined && note !== '';
  const given = NOTE_KEYS.filter((key) => (key === 'stateLabels' ? source[key]?.some(isGiven) : isGiven(source[key])));
  return Object.fromEntries(given.map((key) => [key, source[key]]));
}

export function withoutNotes(model: StaticModel): StaticModel {
  const { label, description, omitted, ...rest } = model;
  return { ...rest, variables: model.variables.map(({ name, states }) => ({ name, states })) };
}

/** The least and the greatest x (axis 0) or y (axis 1) of the variables that have a position. */
export function positionRange(variables: readonly VariableNotes[], axis: 0 | 1): [number, number] {
  const values = variables.flatMap(({ position }) => (position ? position[axis] : []));
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** Gives a variable's notes in a time slice of an unrolled network. Each slice stands to the right of the last. */
export function sliceNotes(slice: readonly VariableNotes[]): (notes: VariableNotes, t: number) => VariableNotes {
  const [left, right] = positionRange(slice, 0);
  return (notes, t) => {
    const { position } = notes;
    return position ? { ...notes, position: [position[0] + t * (right - left + SLICE_GAP), position[1]] } : notes;
  };
}
