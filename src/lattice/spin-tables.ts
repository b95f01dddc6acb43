/** The tables of shaders/grid/spins-sweep.wgsl. */

/** E = h Σ x − β Σ x x′ − η Σ x y, with white = +1 and each pair of 4-neighbours once. */
export interface Couplings {
  readonly h: number;
  readonly beta: number;
  readonly eta: number;
}

const TABLE_WORDS = 10;
/** A sweep has a table for the interior, and one for each number of missing neighbours. */
export const SWEEP_WORDS = 5 * TABLE_WORDS;

/** How many steps tell the interior's classes apart. Without h, black and white mirror each other. */
export function stepsOf({ h }: Couplings, observed: boolean): number {
  if (observed) return h === 0 ? 4 : 9;
  return h === 0 ? 2 : 4;
}

/** The chance of black as 32 bits; or at a temperature of 0, a bit for "black is better" and one for a tie. */
function entry({ h, beta, eta }: Couplings, neighbours: number, y: number, temperature: number): number {
  const gain = 2 * (h - beta * neighbours - eta * y);
  if (temperature > 0) return Math.min(2 ** 32 - 1, Math.round(2 ** 32 / (1 + Math.exp(-gain / temperature))));
  if (Math.abs(gain) <= 1e-12 * (Math.abs(h) + beta + eta)) return 2 ** 30;
  return gain > 0 ? 2 ** 31 : 0;
}

export function writeTables(words: Uint32Array, couplings: Couplings, steps: number, temperature: number): void {
  for (let lacks = 0; lacks <= 4; lacks++) {
    const table = words.subarray(lacks * TABLE_WORDS);
    let [white, black] = [0, 0];
    for (let count = 0; count <= 4; count++) {
      // The shortest table runs from a tie up to four neighbours that agree; the others count black neighbours.
      const sum = lacks === 0 && steps === 2 ? 2 * count : 4 - lacks - 2 * count;
      const underWhite = entry(couplings, sum, 1, temperature);
      const underBlack = entry(couplings, sum, -1, temperature) ^ underWhite;
      table[count] = underWhite ^ white;
      table[5 + count] = underBlack ^ black;
      [white, black] = [underWhite, underBlack];
    }
  }
}
