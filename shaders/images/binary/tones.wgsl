// `picture` as black and white. A pixel's tone is a weighted sum of its levels, and it is black below the threshold. If
// LOCAL is 1, the tone is relative to the paper's, which `paper` holds for square cells of `side` pixels.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  black: f32, gain: f32, red: f32, green: f32, blue: f32, threshold: f32, side: u32, across: u32, down: u32,
  // For packing, the colour of a band; for counting, the distance between the rows that are read.
  top: u32, stride: u32, colour: u32, rowStep: u32,
}

var<storage, read> paper: array<f32>;

// Bilinear, between the middles of the cells.
fn paperAt(x: u32, y: u32) -> f32 {
  let last = vec2u(params.across, params.down) - vec2u(1u);
  let place = clamp((vec2f(vec2u(x, y)) + 0.5) / f32(params.side) - 0.5, vec2f(0.0), vec2f(last));
  let low = vec2u(place);
  let high = min(low + vec2u(1u), last);
  let share = place - vec2f(low);
  let upper = vec2f(paper[low.y * params.across + low.x], paper[low.y * params.across + high.x]);
  let lower = vec2f(paper[high.y * params.across + low.x], paper[high.y * params.across + high.x]);
  let between = upper + share.y * (lower - upper);
  return between.x + share.x * (between.y - between.x);
}

fn toneAt(x: u32, y: u32) -> f32 {
  let levels = (pictureAt(y * params.width + x) - params.black) * params.gain;
  var tone = sumOf3(levels * vec3f(params.red, params.green, params.blue));
  if (LOCAL == 1u) {
    tone /= paperAt(x, y);
  }
  return tone;
}

fn isBlack(x: u32, y: u32) -> bool {
  return toneAt(x, y) < params.threshold;
}
