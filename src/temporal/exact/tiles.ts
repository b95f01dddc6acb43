/**
 * The inner loops of one step for a square matrix, as in a hidden Markov model, unrolled over tiles of 4 × 4 entries.
 * V8 spends about eight instructions on an element of a typed array, and three on a constant index into a plain one.
 * So a tile is a plain array, and four states at a time stay in registers.
 */

/** Sixteen entries, row by row. */
export type Tile = readonly number[];

/** The tiles of a matrix, row by row. `padding` fills it up to a multiple of four. */
export function tilesOf(size: number, padding: number, entryAt: (row: number, column: number) => number): Tile[] {
  const tiles: Tile[] = [];
  for (let top = 0; top < size; top += 4) {
    for (let left = 0; left < size; left += 4) {
      const tile: number[] = [];
      for (let j = top; j < top + 4; j++)
        for (let k = left; k < left + 4; k++) tile.push(j < size && k < size ? entryAt(j, k) : padding);
      tiles.push(tile);
    }
  }
  return tiles;
}

/** The row of a tile that starts at `at`, times (w, x, y, z). */
function dot(tile: Tile, at: number, w: number, x: number, y: number, z: number): number {
  return w * tile[at] + x * tile[at + 1] + (y * tile[at + 2] + z * tile[at + 3]);
}

export function multiplyTiles(
  tiles: readonly Tile[],
  stride: number,
  input: Float64Array,
  from: number,
  output: Float64Array,
  to: number,
): void {
  for (let j = to, next = 0; j < to + stride; j += 4) {
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    for (let k = from; k < from + stride; k += 4) {
      const tile = tiles[next++];
      const w = input[k];
      const x = input[k + 1];
      const y = input[k + 2];
      const z = input[k + 3];
      a += dot(tile, 0, w, x, y, z);
      b += dot(tile, 4, w, x, y, z);
      c += dot(tile, 8, w, x, y, z);
      d += dot(tile, 12, w, x, y, z);
    }
    output[j] = a;
    output[j + 1] = b;
    output[j + 2] = c;
    output[j + 3] = d;
  }
}

/** Writes four numbers, divided by their total, which it returns. */
function storeNormalised(tables: Float64Array, to: number, a: number, b: number, c: number, d: number): number {
  const total = a + b + (c + d);
  const scale = 1 / total;
  tables[to] = a * scale;
  tables[to + 1] = b * scale;
  tables[to + 2] = c * scale;
  tables[to + 3] = d * scale;
  return total;
}

/** For a matrix T of one tile: α = likelihood · (T α′), normalised, after α′ in `tables`. Returns its total before that. */
export function weighByTile(
  tile: Tile,
  tables: Float64Array,
  from: number,
  likelihoods: Float64Array,
  at: number,
): number {
  const w = tables[from];
  const x = tables[from + 1];
  const y = tables[from + 2];
  const z = tables[from + 3];
  const a = dot(tile, 0, w, x, y, z) * likelihoods[at];
  const b = dot(tile, 4, w, x, y, z) * likelihoods[at + 1];
  const c = dot(tile, 8, w, x, y, z) * likelihoods[at + 2];
  const d = dot(tile, 12, w, x, y, z) * likelihoods[at + 3];
  return storeNormalised(tables, from + 4, a, b, c, d);
}

/** For a matrix T of one tile: γ′ = α′ · Tᵀ (γ / T α′), in place of α′, which γ follows in `tables`. */
export function shareByTile(tile: Tile, tables: Float64Array, from: number): void {
  const w = tables[from];
  const x = tables[from + 1];
  const y = tables[from + 2];
  const z = tables[from + 3];
  // The padding would otherwise give 0 / 0.
  const a = tables[from + 4] / (dot(tile, 0, w, x, y, z) + 1e-300);
  const b = tables[from + 5] / (dot(tile, 4, w, x, y, z) + 1e-300);
  const c = tables[from + 6] / (dot(tile, 8, w, x, y, z) + 1e-300);
  const d = tables[from + 7] / (dot(tile, 12, w, x, y, z) + 1e-300);
  tables[from] = w * (a * tile[0] + b * tile[4] + (c * tile[8] + d * tile[12]));
  tables[from + 1] = x * (a * tile[1] + b * tile[5] + (c * tile[9] + d * tile[13]));
  tables[from + 2] = y * (a * tile[2] + b * tile[6] + (c * tile[10] + d * tile[14]));
  tables[from + 3] = z * (a * tile[3] + b * tile[7] + (c * tile[11] + d * tile[15]));
}

const terms = new Float64Array(4);

/**
 * Which of four terms is the first of the largest. It leaves them in `terms`. The answer cannot be predicted, so it is
 * found by arithmetic rather than by branches.
 */
function bestOfFour(a: number, b: number, c: number, d: number): number {
  terms[0] = a;
  terms[1] = b;
  terms[2] = c;
  terms[3] = d;
  const left = Number(b > a);
  const right = 2 + Number(d > c);
  return left + ((right - left) & -Number(terms[right] > terms[left]));
}

/** Whether the row of a tile that starts at `at`, plus (w, x, y, z), has a term above `max`. */
function exceeds(tile: Tile, at: number, w: number, x: number, y: number, z: number, max: number): boolean {
  return w + tile[at] > max || x + tile[at + 1] > max || y + tile[at + 2] > max || z + tile[at + 3] > max;
}

/** As `maximise`, for tiles of logs that are padded with −∞. */
export function maximiseTiles(
  tiles: readonly Tile[],
  stride: number,
  scores: Float64Array,
  from: number,
  to: number,
  links: Int32Array,
  at: number,
): void {
  for (let j = 0, next = 0; j < stride; j += 4) {
    let a = -Infinity;
    let b = -Infinity;
    let c = -Infinity;
    let d = -Infinity;
    scores[to + j] = scores[to + j + 1] = scores[to + j + 2] = scores[to + j + 3] = -Infinity;
    for (let k = 0; k < stride; k += 4) {
      const tile = tiles[next++];
      const w = scores[from + k];
      const x = scores[from + k + 1];
      const y = scores[from + k + 2];
      const z = scores[from + k + 3];
      // Most tiles raise none of the four maxima.
      const raises =
        exceeds(tile, 0, w, x, y, z, a) ||
        exceeds(tile, 4, w, x, y, z, b) ||
        exceeds(tile, 8, w, x, y, z, c) ||
        exceeds(tile, 12, w, x, y, z, d);
      if (!raises) continue;
      for (let i = 0; i < 4; i++) {
        const best = bestOfFour(w + tile[4 * i], x + tile[4 * i + 1], y + tile[4 * i + 2], z + tile[4 * i + 3]);
        if (terms[best] <= scores[to + j + i]) continue;
        scores[to + j + i] = terms[best];
        links[at + j + i] = k + best;
      }
      a = scores[to + j];
      b = scores[to + j + 1];
      c = scores[to + j + 2];
      d = scores[to + j + 3];
    }
  }
}

/** The same for a matrix of one tile, plus the log likelihoods at `row`. The output follows the input in `scores`. */
export function maximiseTile(
  tile: Tile,
  scores: Float64Array,
  from: number,
  links: Int32Array,
  at: number,
  likelihoods: Float64Array,
  row: number,
): void {
  const w = scores[from];
  const x = scores[from + 1];
  const y = scores[from + 2];
  const z = scores[from + 3];
  const a = bestOfFour(w + tile[0], x + tile[1], y + tile[2], z + tile[3]);
  scores[from + 4] = terms[a] + likelihoods[row];
  const b = bestOfFour(w + tile[4], x + tile[5], y + tile[6], z + tile[7]);
  scores[from + 5] = terms[b] + likelihoods[row + 1];
  const c = bestOfFour(w + tile[8], x + tile[9], y + tile[10], z + tile[11]);
  scores[from + 6] = terms[c] + likelihoods[row + 2];
  const d = bestOfFour(w + tile[12], x + tile[13], y + tile[14], z + tile[15]);
  scores[from + 7] = terms[d] + likelihoods[row + 3];
  links[at] = a;
  links[at + 1] = b;
  links[at + 2] = c;
  links[at + 3] = d;
}
