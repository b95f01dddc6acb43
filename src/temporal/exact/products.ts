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

/** The logs of a stage's table without its zeros, in compressed sparse rows. A row has `width` columns. */
export interface SparseLogs {
  /** Row r has the entries from `starts[r]` to before `starts[r + 1]`. */
  readonly starts: Int32Array;
  readonly columns: Int32Array;
  readonly logs: Float64Array;
}

export function sparseLogs({ width, logs }: Stage): SparseLogs {
  const kept = logs.filter((log) => log > -Infinity);
  const starts = new Int32Array(logs.length / width + 1);
  const columns = new Int32Array(kept.length);
  for (let row = 0, count = 0; row < starts.length - 1; row++) {
    for (let k = 0; k < width; k++) if (logs[row * width + k] > -Infinity) columns[count++] = k;
    starts[row + 1] = count;
  }
  return { starts, columns, logs: kept };
}

/** As `multiply`, but in logs and with each entry's largest term in place of the sum. */
export function maximise(stage: Stage, sparse: SparseLogs, scores: Float64Array, from: number, to: number): void {
  const { size, width, inputAt, tableAt } = stage;
  const { starts, columns, logs } = sparse;
  for (let j = 0; j < size; j++) {
    const source = from + inputAt[j];
    const row = (tableAt[j] / width) | 0;
    let max = -Infinity;
    for (let i = starts[row], end = starts[row + 1]; i < end; i++) {
      const term = scores[source + columns[i]] + logs[i];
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
