// Starts a plane's unknown values from the next coarser plane by bilinear interpolation, an invocation a value, and
// copies the plane to `previous`.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  pitch: u32, coarserColumns: u32, coarserLines: u32, coarserPitch: u32,
}

var<storage, read> coarser: array<f32>;
var<storage, read_write> values: array<f32>;
var<storage, read_write> previous: array<f32>;

// The nearest and the second nearest coarser value along one axis.
fn nearestTwo(at: u32, size: u32) -> vec2u {
  return vec2u(min(at / 2u, size - 1u), mirrored(i32(at / 2u + 2u * (at & 1u)) - 1, size));
}

fn alongRow(columns: vec2u, y: u32) -> f32 {
  let start = planeIndex(0u, y, params.coarserPitch);
  return 0.75 * levelIn(coarser[start + columns.x]) + 0.25 * levelIn(coarser[start + columns.y]);
}

fn work(first: u32, lane: u32) {
  let x = first % params.pitch + lane;
  let y = first / params.pitch;
  let at = planeIndex(x, y, params.pitch);
  var word = values[at];
  if (word < 0.0) {
    let columns = nearestTwo(x, params.coarserColumns);
    let lines = nearestTwo(y, params.coarserLines);
    word = storedLevel(0.75 * alongRow(columns, lines.x) + 0.25 * alongRow(columns, lines.y), false);
  }
  values[at] = word;
  previous[at] = word;
}
