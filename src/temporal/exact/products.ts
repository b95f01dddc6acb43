/** The inner loops of a stage. */
import type { Stage } from './stages.ts';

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
  const { size, from, at, logs } = stage;
  for (let j = 0; j < size; j++) {
    const k = bestTerm(stage, j, input, first);
    output[to + j] = input[first + from[j] + k] + logs[at[j] + k];
  }
}

/** A sum of probabilities below this may have lost terms to underflow, and is taken again in logs. */
export const FAINT = 1e-200;

/** Every entry in logs. `shares` holds the exponentials of the input. */
export function sumInLogs(stage: Stage, input: Float64Array, shares: Float64Array, output: Float64Array): void {
  const { size, width, from, at, table, logs } = stage;
  for (let j = 0; j < size; j++) {
    const source = from[j];
    const row = at[j];
    let sum = 0;
    for (let k = 0; k < width; k++) sum += shares[source + k] * table[row + k];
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
