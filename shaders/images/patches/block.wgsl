// A block of 8 × 8 pixels of `picture` in the private array `square`, and its discrete cosine transform. A colour block
// has a plane for each of three orthonormal axes: brightness, red against blue, and magenta against green.

// Row k holds the k-th cosine at the 8 positions.
var<storage, read> cosines: array<f32>;
var<private> square: array<f32, BLOCK_WORDS>;

const AXES = BLOCK_WORDS / 64u;

fn toAxes(rgb: vec3f) -> vec3f {
  let axes = vec3f(sumOf3(rgb), rgb.x - rgb.z, rgb.x - 2.0 * rgb.y + rgb.z) * vec3f(0.57735027, 0.70710678, 0.40824829);
  return select(rgb, axes, AXES == 3u);
}

fn fromAxes(axes: vec3f) -> vec3f {
  let red = axes * vec3f(0.57735027, 0.70710678, 0.40824829);
  return select(vec3f(axes.x), vec3f(sumOf3(red), red.x - 2.0 * red.z, red.x - red.y + red.z), AXES == 3u);
}

fn setBlock(at: u32, axes: vec3f) {
  square[at] = axes.x;
  if (AXES == 3u) {
    square[64u + at] = axes.y;
    square[128u + at] = axes.z;
  }
}

fn blockAt(at: u32) -> vec3f {
  var axes = vec3f(square[at]);
  if (AXES == 3u) {
    axes = vec3f(axes.x, square[64u + at], square[128u + at]);
  }
  return axes;
}

fn blockQuad(at: u32, step: u32) -> vec4f {
  return vec4f(square[at], square[at + step], square[at + 2u * step], square[at + 3u * step]);
}

fn cosineQuad(at: u32, step: u32) -> vec4f {
  return vec4f(cosines[at], cosines[at + step], cosines[at + 2u * step], cosines[at + 3u * step]);
}

// Transforms every row and then every column, in place. The inverse reads the cosines transposed.
fn transformBlock(inverse: bool) {
  let along = select(1u, 8u, inverse);
  for (var line = 0u; line < 16u * AXES; line++) {
    let step = select(1u, 8u, (line & 8u) != 0u);
    let start = line / 16u * 64u + (line & 7u) * (9u - step);
    let low = blockQuad(start, step);
    let high = blockQuad(start + 4u * step, step);
    for (var k = 0u; k < 8u; k++) {
      let row = k * (9u - along);
      square[start + k * step] = sumOf4(low * cosineQuad(row, along) + high * cosineQuad(row + 4u * along, along));
    }
  }
}

// Point i of Roberts's low-discrepancy sequence, as the corner of a square of `side` pixels. Any stretch of the
// sequence covers the picture evenly.
fn spreadCorner(i: u32, side: u32) -> vec2i {
  let place = vec2f(vec2u(i * 3242174889u, i * 2447445414u) >> vec2u(8u)) * (1.0 / 16777216.0);
  let room = max(vec2u(params.width, params.height), vec2u(side)) - vec2u(side);
  return vec2i(min(vec2u(place * vec2f(room + vec2u(1u))), room));
}
