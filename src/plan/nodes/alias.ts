/** Rows of probabilities as the alias tables that `draw` in `discrete.wgsl` reads. */
import { nextPowerOfTwo } from '../../math/power-of-two.ts';

const TOTAL = 2 ** 32;

/**
 * Writes a row's probabilities as whole numbers that sum to 2^32. Only a probability of 0 becomes 0. A row of zeros
 * gives everything to its first state.
 */
function quantise(values: ArrayLike<number>, start: number, states: number, shares: Float64Array): void {
  let sum = 0;
  let likeliest = 0;
  for (let k = 0; k < states; k++) {
    sum += values[start + k];
    if (values[start + k] > values[start + likeliest]) likeliest = k;
  }
  let left = TOTAL;
  for (let k = 0; k < shares.length; k++) {
    const value = k < states ? values[start + k] : 0;
    shares[k] = value > 0 ? Math.max(1, Math.round((value / sum) * TOTAL)) : 0;
    left -= shares[k];
  }
  shares[likeliest] += left;
}

/** The number of columns for so many states. */
export function aliasWidth(states: number): number {
  return nextPowerOfTwo(states);
}

/** Vose's construction, in whole numbers. There must be at least two states. */
export function aliasTable(values: ArrayLike<number>, states: number): Uint32Array {
  const width = aliasWidth(states);
  const column = TOTAL / width;
  const table = new Uint32Array((values.length / states) * width);
  const shares = new Float64Array(width);
  const short = new Int32Array(width);
  const tall = new Int32Array(width);
  for (let start = 0, out = 0; start < values.length; start += states, out += width) {
    quantise(values, start, states, shares);
    let shorts = 0;
    let talls = 0;
    for (let k = 0; k < width; k++) {
      // A full column is its own alias, so its threshold does not matter.
      table[out + k] = k;
      if (shares[k] < column) short[shorts++] = k;
      else tall[talls++] = k;
    }
    while (shorts > 0) {
      const k = short[--shorts];
      const alias = tall[talls - 1];
      table[out + k] = (shares[k] - column / 2) * width + alias;
      shares[alias] -= column - shares[k];
      if (shares[alias] < column) short[shorts++] = tall[--talls];
    }
  }
  return table;
}

/** For each row its only possible state; nothing if some row has a choice. */
export function forcedStates(values: ArrayLike<number>, states: number): Uint32Array | undefined {
  const forced = new Uint32Array(values.length / states);
  for (let row = 0; row < forced.length; row++) {
    let possible = 0;
    for (let k = 0; k < states; k++) {
      if (values[row * states + k] === 0) continue;
      if (++possible > 1) return undefined;
      forced[row] = k;
    }
  }
  return forced;
}
