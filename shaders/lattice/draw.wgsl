// Draws a viewport as RGBA words, an invocation a pixel. A dispatch fills in the sites of one colour of one band, in
// the bytes of `mask`. The model's own shader defines `shade(row, site)`, from 0 to 255. Pixels off the grid are
// transparent.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, colour: u32,
  // The site at the viewport's top left corner, the sites a pixel, and the words a row of `pixels`.
  left: f32, upper: f32, scale: f32, pitch: u32,
  // One of the VIEW constants, the sweeps in `sums`, and the bytes of a pixel that belong to this channel.
  view: u32, averaged: u32, mask: u32,
  // The colours of shades 0 and 255.
  dark: u32, light: u32,
  // Whether the channels are opponent colours, which the dispatch for the last one turns into red, green and blue.
  opponent: u32,
}

var<storage, read> state: array<u32>;
var<storage, read> sums: array<u32>;
var<storage, read_write> pixels: array<u32>;

fn fromOpponent(word: u32) -> u32 {
  let axes = vec3f(f32(word & 255u), f32((word >> 8u) & 255u) - 127.75, (f32((word >> 16u) & 255u) - 127.875) / 1.5);
  let rgb = vec3f(axes.x + 0.5) + vec3f(axes.y + axes.z, -2.0 * axes.z, axes.z - axes.y);
  let bytes = vec3u(clamp(rgb, vec3f(0.0), vec3f(255.0)));
  return bytes.x | (bytes.y << 8u) | (bytes.z << 16u);
}

fn invoke(group: u32, lane: u32) {
  let at = group * LANES + lane;
  let across = params.pitch / LANES;
  let x = floor(params.left + (f32(group % across * LANES + lane) + 0.5) * params.scale);
  let y = floor(params.upper + (f32(group / across) + 0.5) * params.scale);
  if (x < 0.0 || y < 0.0 || x >= f32(params.width) || y >= f32(params.height)) {
    pixels[at] = 0u;
    return;
  }
  let row = u32(y) - params.top;
  if (row < params.rows && ((u32(x) + u32(y)) & 1u) == params.colour) {
    let value = shade(row, u32(x) >> 1u);
    let rgb = select(select(value * 0x010101u, params.dark, value == 0u), params.light, value == 255u);
    var word = (pixels[at] & ~params.mask) | (rgb & params.mask);
    if (params.opponent == 1u && params.mask == 0xff0000u) {
      word = fromOpponent(word);
    }
    pixels[at] = word | 0xff000000u;
  }
}
