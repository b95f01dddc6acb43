// Addresses on the checkerboard, for every kernel that sweeps a grid; src/lattice/lattice.ts describes the buffers. A
// dispatch covers one colour of one band, and an invocation takes one column of words down a strip of STRIP rows.

// The colour that is visited, and the other colour in this band and in the bands on either side.
var<storage, read_write> own: array<u32>;
var<storage, read> other: array<u32>;
var<storage, read> above: array<u32>;
var<storage, read> below: array<u32>;

struct Strip { first: u32, end: u32, column: u32 }

fn stripOf(group: u32, lane: u32) -> Strip {
  let across = params.stride / LANES;
  let first = group / across * STRIP;
  return Strip(first, min(first + STRIP, params.rows), group % across * LANES + lane);
}

// Loops over a strip test this at their end, since only then does V8 hoist what is the same in every row.
fn isLastRow(strip: Strip, row: u32) -> bool {
  return row + 1u == strip.end;
}

// The stream depends on the strip's position in the whole grid, so bands, lanes and threads do not change the result.
fn seedStrip(strip: Strip) {
  let counter = vec4u(strip.column, params.top + strip.first, params.sweep, params.colour + 2u * params.channel);
  seedRandom(params.seedLow, params.seedHigh, counter);
}

fn address(row: u32, column: u32) -> u32 {
  return (row + 1u) * params.stride + column;
}

fn planeWords() -> u32 {
  return (params.rows + 2u) * params.stride;
}

// Site i of a row is at x = 2 i + indent. Its neighbours in the row are sites i and i - 1 + 2 indent of `other`.
fn indentOf(row: u32) -> u32 {
  return (params.top + row + params.colour) & 1u;
}

// Wraps around: the first and last rows of the grid are each other's neighbours.
fn wordsAboveAndBelow(row: u32, column: u32) -> vec2u {
  var up = other[address(row - 1u, column)];
  var down = other[address(row + 1u, column)];
  if (row == 0u) {
    up = above[params.rowsAbove * params.stride + column];
  }
  if (row + 1u == params.rows) {
    down = below[address(0u, column)];
  }
  return vec2u(up, down);
}

fn atTop(row: u32) -> bool {
  return params.top + row == 0u;
}

fn atBottom(row: u32) -> bool {
  return params.top + row + 1u == params.height;
}
