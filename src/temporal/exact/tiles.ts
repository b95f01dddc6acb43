/**
 * The inner loops of one step for a square matrix, as in a hidden Markov model, unrolled over tiles of 4 × 4 entries.
 * V8 spends about eight instructions on an element of a typed array, and three on a constant index into a plain one.
 * So a tile is a plain array, and four states at a time stay in registers.
 */
import { NEGLIGIBLE_LOG } from './stages.ts';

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

/** The same index. V8 then knows that adding to it cannot overflow, and leaves out a check on each access. */
function bounded(index: number): number {
  return index & 0x3fffffff;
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
      const source = bounded(k);
      const w = input[source];
      const x = input[source + 1];
      const y = input[source + 2];
      const z = input[source + 3];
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

/** For a matrix T of one tile: α = likelihood · (T α′), normalised, after α′ in `tables`. Returns its total before that. */
export function weighByTile(
  tile: Tile,
  tables: Float64Array,
  step: number,
  likelihoods: Float64Array,
  row: number,
): number {
  const from = bounded(step << 2);
  const at = bounded(row);
  const w = tables[from];
  const x = tables[from + 1];
  const y = tables[from + 2];
  const z = tables[from + 3];
  const a = dot(tile, 0, w, x, y, z) * likelihoods[at];
  const b = dot(tile, 4, w, x, y, z) * likelihoods[at + 1];
  const c = dot(tile, 8, w, x, y, z) * likelihoods[at + 2];
  const d = dot(tile, 12, w, x, y, z) * likelihoods[at + 3];
  const total = a + b + (c + d);
  const scale = 1 / total;
  tables[from + 4] = a * scale;
  tables[from + 5] = b * scale;
  tables[from + 6] = c * scale;
  tables[from + 7] = d * scale;
  return total;
}

/** For a matrix T of one tile: γ′ = α′ · Tᵀ (γ / T α′), in place of α′, which γ follows in `tables`. */
export function shareByTile(tile: Tile, tables: Float64Array, step: number): void {
  const from = bounded(step << 2);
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

/** The largest of five finite numbers, by 2 max(a, b) = a + b + |a − b|. Comparisons would be unpredictable branches. */
function largestOf(max: number, w: number, x: number, y: number, z: number): number {
  const left = w + x + Math.abs(w - x);
  const right = y + z + Math.abs(y - z);
  const ofFour = 0.25 * (left + right + Math.abs(left - right));
  return 0.5 * (max + ofFour + Math.abs(max - ofFour));
}

/**
 * As `maximise`, for tiles of logs, plus the log likelihoods at `row`. Every number must be finite. The new scores
 * follow the old ones, and are measured from the first of those, so that they stay small.
 */
export function maximiseTiles(
  tiles: readonly Tile[],
  stride: number,
  scores: Float64Array,
  from: number,
  likelihoods: Float64Array,
  row: number,
): void {
  const origin = scores[from];
  for (let j = 0, next = 0; j < stride; j += 4) {
    let a = origin + NEGLIGIBLE_LOG;
    let b = a;
    let c = a;
    let d = a;
    for (let k = from; k < from + stride; k += 4) {
      const tile = tiles[next++];
      const source = bounded(k);
      const w = scores[source];
      const x = scores[source + 1];
      const y = scores[source + 2];
      const z = scores[source + 3];
      a = largestOf(a, w + tile[0], x + tile[1], y + tile[2], z + tile[3]);
      b = largestOf(b, w + tile[4], x + tile[5], y + tile[6], z + tile[7]);
      c = largestOf(c, w + tile[8], x + tile[9], y + tile[10], z + tile[11]);
      d = largestOf(d, w + tile[12], x + tile[13], y + tile[14], z + tile[15]);
    }
    const to = bounded(from + stride + j);
    const emitted = bounded(row + j);
    scores[to] = a + (likelihoods[emitted] - origin);
    scores[to + 1] = b + (likelihoods[emitted + 1] - origin);
    scores[to + 2] = c + (likelihoods[emitted + 2] - origin);
    scores[to + 3] = d + (likelihoods[emitted + 3] - origin);
  }
}

/** Writes the largest of four terms, plus a log likelihood, to `scores[to]`. Returns the index of the first such term. */
function takeLargest(
  w: number,
  x: number,
  y: number,
  z: number,
  log: number,
  scores: Float64Array,
  to: number,
): number {
  let max = w;
  let best = 0;
  if (x > max) {
    max = x;
    best = 1;
  }
  if (y > max) {
    max = y;
    best = 2;
  }
  if (z > max) {
    max = z;
    best = 3;
  }
  scores[to] = max + log;
  return best;
}

/** A step of Viterbi for a matrix of one tile. Returns each state's back-pointer, in two bits. */
export function maximiseTile(
  tile: Tile,
  scores: Float64Array,
  step: number,
  likelihoods: Float64Array,
  row: number,
): number {
  const from = bounded(step << 2);
  const at = bounded(row);
  const w = scores[from];
  const x = scores[from + 1];
  const y = scores[from + 2];
  const z = scores[from + 3];
  const a = takeLargest(w + tile[0], x + tile[1], y + tile[2], z + tile[3], likelihoods[at], scores, from + 4);
  const b = takeLargest(w + tile[4], x + tile[5], y + tile[6], z + tile[7], likelihoods[at + 1], scores, from + 5);
  const c = takeLargest(w + tile[8], x + tile[9], y + tile[10], z + tile[11], likelihoods[at + 2], scores, from + 6);
  const d = takeLargest(w + tile[12], x + tile[13], y + tile[14], z + tile[15], likelihoods[at + 3], scores, from + 7);
  return a | (b << 2) | (c << 4) | (d << 6);
}
