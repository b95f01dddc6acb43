// For paint.wgsl: puts the shades of one colour of a band into a channel. `shade` is the one that draw.wgsl calls.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32,
  stride: u32, colour: u32, view: u32, averaged: u32, mask: u32, opponent: u32, channel: u32, gain: f32,
}

var<storage, read> state: array<u32>;
var<storage, read> sums: array<u32>;

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let shaded = withChannel(old, params.channel, f32(shade(y - params.top, x >> 1u)) / params.gain);
  return select(old, shaded, ((x + y) & 1u) == params.colour);
}
