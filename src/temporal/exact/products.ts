/**
 * The inner loops of forward-backward and Viterbi: one stage applied to one table. A table lies in a longer array, at
 * `from` for the input and at `to` for the output. Each loop has a general form, and a form for a square matrix that is
 * unrolled to keep four numbers in registers.
 */
import type { Stage } from './stages.ts';

/**
 * A square stage's table in panels of four of its rows, or else of its columns. A panel lists the four entries of each
 * column (or row) in turn, so that a product reads it in order. Zeros fill the matrix up to the stride.
 */
export function inPanels({ size, stride }: Stage, matrix: Float64Array, of: 'rows' | 'columns'): Float64Array {
  const panels = new Float64Array(stride * stride);
  const [across, along] = of === 'rows' ? [size, 1] : [1, size];
  for (let a = 0; a < size; a++)
    for (let b = 0; b < size; b++) panels[(a & ~3) * stride + 4 * b + (a & 3)] = matrix[a * across + b * along];
  return panels;
}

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

/** Panels of rows give the matrix times the input, and panels of columns give its transpose times the input. */
export function multiplyPanels(
  panels: Float64Array,
  stride: number,
  input: Float64Array,
  from: number,
  output: Float64Array,
  to: number,
): void {
  for (let j = to, m = 0; j < to + stride; j += 4) {
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    for (let k = from; k < from + stride; k += 4, m += 16) {
      const w = input[k];
      const x = input[k + 1];
      const y = input[k + 2];
      const z = input[k + 3];
      a += w * panels[m] + x * panels[m + 4] + (y * panels[m + 8] + z * panels[m + 12]);
      b += w * panels[m + 1] + x * panels[m + 5] + (y * panels[m + 9] + z * panels[m + 13]);
      c += w * panels[m + 2] + x * panels[m + 6] + (y * panels[m + 10] + z * panels[m + 14]);
      d += w * panels[m + 3] + x * panels[m + 7] + (y * panels[m + 11] + z * panels[m + 15]);
    }
    output[j] = a;
    output[j + 1] = b;
    output[j + 2] = c;
    output[j + 3] = d;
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

/** The same from panels of columns. The scores that fill the input up to the stride must be −∞. */
export function maximisePanels(
  panels: Float64Array,
  { size, stride }: Stage,
  scores: Float64Array,
  from: number,
  to: number,
  links: Int32Array,
  at: number,
): void {
  for (let k = 0; k < stride; k += 4) {
    const w = scores[from + k];
    const x = scores[from + k + 1];
    const y = scores[from + k + 2];
    const z = scores[from + k + 3];
    for (let j = 0, m = k * stride; j < size; j++, m += 4) {
      const a = w + panels[m];
      const b = x + panels[m + 1];
      const c = y + panels[m + 2];
      const d = z + panels[m + 3];
      if (k > 0) {
        const max = scores[to + j];
        if (!(a > max || b > max || c > max || d > max)) continue;
      }
      // Which of the four is largest cannot be predicted, so it is found by arithmetic rather than by branches.
      const inSecondPair = (+(c > a) & +(c > b)) | (+(d > a) & +(d > b));
      const best = (inSecondPair << 1) | (inSecondPair & +(d > c)) | (~inSecondPair & +(b > a));
      scores[to + j] = scores[from + k + best] + panels[m + best];
      links[at + j] = k + best;
    }
  }
}
