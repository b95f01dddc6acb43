// Several sweeps of a periodic lattice in one dispatch, on a GPU. A workgroup copies a tile of whole rows into its own
// memory, sweeps it with a barrier after each half sweep, and writes the tile's interior to the target buffers.
//
// The tile has `halo` more rows above and below its interior, which the next workgroups own. Their random numbers
// depend only on where they are in the lattice, so both workgroups give them the same spins. What lies beyond the tile
// is unknown, which spoils one more row of the halo at each half sweep: `halo` rows allow `halo` half sweeps. A tile
// that holds the whole lattice wraps round, and needs no halo.

struct Params {
  // The lattice's side, the words of a row of one colour in the buffers, and how many of those hold sites.
  size: u32, stride: u32, columns: u32,
  // An invocation takes one column down `strip` rows, and starts a random stream at every `streamRows` of them.
  interior: u32, halo: u32, strip: u32, streamRows: u32,
  // The first sweep's index, how many to run, and where their table starts.
  sweep: u32, sweeps: u32, offset: u32,
  // The sweeps from this index on are counted, the first of them in record 0 of `counts`.
  firstCounted: u32,
  seedLow: u32, seedHigh: u32,
}

// The two colours of the lattice before and after, laid out as src/lattice/lattice.ts describes.
var<storage, read> source0: array<u32>;
var<storage, read> source1: array<u32>;
var<storage, read_write> target0: array<u32>;
var<storage, read_write> target1: array<u32>;
var<storage, read_write> counts: array<atomic<u32>>;

// By colour, row and column.
var<workgroup> tile: array<u32, 2u * TILE_WORDS>;
var<workgroup> tileCounts: array<atomic<u32>, COUNTS_WORDS>;

// An invocation's part of the tile. `top` is the lattice's row at the top of the tile, and is even.
struct TileStrip { top: u32, rows: u32, first: u32, end: u32, column: u32 }

fn tileAddress(colour: u32, row: u32, column: u32) -> u32 {
  return colour * TILE_WORDS + row * params.columns + column;
}

// A tile is no taller than the lattice, so its rows wrap round once at most.
fn latticeRow(strip: TileStrip, row: u32) -> u32 {
  return strip.top + row - select(0u, params.size, strip.top + row >= params.size);
}

// Whether a row is within `distance` rows of the interior.
fn isNearInterior(strip: TileStrip, row: u32, distance: u32) -> bool {
  return row + distance >= params.halo && row + params.halo < strip.rows + distance;
}

// Up, down, at the same index of the other colour, and beside that.
fn tileNeighbours(strip: TileStrip, colour: u32, row: u32) -> vec4u {
  let other = 1u - colour;
  let column = strip.column;
  let isLeft = looksLeft(row, colour);
  let adjacentColumn = select(nextOf(column, params.columns), previousOf(column, params.columns), isLeft);
  let adjacent = tile[tileAddress(other, row, adjacentColumn)];
  let sameIndex = tile[tileAddress(other, row, column)];
  let up = tile[tileAddress(other, previousOf(row, strip.rows), column)];
  let down = tile[tileAddress(other, nextOf(row, strip.rows), column)];
  return vec4u(up, down, sameIndex, besideOf(sameIndex, adjacent, column, isLeft));
}

// Updates one colour of a strip, and if asked adds the counts of its interior rows to the tile's.
fn sweepStrip(strip: TileStrip, table: Steps, sweep: u32, colour: u32, isCounted: bool) {
  let sites = sitesOf(strip.column);
  var counted = vec2u(0u);
  for (var row = strip.first; row < strip.end; row++) {
    if ((row & (params.streamRows - 1u)) == 0u) {
      seedRandom(params.seedLow, params.seedHigh, vec4u(strip.column, latticeRow(strip, row), sweep, colour));
    }
    let neighbours = tileNeighbours(strip, colour, row);
    let next = updateInterior(table, neighbours, 0u, sites, 0u);
    tile[tileAddress(colour, row, strip.column)] = next;
    if (isCounted && isNearInterior(strip, row, 0u)) {
      counted += countWord(next, neighbours, vec4u(sites));
    }
  }
  if (isCounted) {
    atomicAdd(&tileCounts[COUNTS_UNLIKE_PAIRS], counted.x);
    atomicAdd(&tileCounts[COUNTS_BLACK], counted.y);
  }
}

fn invoke(group: u32, lane: u32) {
  let start = group * params.interior;
  let rows = min(params.interior, params.size - start) + 2u * params.halo;
  let first = lane / params.columns * params.strip;
  let top = (start + params.size - params.halo) % params.size;
  let strip = TileStrip(top, rows, first, min(first + params.strip, rows), lane % params.columns);
  for (var row = strip.first; row < strip.end; row++) {
    let at = (latticeRow(strip, row) + 1u) * params.stride + strip.column;
    tile[tileAddress(0u, row, strip.column)] = source0[at];
    tile[tileAddress(1u, row, strip.column)] = source1[at];
  }
  workgroupBarrier();

  let table = tableAt(0u);
  for (var half = 0u; half < 2u * params.sweeps; half++) {
    let sweep = params.sweep + half / 2u;
    let colour = half & 1u;
    let isCounted = colour == 1u && sweep >= params.firstCounted;
    // Rows that are too far away to affect the interior in the half sweeps that are left need no update.
    let reach = 2u * params.sweeps - 1u - half;
    if (isNearInterior(strip, strip.first, reach) || isNearInterior(strip, strip.end - 1u, reach)) {
      sweepStrip(strip, table, sweep, colour, isCounted);
    }
    workgroupBarrier();
    if (isCounted && lane < COUNTS_WORDS) {
      atomicAdd(&counts[(sweep - params.firstCounted) * COUNTS_WORDS + lane], atomicExchange(&tileCounts[lane], 0u));
    }
  }

  for (var row = strip.first; row < strip.end && isNearInterior(strip, row, 0u); row++) {
    let at = (latticeRow(strip, row) + 1u) * params.stride + strip.column;
    target0[at] = tile[tileAddress(0u, row, strip.column)];
    target1[at] = tile[tileAddress(1u, row, strip.column)];
  }
}
