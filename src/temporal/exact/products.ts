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

/** The terms of a stage that are not 0. Those of entry j end at `ends[j]`. */
export interface SparseTerms {
  readonly ends: Int32Array;
  readonly inputs: Int32Array;
  readonly logs: Float64Array;
}

export function sparseTerms({ width, inputAt, tableAt, logs }: Stage): SparseTerms {
  const [inputs, kept]: number[][] = [[], []];
  const ends = tableAt.map((row, j) => {
    for (let k = 0; k < width; k++) {
      if (logs[row + k] === -Infinity) continue;
      inputs.push(inputAt[j] + k);
      kept.push(logs[row + k]);
    }
    return kept.length;
  });
  return { ends, inputs: Int32Array.from(inputs), logs: Float64Array.from(kept) };
}

/** As `multiply`, but in logs and with each entry's largest term in place of the sum. */
export function maximise({ ends, inputs, logs }: SparseTerms, scores: Float64Array, from: number, to: number): void {
  for (let j = 0, i = 0; j < ends.length; j++) {
    let max = -Infinity;
    for (const end = ends[j]; i < end; i++) {
      const term = scores[from + inputs[i]] + logs[i];
      if (term > max) max = term;
    }
    scores[to + j] = max;
  }
}

/** Log probabilities that are closer than this differ only by rounding. */
const TIE = 1e-11;

/** The entry of the input from which entry j gets its largest term; the first of any that tie. */
export function bestInput(
  { width, inputAt, tableAt, logs }: Stage,
  j: number,
  scores: Float64Array,
  from: number,
): number {
  const source = from + inputAt[j];
  const row = tableAt[j];
  let best = 0;
  let toBeat = -Infinity;
  for (let k = 0; k < width; k++) {
    const term = scores[source + k] + logs[row + k];
    if (term > toBeat) {
      toBeat = term + TIE;
      best = k;
    }
  }
  return inputAt[j] + best;
}
