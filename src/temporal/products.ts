/** The inner loops of a stage. Those over a whole matrix take four rows at a time, to load each input once for four. */
import type { Stage } from './stages.ts';

/** output[to + j] = Σ matrix[j · width + k] · input[from + k] */
export function multiply(
  matrix: Float64Array,
  width: number,
  input: Float64Array,
  from: number,
  output: Float64Array,
  to: number,
): void {
  const end = matrix.length;
  let row = 0;
  let j = to;
  for (; row + 4 * width <= end; row += 4 * width, j += 4) {
    const second = (row + width) | 0;
    const third = (second + width) | 0;
    const fourth = (third + width) | 0;
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    for (let k = 0; k < width; k++) {
      const x = input[(from + k) | 0];
      a += x * matrix[(row + k) | 0];
      b += x * matrix[(second + k) | 0];
      c += x * matrix[(third + k) | 0];
      d += x * matrix[(fourth + k) | 0];
    }
    output[j] = a;
    output[j + 1] = b;
    output[j + 2] = c;
    output[j + 3] = d;
  }
  for (; row < end; row += width, j++) {
    let sum = 0;
    for (let k = 0; k < width; k++) sum += input[from + k] * matrix[row + k];
    output[j] = sum;
  }
}

/** Which term of entry j is the largest, with the input in logs. */
export function bestTerm({ width, from, at, logs }: Stage, j: number, input: Float64Array, first: number): number {
  const source = first + from[j];
  const row = at[j];
  let best = 0;
  let top = -Infinity;
  for (let k = 0; k < width; k++) {
    const term = input[source + k] + logs[row + k];
    if (term > top) {
      top = term;
      best = k;
    }
  }
  return best;
}

/** The largest term of every entry, in logs. */
export function maximise(stage: Stage, input: Float64Array, first: number, output: Float64Array, to: number): void {
  const { size, width, from, at, logs } = stage;
  let j = 0;
  for (const blocked = stage.dense ? size - 3 : 0; j < blocked; j += 4) {
    const row = at[j];
    const second = at[j + 1];
    const third = at[j + 2];
    const fourth = at[j + 3];
    let a = -Infinity;
    let b = -Infinity;
    let c = -Infinity;
    let d = -Infinity;
    for (let k = 0; k < width; k++) {
      const x = input[(first + k) | 0];
      const p = x + logs[(row + k) | 0];
      const q = x + logs[(second + k) | 0];
      const r = x + logs[(third + k) | 0];
      const s = x + logs[(fourth + k) | 0];
      if (p > a) a = p;
      if (q > b) b = q;
      if (r > c) c = r;
      if (s > d) d = s;
    }
    output[to + j] = a;
    output[to + j + 1] = b;
    output[to + j + 2] = c;
    output[to + j + 3] = d;
  }
  for (; j < size; j++) {
    const k = bestTerm(stage, j, input, first);
    output[to + j] = input[first + from[j] + k] + logs[at[j] + k];
  }
}

/** A sum of probabilities below this may have lost terms to underflow, and is taken again in logs. */
export const FAINT = 1e-200;

/** Every entry in logs. `shares` holds the exponentials of the input. */
export function sumInLogs(stage: Stage, input: Float64Array, shares: Float64Array, output: Float64Array): void {
  const { size, width, from, at, table, logs } = stage;
  if (stage.dense) multiply(table, width, shares, 0, output, 0);
  for (let j = 0; j < size; j++) {
    const source = from[j];
    const row = at[j];
    let sum = 0;
    if (stage.dense) sum = output[j];
    else for (let k = 0; k < width; k++) sum += shares[source + k] * table[row + k];
    if (sum > FAINT) {
      output[j] = Math.log(sum);
      continue;
    }
    const best = bestTerm(stage, j, input, 0);
    const top = input[source + best] + logs[row + best];
    sum = 0;
    for (let k = 0; k < width && top > -Infinity; k++) {
      const gap = input[source + k] + logs[row + k] - top;
      if (gap > -40) sum += Math.exp(gap);
    }
    output[j] = top + Math.log(sum);
  }
}
