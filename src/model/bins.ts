/**
 * Binned variables. Their states are named after touching intervals, as in `<0`, `0..10` and `>=10`, so every format
 * that keeps names keeps the bins. An interval holds its lower bound and not its upper one.
 */

function intervalName(low: number, high: number): string {
  if (low === -Infinity && high < Infinity) return `<${high}`;
  if (high === Infinity && low > -Infinity) return `>=${low}`;
  return low === high ? `${low}` : `${low}..${high}`;
}

/** The names of the intervals between ascending bounds, of which the outer two may be infinite. */
export function intervalNames(bounds: readonly number[]): string[] {
  return bounds.slice(1).map((high, i) => intervalName(bounds[i], high));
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
  const bounds = [...ends.slice(0, 1).map(([low]) => low), ...ends.map((each) => each[each.length - 1])];
  const ascending = bounds.every((bound, i) => bound >= bounds[Math.max(0, i - 1)]);
  const named = intervalNames(bounds).every((name, i) => name === states[i]);
  return ends.some(({ length }) => length === 2) && ascending && named ? bounds : undefined;
}

/** The index of the interval that holds a number, or -1. The last interval also holds its upper bound. */
export function binOf(bounds: readonly number[], value: number): number {
  const last = bounds.length - 2;
  if (!(value >= bounds[0] && value <= bounds[last + 1])) return -1;
  let bin = 0;
  // An interval that is a single point takes its value before the next interval does.
  while (bin < last && value >= bounds[bin + 1] && value !== bounds[bin]) bin++;
  return bin;
}
