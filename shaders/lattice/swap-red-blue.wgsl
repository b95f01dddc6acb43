// Turns RGBA words into BGRA, an invocation a pixel, for a canvas of that format.

struct Params {}

var<storage, read_write> pixels: array<u32>;

fn invoke(group: u32, lane: u32) {
  let word = pixels[group * LANES + lane];
  pixels[group * LANES + lane] = (word & 0xff00ff00u) | ((word & 255u) << 16u) | ((word >> 16u) & 255u);
}
