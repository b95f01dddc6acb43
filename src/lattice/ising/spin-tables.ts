/**
 * The tables from which sweep.wgsl draws spins. A table has the probability of black for each number of black
 * neighbours, first under a white observed pixel and then under a black one. Each entry is stored as its exclusive or
 * with the one before, which is called a step.
 */

/** E = h Σ x − β Σ x x′ − η Σ x y, with white = +1 and each pair of 4-neighbours once. */
export interface Couplings {
  readonly h: number;
  readonly beta: number;
  readonly eta: number;
}

/** Where the entries for a black observed pixel start. */
const TABLE_BLACK = 5;
const TABLE_WORDS = 2 * TABLE_BLACK;
/** In descent an entry is two flags, this far below its top bit: black is better, or both spins are as good. */
const BETTER_PLACE = 0;
const TIE_PLACE = 1;
export const TABLE_CONSTANTS = { TABLE_BLACK, TABLE_WORDS, BETTER_PLACE, TIE_PLACE };

/** A sweep has a table for the interior, and one for each number of neighbours that a site on the border lacks. */
export const SWEEP_TABLE_WORDS = 5 * TABLE_WORDS;

/** How many steps the interior's table needs. When h is 0, black and white are symmetric and it needs fewer. */
export function interiorSteps({ h }: Couplings, hasObserved: boolean): number {
  if (hasObserved) return h === 0 ? 4 : 9;
  return h === 0 ? 2 : 4;
}

/** The probability of black as a 32-bit fraction, or at a temperature of 0 the flags for descent. */
function tableEntry({ h, beta, eta }: Couplings, neighbourSum: number, y: number, temperature: number): number {
  const gain = 2 * (h - beta * neighbourSum - eta * y);
  if (temperature > 0) return Math.min(2 ** 32 - 1, Math.round(2 ** 32 / (1 + Math.exp(-gain / temperature))));
  if (Math.abs(gain) <= 1e-12 * (Math.abs(h) + beta + eta)) return 2 ** (31 - TIE_PLACE);
  return gain > 0 ? 2 ** (31 - BETTER_PLACE) : 0;
}

/** Writes the tables of one sweep. */
export function writeTables(words: Uint32Array, couplings: Couplings, steps: number, temperature: number): void {
  for (let absent = 0; absent <= 4; absent++) {
    const table = words.subarray(absent * TABLE_WORDS);
    let [previousWhite, previousBlack] = [0, 0];
    for (let count = 0; count <= 4; count++) {
      // The table of two steps runs from a tie up to four neighbours that agree; the others count black neighbours.
      const neighbourSum = absent === 0 && steps === 2 ? 2 * count : 4 - absent - 2 * count;
      const underWhite = tableEntry(couplings, neighbourSum, 1, temperature);
      const underBlack = tableEntry(couplings, neighbourSum, -1, temperature) ^ underWhite;
      table[count] = underWhite ^ previousWhite;
      table[TABLE_BLACK + count] = underBlack ^ previousBlack;
      [previousWhite, previousBlack] = [underWhite, underBlack];
    }
  }
}
