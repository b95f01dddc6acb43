/**
 * The inner loops of forward-backward and Viterbi: one stage applied to one table. A table lies in a longer array, at
 * `from` for the input and at `to` for the output. See `tiles.ts` for the faster forms of a square matrix.
 */
import type { Stage } from './stages.ts';

export function multiply(stage: Stage, input: Float64Array, from: number, output: Float64Array, to: number): void {
  const { size, width, inputAt, tableAt, table } = stage;
  for (let j = 0; j < size; j++) {
    const source = from + inputAt[j];
    const row = tableAt[j];
    let sum = 0;
    for (let k = 0; k < width; k++) sum += input[source + k] * table[row + k];
    output[to + j] = sum;
  }
}

/** Adds the transpose of the stage times a table of its own size to `output`, which is of the size of its input. */
export function addTransposed(stage: Stage, input: Float64Array, from: number, output: Float64Array): void {
  const { size, width, inputAt, tableAt, table } = stage;
  for (let j = 0; j < size; j++) {
    const source = inputAt[j];
    const row = tableAt[j];
    const factor = input[from + j];
    for (let k = 0; k < width; k++) output[source + k] += factor * table[row + k];
  }
}

/** In logs, each entry's largest term, the first of any that tie. `links` gets the input entry that it came from. */
export function maximise(
  stage: Stage,
  scores: Float64Array,
  from: number,
  to: number,
  links: Int32Array,
  at: number,
): void {
  const { size, width, inputAt, tableAt, logs } = stage;
  for (let j = 0; j < size; j++) {
    const source = from + inputAt[j];
    const row = tableAt[j];
    let best = 0;
    let max = -Infinity;
    for (let k = 0; k < width; k++) {
      const term = scores[source + k] + logs[row + k];
      if (term > max) {
        max = term;
        best = k;
      }
    }
    scores[to + j] = max;
    links[at + j] = inputAt[j] + best;
  }
}
