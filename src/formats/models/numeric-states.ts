/** The states of Hugin's and GeNIe's numbered and interval nodes, which files give as numbers and leave unnamed. */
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

/** Intervals are named as `discretise` names its bins: `<0`, `0..10`, `>=10`. */
function intervalName(low: number, high: number): string {
  if (low === -Infinity && high < Infinity) return `<${high}`;
  if (high === Infinity && low > -Infinity) return `>=${low}`;
  return low === high ? `${low}` : `${low}..${high}`;
}

function namesOf({ intervals, numbers }: StateNumbers): string[] {
  return intervals ? numbers.slice(1).map((high, i) => intervalName(numbers[i], high)) : numbers.map(String);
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

/** The bounds of the intervals that these states are named after, if they are. */
export function intervalBounds(states: readonly string[]): number[] | undefined {
  const ends = states.map((state) =>
    state
      .replace(/^</, '-Infinity..')
      .replace(/^>=(.*)/, '$1..Infinity')
      .split('..')
      .map(Number),
  );
  const numbers = [...ends.slice(0, 1).map(([low]) => low), ...ends.map((each) => each[each.length - 1])];
  const ascending = numbers.every((bound, i) => bound >= numbers[Math.max(0, i - 1)]);
  const named = namesOf({ intervals: true, numbers }).every((name, i) => name === states[i]);
  return ends.some(({ length }) => length === 2) && ascending && named ? numbers : undefined;
}
