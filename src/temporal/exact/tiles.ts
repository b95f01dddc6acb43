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

/**
 * The largest of `max` and four terms. If it is a term, `links[link]` gets that term's column, counted from
 * `firstColumn`. Of terms that tie, the first counts.
 */
function raise(
  max: number,
  w: number,
  x: number,
  y: number,
  z: number,
  links: Int32Array,
  link: number,
  firstColumn: number,
): number {
  let best = -1;
  if (w > max) {
    max = w;
    best = 0;
  }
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
  if (best >= 0) links[link] = firstColumn + best;
  return max;
}

/** As `maximise`, plus the log likelihoods at `row`. The tiles hold logs, and the output follows the input. */
export function maximiseTiles(
  tiles: readonly Tile[],
  stride: number,
  scores: Float64Array,
  from: number,
  links: Int32Array,
  at: number,
  likelihoods: Float64Array,
  row: number,
): void {
  for (let j = 0, next = 0; j < stride; j += 4) {
    const link = bounded(at + j);
    let a = -Infinity;
    let b = -Infinity;
    let c = -Infinity;
    let d = -Infinity;
    for (let k = 0; k < stride; k += 4) {
      const tile = tiles[next++];
      const source = bounded(from + k);
      const w = scores[source];
      const x = scores[source + 1];
      const y = scores[source + 2];
      const z = scores[source + 3];
      a = raise(a, w + tile[0], x + tile[1], y + tile[2], z + tile[3], links, link, k);
      b = raise(b, w + tile[4], x + tile[5], y + tile[6], z + tile[7], links, link + 1, k);
      c = raise(c, w + tile[8], x + tile[9], y + tile[10], z + tile[11], links, link + 2, k);
      d = raise(d, w + tile[12], x + tile[13], y + tile[14], z + tile[15], links, link + 3, k);
    }
    const to = bounded(from + stride + j);
    const emitted = bounded(row + j);
    scores[to] = a + likelihoods[emitted];
    scores[to + 1] = b + likelihoods[emitted + 1];
    scores[to + 2] = c + likelihoods[emitted + 2];
    scores[to + 3] = d + likelihoods[emitted + 3];
  }
}

/** The same for a matrix of one tile, without the loops. */
export function maximiseTile(
  tile: Tile,
  scores: Float64Array,
  step: number,
  links: Int32Array,
  firstLink: number,
  likelihoods: Float64Array,
  row: number,
): void {
  const from = bounded(step << 2);
  const link = bounded(firstLink + from);
  const at = bounded(row);
  const w = scores[from];
  const x = scores[from + 1];
  const y = scores[from + 2];
  const z = scores[from + 3];
  const a = raise(-Infinity, w + tile[0], x + tile[1], y + tile[2], z + tile[3], links, link, 0);
  const b = raise(-Infinity, w + tile[4], x + tile[5], y + tile[6], z + tile[7], links, link + 1, 0);
  const c = raise(-Infinity, w + tile[8], x + tile[9], y + tile[10], z + tile[11], links, link + 2, 0);
  const d = raise(-Infinity, w + tile[12], x + tile[13], y + tile[14], z + tile[15], links, link + 3, 0);
  scores[from + 4] = a + likelihoods[at];
  scores[from + 5] = b + likelihoods[at + 1];
  scores[from + 6] = c + likelihoods[at + 2];
  scores[from + 7] = d + likelihoods[at + 3];
}
