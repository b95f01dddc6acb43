/** Writes samples as CSV rows. Each state's cell is encoded once, which is many times faster than joining strings. */
import { csvCell, type SampleBatch, type Variable } from '../index.ts';

/** Room for a number and its separator. */
const NUMBER_BYTES = 32;

/** The cells of a variable's states, padded to pairs of words so that copying one needs no branch on its length. */
interface EncodedStates {
  readonly words: Int32Array;
  /** The words of each cell; 0 for a continuous variable. */
  readonly stride: number;
  readonly lengths: Int32Array;
}

function encodeStates({ states }: Variable, ending: string): EncodedStates {
  const texts = states.map((state) => Buffer.from(csvCell(state) + ending));
  const lengths = Int32Array.from(texts, ({ length }) => length);
  const stride = 2 * Math.ceil(lengths.reduce((a, b) => Math.max(a, b), 0) / 8);
  const padded = Buffer.concat(texts.map((text) => Buffer.concat([text], 4 * stride)));
  const words = Int32Array.from({ length: padded.length / 4 }, (_, i) => padded.readInt32LE(4 * i));
  return { words, stride, lengths };
}

/** The exponent does not change the number. It tells `fit` and `learn` that the column holds the rows' weights. */
function logWeightCell(logWeight: number): string {
  const text = String(logWeight);
  return text.includes('e') ? text : `${text}e0`;
}

export function rowWriter({ variables }: SampleBatch, weighted: boolean): (batch: SampleBatch) => Buffer {
  const all = weighted ? [...variables, { name: '', states: [] }] : variables;
  const endings = all.map((_, column) => (column === all.length - 1 ? '\n' : ','));
  const cells = all.map((variable, column) => encodeStates(variable, endings[column]));
  const rowBytes = cells.reduce((sum, { stride }) => sum + (4 * stride || NUMBER_BYTES), 0);
  return (batch) => {
    const columns = [...batch.columns, batch.logWeights];
    const rows = batch.logWeights.length;
    const bytes = Buffer.allocUnsafe(rowBytes * rows);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let at = 0;
    for (let i = 0; i < rows; i++) {
      for (let j = 0; j < cells.length; j++) {
        const { words, stride, lengths } = cells[j];
        if (stride === 0) {
          const cell = j < variables.length ? columns[j][i] : logWeightCell(columns[j][i]);
          at += bytes.write(cell + endings[j], at, 'latin1');
          continue;
        }
        const state = columns[j][i] | 0;
        for (let w = 0; w < stride; w += 2) {
          view.setInt32(at + 4 * w, words[state * stride + w], true);
          view.setInt32(at + 4 * w + 4, words[state * stride + w + 1], true);
        }
        at += lengths[state];
      }
    }
    return bytes.subarray(0, at);
  };
}
