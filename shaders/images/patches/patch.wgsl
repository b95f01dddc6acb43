// A patch as a vector in which the noise is white, with variance 1: the cosine coefficients of a block, each divided
// by the deviation of its noise. The first DIMENSIONS of them belong to the mixture.

// For each entry of the vector: its place in the block, and the deviation of its noise.
var<storage, read> entries: array<f32>;
var<private> vector: array<f32, BLOCK_WORDS>;

// The block's mean is measured from that of a square with this many more pixels on each side. The mixture can then
// remove noise that is coarser than a block.
const AROUND = 8u + 2u * MARGIN;

fn placeOf(entry: u32) -> u32 {
  return u32(entries[entry]);
}

fn deviationOf(entry: u32) -> f32 {
  return entries[BLOCK_WORDS + entry];
}

fn hasHole(corner: vec2i) -> bool {
  var unknown = 0.0;
  for (var at = 0u; at < 64u * HAS_HOLES; at++) {
    unknown += holesOf(mirroredPixel(corner.x + i32(at % 8u), corner.y + i32(at / 8u))).x;
  }
  return unknown > 0.0;
}

// Fills `vector`, and returns the mean that was taken off.
fn loadPatch(corner: vec2i) -> vec3f {
  var sum = vec3f(0.0);
  for (var row = 0u; row < AROUND; row++) {
    let start = mirrored(corner.y + i32(row) - i32(MARGIN), params.height) * params.width;
    for (var column = 0u; column < AROUND; column++) {
      let values = stabilise(pictureAt(start + mirrored(corner.x + i32(column) - i32(MARGIN), params.width)));
      sum += values;
      if (row - MARGIN < 8u && column - MARGIN < 8u) {
        setBlock(8u * (row - MARGIN) + column - MARGIN, toAxes(values));
      }
    }
  }
  let mean = toAxes(sum) / f32(AROUND * AROUND);
  transformBlock(false);
  setBlock(0u, blockAt(0u) - 8.0 * mean);
  for (var entry = 0u; entry < BLOCK_WORDS; entry++) {
    vector[entry] = square[placeOf(entry)] * (1.0 / deviationOf(entry));
  }
  return mean;
}
