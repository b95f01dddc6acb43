// Measures a cell of 16 × 16 pixels, an invocation a cell. `powers` gets the mean square of each cosine coefficient
// over the cell's four blocks, by coefficient and then by cell. `facts` gets a CELL record, laid out likewise.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  black: f32, gain: f32, white: f32, growth: f32, reference: f32, lowest: f32, highest: f32,
}

var<storage, read_write> powers: array<f32>;
var<storage, read_write> facts: array<f32>;

// Loads a block. Returns the sum of its levels, its samples at either end of the range, its pixels that are holes,
// and its rows that have one colour.
fn loadCellBlock(corner: vec2i) -> vec4f {
  var counts = vec4f(0.0);
  for (var row = 0u; row < 8u; row++) {
    let start = pictureAt(mirroredPixel(corner.x, corner.y + i32(row)));
    var spread = 0.0;
    for (var column = 0u; column < 8u; column++) {
      let pixel = mirroredPixel(corner.x + i32(column), corner.y + i32(row));
      let samples = pictureAt(pixel);
      setBlock(8u * row + column, toAxes(stabilise(samples)));
      let levels = (samples - params.black) * params.gain;
      let clipped = select(vec3f(0.0), vec3f(1.0), min(levels, 0.999999 * params.white - levels) <= vec3f(0.0));
      counts += vec4f(sumOf3(levels) / 3.0, sumOf3(clipped) / 3.0, f32(sumOf3(holesOf(pixel)) > 0.0), 0.0);
      spread += sumOf3(abs(samples - start));
    }
    counts.w += f32(spread == 0.0);
  }
  return counts;
}

// The sum of the sizes of the steps in brightness along the block's rows, and of their squares.
fn sumsOfSteps() -> vec2f {
  var sums = vec2f(0.0);
  for (var i = 0u; i < 56u; i++) {
    let step = square[i + i / 7u + 1u] - square[i + i / 7u];
    sums += vec2f(abs(step), step * step);
  }
  return sums;
}

fn work(first: u32, lane: u32) {
  let cell = first + lane;
  let corner = spreadCorner(cell, 16u);
  var counts = vec4f(0.0);
  var steps = vec2f(0.0);
  for (var quarter = 0u; quarter < 4u; quarter++) {
    counts += loadCellBlock(corner + 8 * vec2i(vec2u(quarter & 1u, quarter >> 1u)));
    steps += sumsOfSteps();
    transformBlock(false);
    for (var i = 0u; i < BLOCK_WORDS; i++) {
      powers[i * params.items + cell] += 0.25 * square[i] * square[i];
    }
  }
  facts[CELL_LEVEL * params.items + cell] = counts.x / 256.0;
  facts[CELL_CLIPPED * params.items + cell] = counts.y / 256.0;
  facts[CELL_HOLES * params.items + cell] = counts.z / 256.0;
  facts[CELL_EVENNESS * params.items + cell] = steps.x * steps.x / (224.0 * steps.y + 1e-30);
  facts[CELL_CONSTANT * params.items + cell] = counts.w / 32.0;
}
