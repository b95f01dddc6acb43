/** The states of Hugin's and GeNIe's numbered and interval nodes, which files give as numbers and leave unnamed. */
import { intervalNames } from '../../model/bins.ts';
import { InputError } from '../../model/errors.ts';

/** The numbers that a node's states stand for: one for each state, or the bounds of intervals, which are one more. */
export interface StateNumbers {
  readonly intervals: boolean;
  readonly numbers: readonly number[];
}

export function stateNumberOf(word: string): number {
  const value = Number(word.replace(/^([+-]?)inf(inity)?$/i, '$1Infinity'));
  if (Number.isNaN(value)) throw new InputError(`expected a number, not ${JSON.stringify(word.slice(0, 40))}`);
  return value;
}

function namesOf({ intervals, numbers }: StateNumbers): string[] {
  return intervals ? intervalNames(numbers) : numbers.map(String);
}

/**
 * The states of a node, and their labels. The file's own names are the states, and the numbers their labels. It is the
 * other way round if a name is missing, or is another number than the state stands for.
 */
export function numericStates(
  node: string,
  given: readonly string[],
  numbers: StateNumbers,
): { states: readonly string[]; stateLabels: readonly string[] } {
  const numeric = namesOf(numbers);
  if (given.length > 0 && given.length !== numeric.length) {
    const kind = numbers.intervals ? 'intervals' : 'values';
    throw new InputError(`${node} has ${given.length} states and ${numeric.length} ${kind}`);
  }
  const misleads = (name: string, i: number): boolean =>
    name === '' || (!numbers.intervals && !Number.isNaN(Number(name)) && Number(name) !== numbers.numbers[i]);
  const [states, labels] = given.length === 0 || given.some(misleads) ? [numeric, given] : [given, numeric];
  const saysMore = (label: string, state: string): boolean => label !== state && Number(label) !== Number(state);
  return { states, stateLabels: labels.map((label, i) => (saysMore(label, states[i]) ? label : '')) };
}
